"""What `diff` decides of each kind of change to a domain. The rules are in the manual, under "What `diff` decides"."""

import json

import pytest
from support.diffs import (
    MANIFEST,
    Sides,
    as_built,
    both,
    by_hand,
    cases,
    data_root,
    frozen,
    hand_the_name_on,
    major,
    minor,
    none,
    only,
    patch,
    put,
)
from support.workspace import OwnBenchmark, assert_error

CALLS, QUIZ = "d/calls.json", "quiz/quiz.json"
INDEX, QUIZ_INDEX = "d/index.json", "quiz/index.json"
TASKS, RETAIL_INDEX, POLICY = "tau2_retail/tasks.json", "tau2_retail/index.json", "tau2_retail/policy.md"
VOICES, ANSWER_KEY = "tau2_retail/tasks_voice.json", "tau2_retail/answer_key.json"
ROWS = "eva_itsm/eva_itsm_dataset.jsonl"
EVERY_CALL = "a b favourite"


def call(key):
    facts = {"town": "Leeds", "street": "Mill Lane"}
    return {"id": key, "ask": f"Renew loan {key}.", "facts": facts, "hints": ["Be kind.", "Be brief."], "note": "Old."}


def question(key):
    return {"id": key, "q": "Two and two?", "q2": "Three and one?", "a": 4, "tool": {"name": "add"}, "tool2": {}}


UPSTREAM = {
    "calls.json": [call("a"), call("b")],
    "db.json": {"loans": {"l1": 1, "l2": 2}, "fines": {}},
    "policy.md": b"Renew twice at most.\n",
    "rates.json": {"day": 1, "week": 5},
    "glossary.md": b"A loan is a book that is out.\n",
    "quiz.json": {"title": "Sums", "items": [question("x"), question("y"), question("spoilt")]},
    "jobs/j/task.md": b"Sort the shelf.\n",
    "jobs/j/check.sh": b"exit 0\n",
}
OTHER_DOMAINS = {
    "quiz": {
        "files": [{"from": "quiz.json"}],
        "scenarios": {"file": "quiz.json", "at": "items", "input": "q", "expected": "a", "tools": "tool"},
        "leave_out": [{"record": "spoilt", "reason": "It is a test."}],
    },
    "jobs": {"files": [{"from": "jobs/**", "to": "jobs/"}], "scenarios": {"folders": "jobs/*"}},
    "notes": {"files": [{"from": "policy.md"}, {"from": "db.json"}]},
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """A release with phone calls, questions, tasks that are folders, and a domain with no scenarios."""
    ws = OwnBenchmark(
        tmp_path_factory.mktemp("library"),
        UPSTREAM,
        [{"from": name} for name in ("calls.json", "db.json", "policy.md", "rates.json", "glossary.md")],
        file="calls.json",
        goal="ask",
        information=["facts", "hints"],
        policy="policy.md",
        db="db.json",
        unscored=["note", "hints"],
    )
    ws.set("domains.d.aliases", {"favourite": "b"})
    for name, recipe in OTHER_DOMAINS.items():
        ws.set(f"domains.{name}", {"family": "generic", "source": "up", **recipe})
    for stage in ("pull", "build", "audit", "scaffold", "document"):
        ws(stage)
    return data_root(ws.fixtures)


@pytest.fixture
def release_for(request):
    """Returns a release with just the domain that some changes are to."""

    def release(changes):
        [domain] = {name.partition("/")[0] for name in changes} - {MANIFEST}
        if domain.startswith(("tau2_", "eva_")):
            return frozen(domain)
        return only(request.getfixturevalue("library"), domain)

    return release


def drop_the_last_scenario(index):
    index["scenarios"].pop()


def reverse_facts(index):
    index["scenarios"][0]["user"]["resources"]["information"].reverse()


def write_out_tau2s_defaults(tasks):
    for task in tasks:
        task |= {"initial_state": None, "ticket": None, "user_tools": None}
        task["user_scenario"]["persona"] = None
        task["evaluation_criteria"].setdefault("communicate_info", [])
        for action in task["evaluation_criteria"]["actions"]:
            action |= {"requestor": "assistant", "info": None}


def swap_the_names(index):
    first, second, *_ = index["scenarios"]
    first["name"], second["name"] = second["name"], first["name"]


REORDER_KEYS = put("0.facts", {"street": "Mill Lane", "town": "Leeds"})

# A file that no scenario uses may still be read by a harness.
SHARED_FILES = {
    "an unused file changes": ({"d/rates.json": put("day", 2)}, major(shared={"rates.json": "major"})),
    "an unused file goes": ({"d/rates.json": None}, major(shared={"rates.json": "major"})),
    "a file is added": ({"d/map.txt": b"North."}, minor(shared={"map.txt": "minor"})),
    "the layout of a file that is copied byte for byte": (
        {"d/rates.json": b'{"week": 5, "day": 1}'},
        major(shared={"rates.json": "major"}),
    ),
    "the line ends of a file that is copied byte for byte": (
        {"d/glossary.md": b"A loan is a book that is out.\r\n"},
        major(shared={"glossary.md": "major"}),
    ),
    "an unused file becomes executable": (
        {"d/glossary.md": UPSTREAM["glossary.md"], MANIFEST: put("executables", ["d/glossary.md"])},
        major(shared={"glossary.md": "major"}),
    ),
    "the policy": ({"d/policy.md": b"Never renew.\n"}, major(affected=EVERY_CALL, shared={"policy.md": "major"})),
    "the policy's line ends": ({"d/policy.md": b"Renew twice at most.\r\n"}, none()),
    "the policy goes": ({"d/policy.md": None}, major(affected=EVERY_CALL, shared={"policy.md": "major"})),
    "the DB": ({"d/db.json": put("loans.l1", 3)}, major(affected=EVERY_CALL, shared={"db.json": "major"})),
    "the DB goes": ({"d/db.json": None}, major(affected=EVERY_CALL, shared={"db.json": "major"})),
    "the DB's layout and key order": ({"d/db.json": b'{"fines":{},"loans":{"l2":2,"l1":1}}'}, none()),
    "1.0 for 1 in the DB": (
        {"d/db.json": b'{"fines":{},"loans":{"l2":2,"l1":1.0}}'},
        major(affected=EVERY_CALL, shared={"db.json": "major"}),
    ),
    "a title beside the records": ({QUIZ: put("title", "Adding")}, patch(shared={"quiz.json": "patch"})),
    "a file of a domain with no scenarios": ({"notes/policy.md": b"New."}, major(shared={"policy.md": "major"})),
    "a setting that is in no task's voice": (
        {VOICES: put("base_seed", 8)},
        patch(shared={"tasks_voice.json": "patch"}),
    ),
    "a task's voice": (
        {VOICES: put("configs.1.pace", "fast")},
        major(affected="1", shared={"tasks_voice.json": "patch"}),
    ),
    "a task joins a split": (
        {"tau2_retail/split_tasks.json": put("train", ["0", "2"])},
        major(affected="2", shared={"split_tasks.json": "patch"}),
    ),
    "a task's answer key": (
        {ANSWER_KEY: put("tasks.1.changes", {})},
        major(affected="1"),
    ),
    "the tools of the answer key": ({ANSWER_KEY: put("tools", "airline")}, major(affected="0 1 2")),
    "a file that is known to be unscored is added": (
        {"tau2_retail/tasks_copy.json": b"[]"},
        patch(shared={"tasks_copy.json": "patch"}),
    ),
    "a file that is known to be unscored goes": (
        {"tau2_banking/tasks_copy.json": None},
        patch(shared={"tasks_copy.json": "patch"}),
    ),
    "a table of a sharded DB": (
        {"tau2_airline/db/users.json": put("sample_user_0002.membership", "gold")},
        major(affected="0 1 2", shared={"db.json": "major"}),
    ),
    "a DB's defaults are left out": ({"tau2_telecom/user_db.json": lambda db: db.pop("surroundings")}, none()),
    "a document": (
        {"tau2_banking/documents/doc_email_(general)+1.json": put("content", "Never change it.")},
        major(affected="task_001 task_002", shared={"documents/doc_email_(general)+1.json": "major"}),
    ),
    "a file of an unknown kind": (
        {"tau2_retail/logo.png": b"\x89PNG\xff"},
        minor(shared={"logo.png": "minor"}),
    ),
}
RECORDS = {
    "a note": ({CALLS: put("0.note", "New.")}, patch(changed="a")),
    "a field that no prompt shows": ({CALLS: put("1.level", 2)}, major(changed="b", affected="b favourite")),
    "the order of the records": ({CALLS: list.reverse}, none()),
    "an answer": ({QUIZ: put("items.1.a", "4")}, major(changed="y", affected="y")),
    "a record that is left out": ({QUIZ: put("items.2.a", 5)}, none()),
    "a task's file": ({"jobs/jobs/j/check.sh": b"exit 1\n"}, major(changed="j", affected="j")),
    "a task's file goes": ({"jobs/jobs/j/check.sh": None}, major(changed="j", affected="j")),
    "a task's file becomes executable": (
        {"jobs/jobs/j/check.sh": b"exit 0\n", MANIFEST: put("executables", ["jobs/jobs/j/check.sh"])},
        major(changed="j", affected="j"),
    ),
    "tau2's defaults are written out": ({TASKS: write_out_tau2s_defaults}, none()),
    "tau2's description": ({TASKS: put("0.description.purpose", "Other.")}, patch(changed="0")),
    "a note on a gold action": ({TASKS: put("0.evaluation_criteria.actions.0.info", "Why.")}, patch(changed="0")),
    "the gold actions": ({TASKS: put("1.evaluation_criteria.actions", [])}, major(changed="1", affected="1")),
    "the basis of the reward": (
        {TASKS: lambda tasks: tasks[0]["evaluation_criteria"].pop("reward_basis")},
        major(changed="0", affected="0"),
    ),
    "the caller's tools go from all to none": ({TASKS: put("0.user_tools", [])}, major(changed="0", affected="0")),
    "EVA's context": ({ROWS: put("0.scenario_context.note", "New.")}, patch(changed="1")),
    "the order of EVA's steps": (
        {ROWS: lambda rows: rows[0]["user_goal"]["decision_tree"]["negotiation_behavior"].reverse()},
        major(changed="1", affected="1"),
    ),
    "an EVA scenario's own DB": ({"eva_itsm/2.json": put("sites", None)}, major(changed="2", affected="2")),
}
INDEXES = {
    "the caller's goal": ({INDEX: put("scenarios.0.user.task.goal", "Other.")}, major(affected="a")),
    "the order of the caller's facts": ({INDEX: reverse_facts}, major(affected="a")),
    "the agent's goal": (
        {INDEX: put("agent.task.goal", "Other.")},
        major(affected=EVERY_CALL, shared={"index.json": "major"}),
    ),
    "the time limit": ({INDEX: put("max_duration", 60)}, major(affected=EVERY_CALL, shared={"index.json": "major"})),
    "the language": ({INDEX: put("language", "fr")}, major(affected=EVERY_CALL, shared={"index.json": "major"})),
    "the signals of success": ({INDEX: put("scenarios.0.success_signals", [])}, major(affected="a")),
    "the domain's tools": ({INDEX: put("tools", [{"name": "renew"}])}, major(affected=EVERY_CALL)),
    "the splits": ({INDEX: put("scenarios.0.splits", ["test"])}, major(affected="a")),
    "an option that reaches no scenario": (
        {INDEX: put("options.unscored", ["note", "hints", "remark"])},
        patch(shared={"index.json": "patch"}),
    ),
    "a class's name": ({INDEX: put("scenarios.0.class_name", "Other")}, none()),
    "an alias is added": ({INDEX: put("scenarios.0.aliases", ["d__first"])}, minor()),
    "an alias goes": ({INDEX: put("scenarios.1.aliases", [])}, major(affected="favourite")),
    "a scenario is renamed": ({INDEX: put("scenarios.0.name", "d__other")}, major(affected="a")),
    "a scenario is renamed, and keeps its name as an alias": (
        {INDEX: both(put("scenarios.0.name", "d__other"), put("scenarios.0.aliases", ["d__a"]))},
        minor(),
    ),
    "two scenarios swap names": ({INDEX: swap_the_names}, major(affected="a b")),
    "a record is no longer a scenario": ({INDEX: drop_the_last_scenario}, major(removed="b")),
    "a removed scenario's name goes to another": ({INDEX: hand_the_name_on}, major(removed="b", affected="b")),
    "another field is the answer": ({QUIZ_INDEX: put("roles.expected", "q2")}, major(affected="x y")),
    "another field is the tools": ({QUIZ_INDEX: put("roles.tools", "tool2")}, major(affected="x y")),
    "another field is the input": ({QUIZ_INDEX: put("roles.input", "q2")}, major(affected="x y")),
    "a phone call gets an input": ({INDEX: put("roles", {"input": "facts"})}, major(affected=EVERY_CALL)),
}
KEY_ORDER = {
    "alone": ({}, patch(scores_compare=None)),
    "and a line of the prompt": (
        {INDEX: both(reverse_facts, put("scenarios.0.user.task.goal", "Other."))},
        major(affected="a"),
    ),
    "and the recipe's order of fields": (
        {INDEX: both(reverse_facts, put("options.information", ["hints", "facts"]))},
        major(affected="a", shared={"index.json": "major"}),
    ),
    "and the signals of success": (
        {INDEX: both(reverse_facts, put("scenarios.0.success_signals", []))},
        major(affected="a"),
    ),
}
# The stored index no longer describes these files, so `diff` must work out what they would give.
HAND_EDITS = {
    "a task is added": ({CALLS: lambda calls: calls.append(call("c"))}, minor(added="c")),
    "a task goes": ({CALLS: lambda calls: calls.pop(0)}, major(removed="a")),
    "a task goes, and so does the policy": (
        {CALLS: lambda calls: calls.pop(0), "d/policy.md": None},
        major(removed="a", affected="b favourite", shared={"policy.md": "major"}),
    ),
    "an unscored field that the prompt shows": (
        {CALLS: put("0.hints", ["Be rude."])},
        major(changed="a", affected="a"),
    ),
    "the order of an unscored list that the prompt shows": (
        {CALLS: put("0.hints", ["Be brief.", "Be kind."])},
        major(changed="a", affected="a"),
    ),
    "the order of keys that the prompt shows": ({CALLS: REORDER_KEYS}, patch(scores_compare=None)),
    "the index alone": ({INDEX: put("scenarios.0.user.task.goal", "Other.")}, major(affected="a")),
    "a record stays left out": ({QUIZ: put("title", "Adding")}, patch(shared={"quiz.json": "patch"})),
    "a task gets another file": (
        {"jobs/jobs/j/hint.md": b"By author."},
        major(changed="j", affected="j", shared={"jobs/j/hint.md": "minor"}),
    ),
    "the answer key goes": ({ANSWER_KEY: None}, major(affected="0 1 2")),
    "a template that the index quotes": (
        {"tau2_banking/prompts/components/header.md": b"# Other\n"},
        major(affected="task_001 task_002", shared={"prompts/components/header.md": "major"}),
    ),
}


@pytest.mark.parametrize(("changes", "verdict"), **cases(SHARED_FILES | RECORDS | INDEXES))
def test_a_change_between_two_builds(release_for, tmp_path, changes, verdict):
    old = release_for(changes)
    assert Sides(tmp_path, old, as_built(old, changes)).verdict == verdict


@pytest.mark.parametrize(("changes", "verdict"), **cases(KEY_ORDER))
def test_upstream_reorders_keys_that_a_prompt_shows(library, tmp_path, changes, verdict):
    old = only(library, "d")
    assert (
        Sides(tmp_path, old, as_built(old, {CALLS: REORDER_KEYS, INDEX: reverse_facts} | changes)).verdict == verdict
    )


@pytest.mark.parametrize(("changes", "verdict"), **cases(HAND_EDITS))
def test_an_edit_by_hand(release_for, tmp_path, changes, verdict):
    old = release_for(changes)
    assert Sides(tmp_path, old, by_hand(old, changes)).verdict == verdict


@pytest.mark.parametrize(
    ("changes", "verdict"),
    **cases(
        {
            "a task is back": ({CALLS: lambda calls: calls.pop(0)}, minor(added="a")),
            "a hint is as it was": ({CALLS: put("0.hints", ["Be rude."])}, major(changed="a", affected="a")),
        }
    ),
)
def test_an_edit_by_hand_on_the_old_side(library, tmp_path, changes, verdict):
    new = only(library, "d")
    assert Sides(tmp_path, by_hand(new, changes), new).verdict == verdict


@pytest.mark.parametrize(("domain", "ids"), [("d", "a b"), ("jobs", "j"), ("notes", "")])
def test_a_domain_that_comes_is_minor_and_one_that_goes_is_major(library, tmp_path, domain, ids):
    fewer, more = only(library, "quiz"), only(library, "quiz", domain)
    assert Sides(tmp_path / "comes", fewer, more).verdict == minor(added=ids)
    assert Sides(tmp_path / "goes", more, fewer).verdict == major(removed=ids)


def test_a_record_that_is_no_scenario_on_either_side_is_a_patch(library, tmp_path):
    old = as_built(only(library, "d"), {INDEX: drop_the_last_scenario})
    new = as_built(old, {CALLS: put("1.ask", "Other.")})
    assert Sides(tmp_path, old, new).verdict == patch(shared={"records that are no scenario": "patch"})


def test_new_scenarios_do_not_make_a_change_to_the_file_that_they_use_harmless(library, tmp_path):
    new = only(library, "d")
    old = as_built(new, {INDEX: put("scenarios", []), "d/policy.md": b"Never renew.\n"})
    assert Sides(tmp_path, old, new).verdict == major(added="a b", shared={"policy.md": "major"})


def test_a_file_of_an_unknown_kind_is_compared_by_its_bytes(tmp_path):
    old, new = (as_built(frozen("tau2_retail"), {"tau2_retail/logo.png": data}) for data in (b"\xff\r\n", b"\xff\n"))
    assert Sides(tmp_path, old, new).verdict == major(shared={"logo.png": "major"})


def test_a_family_that_is_not_installed_is_compared_by_its_index(library, tmp_path):
    old = as_built(only(library, "d"), {INDEX: put("family", "absent")})
    new = by_hand(old, {CALLS: put("0.note", "New.")})
    assert Sides(tmp_path, old, new).verdict == major(changed="a", affected="a")


@pytest.mark.parametrize("domain", ["d", "tau2_retail"])
def test_sharding_a_db_changes_no_scenario(release_for, tmp_path, domain):
    old = release_for([domain])
    tables = json.loads(old[f"{domain}/db.json"])
    shards = {f"{domain}/db/{name}.json": json.dumps(table).encode() for name, table in tables.items()}
    verdict = Sides(tmp_path, old, as_built(old, {f"{domain}/db.json": None} | shards)).verdict
    assert (verdict.scores_compare, verdict.affected) == (True, "")


# These folders have no manifest, so where they have scenarios it is not known which code scores them.
BARE_FOLDERS = {
    "a note, where prompts can be made": (
        ("tasks.json", "db.json", "policy.md"),
        {TASKS: put("0.description.purpose", "Other.")},
        patch(scores_compare=None, changed="0"),
    ),
    "the policy, where prompts can be made": (
        ("tasks.json", "db.json", "policy.md"),
        {POLICY: b"Other."},
        major(affected="0 1 2", shared={"policy.md": "major"}),
    ),
    "the policy goes": (("tasks.json", "db.json", "policy.md"), {POLICY: None}, major(shared={"policy.md": "major"})),
    "the policy comes": (
        ("tasks.json", "db.json"),
        {POLICY: b"New."},
        minor(scores_compare=None, shared={"policy.md": "minor"}),
    ),
    "a task, where no prompt can be made": (
        ("tasks.json",),
        {TASKS: put("0.user_scenario.instructions", "Other.")},
        major(changed="0"),
    ),
    "a task goes, where no prompt can be made": (("tasks.json",), {TASKS: list.pop}, major(removed="2")),
    "a voice, where no prompt can be made": (
        ("tasks.json", "tasks_voice.json"),
        {VOICES: put("configs.1.pace", "fast")},
        major(shared={"tasks_voice.json": "major"}),
    ),
    "a voice, where there are no tasks": (
        ("tasks_voice.json",),
        {VOICES: put("configs.1.pace", "fast")},
        patch(shared={"tasks_voice.json": "patch"}),
    ),
    "a lone DB": (
        ("db.json",),
        {"tau2_retail/db.json": put("orders", {})},
        major(shared={"db.json": "major"}),
    ),
}


@pytest.mark.parametrize(("names", "changes", "verdict"), **cases(BARE_FOLDERS))
def test_a_change_to_a_folder_with_no_index(tmp_path, names, changes, verdict):
    old = {f"tau2_retail/{name}": frozen("tau2_retail")[f"tau2_retail/{name}"] for name in names}
    assert Sides(tmp_path, old, by_hand(old, changes)).verdict == verdict


def test_an_export_with_no_index_and_no_code_is_compared_by_what_its_files_give(tmp_path):
    release = frozen("tau2_banking")
    export = as_built(release, {"tau2_banking/index.json": None, MANIFEST: put("code", {})})
    assert Sides(tmp_path / "to", release, export).verdict == none(scores_compare=None)
    assert Sides(tmp_path / "from", export, release).verdict == none(scores_compare=None)


@pytest.mark.parametrize("without", [{}, {"eva_itsm/index.json": None}], ids=["with an index", "with none"])
def test_a_remark_in_a_file_that_scenarios_use_is_a_patch(tmp_path, without):
    old, name = as_built(frozen("eva_itsm"), without), "eva_itsm/itsm_agent.yaml"
    new = as_built(old, {name: old[name] + b"\nremark: It is in no prompt.\n"})
    assert Sides(tmp_path, old, new).verdict == patch(shared={"itsm_agent.yaml": "patch"})


def test_a_sharded_db_is_compared_by_its_tables_though_no_option_names_it(library, tmp_path):
    sharded = {"d/db.json": None, "d/db/loans.json": b"{}", INDEX: put("options.db", None)}
    old = as_built(only(library, "d"), sharded)
    new = as_built(old, {"d/db/loans.json": put("l1", 1)})
    assert Sides(tmp_path, old, new).verdict == major(affected=EVERY_CALL, shared={"db/loans.json": "major"})


def test_what_a_build_accepted_is_compared_though_todays_schema_refuses_it(tmp_path):
    old = frozen("tau2_retail")
    assert Sides(tmp_path, old, as_built(old, {TASKS: put("0.user_scenario", 7)})).verdict == major(
        changed="0", affected="0"
    )


def test_a_lone_db_does_not_differ_from_its_shards(tmp_path):
    old = {"tau2_retail/db.json": b'{"users": {"u": {}}, "orders": {}}'}
    new = {"tau2_retail/db/users.json": b'{"u": {}}', "tau2_retail/db/orders.json": b"{}"}
    assert Sides(tmp_path, old, new).verdict == none()


@pytest.mark.parametrize(
    ("changes", "words"),
    **cases(
        {
            "a task": ({TASKS: put("0.user_scenario", 7)}, "user_scenario"),
            "the index": ({RETAIL_INDEX: put("max_duration", "long")}, "max_duration"),
            "a record that the index points to": ({QUIZ: put("items", [])}, "build the domain again"),
        }
    ),
)
def test_an_edit_that_a_build_would_refuse_gets_no_verdict(release_for, tmp_path, changes, words):
    old = release_for(changes)
    assert_error(Sides(tmp_path, old, by_hand(old, changes)).diff(code=2), words)


def test_a_column_of_one_route_counts_where_a_harness_may_read_any(library, tmp_path):
    old = only(library, "quiz")
    new = as_built(old, {QUIZ: put("items.0.level", 3), MANIFEST: put("sources.up.type", "hub")})
    assert Sides(tmp_path, old, new).verdict == major(changed="x", affected="x")


def test_a_column_of_evas_counts_where_no_manifest_says_which_route_it_took(tmp_path):
    old = frozen("eva_itsm")
    new = by_hand(old, {ROWS: put("0.level", 3), MANIFEST: None})
    assert Sides(tmp_path, old, new).verdict == major(changed="1", affected="1")
