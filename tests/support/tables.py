"""Loads an export of tables with the real libraries."""

import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache


@cache
def _loader():
    """One process serves every test. The libraries are slow to import, and read their settings as they do."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _load(export):
    os.environ.update(HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1")
    import datasets
    from inspect_ai.dataset import json_dataset

    loaded = {}
    for folder in (path for path in export.iterdir() if path.is_dir()):
        for split, rows in datasets.load_dataset(str(export), folder.name).items():
            samples = json_dataset(f"{folder}/{split}.jsonl")
            loaded[f"{folder.name}/{split}.jsonl"] = [rows.to_list(), list(map(_row, samples))]
    return loaded


def _row(sample):
    given = sample.input
    given = given if isinstance(given, str) else [{"role": it.role, "content": it.content} for it in given]
    choices = {} if sample.choices is None else {"choices": sample.choices}
    return {"id": sample.id, "input": given, "target": sample.target, "metadata": sample.metadata, **choices}


def load_unchanged(folder):
    """The rows by scenario name, provided that `datasets` and Inspect AI both give just what the files hold."""
    loaded = _loader().submit(_load, folder).result()
    stored = {
        path.relative_to(folder).as_posix(): [json.loads(line) for line in path.read_bytes().splitlines()]
        for path in folder.glob("*/*.jsonl")
    }
    assert loaded == {name: [rows, rows] for name, rows in stored.items()}
    return {row["id"]: row for rows in stored.values() for row in rows}
