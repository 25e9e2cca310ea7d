"""Knows how tau2's own harness reads an exported folder, and where it saves its runs."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from posixpath import basename, dirname
from typing import Any

from benchpin.errors import BenchpinError, counted, some
from benchpin.families.domain import Domain
from benchpin.families.tau2 import layout, variants
from benchpin.readers.json_format import read_json, records_by_id
from benchpin.runtime.benchmarks.tau2 import SIMULATIONS
from benchpin.runtime.errors import BadRun
from benchpin.runtime.places import select
from benchpin.runtime.runs.files import read_bytes
from benchpin.steps import File

_BANKING_TASKS = "*/tasks/task_*.json"


def check_export(domain: Domain, paths: list[str], read: Callable[[str], bytes | None]) -> None:
    """tau2 never checks that a split's tasks exist, and of banking it reads only the files with a task's name."""
    if variants.variant_of(domain) == "banking":
        files = [path for path in paths if fnmatchcase(path, _BANKING_TASKS)]
        found = {str(read_json(read(path) or b"", path).get("id")) for path in files}
        fix = "take the tasks from the folder tasks/, and begin the id of each with task_"
        _require([str(task["id"]) for task in domain.value(layout.TASKS)], found, f"{domain.name}/{layout.TASKS}", fix)
    for path in (path for path in paths if basename(path) == layout.TASKS):
        splits = f"{dirname(path)}/{layout.SPLITS}"
        found = set(records_by_id(read(path) or b"", path))
        for split, ids in read_json(read(splits) or b"{}", splits).items():
            fix = f"patch those ids out of every split in {domain.name}/{layout.SPLITS}"
            _require(ids, found, f"{splits}, {split}", fix)


def _require(named: list[str], found: set[str], place: str, fix: str) -> None:
    if lacking := [key for key in named if key not in found]:
        cause = f"it names {counted(len(named), 'task')}, and tau2 would pass over {some(lacking, 3)} in silence"
        raise BenchpinError(cause, file=place, fix=fix)


def runs_in(folder: Path) -> Iterator[str]:
    for path in (folder / SIMULATIONS).rglob("*.json*"):
        with suppress(BadRun, ValueError, RecursionError):  # Then `score` cannot read it either.
            value = json.loads(read_bytes(path))
            yield from (str(run) for _, run in [*select(value, "simulations.*.id"), *select(value, "id")])


def whole_split(given: list[File], made: list[File], wanted: list[File]) -> list[Any]:
    """Puts the kept tasks, as patched, back among the others."""
    whole, before, after = given[0].value, made[0].value, wanted[0].value
    if isinstance(whole, dict):
        return [after | {"configs": _among(whole["configs"], before["configs"], after["configs"])}]
    by_id = ({str(task["id"]): task for task in tasks} for tasks in (whole, before, after))
    return [list(_among(*by_id).values())]


def _among(whole: dict[str, Any], before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """The kept tasks take their old places in their new order, and a new one comes before the next that was kept."""
    waiting = iter(after)
    merged = {}
    for key in whole:
        if key not in before and key not in after:
            merged[key] = whole[key]
        elif key in before and key in after:
            for own in waiting:
                merged[own] = after[own]
                if own in before:
                    break
    return merged | {key: after[key] for key in waiting}
