import ast

import pytest
from benchpin.build.data_root import DataRoot
from benchpin.exports.nemo.modules import nemo_package
from benchpin.families import Domain, naming
from benchpin.families.base import stored_index
from benchpin.families.eva.scenarios import make_entries
from benchpin.readers.values import strings
from benchpin.release.scaffolds import Attribution
from benchpin.runtime import get_scenario
from hypothesis import example, given
from hypothesis import strategies as st
from support.nemo import make_nemo, registered
from support.strategies import any_text
from support.workspace import TAU2, is_formatted, snapshot

HOSTILE = '"""\'\'\' \\N{x} {0} ${y} \\\n__import__("os").abort() \r\x00\u2028 한국어 हिन्दी 😀 '


@pytest.fixture
def nemo(tmp_path):
    return make_nemo(tmp_path / "nemo")


@pytest.fixture(scope="module")
def index(sample):
    return stored_index(DataRoot(snapshot(sample.fixtures)).domains()["eva_airline"])


@given(key=any_text.filter(bool), text=st.builds(str.__mul__, any_text, st.integers(1, 40)).filter(bool))
@example(key=HOSTILE, text=HOSTILE * 9)
@example(key="k" * 100, text="word " * 21)
@example(key="k" * 300, text='"a" ' * 25)
def test_any_text_comes_through_a_scaffold_unchanged_and_formatted(index, key, text):
    goal = {"high_level_user_goal": text, "starting_utterance": "", "decision_tree": {}, "information_required": {}}
    entries = make_entries(Domain("eva_airline", {}), {key: {"user_goal": goal}}, None)
    naming.make_distinct(entries, [])
    modules = nemo_package(
        "eva_airline",
        index.model_copy(update={"scenarios": entries}).model_dump(exclude_none=True),
        Attribution("u", "MIT"),
        [],
        [],
    )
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
    for prompt in (eva.get_user_prompt("nemo"), registered(nemo)[0][4]):
        assert [text for _, text in strings(eva.record["user_goal"]) if text not in prompt] == []
    assert [
        text for _, text in strings(tau2.record["user_scenario"]) if text not in tau2.get_user_prompt("nemo")
    ] == []


def test_modules_open_with_their_origin_and_are_formatted(sample):
    first = (sample.root / "data/scenarios/tau2_retail/group_0x.py").read_text().splitlines()[0]
    assert first == f"# Adapted from https://sample.invalid/tau2/tree/{sample.params['sources']['tau2']['commit']}"
    assert is_formatted(*(sample.root / "data/scenarios").rglob("*.py"))
