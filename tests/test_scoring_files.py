"""`python -m eval_fixtures score` on the sample: files of runs, tau2's results, and the figures that they give."""

import gzip
import json
import shutil
import sys

import pytest
from benchpin.families.tau2 import models
from benchpin.runtime import get_scenario, list_scenarios
from benchpin.runtime.benchmarks.tau2.tasks import SCORED_KEYS, UNSCORED_FIELDS, changed_fields
from benchpin.runtime.runs import BadRun, score_file
from benchpin.runtime.runs.text import describe
from hypothesis import given
from hypothesis import strategies as st
from support.logs import gold_run, tau2_messages, tau2_ticks
from support.strategies import reshaped
from support.workspace import TAU2, assert_error, run

CANCEL = {"name": "cancel_reservation", "arguments": {"reservation_id": "RES001"}}
CONVERSATION = [{"role": "assistant", "tool_calls": [CANCEL]}]
PHONE_TASK = "[no_signal]flight_mode_on[PERSONA:None]"


@pytest.fixture(autouse=True)
def root(sample, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(sample.fixtures))


@pytest.fixture
def score_lines(tmp_path):
    def score(*lines):
        (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return score_file(tmp_path / "runs.jsonl")

    return score


@pytest.fixture
def score_results(tmp_path):
    def score(saved, **options):
        (tmp_path / "saved.json").write_text(json.dumps(saved, indent=2))
        return score_file(tmp_path / "saved.json", **options)

    return score


def trials(task, outcomes):
    """Lines for a task of the airline: `+` passes, `-` fails, and `?` is undecided."""
    right = get_scenario(f"tau2_airline__{task}").gold_actions
    calls = {"+": right, "-": [CANCEL] * 2, "?": "unreadable"}
    return [{"scenario": f"tau2_airline__{task}", "tool_calls": calls[outcome]} for outcome in outcomes]


def simulation(scenario, form=tau2_messages, **fields):
    log = {"ticks" if form is tau2_ticks else "messages": list(form(*gold_run(scenario)))}
    ending = {"termination_reason": "user_stop", "reward_info": {"reward": 1.0, "nl_assertions": None}}
    return {"id": f"s{scenario.upstream_id}", "task_id": scenario.upstream_id, "trial": 0} | ending | log | fields


def results(domain="tau2_airline", named="airline", form=tau2_messages):
    """A perfect agent's results, as tau2 saves them: with every default of a task written out."""
    scenarios = list(map(get_scenario, list_scenarios(domain)))
    return {
        "info": {"environment_info": {"domain_name": named, "policy": scenarios[0].policy}},
        "tasks": [models.Task.model_validate(scenario.record).model_dump() for scenario in scenarios],
        "simulations": [simulation(scenario, form) for scenario in scenarios],
    }


def verdicts(result):
    return [each["passed"] for each in result["runs"]]


def test_the_wheel_gives_pass_k_the_tasks_run_and_its_release(sample, tmp_path):
    shutil.unpack_archive(sample.wheel, tmp_path, "zip")
    lines = [*trials(0, "++--"), *trials(2, "+++"), {"scenario": "eva_itsm__1"}]
    (tmp_path / "runs.jsonl").write_text("\r\n".join(map(json.dumps, lines)), encoding="utf-8-sig")
    command = [sys.executable, "-Sm", "eval_fixtures", "score", "runs.jsonl"]
    digest = sample("verify", sample.tarball, "--json").json["manifest_sha256"]
    assert run(*command, cwd=tmp_path, env={"EVAL_DATA_ROOT": ""}).out.splitlines() == [
        "tau2_airline: pass^1 75.0%, pass^2 58.3%, pass^3 50.0% on 2 of 3 tasks (5 passed, 2 failed, 0 undecided)",
        "  sound tasks alone: pass^1 50.0%, pass^2 16.7%, pass^3 0.0%, pass^4 0.0% on 1 of 2 tasks "
        "(2 passed, 2 failed, 0 undecided)",
        "eva_itsm: pass^1 0.0% to 100.0% on 1 of 3 tasks (0 passed, 0 failed, 1 undecided)",
        "  sound tasks alone: pass^1 0.0% to 100.0% on 1 of 3 tasks (0 passed, 0 failed, 1 undecided)",
        "  undecided on SESSION: 1, such as line 8: it needs `db`, the final DB",
        f"Scored by eval-fixtures 1.0.0, manifest SHA-256 {digest}",
    ]
    with (tmp_path / "eval_fixtures/scoring.py").open("a") as module:
        module.write("EDITED = True\n")
    assert "but not by its code" in run(*command, cwd=tmp_path).out
    (tmp_path / "runs.jsonl").write_text('\n{"scenario": ')
    assert_error(run(*command, cwd=tmp_path, code=2), "runs.jsonl: line 2")


def test_the_digest_is_the_releases_also_where_its_manifest_is_in_parts(ws, monkeypatch, score_lines):
    ws.set("max_file_bytes", 25_000)
    ws.make()
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    assert "parts" in json.loads((ws.fixtures / "manifest.json").read_bytes())
    digest = ws("verify", ws.tarball, "--json").json["manifest_sha256"]
    assert score_lines(*trials(0, "+"))["release"]["manifest_sha256"] == digest


def test_undecided_runs_give_a_least_and_a_most(score_lines):
    figures = score_lines(*trials(0, "+?-"), *trials(1, "++?-"))["domains"]["tau2_airline"]
    assert [figures[key] for key in ("pass_rate", "pass_rate_least", "pass_rate_most")] == [3 / 5, 3 / 7, 5 / 7]
    assert figures["pass_k_least"] == pytest.approx({"1": (1 / 3 + 2 / 4) / 2, "2": (0 + 1 / 6) / 2, "3": 0})
    assert figures["pass_k_most"] == pytest.approx({"1": (2 / 3 + 3 / 4) / 2, "2": (1 / 3 + 1 / 2) / 2, "3": 1 / 8})
    assert figures["pass_k"] == {"1": None, "2": None, "3": None}
    assert score_lines(*trials(0, "?-"))["domains"]["tau2_airline"]["pass_k"] == {"1": None, "2": 0}


def test_a_tasks_two_policies_are_one_task_but_not_two_trials(score_lines):
    result = score_lines(*({"domain": domain, "task": PHONE_TASK} for domain in ("telecom", "telecom-workflow")))
    assert ["workflow" in each["scenario"] for each in result["runs"]] == [False, True]
    figures = result["domains"]["tau2_telecom"]
    assert (figures["tasks"], figures["tasks_run"], list(figures["pass_k"])) == (2, 1, ["1"])


@pytest.mark.parametrize("key", ["ended", "termination_reason"])
def test_an_early_end_fails_and_an_infrastructure_error_does_not_count(score_lines, key):
    endings = ("user_stop", "max_steps", "infrastructure_error")
    result = score_lines(*(line | {key: ending} for line, ending in zip(trials(0, "+++"), endings, strict=True)))
    figures = result["domains"]["tau2_airline"]
    assert verdicts(result) == [True, False, False]
    assert (figures["failed"], figures["left_out"], figures["pass_k"]) == (1, 1, {"1": 0.5, "2": 0})
    assert "infrastructure error: 1 of 3 runs" in describe(result)
    assert verdicts(score_lines(trials(0, "+")[0] | {key: "max_turns"})) == [None]


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"toolCalls": [CANCEL]}, "tool_calls"),
        ({"Tool Calls": json.dumps([CANCEL])}, "tool_calls"),
        ({"tool_calls": [], "tool_call": CANCEL}, "tool_calls"),
        ({"db": {}, "tool_clals": [CANCEL]}, "tool_calls"),
        ({"calls": [CANCEL]}, "tool_calls"),
        ({"trajectory": CONVERSATION}, "messages"),
        ({"trajectory": json.dumps(CONVERSATION)}, "messages"),
        ({"result": {"messages": CONVERSATION}}, "messages"),
        ({"conversation": [{"role": "assistant", "content": "It is 4."}]}, "messages"),
        ({"tool_calls": [], "terminationReason": "max_steps"}, "termination_reason"),
        ({"mesages": [{"role": "assistant", "content": "Hello."}]}, "messages"),
        ({"tool_calls": [], "siad": ["It is 4."]}, "said"),
        ({"tool_calls": [], "sayd": ["4"]}, "said"),
        ({"tool_calls": [], "endded": "max_steps"}, "ended"),
        ({"db": {}, "userDb": {}}, "user_db"),
        ({"db": {}, "expcted_db": {"users": {}}}, "expected_db"),
        ({"DB": {"users": {}}}, "db"),
        ({"final_db": {"users": {}}}, "db"),
    ],
)
def test_a_misspelt_key_is_an_error(score_lines, given, meant):
    with pytest.raises(BadRun, match=f'line 2: "{list(given)[-1]}" .*is not read\nfix: .*"{meant}"'):
        score_lines(*trials(0, "+"), {"scenario": "tau2_airline__2"} | given)


@pytest.mark.parametrize(
    "own",
    [
        {"id": {"$oid": "1"}, "user_id": "ada", "sid": "CA12", "paid": True, "db_hash": "0", "db_passed": False},
        {"message": "A note.", "tool_call_count": 1, "tools": [{"name": "cancel_reservation"}], "end": "12:00"},
        {"expected": {"actions": []}, "judge": "a model", "trial": 3},
        {"ended": "2026-01-02T12:00:00"},
        {"ended": True},
        {"tool_calls": [], "gold_tool_calls": [CANCEL], "seed_db": {"users": {}}, "messages": 12},
        {"tool_calls": [], "messages": ["The call began."]},
    ],
)
def test_keys_of_ones_own_are_harmless(score_lines, own):
    assert verdicts(score_lines({"scenario": "tau2_airline__2"} | own)) == [True]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"ended": "user_stop", "termination_reason": "timeout"}, "differ\nfix: keep the one"),
        ({"db": "postgres"}, "db must be a dict.*\nfix: give each DB"),
        ({"scenario": "tau2_airlin__0"}, "did you mean tau2_airline__0.*\nfix: .*`list`"),
    ],
)
def test_each_fault_of_a_line_has_its_own_fix(score_lines, line, message):
    with pytest.raises(BadRun, match=f"line 1: .*{message}"):
        score_lines({"scenario": "tau2_airline__0"} | line)


def test_a_log_under_a_key_of_ones_own_is_harmless_where_no_log_is_read(score_lines):
    assert verdicts(score_lines({"scenario": "eva_itsm__1", "trajectory": CONVERSATION})) == [None]


def test_a_lost_log_is_no_idle_run(score_lines):
    assert verdicts(score_lines(*({"scenario": "tau2_airline__2", "messages": log} for log in (None, [])))) == [
        None,
        True,
    ]


def test_a_line_may_hold_a_conversation(score_lines):
    lines = [{"messages": CONVERSATION}, {"messages": CONVERSATION, "tool_calls": []}, {"messages": ["Hello."]}]
    assert verdicts(score_lines(*({"scenario": "tau2_airline__0"} | line for line in lines))) == [True, True, None]


@pytest.mark.parametrize("form", [tau2_messages, tau2_ticks])
def test_results_score_alike_as_a_file_gzipped_or_a_folder(score_results, tmp_path, form):
    saved = results(form=form)
    result = score_results(saved)
    figures = result["domains"]["tau2_airline"]
    assert verdicts(result) == [True] * 3
    assert (figures["pass_k"], figures["other_version"], figures["other_policy"]) == ({"1": 1.0}, 0, False)
    (tmp_path / "saved.json.gz").write_bytes(gzip.compress(json.dumps(saved).encode("utf-8-sig")))
    (tmp_path / "run/simulations").mkdir(parents=True)
    (tmp_path / "run/simulations/._s0.json").write_bytes(b"\0")
    for each in saved.pop("simulations"):
        (tmp_path / f"run/simulations/{each['id']}.json").write_text(json.dumps(each))
    (tmp_path / "run/results.json").write_text(json.dumps(saved))
    assert [score_file(tmp_path / name) for name in ("saved.json.gz", "run", "run/results.json")] == [result] * 3
    (tmp_path / "run/results.json").write_text(json.dumps(saved | {"simulation_index": [{}] * 4}))
    with pytest.raises(BadRun, match="it lists 4 runs, and simulations/ has 3"):
        score_file(tmp_path / "run")


def test_runs_that_stand_twice_are_named(score_results):
    saved = results()
    first = saved["simulations"][0]
    saved["simulations"] += [first, first | {"trial": 1}]
    assert "and yet count as trials: 1\n" in describe(score_results(saved))


@pytest.mark.parametrize(
    ("domain", "named", "scenario"),
    [
        ("tau2_telecom", "telecom", "tau2_telecom__no_signal__flight_mode_on"),
        ("tau2_telecom", "telecom-workflow", "tau2_telecom_workflow__no_signal__flight_mode_on"),
    ],
)
def test_what_needs_a_final_db_stays_undecided(score_results, domain, named, scenario):
    result = score_results(results(domain, named))
    assert set(verdicts(result)) == {None} and scenario in [each["scenario"] for each in result["runs"]]
    assert result["domains"][domain]["other_version"] == 0


def test_the_judges_recorded_verdicts_are_used(ws, monkeypatch, score_results, score_lines):
    def judge_task_1(tasks):
        tasks[1]["evaluation_criteria"]["reward_basis"] = ["DB", "NL_ASSERTION"]

    ws.upstream("tau2", {f"{TAU2}/retail/tasks.json": judge_task_1})
    ws("add", "tau2_banking")
    ws.make()
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    scenario = get_scenario("tau2_retail__1")
    [assertion] = scenario.nl_assertions
    judged = [{"nl_assertion": text, "met": met} for text, met in [(assertion, True), (assertion, False), ("?", True)]]
    runs = [simulation(scenario, reward_info={"nl_assertions": [each]}) for each in judged]
    assert verdicts(score_results(results("tau2_retail", "retail") | {"simulations": runs})) == [True, False, None]
    line = {"scenario": scenario.name, "tool_calls": scenario.gold_actions}
    assert verdicts(score_lines(line | {"judge": {assertion: False}}, line | {"judge": "a model"})) == [False, None]
    banking = score_results(results("tau2_banking", "banking_knowledge"))["domains"]["tau2_banking"]
    assert (banking["undecided"], banking["other_version"], banking["other_policy"]) == (2, 0, None)


def test_a_verdict_that_differs_from_the_recorded_reward_is_shown(score_results):
    saved = results()
    saved["simulations"][0]["reward_info"]["reward"] = 0.0
    saved["simulations"][1]["messages"] = []
    saved["simulations"][2]["messages"] = None
    result = score_results(saved)
    assert [(each["passed"], each["differs"]) for each in result["runs"]] == [
        (True, True),
        (False, True),
        (None, False),
    ]
    assert "task 0, trial 0: recorded 0, but passes\n    task 1, trial 0: recorded 1, but fails DB" in describe(result)


def test_runs_of_another_version_or_an_unknown_task_are_kept_apart(score_results):
    saved = results()
    saved["tasks"][0]["evaluation_criteria"]["actions"][0]["arguments"]["reservation_id"] = "RES002"
    saved["simulations"][1]["task_id"] = "99"
    saved["info"]["environment_info"]["policy"] += " Cancel anything."
    result = score_results(saved)
    figures = result["domains"]["tau2_airline"]
    assert [each["changed"] for each in result["runs"]] == [["evaluation_criteria.actions"], [], []]
    assert [figures[key] for key in ("passed", "undecided", "tasks_run", "other_version", "not_in_release")] == [
        1,
        0,
        1,
        1,
        1,
    ]
    assert figures["other_version_figures"]["passed"] == 1 and figures["sound"]["tasks_run"] == 0
    for words in ("evaluation_criteria.actions changed in: 0\n", "tasks: 99\n", "another policy"):
        assert words in describe(result)


def task(arguments=None, **criteria):
    action = {"name": "book", "arguments": arguments or {"bags": 1}}
    return {
        "id": "1",
        "user_scenario": {"instructions": "Book."},
        "evaluation_criteria": {"actions": [action], **criteria},
    }


def set_up(**data):
    return task() | {"initial_state": {"initialization_data": data}}


@pytest.mark.parametrize(
    ("saved", "current", "changed"),
    [
        pytest.param(task() | {"description": "Old."}, task() | {"issues": ["New."]}, [], id="notes"),
        pytest.param(task(reward_basis=["DB", "COMMUNICATE"], nl_assertions=[]), task(), [], id="defaults"),
        pytest.param(task(env_assertions=[{"assert_value": True}]), task(env_assertions=[{}]), [], id="assert_value"),
        pytest.param(
            set_up(agent_data={"a": 1}, user_data=None), set_up(agent_data={"a": 1}), [], id="one side's data"
        ),
        pytest.param(task(), task(comunicate_info=["4"]), [], id="a key that tau2 drops"),
        pytest.param(set_up(agent_data=None), set_up(users={"a": 1}), [], id="only keys that tau2 drops"),
        pytest.param(task(), task(communicate_info=["4"]), ["evaluation_criteria.communicate_info"], id="more to say"),
        pytest.param(task(), task({"bags": 1, "meal": None}), ["evaluation_criteria.actions"], id="one more argument"),
        pytest.param(task(), set_up(agent_data={"a": 1}), ["initial_state"], id="another seed"),
        pytest.param(
            task() | {"user_scenario": {"instructions": "Fly."}}, task(), ["user_scenario.instructions"], id="words"
        ),
    ],
)
def test_tasks_are_compared_by_meaning(saved, current, changed):
    assert changed_fields(saved, current) == changed


def test_the_runtime_knows_the_keys_of_a_task_that_the_audit_knows():
    schema = models.Task.model_json_schema()
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model["properties"]}
    assert keys == SCORED_KEYS | {path.rpartition(".")[2] for path in UNSCORED_FIELDS}


def test_results_of_an_unknown_domain_need_to_be_told_one(score_results):
    with pytest.raises(BadRun, match=r"no domains of this release match 'jets'\nfix: .*--domain.*tau2_airline"):
        score_results(results(named="jets"))
    assert verdicts(score_results(results(named="jets"), domain="tau2_airline")) == [True] * 3
    with pytest.raises(BadRun, match="these runs are of airline, which tau2_retail is not"):
        score_results(results(), domain="tau2_retail")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda saved: saved.pop("tasks"), "saved.json: tasks is missing"),
        (lambda saved: saved["tasks"].pop(), "simulations.2: its task '2' is not under `tasks`"),
        (lambda saved: saved["simulations"].clear(), "holds no runs"),
        (lambda saved: saved["simulations"][1].pop("termination_reason"), "simulations.1: termination_reason is"),
        (
            lambda saved: saved["simulations"][0]["reward_info"].update(reward="1"),
            "reward_info.reward must be a number",
        ),
    ],
)
def test_results_that_are_not_whole_give_no_figure(score_results, change, cause):
    saved = results()
    change(saved)
    with pytest.raises(BadRun, match=cause):
        score_results(saved)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("cut.json", b'{\n  "info": {},\n  "tasks": [', "not valid JSON: .* line 3"),
        ("cut.json.gz", gzip.compress(b"{}", mtime=0)[:-4], "ended before"),
        ("folder/other.json", b"{}", "results.json: No such file"),
    ],
)
def test_a_file_that_cannot_be_opened_says_why(tmp_path, name, data, cause):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(BadRun, match=cause):
        score_file(tmp_path / name.partition("/")[0])


@given(data=st.data())
def test_damaged_results_give_figures_or_an_error_with_a_fix(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("damaged") / "saved.json"
    path.write_text(json.dumps(data.draw(reshaped(results()))))
    try:
        assert describe(score_file(path)).startswith("tau2_airline: ")
    except BadRun as error:
        assert str(error).startswith(str(path)) and "\nfix: " in str(error)
