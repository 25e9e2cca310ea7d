"""Upstream's own prompts, in each mode, and what a change of their files means."""

import json
import shutil
import sys

import pytest
from benchpin.runtime import Task, get_scenario
from benchpin.runtime.benchmarks.eva import EvaScenario
from support.patching import declare, make_despite_the_audit
from support.released import FORMAT_3, released_workspace
from support.workspace import TAU2, assert_error, run, upstream_files

GUIDELINES = "data/tau2/user_simulator/simulation_guidelines"
TEMPLATES = "configs/prompts/simulation.yaml"
EVA = "eva_airline__1_1_3"


@pytest.fixture
def built(ws, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    return ws


def with_caller(text):
    templates = json.loads(upstream_files("eva")[TEMPLATES])
    return {TEMPLATES: json.dumps(templates | {"user_simulator": {"system_prompt_airline": text}}).encode()}


def test_tau2s_caller_is_the_guidelines_and_the_task_with_nothing_stripped(built):
    instructions = {"domain": "air", "reason_for_call": "One\n \n two ", "known_info": "", "task_instructions": "{x}"}
    scenario = {"persona": "Calm\n", "instructions": instructions | {"unknown_info": None}}
    built.upstream("tau2", {f"{TAU2}/airline/tasks.json": lambda tasks: tasks[0].update(user_scenario=scenario)})
    built.make()
    task = (
        "\n\n<scenario>\nPersona:\n\tCalm\n\nInstructions:\n\tDomain: air\n\tReason for call:\n\t\tOne\n \n\t\t two \n"
        "\tKnown info:\n\n\tTask instructions:\n\t\t{x}\n</scenario>"
    )
    caller = get_scenario("tau2_airline__0").get_user_prompt
    assert caller("text") == "You write to a company.\nWrite ###STOP### when you are done.\n" + task
    assert caller() == caller("voice") == "You phone a company.\n\nWrite ###STOP### when you are done.\n" + task
    assert caller("nemo").startswith("# Who you are") and "###STOP###" not in caller("nemo")


def test_a_caller_with_tools_gets_the_guidelines_for_tools(built):
    built("add", "tau2_banking")
    built.upstream("tau2", {f"{TAU2}/banking_knowledge/tasks/task_002.json": lambda task: task.update(user_tools=[])})
    make_despite_the_audit(built)
    names = ["airline__0", "telecom__no_signal__flight_mode_on", "banking__task_001", "banking__task_002"]
    for mode in ("voice", "text"):
        prompts = [get_scenario(f"tau2_{name}").get_user_prompt(mode) for name in names]
        assert ["Use your tools" in prompt for prompt in prompts] == [False, True, True, False]


def test_a_domain_that_is_not_known_must_say_whether_its_caller_has_tools(built):
    files = {name.replace("retail", "shop"): data for name, data in upstream_files("tau2").items() if "retail" in name}
    built.upstream("tau2", files | {f"{TAU2}/shop/db.json": b'{"shelves": {}}'})
    mappings = [{"from": f"{TAU2}/shop/*"}, {"from": f"{GUIDELINES}*.md", "to": "user_simulator/"}]
    built.set("domains.shop", {"family": "tau2", "source": "tau2", "files": mappings})
    built("pull", "shop")
    assert_error(built("build", "shop", code=2), "domains.shop.scenarios", "caller_has_tools")
    built.set("domains.shop.scenarios", {"caller_has_tools": True})
    make_despite_the_audit(built)
    assert "Use your tools" in get_scenario("shop__0").get_user_prompt()


def test_evas_templates_are_filled_as_python_would_with_the_untrimmed_agent_file(built):
    built.upstream("eva", with_caller("{{x}} {user_persona} {information_required} {edge_cases}\n"))
    built.make()
    scenario = get_scenario(EVA)
    assert scenario.get_user_prompt() == (
        "{x} You are calm, and you answer in short sentences. "
        "{'confirmation_number': 'ZK113Q7', 'last_name': 'Caller', 'phone_last_four': '0100'} "
        "['If you are offered anything else, decline.']\n"
    )
    agent = (
        "It is 2026-03-10 09:15 EST. Handles the sample's airline calls.\n"
        "Check who is calling.  \nThen settle the request, and read the result back.\n\n"
    )
    assert scenario.get_agent_prompt() == scenario.get_agent_prompt("cascade") == f"{agent}You read a transcript.\n"
    assert scenario.get_agent_prompt("realtime") == f"{agent}You listen.\n"
    assert scenario.get_agent_prompt("nemo").endswith("calling.\nThen settle the request, and read the result back.")


@pytest.mark.parametrize(
    "field", ["{user_persona.__class__}", "{edge_cases[0]}", "{}", "{new}", "{edge_cases:9}", "{"]
)
def test_a_template_that_is_more_than_text_and_known_names_stops_the_build(ws, field):
    ws.upstream("eva", with_caller(field))
    ws("pull", "eva_airline")
    assert_error(ws("build", "eva_airline", code=2), TEMPLATES, "user_simulator.system_prompt_airline")


@pytest.mark.usefixtures("the_samples_data")
@pytest.mark.parametrize(
    ("name", "side", "mode"),
    [(EVA, "user", "text"), (EVA, "agent", "voice"), ("tau2_airline__0", "agent", "cascade"), (EVA, "user", "")],
)
def test_a_mode_that_a_domain_cannot_give_is_an_error(name, side, mode):
    with pytest.raises(ValueError, match=f"no {side} prompt in the mode '{mode}'; use one of: .*nemo"):
        getattr(get_scenario(name), f"get_{side}_prompt")(mode)


def test_of_evas_languages_only_english_has_upstreams_prompts(built):
    built("add", "eva_airline", "--language", "en", "--language", "ko")
    built.make()
    assert "Hang up only when" in get_scenario("eva_airline_en__1_1_3").get_user_prompt("voice")
    korean = get_scenario("eva_airline_ko__1_1_3")
    assert "Speak only Korean" in korean.get_user_prompt() and "answer in Korean" in korean.get_agent_prompt()
    for render, mode in ((korean.get_user_prompt, "voice"), (korean.get_agent_prompt, "cascade")):
        with pytest.raises(ValueError, match="use one of: nemo"):
            render(mode)


def test_a_commit_without_the_files_builds_proves_and_keeps_our_prompts(built):
    built.upstream("tau2", {name: None for name in upstream_files("tau2") if GUIDELINES in name or "_solo" in name})
    built.upstream("eva", {"configs/user_behaviors.yaml": None})
    built.make()
    built("verify", "--strict", built.wheel)
    for scenario in map(get_scenario, ["tau2_airline__0", EVA]):
        assert scenario.get_user_prompt() == scenario.get_user_prompt("nemo")
        with pytest.raises(ValueError, match="voice"):
            scenario.get_user_prompt("voice")


@pytest.mark.usefixtures("the_samples_data")
def test_an_override_of_a_part_is_used_or_refused_and_never_ignored():
    class Hurried(EvaScenario):
        name, domain = EVA, "eva_airline"
        user_task = property(lambda self: Task("You are in a hurry."))

    class Strict(EvaScenario):
        name, domain = EVA, "eva_airline"
        policy = "Never refund."

    assert "You are in a hurry." in Hurried().get_user_prompt() and Strict().get_agent_prompt().endswith("refund.")
    assert Hurried().get_agent_prompt() == get_scenario(EVA).get_agent_prompt("cascade")
    with pytest.raises(ValueError, match="Hurried overrides user_task"):
        Hurried().get_user_prompt("voice")
    with pytest.raises(ValueError, match="Strict overrides policy"):
        Strict().get_agent_prompt("realtime")


def test_a_generated_class_overrides_nothing_under_any_data_root(sample, ws, tmp_path):
    shutil.unpack_archive(sample.wheel, tmp_path / "site", "zip")
    declare(ws, "eva_airline", {"eva_airline_dataset.jsonl": ("Hello, I need help.", "Good day.")})
    ws.make()
    code = "from eval_fixtures.scenarios.eva_airline.group_1x import *; print(EvaAirline112().get_user_prompt())"
    for root, opening in (("", "Hello, I need help."), (ws.fixtures, "Good day.")):
        prompt = run(sys.executable, "-Sc", code, cwd=tmp_path / "site", env={"EVAL_DATA_ROOT": root}).out
        assert f"Begin with: {opening}" in prompt


@pytest.mark.parametrize(
    ("domain", "file", "old", "part"),
    [
        ("tau2_airline", "user_simulator/simulation_guidelines.md", "You write", "caller's prompt"),
        ("tau2_telecom", "user_simulator/simulation_guidelines_voice_tools.md", "You phone", "caller's prompt"),
        ("eva_airline", "prompts/simulation.yaml", "You listen", "agent's prompt"),
        ("eva_airline", "user_behaviors.yaml", "You are calm", "caller's prompt"),
    ],
)
def test_a_change_of_those_files_is_a_change_of_the_prompts(sample, built, domain, file, old, part):
    declare(built, domain, {file: (old, f"{old} now")})
    built.make()
    told = built("diff", sample.tarball, built.tarball, "--json").json
    assert (told["bump"], told["scores_compare"]) == ("major", False) and part in json.dumps(told["domains"][domain])
    assert sample.manifest["scoring"][domain]["prompts"] != built.manifest["scoring"][domain]["prompts"]
    name = json.loads((built.fixtures / domain / "index.json").read_text())["scenarios"][0]["name"]
    assert [patch.file for patch in get_scenario(name).patches] == [file]
    assert f"{domain}/{file}" in built("explain", name).out


def test_a_patch_of_the_agents_file_reaches_evas_prompts_and_one_of_its_copy_alone_is_refused(built):
    edit = ("Then settle", "Then kindly settle")
    assert_error(
        declare(built, "eva_airline", {"prompts/airline_agent.yaml": edit}, code=2), "patch only airline_agent"
    )
    declare(built, "eva_airline", {"airline_agent.yaml": edit})
    built.make()
    assert "Check who is calling.  \nThen kindly settle" in get_scenario(EVA).get_agent_prompt()


def test_upgrade_adds_the_files_to_the_shipped_recipes_once(sample, tmp_path):
    old = released_workspace(FORMAT_3, tmp_path / "old")
    old("upgrade")
    upgraded = old.params["domains"]
    shipped = sample.params["domains"].keys() & upgraded.keys()
    assert len(shipped) > 1
    for domain in shipped:
        optional = [mapping for mapping in sample.params["domains"][domain]["files"] if mapping.get("optional")]
        assert upgraded[domain]["files"][-len(optional) :] == optional
    old.set("domains.tau2_airline.files", upgraded["tau2_airline"]["files"][:-1])
    assert "user_simulator" not in old("upgrade").out


def test_the_guidelines_are_watched_beside_upstreams_code_and_do_not_pass_for_it(ws):
    assert ws.manifest["domains"]["tau2_airline"]["watched"] == {}
    ws.upstream("tau2", {"src/tau2/config.py": b""})
    make_despite_the_audit(ws)
    assert {"src/tau2/config.py", f"{GUIDELINES}.md"} <= ws.manifest["domains"]["tau2_airline"]["watched"].keys()
