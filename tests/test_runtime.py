import ast
import inspect
import json
import multiprocessing
import pickle
import re
import shutil
import sys
import venv
from pathlib import Path

import pytest
from benchpin import runtime
from benchpin.families import speech
from benchpin.runtime import (
    FixtureError,
    get_dict_hash,
    get_eval_data_root,
    get_scenario,
    list_scenarios,
    load_data,
    load_db_artifact,
    resolve_shared_state,
)
from support.workspace import TAU2, edit_json, run, upstream_files

POSIX_ONLY = {"fcntl", "grp", "posix", "pwd", "resource", "signal", "termios"}


@pytest.fixture
def root(ws, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    return ws.fixtures


@pytest.fixture(scope="module")
def python(sample, tmp_path_factory):
    """An empty environment with only the sample's wheel in it."""
    folder = tmp_path_factory.mktemp("empty")
    venv.create(folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-index", sample.wheel)
    return folder / "bin/python"


@pytest.mark.parametrize(
    ("text", "digest"),
    [
        (
            '{"a":1.0,"b":" None ","session":{"x":1}}',
            "46e0ff59f6164548317489fbea1133a48f7a83c325c3535e44559c9619afb76b",
        ),
        (
            '{"t":{"bookings":[{"n":10},{"n":9}],"session":"é"}}',
            "e67de44a6e19b6eed4c35ba997b41c1038582790ae9facd6bdcfc00d69a772c6",
        ),
        ('{"x":[2,1],"y":-0.0,"z":0.1,"w":true}', "c71fa7dbd1daf6d169fb698e863ade2bdcc2923f1547b90bcb35f7a9df85db7b"),
    ],
)
def test_the_hash_is_nemos(text, digest):
    assert get_dict_hash(json.loads(text)) == digest


def test_a_db_loads_by_any_spelling_in_upstream_order(root):
    upstream = json.dumps(json.loads(upstream_files("tau2")[f"{TAU2}/airline/db.json"]))
    for path in (
        "tau2_airline/db",
        "tau2_airline/db.json",
        root / "tau2_airline/db",
        "./tau2_retail/../tau2_airline/db",
    ):
        assert json.dumps(load_db_artifact(path)) == upstream
    assert load_db_artifact("eva_airline/1.1.2") == load_db_artifact("eva_airline/1.1.2.json")
    with pytest.raises(FileNotFoundError, match=re.escape(str(root))):
        load_db_artifact("tau2_airline/nothing")


@pytest.mark.parametrize("from_outside", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("db/users.json", None),
        ("db/users.json", "{}"),
        ("db/extra.json", "{}"),
        ("db/.hidden.json", "{}"),
        ("db.json", "{}"),
    ],
)
def test_a_missing_altered_or_stray_shard_is_an_error(root, monkeypatch, tmp_path, name, content, from_outside):
    assert load_db_artifact("tau2_airline/db")["users"]
    path = root / "tau2_airline" / name
    path.unlink() if content is None else path.write_text(content)
    if from_outside:
        monkeypatch.setenv("EVAL_DATA_ROOT", str(tmp_path / "elsewhere"))
    with pytest.raises(FixtureError, match=name):
        load_db_artifact(root / "tau2_airline/db")


def test_without_a_manifest_nemos_rules_apply(tmp_path, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(tmp_path))
    (tmp_path / "d/db").mkdir(parents=True)
    assert load_db_artifact("d/db") == {}
    for name in ("b.json", ".a.json", "b.json.dvc"):
        (tmp_path / "d/db" / name).write_text("[1]")
    assert list(load_db_artifact("d/db.json").items()) == [(".a", [1]), ("b", [1])]
    (tmp_path / "d/db.json").write_text('{"file": "wins"}')
    assert load_db_artifact("d/db") == {"file": "wins"}


def test_the_root_is_read_at_each_call_and_caches_keep_apart(root, tmp_path, monkeypatch):
    first = get_scenario("tau2_retail__0")
    other = shutil.copytree(root, tmp_path / "other")
    (other / "manifest.json").unlink()
    (other / "tau2_retail/policy.md").write_text("Other.")
    edit_json(other / "tau2_retail/tasks.json", lambda tasks: tasks[0]["evaluation_criteria"].update(actions=[]))
    assert first.gold_actions
    monkeypatch.setenv("EVAL_DATA_ROOT", str(other))
    second = get_scenario("tau2_retail__0")
    assert get_eval_data_root() == other
    assert (second.policy, second.gold_actions) == ("Other.", []) and first.policy.startswith("# Shop policy")


def test_names_aliases_and_near_misses(root):
    assert list_scenarios("eva_medical_hr") == [f"eva_medical_hr__{key}" for key in ("1_1", "11", "A1")]
    assert len(list_scenarios()) == 19
    assert get_scenario("eva_airline__voluntary_date_change").name == "eva_airline__1_1_2"
    with pytest.raises(KeyError, match="did you mean tau2_retail__"):
        get_scenario("tau2_retial__0")
    with pytest.raises(KeyError, match="did you mean eva_itsm"):
        list_scenarios("eva_itms")


def test_a_duplicate_name_is_an_error(ws, root):
    ws.set("domains.eva_airline.aliases.1_1_3", "1.1.2")
    ws("build", "eva_airline")
    assert "duplicate scenario name 'eva_airline__1_1_3'" in ws("scaffold", code=2).err
    (root / "manifest.json").unlink()
    with pytest.raises(FixtureError, match="duplicate"):
        list_scenarios()


def test_what_a_scenario_holds(root):
    telecom = get_scenario("tau2_telecom_workflow__no_signal__flight_mode_on__sim_loose__hard")
    assert telecom.policy == (
        "# Phone company policy\n\nIdentify the line before you change it.\n\n---\n\n"
        "# Workflow\n\n1. Ask whether flight mode is on."
    )
    assert telecom.get_agent_prompt().endswith(telecom.policy)
    assert (telecom.success_signals, telecom.max_duration) == (["db_state_assertion", "clean_exit"], 900)
    assert telecom.initialization_actions[0]["func_name"] == "turn_airplane_mode_on"
    assert telecom.env_assertions[0]["func_name"] == "assert_service_status"
    assert telecom.gold_actions[0]["requestor"] == "assistant"
    assert get_scenario("tau2_retail__1").success_signals == ["db_state_match", "nl_assertion", "clean_exit"]
    assert [issue.rule for issue in get_scenario("tau2_retail__2").known_issues] == ["action-unknown-id"]
    assert get_scenario("tau2_retail__1").known_issues == []
    eva = get_scenario("eva_itsm__10")
    assert (eva.current_date, eva.tools[0]["name"]) == ("2026-03-10", "settle_request")
    assert "2026-03-10" in eva.get_agent_prompt() and eva.user_persona.personality.startswith("You are calm")
    assert "ZK10Q7 (spoken as: Z, K, one, zero, Q, seven)" in eva.get_user_prompt("nemo")


def test_changing_what_one_scenario_returns_affects_no_other(root):
    def everything(scenario):
        state = {}
        scenario.setup_shared_state(state, "agent")
        own = ("expected_scenario_db", "tools") if scenario.domain[0] == "e" else ("gold_actions", "env_assertions")
        lists = [scenario.user_actions.guidelines, scenario.success_signals, scenario.record]
        return [resolve_shared_state(state)["db"], *lists, *(getattr(scenario, name) for name in own)]

    def wreck(value):
        for child in list(value.values() if isinstance(value, dict) else value):
            if isinstance(child, dict | list):
                wreck(child)
        value.clear()

    for name in list_scenarios():
        before = json.dumps(everything(get_scenario(name)))
        wreck(everything(get_scenario(name)))
        assert json.dumps(everything(get_scenario(name))) == before


def test_seeding(root):
    state = {}
    get_scenario("eva_airline__1_1_2").setup_shared_state(state, "agent")
    assert state == {"db": load_db_artifact("eva_airline/1.1.2")}
    get_scenario("tau2_telecom__no_signal__flight_mode_on").setup_shared_state(state, "user")
    assert state == {"db_path": "tau2_telecom/user_db.json"}
    assert resolve_shared_state(resolve_shared_state(state)) == {"db": load_db_artifact("tau2_telecom/user_db")}
    assert resolve_shared_state({"db": {"kept": 1}, "db_path": "nowhere"}) == {"db": {"kept": 1}}
    with pytest.raises(ValueError, match="'agent' or 'user'"):
        get_scenario("tau2_retail__0").setup_shared_state({}, "bot")


def test_a_db_too_large_for_a_frame_goes_by_path(root):
    (root / "manifest.json").unlink()
    edit_json(root / "eva_itsm/1.json", lambda db: db.update(padding="x" * 1_000_000))
    state = {}
    get_scenario("eva_itsm__1").setup_shared_state(state, "agent")
    assert state == {"db_path": "eva_itsm/1.json"}


def test_the_runtime_imports_only_the_standard_library():
    for path in Path(runtime.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            absolute = [node.module] if isinstance(node, ast.ImportFrom) and not node.level else []
            absolute += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            assert {name.partition(".")[0] for name in absolute} <= sys.stdlib_module_names - POSIX_ONLY, path


def test_importing_the_wheel_opens_no_data(python):
    script = "import sys; sys.addaudithook(lambda e, a: e == 'open' and print(a[0])); import eval_fixtures"
    opened = run(python, "-Ic", script).out
    assert "eval_fixtures" in opened and "eval_fixtures/data" not in opened


def test_a_generated_class_is_the_scenario_and_can_be_subclassed(python):
    script = """
import eval_fixtures as e
from eval_fixtures.scenarios.eva_medical_hr.group_0x import EvaMedicalHr1_1, EvaMedicalHr11
class Grumpy(EvaMedicalHr11):
    name = "grumpy"
    user_persona = e.Persona(role="grumpy caller")
assert EvaMedicalHr1_1().get_user_prompt() == e.get_scenario("eva_medical_hr__1_1").get_user_prompt()
print(Grumpy().name, Grumpy().upstream_id, "grumpy caller" in Grumpy().get_user_prompt())
"""
    assert run(python, "-Ic", script).out == "grumpy 11 True\n"


def test_the_wheels_commands(python, root):
    def command(*words, code=0, data=""):
        return run(python, "-Im", "eval_fixtures", *words, code=code, env={"EVAL_DATA_ROOT": data})

    assert len(command("list").out.split()) == 19
    assert "cancel reservation RES001" in command("show", "tau2_airline__0").out
    assert "did you mean" in command("show", "tau2_airline_0", code=2).err
    assert command("check", "--json").json == {"ok": True, "problems": []}
    (root / "tau2_retail/policy.md").write_text("Changed.")
    (root / "stray").write_text("")
    (root / ".DS_Store").write_text("")
    assert command("check", code=1, data=root).out.splitlines() == [
        "stray is not in the manifest",
        "tau2_retail/policy.md differs from the manifest",
    ]


def test_splits_voice_tool_schemas_and_any_data_file(root):
    assert list_scenarios("tau2_retail", split="test") == ["tau2_retail__1", "tau2_retail__2"]
    retail = get_scenario("tau2_retail__0")
    assert retail.splits == ["train", "base", "full"] and retail.voice["configs"]["control"]["persona_name"]
    with pytest.raises(ValueError, match="holds only 2 of the 3 tasks"):
        list_scenarios("tau2_telecom", split="full")
    with pytest.raises(KeyError, match="did you mean train"):
        list_scenarios("tau2_retail", split="trian")
    assert get_scenario("eva_itsm__1").tool_schemas[0]["function"]["parameters"] == {
        "type": "object",
        "properties": {"days": {"type": "string", "enum": ["30", "60"]}},
        "required": ["days"],
    }
    assert [record["id"] for record in load_data("eva_itsm/eva_itsm_dataset.jsonl")] == ["1", "2", "10"]
    (root / "tau2_retail/split_tasks.json").write_text("{}")
    with pytest.raises(FixtureError, match="differs from the manifest"):
        load_data("tau2_retail/split_tasks.json")


def test_warnings_reach_a_harness_and_sound_leaves_out_the_faulty(root):
    idle = get_scenario("tau2_airline__2")
    assert [(each.rule, each.severity) for each in idle.warnings] == [("idle-agent-passes", "warning")]
    assert idle.known_issues == []
    assert set(list_scenarios()) - set(list_scenarios(sound=True)) == {"tau2_airline__2", "tau2_retail__2"}


def test_the_prompts_give_the_time_and_the_rules_of_a_call_and_spell_no_date(root):
    eva, tau2 = get_scenario("eva_itsm__1"), get_scenario("tau2_retail__0")
    assert all("09:15 EST" in prompt for prompt in (eva.get_user_prompt(), eva.get_agent_prompt()))
    assert "Invent nothing" in tau2.get_user_prompt("nemo") and "end the call" in tau2.get_agent_prompt()
    told = speech.lines({"a": "06-14", "b": "1990-06-14", "c": "14-JUN", "pin": "0614"}, spell=True)
    assert ["spoken as" in line for line in told] == [False, False, False, True]


def test_errors_and_scenarios_cross_a_process_pool(root):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply_async(get_scenario, ["tau2_retail__0"]).get(60).gold_actions
        with pytest.raises(KeyError, match="did you mean tau2_retail__"):
            pool.apply_async(get_scenario, ["tau2_retial__0"]).get(60)
    assert len(pickle.dumps(get_scenario("tau2_airline__0"))) < 1000


@pytest.mark.parametrize("name", ["policy.md", "db.json", "tasks.json", "index.json"])
def test_a_missing_file_is_both_kinds_of_error(root, name):
    (root / "tau2_retail" / name).unlink()
    with pytest.raises(FixtureError, match=name) as raised:
        scenario = get_scenario("tau2_retail__0")
        scenario.get_agent_prompt(), scenario.score()
    assert isinstance(pickle.loads(pickle.dumps(raised.value)), FileNotFoundError)


def test_every_public_name_has_a_docstring():
    public = [getattr(runtime, name) for name in runtime.__all__ if callable(getattr(runtime, name))]
    members = [member for each in public for name, member in vars(each).items() if not name.startswith("_")]
    public += [member for member in members if inspect.isroutine(member) or isinstance(member, property)]
    assert len(public) > 60
    assert [each for each in public if not (each.__doc__ or "").strip().endswith((".", "`"))] == []
