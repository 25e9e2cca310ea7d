"""Makes the inputs. An upstream is a repository `up` with the tags v1 and v2, which differ in 1% of the tasks.

usage: inputs.py questions COUNT | calls COUNT | tau2 TIMES PULLED | edit FILE | runs TIMES
"""

import gzip
import json
import os
import random
import shutil
import sys
from copy import deepcopy
from itertools import accumulate
from pathlib import Path
from typing import Any

from benchpin.readers import read_value
from benchpin.readers.json_format import write_json, write_json_lines
from benchpin.runtime.store import PARTS, Store
from benchpin.workspace.create import write_repository

NEMO_DOMAINS = ("eva_airline", "tau2_airline", "tau2_retail", "tau2_telecom")
RANDOM = random.Random(0)
WORDS = ["".join(RANDOM.choices("eeettaaooiinnsshhrrdlcumwfgypb", k=RANDOM.randint(2, 9))) for _ in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(count: int) -> str:
    return " ".join(RANDOM.choices(WORDS, cum_weights=ZIPF, k=count))


def question(number: int) -> dict[str, Any]:
    choices = [words(RANDOM.randint(2, 6)) for _ in range(4)]
    return {
        "id": f"q{number}",
        "question": f"{words(18)}. {words(10)}?",
        "choices": choices,
        "answer": RANDOM.randrange(4),
    }


def call(number: int) -> dict[str, Any]:
    facts = {"order": f"A{number:06}", "city": words(1)}
    return {"id": f"c{number}", "goal": f"{words(30)}.", "facts": facts, "answer": words(10)}


def reworded(records: list[Any], first: int) -> list[Any]:
    """Changes the text of every hundredth record."""
    records = deepcopy(records)
    for record in records[first::100]:
        holder = record["user_scenario"]["instructions"] if "user_scenario" in record else record
        field = next(name for name in ("question", "goal", "reason_for_call") if name in holder)
        holder[field] += f" {words(3)}."
    return records


def write_records(kind: str, count: int) -> None:
    records = list(map(question if kind == "questions" else call, range(count)))
    records[1] = records[0] | {"id": records[1]["id"]}  # So that the audit has something to accept.
    versions = {"v1": records, "v2": reworded(records, 7)}
    write_repository(Path("up"), {tag: {"records.jsonl": write_json_lines(each)} for tag, each in versions.items()})
    Path("records.jsonl").write_bytes(write_json_lines(records))


def enlarged(path: str, data: bytes, times: int, left_out: set[str]) -> dict[str, bytes]:
    def copies(key: str) -> list[str]:
        return [key, *(f"{key}x{number}" for number in range(1, times) if key not in left_out)]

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
    }
    return {path: write_json(changes[name](json.loads(data))) if name in changes else data}


def write_tau2(times: int, pulled: Path) -> None:
    """Takes NeMo's four domains from a workspace's data/upstream, with each task that they ship so many times."""
    splits = json.loads((pulled / "tau2_telecom/data/tau2/domains/telecom/split_tasks.json").read_bytes())
    left_out = set(splits["full"]) - set(splits["base"])
    files: dict[str, bytes] = {}
    for folder in (pulled / domain for domain in NEMO_DOMAINS):
        for file in folder.glob("*/**/*.*"):
            files |= enlarged(file.relative_to(folder).as_posix(), file.read_bytes(), times, left_out)
    tasks = "data/tau2/domains/retail/tasks.json"
    write_repository(
        Path("up"), {"v1": files, "v2": files | {tasks: write_json(reworded(json.loads(files[tasks]), 7))}}
    )


def edit(file: Path) -> None:
    """Rewords 1% of the tasks in a copy of a domain. A file that is in parts is saved whole."""
    data = Store(file.parent).read(file.name)
    shutil.rmtree(f"{file}{PARTS}", ignore_errors=True)
    write = write_json_lines if file.suffix == ".jsonl" else write_json
    file.write_bytes(write(reworded(read_value(data, file.name), 13)))


def write_runs(times: int) -> None:
    """Takes the runs and the results that tau2 has scored from BENCHPIN_TEST_RUNS, with each so many times."""
    folder = Path(os.environ["BENCHPIN_TEST_RUNS"])
    runs = gzip.decompress((folder / "tau2-runs.jsonl.gz").read_bytes())
    Path("runs.jsonl").write_bytes(runs * times)
    Path("trials.jsonl").write_bytes(runs.splitlines(keepends=True)[0] * 1000 * times)
    results = json.loads(gzip.decompress((folder / "results/telecom-gpt-4.1-test.json.gz").read_bytes()))
    results["simulations"] = [
        each | {"id": f"{each['id']}-{trial}", "trial": trial}
        for trial in range(times)
        for each in results["simulations"]
    ]
    Path("results.json").write_bytes(write_json(results))


match sys.argv[1:]:
    case ["questions" | "calls" as kind, count]:
        write_records(kind, int(count))
    case ["tau2", times, pulled]:
        write_tau2(int(times), Path(pulled))
    case ["edit", file]:
        edit(Path(file))
    case ["runs", times]:
        write_runs(int(times))
    case _:
        sys.exit(__doc__)
