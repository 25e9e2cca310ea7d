"""`score` against upstream's own verdicts. The runs hold upstream's data, so BENCHPIN_TEST_RUNS names their folder."""

import gzip
import json
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from benchpin.runtime import get_scenario, get_tau2_hash, list_scenarios, load_db_artifact
from benchpin.runtime.benchmarks.tau2.model import with_changes
from benchpin.runtime.benchmarks.tau2.scoring import WORLDS
from benchpin.runtime.logs import read_log
from support.tables import load_unchanged
from support.workspace import run

pytestmark = pytest.mark.xdist_group("real")


@pytest.fixture(autouse=True)
def root(real, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(real.fixtures))


def lines_of(name):
    if not os.environ.get("BENCHPIN_TEST_RUNS"):
        (pytest.fail if os.environ.get("BENCHPIN_TEST_ALL") else pytest.skip)("BENCHPIN_TEST_RUNS is not set")
    return gzip.decompress(Path(os.environ["BENCHPIN_TEST_RUNS"], f"{name}-runs.jsonl.gz").read_bytes())


@pytest.mark.parametrize(("name", "count"), [("tau2", 1020), ("telecom", 456)])
def test_the_wheel_alone_gives_upstreams_verdicts(real, tmp_path, name, count):
    shutil.unpack_archive(real.wheel, tmp_path, "zip")
    (tmp_path / "runs.jsonl").write_bytes(lines_of(name))
    command = [sys.executable, "-Sm", "eval_fixtures", "score", "runs.jsonl", "--json"]
    scored = run(*command, cwd=tmp_path, env={"EVAL_DATA_ROOT": ""}).json["runs"]
    assert [each["passed"] for each in scored] == [json.loads(line)["passed"] for line in lines_of(name).splitlines()]
    assert len(scored) == count


def test_the_model_gives_each_runs_hash_and_failed_writes():
    seeds, hashes = {domain: load_db_artifact(f"tau2_{domain}/db") for domain in WORLDS}, {}
    for each in map(json.loads, lines_of("tau2").splitlines()):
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
            idle[scenario.domain] += scenario.score().passed is True
    assert idle == {"eva": 3, "tau2_airline": 23, "tau2_retail": 6}
    runs = [each for each in map(json.loads, lines_of("telecom").splitlines()) if not each["tool_calls"]]
    assert len({each["task"] for each in runs}) == 114 and not any(each["passed"] for each in runs)


def test_the_tables_give_back_every_record(real, tmp_path):
    real("export", "table", tmp_path / "out")
    rows = load_unchanged(tmp_path / "out")
    assert len(rows) == 605
    assert all(json.loads(row["metadata"]["record"]) == get_scenario(name).record for name, row in rows.items())
