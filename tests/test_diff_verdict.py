"""On whole builds, `diff` says major exactly when a harness gets something else under an old name."""

import copy
import random
import shutil
import sys

import pytest
from benchpin.build.registry import Registry
from benchpin.diff.compare import compare
from benchpin.release.model import open_release
from support import diffs
from support.diffs import cases
from support.later import later_benchpin
from support.released import FORMAT_2, released_workspace, upgrade_with_the_same_files
from support.verifying import partly_proven, proven
from support.workspace import STAGES, TAU2, OwnBenchmark, assert_error, benchpin, run

HARNESS = """
import json, eval_fixtures as fixtures
names, given = json.loads(input()) or [*fixtures.list_scenarios(), "d__favourite"], {}
for name in names:
    try:
        scenario, state = fixtures.get_scenario(name), {}
    except KeyError:
        continue
    scenario.setup_shared_state(state, "agent")
    given[name] = {
        **{key: getattr(scenario, key) for key in ("upstream_id", "expected", "splits", "max_duration")},
        "record": {key: value for key, value in scenario.record.items() if key != "note"},
        "prompts": [scenario.get_user_prompt(), scenario.get_agent_prompt()],
        "files": {path: data.hex() for path, data in scenario.files.items()},
        "db": fixtures.resolve_shared_state(state)["db"],
    }
print(json.dumps(given))
"""
STEP = "def fill(file, context):\n    return {'tasks': [{'mood': 'calm', **task} for task in file.value['tasks']]}\n"


def task(key):
    return {"id": key, "ask": f"Refund {key}.", "style": "Brief.", "amount": 5, "answer": "yes", "note": "None."}


BASE = {
    "upstream": {
        "train.json": {"tasks": [task("a-1"), task("b")]},
        "test.json": {"tasks": [task("c"), task("e")]},
        "db.json": {"orders": {"o1": 1, "o2": 2}},
        "policy.md": b"Be fair.\n",
        **{f"tasks/{key}/check.sh": b"exit 0\n" for key in ("a-1", "b", "c", "e")},
    },
    "scenarios": {
        "file": ["train.json", "test.json"],
        "at": "tasks",
        "goal": "ask",
        "persona": "style",
        "information": ["amount", "mood"],
        "expected": "answer",
        "folders": "tasks/*",
        "splits": {"train": "train.json", "test": "test.json"},
        "policy": "policy.md",
        "db": "db.json",
        "unscored": ["note"],
    },
    "aliases": {"favourite": "b"},
    "step": STEP,
}


def some_tasks(state, rng):
    return state["upstream"][rng.choice(["train.json", "test.json"])]["tasks"]


def set_field(field, *values):
    return lambda state, rng: rng.choice(some_tasks(state, rng)).update({field: rng.choice(values)})


def add_task(key):
    def change(state, rng):
        tasks = some_tasks(state, rng)
        tasks.insert(rng.randrange(len(tasks)), task(key))
        state["upstream"][f"tasks/{key}/check.sh"] = b""

    return change


def put(part, **values):
    return lambda state, rng: state[part].update(values)


def put_file(name, content):
    return lambda state, rng: state["upstream"].update({name: content})


def move_task(state, rng):
    state["upstream"]["test.json"]["tasks"].append(state["upstream"]["train.json"]["tasks"].pop(rng.randrange(2)))


def reverse_keys(state, rng):
    tasks = some_tasks(state, rng)
    tasks[:] = [dict(reversed(each.items())) for each in tasks]


CHANGES = {
    "a goal": set_field("ask", "Other.", "refund b."),
    "a number becomes text": set_field("amount", "5"),
    "an answer": set_field("answer", "no", ["yes"], True),
    "a note": set_field("note", "Reworded.", 7),
    "a default written out": set_field("mood", "calm"),
    "a default overridden": set_field("mood", "glum"),
    "an added task": add_task("new"),
    "an added task whose name collides": add_task("a_1"),
    "a task moves between splits": move_task,
    "the order of tasks": lambda state, rng: some_tasks(state, rng).reverse(),
    "the order of keys": reverse_keys,
    "the order of the DB": put_file("db.json", {"orders": {"o2": 2, "o1": 1}}),
    "the DB": put_file("db.json", {"orders": {"o1": 1}}),
    "the policy": put_file("policy.md", b"Be firm.\n"),
    "the policy's line ends": put_file("policy.md", b"Be fair.\r\n"),
    "one more file in a task": put_file("tasks/c/.more", b""),
    "a file that no recipe takes": put_file("README.md", b"Hello."),
    "swapped roles": put("scenarios", goal="style", persona="ask"),
    "another answer field": put("scenarios", expected="amount"),
    "the time limit": put("scenarios", max_duration=60),
    "the default time limit written out": put("scenarios", max_duration=900),
    "swapped splits": put("scenarios", splits={"train": "test.json", "test": "train.json"}),
    "an alias moves": put("aliases", favourite="c"),
    "an added alias": put("aliases", second="c"),
    "an extension's default": lambda state, rng: state.update(step=STEP.replace("calm", "glum")),
    "an extension's comment": lambda state, rng: state.update(step=STEP + "# A comment.\n"),
}


def workspace_of(state, home):
    filled = [{"from": f"{split}.json", "steps": ["own_steps:fill"]} for split in ("train", "test")]
    mappings = [*filled, {"from": "db.json"}, {"from": "policy.md"}, {"from": "tasks/**", "to": "tasks/"}]
    ws = OwnBenchmark(home, state["upstream"], mappings, **state["scenarios"])
    ws.set("domains.d.aliases", state["aliases"])
    ws.extension("own_steps.py", state["step"])
    ws.make()
    return ws


def harness_gets(ws, names=()):
    shutil.unpack_archive(ws.wheel, ws.root / "site", "zip")
    names = str(list(names)).replace("'", '"')
    return run(sys.executable, "-Sc", HARNESS, cwd=ws.root / "site", input=names).json


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    ws = workspace_of(BASE, tmp_path_factory.mktemp("base"))
    return ws, harness_gets(ws)


def diff(old, new, **options):
    return benchpin("diff", old, new, "--json", **options).json


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("change", CHANGES)
def test_the_bump_is_major_exactly_when_the_wheels_differ_for_an_old_name(base, tmp_path, change, seed):
    (old, before), state = base, copy.deepcopy(BASE)
    CHANGES[change](state, random.Random(f"{change}{seed}"))
    new = workspace_of(state, tmp_path)
    after = harness_gets(new, before)
    differs = after != before
    assert len(before) == 5
    for form in ("wheel", "tarball", "fixtures"):
        found = diff(getattr(old, form), getattr(new, form))
        assert (found["bump"] == "major", found["scores_compare"] is False) == (differs, differs), found
    for domain in compare(open_release(old.tarball), open_release(new.tarball), Registry()).domains.values():
        touched = {given["upstream_id"] for name, given in before.items() if after.get(name) != given}
        assert domain.harmless == domain.changed.keys() - touched


def test_a_revision_is_built_with_its_own_extensions(tmp_path):
    ws = workspace_of(BASE, tmp_path)
    ws.commit()
    ws.extension("own_steps.py", STEP.replace("calm", "glum"))
    ws.commit()
    assert_error(ws("diff", "HEAD~1", "data/fixtures", code=2), "out of date")
    old = shutil.copy(ws.wheel, tmp_path)
    ws.make()
    pairs = [("HEAD~1", "HEAD"), ("HEAD~1", ws.fixtures), (old, "HEAD"), (old, ws.wheel)]
    first, *others = (diff(*pair, cwd=ws.root)["domains"] for pair in pairs)
    assert first["d"]["bump"] == "major" and others == [first] * 3


def test_the_forms_of_one_release_do_not_differ(sample):
    for other in (sample.wheel, sample.fixtures):
        found = diff(sample.tarball, other)
        assert (found["bump"], found["scores_compare"], found["domains"], found["pins"]) == ("none", True, {}, [])


def with_a_later_runtime(ws, tmp_path, additions):
    """Builds again, and returns a copy of the archives from before."""
    old = shutil.copytree(ws.dist, tmp_path / "old")
    script = "; ".join(f"benchpin {command}" for command in ("upgrade", *STAGES))
    ws.run("sh", "-ec", script, env=later_benchpin(tmp_path / "later", additions))
    return old


LATER_RUNTIMES = {
    "a reworded error": ({"runtime/errors.py": "BadRun.__str__ = lambda self: 'Other words.'"}, "patch"),
    "another benchmark's scorer": ({"runtime/benchmarks/eva/__init__.py": "VERSION += 1"}, "patch"),
    "a raised version": ({"runtime/scenario.py": "VERSION += 1"}, "major"),
    "other prompts, under the same version": (
        {"runtime/scenario.py": "Scenario.get_agent_prompt = lambda self, mode=None: 'Be brief.'"},
        "major",
    ),
}


@pytest.mark.parametrize(("additions", "bump"), **cases(LATER_RUNTIMES))
def test_a_later_benchpin_records_what_its_runtime_does(own, tmp_path, additions, bump):
    ws = own({"t.json": [task("a")]}, file="t.json", input="ask")
    ws.make()
    old = with_a_later_runtime(ws, tmp_path, additions)
    for before in (old / ws.tarball.name, old / ws.wheel.name):
        assert [diff(before, after)["demands"] for after in (ws.tarball, ws.wheel)] == [bump] * 2
    if bump == "patch":  # A tarball holds no code, so today's benchpin proves it whatever its runtime was.
        proven(ws.tarball)
        assert "eval_fixtures/" + next(iter(additions)).removeprefix("runtime/") in partly_proven(ws.wheel).differing


def test_a_change_to_telecoms_scorer_leaves_the_other_domains_comparable(ws, tmp_path):
    old = with_a_later_runtime(ws, tmp_path, {"runtime/benchmarks/tau2/telecom.py": "VERSION += 1"})
    result = compare(open_release(old / ws.tarball.name), open_release(ws.tarball), Registry())
    verdicts = {name: result.of_domain(name).scores_compare for name in result.in_both}
    assert verdicts == dict.fromkeys(ws.params["domains"], True) | {"tau2_telecom": False}
    assert result.demands == "major"


def test_since_0_2_the_data_is_the_same_and_the_runtime_is_not_known_to_be(tmp_path):
    old = released_workspace(FORMAT_2, tmp_path / "ws")
    upgrade_with_the_same_files(old)
    old.make()
    told = old("diff", FORMAT_2 / old.tarball.name, old.tarball, "--json").json
    assert (told["demands"], told["scores_compare"], told["domains"]) == ("major", None, {})
    assert ["does not say which version of the runtime" in line for line in told["caveats"]] == [True]


def test_what_is_stale_is_named_and_what_is_fresh_is_compared_even_while_the_audit_blocks(ws):
    ws.upstream("tau2", {f"{TAU2}/retail/db.json": lambda db: db["orders"].clear()})
    ws("pull", "tau2_retail")
    ws("build", "tau2_retail")
    told = ws("diff", ws.tarball, ws.fixtures, "--json").json
    assert (told["bump"], list(told["domains"])) == ("major", ["tau2_retail"]) and told["findings"]["new"]
    assert told["not_compared"] == ["tau2_airline", "tau2_telecom"] and "out of date" in told["caveats"][0]
    ws("pull")
    ws("build")
    ws("audit", code=1)
    told = ws("diff", ws.tarball, ws.fixtures, "--json").json
    assert (told["bump"], list(told["domains"]), told["not_compared"]) == ("major", ["tau2_retail"], [])
    ws.set("max_file_bytes", 70_000)
    assert_error(ws("diff", ws.tarball, ws.fixtures, code=2), "out of date", "dvc repro")


def test_upstreams_scoring_code_leaves_the_verdict_open(own, tmp_path):
    tasks = {"t.json": [task("a")]}
    ws = own(tasks | {"grade.py": b"1"}, [{"from": "t.json"}], file="t.json", input="ask")

    def moved_to(code):
        ws.make()
        old = shutil.copy(ws.wheel, tmp_path)
        ws.move(tasks | code)
        ws.make()
        return diff(old, ws.wheel)["scores_compare"], benchpin("diff", old, ws.wheel).out

    assert moved_to({"grade.py": b"2"})[0] is None
    ws.set("domains.d.watch", ["*.py"])
    assert moved_to({"grade.py": b"2", "README.md": b""})[0] is True
    verdict, text = moved_to({"grade.py": b"3"})
    assert verdict is None and "upstream's scoring code changed: grade.py" in text


GOLD = "evaluation_criteria.actions.0.arguments"


@pytest.mark.parametrize(
    ("domain", "folder", "file", "path", "bump"),
    [
        ("tau2_banking", "banking_knowledge", "db.json", "users.data.u1.limit", "major"),
        ("tau2_banking", "banking_knowledge", "tasks/task_001.json", f"{GOLD}.n", "major"),
        ("tau2_retail", "retail", "tasks.json", f"0.{GOLD}.n", "none"),
    ],
)
def test_the_type_of_a_number_counts_unless_the_benchmark_converts_it(ws, tmp_path, domain, folder, file, path, bump):
    ws("add", "tau2_banking")
    ws.keep_only(domain)
    for number in (200, 200.0):
        ws.upstream("tau2", {f"{TAU2}/{folder}/{file}": diffs.put(path, number)})
        ws("pull")
        ws("build")
        shutil.copytree(ws.fixtures / domain, tmp_path / repr(number) / domain)
    assert ws("diff", tmp_path / "200", tmp_path / "200.0", "--json").json["bump"] == bump
