"""Makes a workspace whose four NeMo domains have ten times the tasks and DB rows.

usage: enlarge.py WORKSPACE COPY
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchpin.readers.json_format import write_json, write_json_lines
from benchpin.workspace.create import create_workspace, write_repository
from benchpin.workspace.yaml_edits import edit_params

TIMES = 10


def copies(key: str) -> list[str]:
    return [key, *(f"{key}x{number}" for number in range(1, TIMES))]


def enlarged(path: str, data: bytes) -> dict[str, bytes]:
    def records(items: Any) -> list[Any]:
        return [{**item, "id": key} for item in items for key in copies(item["id"])]

    def keyed(table: dict[str, Any]) -> dict[str, Any]:
        return {copy: row for key, row in table.items() for copy in copies(key)}

    name = path.rpartition("/")[2]
    if "_scenarios/" in path:
        return {f"{copy}.json": data for copy in copies(path.removesuffix(".json"))}
    if name.endswith(".jsonl"):
        return {path: write_json_lines(records(map(json.loads, data.splitlines())))}
    changes: dict[str, Any] = {
        "tasks.json": records,
        "tasks_voice.json": lambda voice: {**voice, "configs": keyed(voice["configs"])},
        "split_tasks.json": lambda splits: {split: list(keyed(dict.fromkeys(ids))) for split, ids in splits.items()},
        "db.json": lambda db: {table: keyed(rows) for table, rows in db.items()},
    }
    return {path: write_json(changes[name](json.loads(data))) if name in changes else data}


original, copy = map(Path, sys.argv[1:])
domains = ["eva_airline", "tau2_airline", "tau2_retail", "tau2_telecom"]
files: dict[str, bytes] = {}
for folder in (original / "data/upstream" / domain for domain in domains):
    for file in folder.glob("*/**/*.*"):
        files |= enlarged(file.relative_to(folder).as_posix(), file.read_bytes())
create_workspace(copy, sample=False)
pin = {"checkout": "enlarged", "ref": None, "commit": write_repository(copy / "enlarged", {"v1": files})["v1"]}
edit_params(copy, [(("sources", source, key), value) for source in ("tau2", "eva") for key, value in pin.items()])
subprocess.run(["benchpin", "pull", *domains], cwd=copy, check=True)
