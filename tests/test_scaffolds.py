import ast
import json
import os
import sys

import pytest
from benchpin.families import Domain, naming
from benchpin.families.base import stored_index
from benchpin.families.eva.scenarios import make_entries
from benchpin.provenance.tree import Tree
from benchpin.runtime import get_scenario
from benchpin.scaffolds.modules import Attribution, nemo_package
from benchpin.values import strings
from hypothesis import example, given
from hypothesis import strategies as st
from support.nemo import EVALUATION, make_nemo, registered
from support.strategies import any_text
from support.workspace import CHECKOUT, TAU2, assert_error, run, snapshot, upstream_files

DATA, MODULES = f"{EVALUATION}/data", f"{EVALUATION}/scenarios/data"
SCRIPTS = CHECKOUT / "scripts"
HOSTILE = '"""\'\'\' \\N{x} {0} ${y} \\\n__import__("os").abort() \r\x00\u2028 한국어 हिन्दी 😀 '


@pytest.fixture
def nemo(tmp_path):
    return make_nemo(tmp_path / "nemo")


@pytest.fixture(scope="module")
def index(sample):
    return stored_index(Tree(snapshot(sample.fixtures)).domains()["eva_airline"])


def is_formatted(*paths, **options):
    return (
        run("ruff", "format", "--isolated", "--no-cache", "--line-length=119", "--diff", *paths, **options).out == ""
    )


@given(key=any_text.filter(bool), text=st.builds(str.__mul__, any_text, st.integers(1, 40)).filter(bool))
@example(key=HOSTILE, text=HOSTILE * 9)
@example(key="k" * 100, text="word " * 21)
@example(key="k" * 300, text='"a" ' * 25)
def test_any_text_comes_through_a_scaffold_unchanged_and_formatted(index, key, text):
    goal = {"high_level_user_goal": text, "starting_utterance": "", "decision_tree": {}, "information_required": {}}
    entries = make_entries(Domain("eva_airline", {}), {key: {"user_goal": goal}}, None)
    naming.make_distinct(entries, [])
    modules = nemo_package("eva_airline", index.model_copy(update={"scenarios": entries}), Attribution("u", "MIT"), [])
    source = next(iter(modules.values())).decode()
    nodes = list(ast.walk(ast.parse(source)))
    assert {key, text} <= {node.value for node in nodes if isinstance(node, ast.Constant)}
    assert {node.func.id for node in nodes if isinstance(node, ast.Call)} == {
        "Persona",
        "Task",
        "Actions",
        "Resources",
    }
    assert len(entries[0].name.encode()) <= 255 and is_formatted("-", input=source)


def test_names_and_classes_never_collide():
    goal = {"high_level_user_goal": "g", "starting_utterance": "", "decision_tree": {}, "information_required": {}}
    for ids in (["1.1", "11", "1_1", "1-1", "é", "ü", "BaseScenario", "x" * 300, "x" * 301], ["1.11.1", "11.1.1"]):
        entries = make_entries(Domain("eva_x", {}), {key: {"user_goal": goal} for key in ids}, None)
        naming.make_distinct(entries, ["EvaXBaseScenario"])
        classes = {entry.class_name for entry in entries} - {"EvaXBaseScenario"}
        assert len(classes) == len({entry.name for entry in entries}) == len(ids) and all(
            map(str.isidentifier, classes)
        )


def test_keys_that_upstream_adds_reach_the_prompt_and_the_export(ws, nemo, monkeypatch):
    def extend(records):
        goal = records[1]["user_goal"]
        goal["brand_new"] = {"deep": ["new top-level text"]}
        goal["decision_tree"]["must_have"] = HOSTILE
        goal["information_required"]["Confirmation number"] = [{"legs": ["nested fact"]}]

    def extend_tau2(tasks):
        tasks[0]["user_scenario"]["instructions"]["mood"] = "a new instruction"

    ws.upstream("eva", {"data/airline_dataset.jsonl": extend})
    ws.upstream("tau2", {f"{TAU2}/retail/tasks.json": extend_tau2})
    ws.set(
        "accepted.tau2_retail", [{"rule": rule, "reason": "A test."} for rule in ("unknown-key", "action-unknown-id")]
    )
    ws.make()
    ws("export", "nemo", nemo)
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    eva, tau2 = get_scenario("eva_airline__1_1_3"), get_scenario("tau2_retail__0")
    for prompt in (eva.get_user_prompt(), registered(nemo)[0][4]):
        assert [text for _, text in strings(eva.record["user_goal"]) if text not in prompt] == []
    assert [text for _, text in strings(tau2.record["user_scenario"]) if text not in tau2.get_user_prompt()] == []


def test_modules_open_with_their_origin_and_are_formatted(sample):
    first = (sample.root / "data/scenarios/tau2_retail/group_0x.py").read_text().splitlines()[0]
    assert first == f"# Adapted from https://sample.invalid/tau2/tree/{sample.params['sources']['tau2']['commit']}"
    assert is_formatted(*(sample.root / "data/scenarios").rglob("*.py"))


def test_an_export_registers_all_but_the_hand_authored(ws, nemo):
    before = snapshot(nemo)
    assert f"add {DATA}/tau2_airline/db/users.json" in ws("export", "nemo", nemo, "--dry-run").out
    ws("export", "nemo", nemo, "--check", code=1)
    assert snapshot(nemo) == before
    ws("export", "nemo", nemo)
    assert ws("export", "nemo", nemo, "--check").out == "up to date\n"
    rows = registered(nemo)
    assert rows[0][:4] == ["eva_airline__1_1_3", "EvaAirline113", "eva_airline.group_1x", "1.1.3"]
    assert rows[-1][1] == "Tau2TelecomWorkflowNoSignalFlightModeOnSimLooseHard"
    assert len(rows) == 12 and "THE VOICE RULE" in rows[0][4]
    assert before.items() <= snapshot(nemo).items() and is_formatted(*(nemo / MODULES).glob("*/[g_]*.py"))
    assert "eva_itsm" not in (nemo / DATA / "README.md").read_text()


def test_an_export_removes_only_its_own_stale_files(ws, nemo):
    ws("export", "nemo", nemo)
    stale = [f"{DATA}/tau2_airline/db/old.json", f"{DATA}/tau2_airline/db.json", f"{MODULES}/tau2_retail/group_9x.py"]
    stale += [f"{DATA}/tau2_retail/db/users.json"]
    theirs = [
        f"{DATA}/eva_airline/notes.json",
        f"{DATA}/tau2_airline/db/users.json.dvc",
        f"{MODULES}/tau2_retail/mine.py",
    ]
    for name in stale + theirs:
        (nemo / name).parent.mkdir(exist_ok=True)
        (nemo / name).write_text("{}")
    ws.upstream(
        "eva", {"data/airline_dataset.jsonl": lambda rows: rows.pop(), "data/airline_scenarios/2.1.1.json": None}
    )
    ws.make()
    changes = ws("export", "nemo", nemo, "--json").json["changes"]
    removed = {*stale, f"{DATA}/eva_airline/2.1.1.json", f"{MODULES}/eva_airline/group_2x.py"}
    assert {change["file"] for change in changes if change["action"] == "remove"} == removed
    assert set(theirs) <= snapshot(nemo).keys() and removed.isdisjoint(snapshot(nemo))


def test_an_export_that_fails_midway_changes_nothing(ws, nemo):
    (nemo / DATA).mkdir()
    (nemo / DATA / "README.md").write_text("Theirs.")
    (nemo / DATA / "tau2_telecom").write_text("A file where a folder must go.")
    before, folders = snapshot(nemo), sorted(nemo.rglob("*"))
    assert_error(ws("export", "nemo", nemo, code=2), "tau2_telecom")
    assert (snapshot(nemo), sorted(nemo.rglob("*"))) == (before, folders)


def test_an_export_refuses_another_folder_and_a_failing_audit(ws, nemo, tmp_path):
    assert_error(ws("export", "nemo", tmp_path, code=2), "not a checkout of NeMo", "base.py")
    ws.set("accepted.tau2_retail", [])
    assert_error(ws("export", "nemo", nemo, code=1), "benchpin audit")
    assert not (nemo / DATA).exists()


def test_the_script_that_imports_telecom_warns_and_goes_on(ws, sample, tmp_path):
    script = [sys.executable, SCRIPTS / "prepare_tau2_data/prepare_telecom.py", "--source", "clone", "--dest", "out"]
    ws.run("git", "clone", "--quiet", ws.params["sources"]["tau2"]["checkout"], "clone")
    assert ws.run(*script).err == ""
    expected = snapshot(sample.fixtures / "tau2_telecom")
    assert snapshot(ws.root / "out") == {name: data for name, data in expected.items() if name != "index.json"}
    ws.run("git", "-C", "clone", "commit", "--quiet", "--allow-empty", "--message", "Moves HEAD")
    assert "and the pin is" in ws.run(*script).err
    (ws.root / "clone/.git").rename(tmp_path / "gone")
    assert "not a git repository" in ws.run(*script).err
    (ws.root / f"clone/{TAU2}/telecom/split_tasks.json").write_text('{"base": ["absent"]}')
    assert_error(ws.run(*script, code=2), "absent")


def test_the_scripts_that_generate_and_shard(ws, nemo, tmp_path):
    ws("export", "nemo", nemo)
    os.link(ws.root / "params.yaml", nemo / "params.yaml")
    exported = snapshot(nemo)
    for domain in ("airline", "retail", "telecom"):
        (nemo / MODULES / f"tau2_{domain}/group_0x.py").rename(nemo / MODULES / f"tau2_{domain}/group_7x.py")
        run(sys.executable, SCRIPTS / f"prepare_tau2_data/generate_{domain}_scaffolds.py", cwd=nemo)
    assert snapshot(nemo) == exported
    (tmp_path / "rows.jsonl").write_bytes(upstream_files("eva")["data/airline_dataset.jsonl"])
    generate = SCRIPTS / "prepare_eva_data/generate_airline_scaffolds.py"
    printed = run(sys.executable, generate, "--major", 1, "--dataset", "rows.jsonl", cwd=tmp_path)
    assert (
        printed.err == "1 scenarios: 1.1.3\n"
        and printed.out in (nemo / MODULES / "eva_airline/group_1x.py").read_text()
    )
    run(
        sys.executable,
        SCRIPTS / "prepare_tau2_data/shard_db.py",
        f"{DATA}/tau2_retail/db.json",
        "--keep-source",
        cwd=nemo,
    )
    orders = json.loads((nemo / DATA / "tau2_retail/db/orders.json").read_bytes())
    assert orders == json.loads((nemo / DATA / "tau2_retail/db.json").read_bytes())["orders"]
