"""`python -m eval_fixtures score` on the sample: files of runs, tau2's results, and the figures that they give."""

import copy
import gzip
import json
import shutil
import sys

import pytest
from benchpin.runtime import get_scenario
from benchpin.runtime.errors import BadRun
from benchpin.runtime.runs.command import score_files
from benchpin.runtime.runs.files import MOST_BYTES
from benchpin.runtime.runs.text import describe
from hypothesis import given
from hypothesis import strategies as st
from support.logs import tau2_messages, tau2_ticks
from support.patching import declare
from support.runs import CANCEL, results, simulation, trials, verdicts
from support.strategies import reshaped
from support.workspace import TAU2, assert_error, run

CONVERSATION = [{"role": "assistant", "tool_calls": [CANCEL]}]
PHONE_TASK = "[no_signal]flight_mode_on[PERSONA:None]"

pytestmark = pytest.mark.usefixtures("the_samples_data")


@pytest.fixture
def score_lines(tmp_path):
    def score(*lines):
        (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return score_files([tmp_path / "runs.jsonl"])

    return score


@pytest.fixture
def score_results(tmp_path):
    def score(saved, **options):
        (tmp_path / "saved.json").write_text(json.dumps(saved, indent=2))
        return score_files([tmp_path / "saved.json"], **options)

    return score


def test_the_wheel_gives_pass_k_the_tasks_run_and_its_release(sample, tmp_path):
    shutil.unpack_archive(sample.wheel, tmp_path, "zip")
    lines = [*trials(0, "++--"), *trials(2, "+++"), {"scenario": "eva_itsm__1"}]
    (tmp_path / "runs.jsonl").write_text("\r\n".join(map(json.dumps, lines)), encoding="utf-8-sig")
    command = [sys.executable, "-Sm", "eval_fixtures", "score", "runs.jsonl"]
    digest = sample("verify", sample.tarball, "--json").json["manifest_sha256"]
    unknown = (
        "pass^1 0.0% to 100.0% on 1 of 3 tasks (0 passed, 0 failed, 1 undecided); "
        "95% interval of pass^1: 0.0% to 100.0%"
    )
    assert run(*command, cwd=tmp_path, env={"EVAL_DATA_ROOT": ""}).out.splitlines() == [
        "tau2_airline: pass^1 75.0%, pass^2 58.3%, pass^3 50.0% on 2 of 3 tasks (5 passed, 2 failed, 0 undecided); "
        "95% interval of pass^1: 19.8% to 97.3%",
        "  sound tasks alone: pass^1 50.0%, pass^2 16.7%, pass^3 0.0%, pass^4 0.0% on 1 of 2 tasks "
        "(2 passed, 2 failed, 0 undecided); 95% interval of pass^1: 5.5% to 94.5%",
        f"eva_itsm: {unknown}",
        f"  sound tasks alone: {unknown}",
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
    "given",
    [
        {},
        {"error": "The model never answered."},
        {"ended": "user_stop"},
        {"tool_calls": None, "said": ["Hello."]},
        {"messages": None},
        {"nemo_response": []},
        {"toolCalls": [CANCEL]},
        {"trajectory": CONVERSATION},
        {"final_db": {"users": {}}},
    ],
)
def test_a_line_with_no_log_is_undecided_where_an_idle_agent_passes(score_lines, given):
    idle = [{"messages": []}, {"tool_calls": []}, {"nemo_response": [{"actions": []}]}]
    lines = ({"scenario": "tau2_airline__2"} | line for line in (given, *idle))
    assert verdicts(score_lines(*lines)) == [None, True, True, True]


def test_an_early_end_under_another_key_does_not_pass(score_lines):
    own = [{"terminationReason": "max_steps"}, {"stop_reason": "[TIMEOUT]"}, {"stop_reason": "[EXIT]"}]
    own.append({"ended": "user_stop", "first_try": "timeout"})
    assert verdicts(score_lines(*(trials(0, "+")[0] | each for each in own))) == [None, None, True, True]


def test_keys_of_ones_own_are_harmless(score_lines):
    own = {"id": {"$oid": "1"}, "judge": "a model", "gold_tool_calls": [CANCEL], "seed_db": {"users": {}}}
    assert verdicts(score_lines({"scenario": "tau2_airline__2", "tool_calls": []} | own)) == [True]


def test_the_interval_is_wilsons_over_tasks(score_lines):
    def interval(*lines):
        return score_lines(*lines)["domains"]["tau2_airline"]["interval"]

    once = [*trials(0, "+"), *trials(1, "-"), *trials(2, "+")]
    assert interval(*once) == interval(*once * 50) == pytest.approx([0.20766, 0.93851], abs=1e-5)
    assert interval(*trials(0, "+"), *trials(1, "+"), *trials(2, "+")) == [pytest.approx(0.43850, abs=1e-5), 1]
    assert interval(*trials(0, "+"), *trials(1, "-"), *trials(2, "?")) == pytest.approx([0.06149, 0.93851], abs=1e-5)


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
    shutil.copy(tmp_path / "run/results.json", tmp_path / "run/first.json")
    for name in ("saved.json.gz", "run", "run/results.json", "run/first.json"):
        again = score_files([tmp_path / name])
        assert [each | {"file": 0} for each in again["runs"]] == [each | {"file": 0} for each in result["runs"]]


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (["s0", "old"], "lacks 1 runs of its index, such as s1"),
        (["s0", "s1", "old"], "1 files that its index does not list, such as old"),
        (["s0", "s1", ".sim_1"], "1 files that its index does not list, such as .sim_1"),
    ],
)
def test_a_folder_must_hold_just_the_runs_of_its_index(score_results, tmp_path, stored, cause):
    saved = results()
    (tmp_path / "simulations").mkdir()
    for name, each in zip(stored, saved.pop("simulations"), strict=False):
        (tmp_path / f"simulations/{name}.json").write_text(json.dumps(each))
    assert all(verdicts(score_results(saved | {"simulation_index": [{"id": name} for name in stored]})))
    with pytest.raises(BadRun, match=cause):
        score_results(saved | {"simulation_index": [{"id": "s0"}, {"id": "s1"}]})


@pytest.mark.parametrize("name", ["runs.jsonl", "runs.jsonl.gz"])
def test_a_file_past_the_limit_is_refused(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        if name.endswith(".gz"):
            file.write(gzip.compress(b" " * 10**7) * 51)
        else:
            file.truncate(MOST_BYTES + 1)
    refused = run(sys.executable, "-m", "benchpin.runtime", "score", name, cwd=tmp_path, code=2)
    assert_error(refused, name, "more than 500 MB", "split the runs")


def test_a_wheel_that_is_zipped_or_frozen_names_the_cure(sample, tmp_path):
    def error(before, path):
        code = f"import sys, eval_fixtures; {before}; eval_fixtures.get_scenario('tau2_airline__0')"
        return run(
            sys.executable, "-Sc", code, cwd=tmp_path, env={"EVAL_DATA_ROOT": "", "PYTHONPATH": path}, code=1
        ).err

    assert "inside a zip archive; install the wheel with pip" in error("pass", str(sample.wheel))
    shutil.unpack_archive(sample.wheel, tmp_path / "site", "zip")
    shutil.rmtree(tmp_path / "site/eval_fixtures/data")
    assert "`--collect-data eval_fixtures`" in error("sys.frozen = True", str(tmp_path / "site"))


@pytest.mark.parametrize(
    ("domain", "named", "scenario"),
    [
        ("tau2_telecom", "telecom", "tau2_telecom__no_signal__flight_mode_on"),
        ("tau2_telecom", "telecom-workflow", "tau2_telecom_workflow__no_signal__flight_mode_on"),
    ],
)
def test_what_needs_a_final_db_is_undecided_if_tau2_recorded_nothing(score_results, domain, named, scenario):
    result = score_results(results(domain, named))
    assert set(verdicts(result)) == {None} and scenario in [each["scenario"] for each in result["runs"]]
    assert result["domains"][domain]["other_version"] == 0


def phone_results(met=True):
    saved = results("tau2_telecom", "telecom")
    tasks = {task["id"]: task for task in saved["tasks"]}
    saved["simulations"] = saved["simulations"][:1]
    assertions = tasks[saved["simulations"][0]["task_id"]]["evaluation_criteria"]["env_assertions"]
    recorded = [{"env_assertion": copy.deepcopy(each), "met": met} for each in assertions]
    saved["simulations"][0]["reward_info"] = {"reward": float(met), "env_assertions": recorded}
    return saved, recorded


@pytest.mark.parametrize("met", [True, False])
def test_recorded_assertions_stand_and_say_so(score_results, met):
    [scored] = score_results(phone_results(met)[0])["runs"]
    assert scored["passed"] is met
    assert {(check["name"], check["source"]) for check in scored["checks"]} == {
        ("ENV_ASSERTION", "recorded"),
        ("ENDED", "worked out"),
    }


def test_recorded_assertions_do_not_stand_for_another_task_or_another_assertion(score_results):
    saved, recorded = phone_results()
    recorded[0]["env_assertion"]["assert_value"] = False
    assert verdicts(score_results(saved)) == [None]
    saved, _ = phone_results()
    for task in saved["tasks"]:
        task["initial_state"] = None
    assert verdicts(score_results(saved)) == [None]


def test_a_recorded_db_check_never_outranks_the_log(score_results):
    saved = results()
    for each, log in zip(saved["simulations"], ([], None, [{"role": "clerk"}]), strict=True):
        each |= {"messages": log, "reward_info": {"db_check": {"db_match": True}}}
    assert verdicts(score_results(saved)) == [False, None, None]


def test_a_db_that_tau2_failed_on_the_same_task_does_not_pass(score_results):
    saved = results()
    saved["simulations"][0]["reward_info"] = {"reward": 0.0, "db_check": {"db_match": False}}
    assert verdicts(score_results(saved)) == [None, True, True]


def test_recorded_assertions_do_not_stand_on_a_seed_that_the_release_patched(ws, monkeypatch, score_results):
    declare(ws, "tau2_telecom", {"user_db.json": ('"sim_card_missing": false', '"sim_card_missing": true')})
    ws.make()
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    assert verdicts(score_results(phone_results()[0])) == [None]


def test_the_judges_recorded_verdicts_are_used(ws, monkeypatch, score_results, score_lines):
    def judge_task_1(tasks):
        tasks[1]["evaluation_criteria"]["reward_basis"] = ["DB", "NL_ASSERTION"]

    ws.upstream("tau2", {f"{TAU2}/retail/tasks.json": judge_task_1})
    ws("add", "tau2_banking")
    ws.make()
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    scenario = get_scenario("tau2_retail__1")
    [assertion] = scenario.nl_assertions
    yes, no = ({"nl_assertion": "In the judge's own words", "met": met} for met in (True, False))
    rewards = [{"nl_assertions": judged} for judged in ([yes], [yes, no], [])]
    rewards.append({"nl_assertions": [], "reward_breakdown": {"NL_ASSERTION": 1.0}})
    runs = [simulation(scenario, reward_info=reward) for reward in rewards]
    judged = score_results(results("tau2_retail", "retail") | {"simulations": runs})
    assert verdicts(judged) == [True, False, None, True]
    line = {"scenario": scenario.name, "tool_calls": scenario.gold_actions}
    assert verdicts(score_lines(line | {"judge": {assertion: False}}, line | {"judge": "a model"})) == [False, None]
    saved = results("tau2_banking", "banking_knowledge")
    banking = score_results(saved)["domains"]["tau2_banking"]
    assert (banking["undecided"], banking["other_version"], banking["other_policy"]) == (2, 0, False)
    for each, matches in zip(saved["simulations"], (True, False), strict=True):
        each["reward_info"]["db_check"] = {"db_match": matches}
    assert verdicts(score_results(saved)) == [True, False]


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
    for words in ("evaluation_criteria.actions changed in: 0\n", "tasks: 99\n"):
        assert words in describe(result)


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
        ("one.json", b'{\n  "task_id": "1"\n}', "one JSON value on several lines"),
        ("cut.json.gz", gzip.compress(b"{}", mtime=0)[:-4], "ended before"),
        ("folder/other.json", b"{}", "results.json: No such file"),
    ],
)
def test_a_file_that_cannot_be_opened_says_why(tmp_path, name, data, cause):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(BadRun, match=cause):
        score_files([tmp_path / name.partition("/")[0]])


@given(data=st.data())
def test_damaged_results_give_figures_or_an_error_with_a_fix(tmp_path_factory, outcomes, data):
    path = tmp_path_factory.mktemp("damaged") / "saved.json"
    path.write_text(json.dumps(data.draw(reshaped(results()))))
    try:
        assert describe(score_files([path])).startswith("tau2_airline: ")
        outcomes.add("taken")
    except BadRun as error:
        outcomes.add("refused")
        assert str(error).startswith(str(path)) and "\nfix: " in str(error)
