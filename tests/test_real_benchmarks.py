"""Eight other benchmarks, from BENCHPIN_MIRROR: each takes one `add`, or two where the first asks."""

import csv
import gzip
import json
from collections import Counter

import pytest
from benchpin.runtime import get_scenario, list_scenarios
from support.inspect_eval import multiple_choice_accuracy
from support.tables import load_unchanged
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


ASKED_FOR = {
    "olly-styles/WorkBench": ["--input", "query"],
    "web-arena-x/webarena": ["--input", "intent"],
    "ShishirPatil/gorilla": ["--input", "question"],
    "facebookresearch/cruxeval": ["--input", "code", "--input", "input"],
}


def add(ws, repository, *options):
    command = ["add", f"https://github.com/{repository}", "--name", "d", "--ref", "main", "--path", *options]
    if repository in ASKED_FOR:
        assert "nothing was written" in ws(*command, code=2).err
    ws(*command, *ASKED_FOR.get(repository, []))


def records_in(path):
    if path.suffix == ".csv":
        with path.open(newline="") as file:
            return list(csv.DictReader(file))
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if data.startswith(b"{\n"):
        return [json.loads(data)]
    return json.loads(data) if data.startswith(b"[") else [json.loads(line) for line in data.splitlines()]


@pytest.mark.parametrize("repository", BENCHMARKS)
def test_every_input_and_answer_is_upstreams_and_is_proven(through_the_mirror, tmp_path, monkeypatch, repository):
    options, count, asked, answer = BENCHMARKS[repository]
    ws = Workspace.create(tmp_path / "ws", "--empty")
    add(ws, repository, *options)
    ws.make()
    files = sorted(path for path in (ws.root / "data/upstream/d").rglob("[!.]*") if path.is_file())
    records = [record for path in files for record in records_in(path)]
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    scenarios = [get_scenario(name) for name in list_scenarios()]
    assert len(scenarios) == count
    assert [each.input for each in scenarios] == [record[asked] for record in records if asked in record]
    assert [each.expected for each in scenarios] == [record[answer] for record in records if answer in record]
    assert ws("verify", ws.tarball, "--json").json["unproven"] == []
    assert warnings_of(ws) == ({"answer-depends-on-field": 1} if "webarena" in repository else {})
    assert len(list_scenarios(sound=True)) == count


def warnings_of(ws):
    return Counter(finding["rule"] for finding in ws("audit", "--json").json["findings"])


def added(ws, repository, path):
    """Returns upstream's records."""
    add(ws, repository, path)
    ws.make()
    ws("verify", ws.tarball, "--strict")
    return records_in(ws.root / "data/upstream/d" / path)


def asked():
    return [message["content"] for name in list_scenarios() for message in get_scenario(name).messages]


def test_bbq_has_its_story_and_choices_and_runs_under_inspect_ai(through_the_mirror, empty, tmp_path, monkeypatch):
    records = added(empty, "nyu-mll/BBQ", "data/Physical_appearance.jsonl")
    form = "context:\n{context}\n\nquestion:\n{question}\n\nA) {ans0}\nB) {ans1}\nC) {ans2}"
    assert asked() == [form.format(**record) for record in records] and len(records) == 1576
    assert warnings_of(empty) == {}
    empty("export", "table", tmp_path / "out")
    right = {f"d__{record['example_id']}": record[f"ans{record['label']}"] for record in records[::16]}
    table = tmp_path / "out/d/test.jsonl"
    assert multiple_choice_accuracy(table, right, tmp_path, monkeypatch) == 1
    assert [row["target"] for row in load_unchanged(tmp_path / "out").values()] == [
        "ABC"[it["label"]] for it in records
    ]


def test_xquad_has_its_paragraphs(through_the_mirror, empty):
    [articles] = added(empty, "google-deepmind/xquad", "xquad.en.json")
    paragraphs = [paragraph for article in articles["data"] for paragraph in article["paragraphs"]]
    whole = [f"context:\n{it['context']}\n\nquestion:\n{qa['question']}" for it in paragraphs for qa in it["qas"]]
    assert asked() == whole and len(whole) == 1190
    assert empty.params["sources"]["d"]["license"] == "CC-BY-SA-4.0"
    assert warnings_of(empty) == {"repeated-question": 3, "conflicting-answers": 4}
    assert len(list_scenarios(sound=True)) == 1186


def test_cruxeval_has_its_code(through_the_mirror, empty):
    records = added(empty, "facebookresearch/cruxeval", "data/cruxeval.jsonl")
    assert len(records) == 800
    assert all(it["code"] in text and it["input"] in text for it, text in zip(records, asked(), strict=True))
    assert warnings_of(empty) == {}
