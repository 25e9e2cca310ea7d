"""The yardstick: writes NeMo's four domains with the standard library, and checks nothing.

usage: baseline.py data/upstream OUT
"""

import json
import shutil
import sys
import tomllib
from pathlib import Path
from typing import Any

upstream, out = map(Path, sys.argv[1:])


def read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write(name: str, value: Any) -> None:
    (out / name).write_text(json.dumps(value, indent=2) + "\n")


def copy_all(folder: Path, domain: str, but: tuple[str, ...] = ()) -> None:
    shutil.copytree(folder, out / domain, ignore=shutil.ignore_patterns(*but), dirs_exist_ok=True)


airline, retail, telecom = (upstream / f"tau2_{d}/data/tau2/domains/{d}" for d in ("airline", "retail", "telecom"))
copy_all(retail, "tau2_retail")

copy_all(airline, "tau2_airline", but=("db.json",))
(out / "tau2_airline/db").mkdir(exist_ok=True)
for table, rows in read(airline / "db.json").items():
    write(f"tau2_airline/db/{table}.json", rows)

copy_all(telecom, "tau2_telecom", but=("*.toml", "tasks*.json"))
for toml in telecom.glob("*.toml"):
    write(f"tau2_telecom/{toml.stem}.json", tomllib.loads(toml.read_text()))
wanted = set(read(telecom / "split_tasks.json")["base"])
write("tau2_telecom/tasks.json", [task for task in read(telecom / "tasks.json") if task["id"] in wanted])
voice = read(telecom / "tasks_voice.json")
voice["configs"] = {task: config for task, config in voice["configs"].items() if task in wanted}
write("tau2_telecom/tasks_voice.json", voice)

eva = upstream / "eva_airline"
copy_all(eva / "data/airline_scenarios", "eva_airline")
copy_all(eva / "data", "eva_airline", but=("airline_scenarios",))
copy_all(eva / "configs/agents", "eva_airline")
