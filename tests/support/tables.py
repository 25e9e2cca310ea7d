"""Loads an export of tables with the real libraries."""

import json
import sys

from support.workspace import run

_LOAD = """
import json, pathlib, sys
import datasets
from inspect_ai.dataset import json_dataset
def row(sample):
    given = sample.input
    given = given if isinstance(given, str) else [{"role": it.role, "content": it.content} for it in given]
    choices = {} if sample.choices is None else {"choices": sample.choices}
    return {"id": sample.id, "input": given, "target": sample.target, "metadata": sample.metadata, **choices}
loaded = {}
for folder in (path for path in pathlib.Path(sys.argv[1]).iterdir() if path.is_dir()):
    for split, rows in datasets.load_dataset(sys.argv[1], folder.name).items():
        samples = json_dataset(f"{folder}/{split}.jsonl")
        loaded[f"{folder.name}/{split}.jsonl"] = [rows.to_list(), list(map(row, samples))]
print(json.dumps(loaded))
"""


def load_unchanged(folder):
    """The rows by scenario name, provided that `datasets` and Inspect AI both give just what the files hold."""
    loaded = run(sys.executable, "-c", _LOAD, folder, env={"HF_HUB_OFFLINE": 1, "HF_DATASETS_OFFLINE": 1}).json
    stored = {
        path.relative_to(folder).as_posix(): [json.loads(line) for line in path.read_bytes().splitlines()]
        for path in folder.glob("*/*.jsonl")
    }
    assert loaded == {name: [rows, rows] for name, rows in stored.items()}
    return {row["id"]: row for rows in stored.values() for row in rows}
