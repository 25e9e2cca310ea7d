"""`score` against upstream's own verdicts. The runs hold upstream's data, so BENCHPIN_TEST_RUNS names their folder."""

import gzip
import json
import os
import re
import shutil
import sys
from collections import Counter, defaultdict
from dataclasses import asdict
from functools import reduce
from itertools import combinations
from operator import getitem
from pathlib import Path
from statistics import mean

import pytest
from benchpin.families.tau2.models import Task
from benchpin.runtime import (
    get_scenario,
    get_tau2_hash,
    list_scenarios,
    load_data,
    load_db_artifact,
    resolve_shared_state,
)
from benchpin.runtime.benchmarks.tau2.model import with_changes
from benchpin.runtime.benchmarks.tau2.recorded import changed_fields
from benchpin.runtime.benchmarks.tau2.scoring import WORLDS
from benchpin.runtime.logs import read_log
from support.inspect_eval import accuracy_under_inspect_ai
from support.logs import FORMS, gold_run, nemo_context, nemo_summary
from support.tables import load_unchanged
from support.workspace import CHECKOUT, Workspace, run

pytestmark = pytest.mark.xdist_group("real")


@pytest.fixture(autouse=True)
def root(real, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(real.fixtures))


def recorded(name):
    if not os.environ.get("BENCHPIN_TEST_RUNS"):
        (pytest.fail if os.environ.get("BENCHPIN_TEST_ALL") else pytest.skip)("BENCHPIN_TEST_RUNS is not set")
    return Path(os.environ["BENCHPIN_TEST_RUNS"], name)


def runs_of(name):
    return [json.loads(line) for line in gzip.decompress(recorded(f"{name}.jsonl.gz").read_bytes()).splitlines()]


@pytest.fixture(scope="module")
def site(real, mirror, tmp_path_factory):
    """The unpacked wheel of the six default domains and banking."""
    folder = tmp_path_factory.mktemp("scores")
    workspace = Workspace(shutil.copytree(real.root, folder / "ws"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCHPIN_MIRROR", mirror)
        workspace("add", "tau2_banking")
        workspace.make("tau2_banking")
    shutil.unpack_archive(workspace.wheel, folder / "site", "zip")
    return folder / "site"


def scored_by_the_wheel(site, path):
    command = [sys.executable, "-Sm", "eval_fixtures", "score", path, "--json"]
    return run(*command, cwd=site, env={"EVAL_DATA_ROOT": ""}).json


def db_verdict(scored):
    return next(check["verdict"] for check in scored["checks"] if check["name"] == "DB")


@pytest.mark.parametrize(("name", "count"), [("tau2-runs", 1020), ("telecom-runs", 456)])
def test_the_wheel_alone_gives_upstreams_verdicts(site, name, count):
    scored = scored_by_the_wheel(site, recorded(f"{name}.jsonl.gz"))["runs"]
    assert [each["passed"] for each in scored] == [each["passed"] for each in runs_of(name)]
    assert len(scored) == count


def test_the_wheel_alone_gives_upstreams_db_check_on_odd_arguments(site):
    scored = scored_by_the_wheel(site, recorded("odd-arguments.jsonl.gz"))["runs"]
    assert list(map(db_verdict, scored)) == [each["db_passed"] for each in runs_of("odd-arguments")]
    assert len(scored) == 878


def final_db(each):
    state = {}
    get_scenario(each["scenario"]).setup_shared_state(state, "agent")
    db = resolve_shared_state(state)["db"]
    for (*parents, key), *value in each["changes"]:
        parent = reduce(getitem, parents, db)
        if value:
            parent[key] = value[0]
        else:
            del parent[key]
    return db


@pytest.mark.parametrize(("name", "count"), [("banking-runs", 316), ("eva-runs", 409)])
def test_the_wheel_alone_gives_upstreams_verdicts_on_final_dbs(site, tmp_path, monkeypatch, name, count):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(site / "eval_fixtures/data"))
    runs = runs_of(name)
    expected_dbs = {each["scenario"]: final_db(each) for each in runs if each["kind"] == "gold"}
    with (tmp_path / "runs.jsonl").open("w") as file:
        for each in runs:
            dbs = {"db": final_db(each), "expected_db": expected_dbs.get(each["scenario"])}
            print(json.dumps(each | dbs), file=file)
    scored = scored_by_the_wheel(site, tmp_path / "runs.jsonl")["runs"]
    assert [each["passed"] for each in scored] == [each["passed"] for each in runs]
    assert len(scored) == count


def test_no_telecom_task_is_judged_on_a_phone_that_was_never_set_up():
    dbs = {side: load_db_artifact(f"tau2_telecom/{side}") for side in ("db", "user_db")}
    verdicts = Counter(get_scenario(name).score(**dbs).passed for name in list_scenarios("tau2_telecom"))
    assert verdicts == {None: 228}


def results_of(site, name):
    path = recorded(f"results/{name}.json.gz")
    return json.loads(gzip.decompress(path.read_bytes())), scored_by_the_wheel(site, path)


@pytest.mark.parametrize(
    ("name", "other_version", "undecided"),
    [
        ("airline-qwen2.5-7b", 27, 0),
        ("airline-voice-scripted", 0, 0),
        ("retail-gpt-4.1", 16, 0),
        ("telecom-gpt-4.1", 0, 0),
        ("telecom-gpt-4.1-test", 0, 0),
        ("telecom-gpt-4.1-solo", 0, 0),
    ],
)
def test_tau2s_results_get_their_recorded_verdicts(site, name, other_version, undecided):
    saved, result = results_of(site, name)
    [figures] = result["domains"].values()
    assert (figures["other_version"], figures["undecided"]) == (other_version, undecided)
    assert figures["other_policy"] is False and result["release"]["scored_by_its_code"]
    for simulation, scored in zip(saved["simulations"], result["runs"], strict=True):
        reward = simulation["reward_info"]
        if not scored["other_version"]:
            assert scored["passed"] == (reward["reward"] == 1)
        if (
            "evaluation_criteria.actions" not in scored["changed"]
            and reward["db_check"]
            and "DB" in reward["reward_basis"]
        ):
            assert db_verdict(scored) == reward["db_check"]["db_match"]


def test_telecoms_runs_get_a_figure_and_solo_runs_only_one_of_their_own(site):
    usual, solo = (
        results_of(site, f"telecom-gpt-4.1-{name}")[1]["domains"]["tau2_telecom"] for name in ("test", "solo")
    )
    counts = [[figures[key] for key in ("passed", "failed", "undecided")] for figures in (usual, solo, *solo["apart"])]
    assert counts == [[18, 22, 0], [0, 0, 0], [20, 20, 0]]
    assert usual["interval"] == pytest.approx([0.307, 0.602], abs=1e-3) and solo["pass_k"] == {}


def loosely(value, key=None):
    if isinstance(value, dict):
        return {name: loosely(member, name) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(loosely, value))
    is_an_id = key in ("user_id", "reservation_id", "flight_number", "order_id")
    return value.swapcase().removeprefix("#") if is_an_id else value


def test_every_gold_passes_as_nemo_logs_it_with_loose_ids_and_a_forbidden_cancellation_fails():
    verdicts = Counter()
    for domain in WORLDS:
        key = load_data(f"tau2_{domain}/answer_key.json")["tasks"]
        for scenario in map(get_scenario, list_scenarios(f"tau2_{domain}")):
            failed = [action["position"] for action in key[scenario.upstream_id]["failed_actions"]]
            gold, words = gold_run(scenario)
            calls = [(name, loosely(given)) for at, (name, given) in enumerate(gold) if at not in failed]
            response = nemo_summary([call for call in calls if call[0] in WORLDS[domain].writes])
            for log in ({"nemo_response": response}, {"messages": nemo_context(calls, words)}):
                verdicts[db_verdict(asdict(scenario.score(**log)))] += 1
    assert verdicts == {True: 2 * 164}
    forbidden = nemo_summary([("cancel_reservation", {"reservation_id": "ehglp3"})])
    assert get_scenario("tau2_airline__0").score(nemo_response=forbidden).passed is False


def test_a_change_of_flights_for_which_nemo_charged_another_sum_is_not_judged():
    scenario = get_scenario("tau2_airline__15")
    [(name, given)] = [call for call in gold_run(scenario)[0] if call[0] in WORLDS["airline"].writes]
    reservation = scenario.expected_scenario_db["reservations"][given["reservation_id"]]
    *earlier, charge = reservation["payment_history"]
    for more, verdict in ((0, True), (7, None)):
        last = charge | {"amount": charge["amount"] + more}
        response = nemo_summary([(name, loosely(given))])
        response[0]["actions"][0]["result"] = {"charged": last["amount"]}
        context = nemo_context([(name, loosely(given))], "Done.")
        context[3]["content"] = json.dumps(reservation | {"payment_history": [*earlier, last]})
        for log in ({"nemo_response": response}, {"messages": context}):
            assert db_verdict(asdict(scenario.score(**log))) is verdict


def test_the_manual_shows_what_a_real_results_file_gives(site):
    shown = re.search(r"(?s)```console\n\$ (.*?)\n(.*?)\n```", (CHECKOUT / "docs/how-to/score-runs.md").read_text())
    _, *words, file = shown[1].split()
    printed = run(sys.executable, *words, recorded(f"results/{file}"), cwd=site, env={"EVAL_DATA_ROOT": ""}).out
    assert re.fullmatch(re.escape(shown[2]).replace(re.escape("..."), ".*"), printed, re.DOTALL)


def test_no_real_task_is_another_version_of_itself_as_tau2_saves_it(site, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(site / "eval_fixtures/data"))
    tasks = [get_scenario(name).record for name in list_scenarios() if name.startswith("tau2_")]
    saved = [Task.model_validate(task, extra="ignore").model_dump() for task in tasks]
    prompted = ["user_scenario", "ticket", "actions", "required_documents"]
    changed = [changed_fields(old, new, None, prompted) for old, new in zip(saved, tasks, strict=True)]
    assert changed == [[]] * 489


def test_the_voice_file_gives_the_pass_k_of_its_recorded_rewards(site):
    saved, result = results_of(site, "airline-voice-scripted")
    rewards = defaultdict(list)
    for simulation in saved["simulations"]:
        rewards[simulation["task_id"]].append(simulation["reward_info"]["reward"])
    expected = {str(k): mean(mean(map(min, combinations(own, k))) for own in rewards.values()) for k in (1, 2, 3, 4)}
    assert result["domains"]["tau2_airline"]["pass_k"] == pytest.approx(expected)


@pytest.mark.parametrize("form", FORMS)
def test_each_airline_tasks_gold_passes_in_every_form_and_a_forbidden_cancellation_fails(form):
    scenarios = list(map(get_scenario, list_scenarios("tau2_airline")))
    assert [each.score(messages=FORMS[form](*gold_run(each))).passed for each in scenarios] == [True] * 50
    forbidden = FORMS[form]([("cancel_reservation", {"reservation_id": "EHGLP3"})], "Done.")
    assert scenarios[0].score(messages=forbidden).passed is False


def test_a_perfect_airline_agent_scores_1_under_inspect_ai(tmp_path, monkeypatch):
    scenarios = list(map(get_scenario, list_scenarios("tau2_airline")))
    assert accuracy_under_inspect_ai(scenarios, gold_run, tmp_path, monkeypatch) == 1.0


def test_the_model_gives_each_runs_hash_and_failed_writes():
    seeds, hashes = {domain: load_db_artifact(f"tau2_{domain}/db") for domain in WORLDS}, {}
    for each in runs_of("tau2-runs"):
        seed = seeds[each["domain"]]
        replay = WORLDS[each["domain"]].replay(seed, read_log(each["tool_calls"]).calls)
        key = repr([each["domain"], replay.changes])
        hashes[key] = hashes.get(key) or get_tau2_hash(with_changes(seed, replay.changes))
        assert ([step.position for step in replay.failed], hashes[key]) == (each["failed_writes"], each["db_hash"])


def test_the_expected_db_passes_and_an_idle_agent_passes_only_32_tasks():
    idle = Counter()
    for scenario in map(get_scenario, list_scenarios()):
        if scenario.domain.startswith("eva"):
            assert scenario.score(db=scenario.expected_scenario_db).passed
            idle["eva"] += scenario.score(db=load_db_artifact(f"{scenario.domain}/{scenario.upstream_id}")).passed
        elif (
            scenario.domain != "tau2_telecom"
        ):  # Its seeds are set up by the harness, so its idle runs are recorded ones.
            idle[scenario.domain] += scenario.score(messages=[]).passed is True
    assert idle == {"eva": 3, "tau2_airline": 23, "tau2_retail": 6}
    runs = [each for each in runs_of("telecom-runs") if not each["tool_calls"]]
    assert len({each["task"] for each in runs}) == 114 and not any(each["passed"] for each in runs)


def test_the_tables_give_back_every_record(real, tmp_path):
    real("export", "table", tmp_path / "out")
    rows = load_unchanged(tmp_path / "out")
    assert len(rows) == 605
    assert all(json.loads(row["metadata"]["record"]) == get_scenario(name).record for name, row in rows.items())


DIGESTS_OF_PROMPTS = """
import csv, hashlib, json, sys, eval_fixtures
rows = list(csv.DictReader(open(sys.argv[1]), delimiter="\\t"))
def digest(name, column):
    side, mode = column.split("_")
    prompt = getattr(eval_fixtures.get_scenario(name), f"get_{side}_prompt")(mode)
    return hashlib.sha256(prompt.encode()).hexdigest()[:16]
cells = [(row["scenario"], key, row[key]) for row in rows for key in row if key != "scenario" and row[key]]
print(json.dumps([len(cells), [cell for cell in cells if digest(*cell[:2]) != cell[2]]]))
"""


def test_the_wheel_alone_gives_upstreams_own_prompts(site):
    command = [sys.executable, "-Sc", DIGESTS_OF_PROMPTS, recorded("prompts.tsv")]
    assert run(*command, cwd=site, env={"EVAL_DATA_ROOT": ""}).json == [910, []]
