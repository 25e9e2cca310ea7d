"""How `diff` shows what it found: the fields, the words, the findings and the last sentence."""

import pytest
from benchpin.diff.changes import Change
from benchpin.runtime.places import ABSENT
from support.diffs import MANIFEST, Sides, as_built, both, by_hand, cases, frozen, hand_the_name_on, put

TASKS, INDEX, POLICY = "tau2_retail/tasks.json", "tau2_retail/index.json", "tau2_retail/policy.md"
REWORD = put("scenarios.0.user.task.goal", "Reworded.")


@pytest.fixture
def retail(tmp_path):
    """Returns the sides of a diff in which the sample's shop has these changes."""
    return lambda changes: Sides(tmp_path, frozen("tau2_retail"), as_built(frozen("tau2_retail"), changes))


FIELDS = {
    "a sentence": (
        ("Wait a day", "Wait a week now"),
        {"words": [("=", "Wait a"), ("-", " day"), ("+", " week now")]},
    ),
    "a sentence that grows": (("Wait", "Wait now"), {"words": [("=", "Wait"), ("+", " now")]}),
    "a word": (("day", "week"), {}),
    "a sentence for a number": ((1, "a day"), {}),
    "a number for a sentence": (("a day", 1), {}),
    "a list for a number": ((1, [1]), {}),
    "a number for a list": (([1], 1), {}),
    "an item is put in": (([1, 2], [1, 3, 2]), {"items": [{"path": "f.1", "new": 3}]}),
    "an item is taken out": (([1, 3, 2], [1, 2]), {"items": [{"path": "f.1", "label": "f[was 1]", "old": 3}]}),
    "an item becomes a list": (
        ([{"k": 1, "v": 1}], [{"k": 1, "v": [1]}]),
        {"items": [{"path": "f.0.v", "old": 1, "new": [1]}]},
    ),
    "an item is a list no more": (
        ([{"k": 1, "v": [1]}], [{"k": 1, "v": 1}]),
        {"items": [{"path": "f.0.v", "old": [1], "new": 1}]},
    ),
}


@pytest.mark.parametrize(("values", "details"), **cases(FIELDS))
def test_a_field_shows_both_values_and_the_words_or_items_that_differ(values, details):
    old, new = values
    assert Change("f", old, new).as_json() == {"path": "f", "old": old, "new": new, **details}


@pytest.mark.parametrize(
    ("old", "new", "expected"), [("a", "A", True), ("a", "b", False), (1, "a", False), ("a", 1, False)]
)
def test_a_change_of_letter_case_is_told_from_others(old, new, expected):
    assert Change("f", old, new).is_only_case is expected


def test_list_items_are_paired_by_likeness():
    gold = [
        {"name": "return", "order": "#W1", "to": "card"},
        {"name": "transfer", "summary": "wants a refund by card"},
    ]
    change = Change("actions", gold, [gold[1] | {"summary": "wants a refund"}])
    assert [(each.path, each.label, each.new) for each in change.details()] == [
        ("actions.0", "actions[was 0: return]", ABSENT),
        ("actions.0.summary", "actions[0, was 1: transfer].summary", "wants a refund"),
    ]


def test_a_changed_scenario_has_the_paths_that_differ_and_the_parts_that_a_harness_gets(retail):
    sides = retail({TASKS: lambda tasks: tasks[2]["evaluation_criteria"]["actions"].insert(0, {"name": "think"})})
    domain = sides.json["domains"]["tau2_retail"]
    assert domain["changed"] == {"2": ["evaluation_criteria.actions"]}
    assert domain["affected"] == {"tau2_retail__2": ["record"]}
    assert domain["fields"]["2"][0]["items"] == [
        {
            "path": "evaluation_criteria.actions.0",
            "label": "evaluation_criteria.actions[0: think]",
            "new": {"name": "think", "requestor": "assistant"},
        }
    ]


def test_an_eva_scenarios_db_is_shown_as_a_field_of_its_record(tmp_path):
    old = frozen("eva_itsm")
    told = Sides(tmp_path, old, by_hand(old, {"eva_itsm/2.json": put("sites", None)})).json
    assert told["domains"]["eva_itsm"]["changed"] == {"2": ["initial_scenario_database.sites"]}


REWORDINGS = {
    "its own prompt": ({INDEX: REWORD}, ["0"]),
    "its prompt, and the record behind it": ({INDEX: REWORD, TASKS: put("0.ticket", "New.")}, []),
    "every prompt": ({POLICY: b"Other."}, []),
    "it is removed": ({INDEX: hand_the_name_on}, []),
}


@pytest.mark.parametrize(("changes", "reworded"), **cases(REWORDINGS))
def test_a_scenario_is_called_reworded_if_nothing_else_explains_its_change(retail, changes, reworded):
    assert retail(changes).json["domains"]["tau2_retail"]["reworded"] == reworded


def test_only_an_old_scenario_is_said_to_gain_or_lose_a_name(tmp_path):
    whole = frozen("tau2_retail")
    old = as_built(whole, {INDEX: lambda index: index["scenarios"].pop()})
    new = as_built(whole, {INDEX: put("scenarios.0.name", "tau2_retail__first")})
    domain = Sides(tmp_path, old, new).json["domains"]["tau2_retail"]
    assert (domain["new_names"], domain["affected"]) == (["tau2_retail__first"], {"tau2_retail__0": ["name"]})


SENTENCES = {
    "none": ({}, "Nothing changed."),
    "patch": ({TASKS: put("0.annotations", "New.")}, "Old scores still compare."),
    "the agent's prompt in solo mode": ({TASKS: put("0.ticket", "New.")}, "Old scores no longer compare."),
    "minor": ({"tau2_retail/faq.md": b"New."}, "Old scores still compare; there are additions."),
    "major, with a pin that has nothing watched": (
        {
            POLICY: b"New.",
            MANIFEST: both(put("sources.tau2.commit", "1" * 40), put("domains.tau2_retail.watched", {})),
        },
        "Old scores no longer compare.",
    ),
    "open": ({MANIFEST: put("code", {})}, "It is not known whether old scores compare: not all could be compared."),
}


@pytest.mark.parametrize(("changes", "sentence"), **cases(SENTENCES))
def test_the_last_sentence_is_the_verdict(retail, changes, sentence):
    assert retail(changes).diff().out.endswith(f"{sentence}\n")


def test_a_domain_that_differs_only_in_layout_is_not_listed(retail):
    assert retail({TASKS: list.reverse}).json["domains"] == {}


def test_shared_changes_stand_once_with_a_word_diff_and_findings(retail):
    toaster = put("products.7000000009", {"product_id": "7000000009", "variants": {}})
    policy = frozen("tau2_retail")[POLICY].replace(b"original", b"<b>@any</b>|")
    sides = retail({POLICY: policy, "tau2_retail/db.json": both(toaster, put("orders.#W1.status", "pending"))})
    told = sides.json
    domain = told["domains"]["tau2_retail"]
    assert domain["changed"] == {} and [item["file"] for item in domain["shared"]] == ["db.json", "policy.md"]
    assert {"path": "orders.#W1.status", "old": "delivered", "new": "pending"} in domain["shared"][0]["fields"]
    assert [[each["rule"] for each in told["findings"][key]] for key in ("new", "fixed")] == [
        ["idle-agent-passes", "impossible-write"],
        ["action-unknown-id"],
    ]
    assert "Refund to the[- original-]{+ <b>@any</b>|+} method." in sides.diff().out
    comment = sides.diff("--markdown").out
    assert "**major**" in comment and "&lt;b&gt;" in comment and "<b>" not in comment and "@any" not in comment


def test_a_finding_that_stays_is_neither_new_nor_fixed(retail):
    assert retail({TASKS: put("0.ticket", "New.")}).json["findings"] == {"new": [], "fixed": []}


def test_a_task_that_has_a_summed_fault_in_another_form_still_has_it(tmp_path):
    def with_empty(component, field):
        criteria = {"reward_basis": ["DB", component], field: []}
        return as_built(frozen("tau2_retail"), {TASKS: lambda tasks: tasks[0]["evaluation_criteria"].update(criteria)})

    def empty_parts(old, new, folder):
        findings = Sides(tmp_path / folder, old, new).json["findings"]
        return [sum(each["rule"] == "empty-reward-component" for each in findings[key]) for key in ("new", "fixed")]

    sound = as_built(frozen("tau2_retail"), {TASKS: put("0.evaluation_criteria.reward_basis", ["DB"])})
    unsaid, unjudged = with_empty("COMMUNICATE", "communicate_info"), with_empty("NL_ASSERTION", "nl_assertions")
    assert empty_parts(sound, unsaid, "first") == [1, 0]
    assert empty_parts(unsaid, unjudged, "second") == [0, 0]


def test_a_second_finding_that_equals_the_first_is_new(tmp_path):
    def with_lookups(times):
        lookups = [{"name": "get_order_details", "arguments": {"order_id": "#W404"}}] * times
        return as_built(
            frozen("tau2_retail"), {TASKS: lambda tasks: tasks[0]["evaluation_criteria"]["actions"].extend(lookups)}
        )

    findings = Sides(tmp_path, with_lookups(1), with_lookups(2)).json["findings"]
    assert ([each["rule"] for each in findings["new"]], findings["fixed"]) == (["action-unknown-id"], [])


def test_repeats_are_grouped_and_hand_authored_scenarios_marked(tmp_path):
    def shout(records):
        for record in records:
            record["user_config"]["name"] = record["user_config"]["name"].upper()

    old = frozen("eva_airline")
    text = Sides(tmp_path, old, by_hand(old, {"eva_airline/eva_airline_dataset.jsonl": shout})).diff().out
    assert "3 fields in 3 scenarios: only the letter case changes" in text and "1.1.2 (hand-authored)" in text


def test_markdown_fits_a_comment(retail):
    comment = retail({POLICY: b"A very long policy. " * 4000}).diff("--markdown").out
    assert len(comment) < 65_536 and "more lines" in comment
