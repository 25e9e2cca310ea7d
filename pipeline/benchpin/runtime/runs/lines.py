"""Scores a JSON Lines file of runs. A line names its scenario, and has the arguments of `score`."""

import hashlib
import json
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

from ..benchmarks.tau2 import Tau2Scenario
from ..benchmarks.tau2.scoring import is_an_early_end
from ..catalog import get_scenario
from ..errors import BadRun, UnknownNameError
from ..scenario import Scenario
from ..scoring import Check, Score
from ..store import Store
from .experiments import Trial
from .rows import Row, domains_named, names_by_task, row

_ARGUMENTS = ("messages", "tool_calls", "said", "nemo_response", "db", "user_db", "expected_db", "ended")


class _BadLine(ValueError):
    """Its arguments are the cause and the fix."""


def score_lines(path: Path, data: bytearray, store: Store) -> Iterator[Trial]:
    digest = hashlib.sha256(data).digest()
    for number, text in enumerate(data.splitlines(), 1):
        if not text.strip():
            continue
        try:
            run = _score_line(text, store) | {"file": str(path), "line": number}
        except _BadLine as error:
            raise BadRun(f"{path}: line {number}", *error.args) from None
        mark: Hashable = number if run["trial"] is None else (run["scenario"], repr(run["trial"]))
        yield Trial(run, None, [(digest, mark)])


def _score_line(text: bytearray, store: Store) -> Row:
    fix = "write each run as a JSON object in UTF-8 on a line of its own, or give tau2's whole results"
    try:
        line = json.loads(text.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise _BadLine(error, fix) from None
    if not isinstance(line, dict):
        raise _BadLine("not a JSON object", fix)
    scenario = _scenario_of(line, store)
    arguments = _arguments_of(line)
    try:
        score = scenario.score(**arguments)
    except (TypeError, RecursionError) as error:
        raise _BadLine(error, "give each DB as a JSON object of its tables") from None
    if arguments["ended"] is None and isinstance(scenario, Tau2Scenario):
        score = _with_unread_endings(score, line)
    run = row(scenario.domain, scenario.upstream_id, scenario, score, arguments["ended"])
    for check in run["checks"]:
        if check["name"] == "NL_ASSERTION" and check["verdict"] is not None and getattr(scenario, "nl_assertions", []):
            check["source"] = "recorded"
    return run | {"trial": line.get("trial")}


def _with_unread_endings(score: Score, line: dict[str, Any]) -> Score:
    """A line that has an early end under a key of its own must not pass as if it had none."""
    endings = {key: value for key, value in line.items() if isinstance(value, str) and is_an_early_end(value)}
    doubts = [
        Check("ENDED", None, f'"{key}" is {value}; give the ending as "ended"') for key, value in endings.items()
    ]
    return score.with_checks([*score.checks, *doubts])


def _scenario_of(line: dict[str, Any], store: Store) -> Scenario:
    """Finds a run's scenario by its name, or by its domain and upstream's id."""
    fix = 'give as "scenario" one of the names that the command `list` prints'
    if name := line.get("scenario"):
        try:
            return get_scenario(str(name))
        except UnknownNameError as error:
            raise _BadLine(error, fix) from None
    if not line.keys() >= {"domain", "task"}:
        raise _BadLine('it has no "scenario", nor "domain" and "task"', f"{fix}, or give tau2's whole results")
    domain = str(line["domain"])
    task = str(line["task"])
    names = [names_by_task(listing, domain) for listing in domains_named(store, domain)]
    found = [by_task[task] for by_task in names if task in by_task]
    if len(found) != 1:
        raise _BadLine(f"{len(found)} scenarios have the task {line['task']!r} in a domain {domain!r}", fix)
    return get_scenario(found[0])


def _arguments_of(line: dict[str, Any]) -> dict[str, Any]:
    arguments = {key: line.get(key) for key in _ARGUMENTS}
    if (reason := line.get("termination_reason")) is not None:
        if arguments["ended"] not in (None, reason):
            raise _BadLine('"ended" and "termination_reason" differ', "keep the one that has tau2's reason")
        arguments["ended"] = reason
    if isinstance(line.get("judge"), dict):
        arguments["judge"] = line["judge"].get
    return arguments
