"""Five other benchmarks, from BENCHPIN_MIRROR: each takes one `add` and no edit."""

import csv
import gzip
import json

import pytest
from benchpin.runtime import get_scenario, list_scenarios
from support.workspace import Workspace

BFCL = "berkeley-function-call-leaderboard/bfcl_eval/data/{}BFCL_v4_{{multi_turn_base,simple_python}}.json"
BENCHMARKS = {
    "openai/grade-school-math": (["grade_school_math/data/{test,train}.jsonl"], 8792, "question", "answer"),
    "openai/human-eval": (["data/HumanEval.jsonl.gz"], 164, "prompt", "canonical_solution"),
    "olly-styles/WorkBench": (["data/processed/queries_and_answers/*.csv"], 690, "query", "answer"),
    "web-arena-x/webarena": (["config_files/test.raw.json"], 812, "intent", "eval"),
    "ShishirPatil/gorilla": (
        [BFCL.format(""), "--answers", BFCL.format("possible_answer/")],
        600,
        "question",
        "ground_truth",
    ),
}


def records_in(path):
    if path.suffix == ".csv":
        with path.open(newline="") as file:
            return list(csv.DictReader(file))
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return json.loads(data) if data.startswith(b"[") else [json.loads(line) for line in data.splitlines()]


@pytest.mark.parametrize("repository", BENCHMARKS)
def test_every_input_and_answer_is_upstreams_and_is_proven(through_the_mirror, tmp_path, monkeypatch, repository):
    options, count, asked, answer = BENCHMARKS[repository]
    ws = Workspace.create(tmp_path / "ws", "--empty")
    ws("add", f"https://github.com/{repository}", "--name", "d", "--ref", "main", "--path", *options)
    ws.make()
    files = sorted(path for path in (ws.root / "data/upstream/d").rglob("[!.]*") if path.is_file())
    records = [record for path in files for record in records_in(path)]
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    scenarios = [get_scenario(name) for name in list_scenarios()]
    assert len(scenarios) == count
    assert [each.input for each in scenarios] == [record[asked] for record in records if asked in record]
    assert [each.expected for each in scenarios] == [record[answer] for record in records if answer in record]
    assert ws("verify", ws.tarball, "--json").json["unproven"] == []
