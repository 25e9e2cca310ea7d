"""Scores a JSON Lines file of runs, for `python -m eval_fixtures score`."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .catalog import domains_of, get_scenario
from .errors import FixtureError, UnknownNameError
from .listing import Listing
from .scenario import Scenario
from .store import open_store

_SCORE_ARGUMENTS = ("tool_calls", "said", "db", "user_db", "expected_db")
_OUTCOMES = {True: "passed", False: "failed", None: "undecided"}


class BadRun(ValueError):
    """The file of runs is empty, or has a line that cannot be scored."""


def score_file(path: Path) -> dict[str, Any]:
    """Returns each run's score and each domain's pass rate. Undecided runs do not count towards the rate."""
    runs = list(_score_lines(path))
    if not runs:
        raise BadRun(f"{path} holds no runs; write one JSON object on each line")
    domains: dict[str, dict[str, Any]] = {}
    for domain in dict.fromkeys(run["domain"] for run in runs):
        counts = Counter(run["passed"] for run in runs if run["domain"] == domain)
        decided = counts[True] + counts[False]
        domains[domain] = {outcome: counts[verdict] for verdict, outcome in _OUTCOMES.items()}
        domains[domain]["pass_rate"] = counts[True] / decided if decided else None
        domains[domain]["patched"] = sum(bool(run["patches"]) for run in runs if run["domain"] == domain)
        domains[domain]["own_steps"] = Listing.of(open_store(), domain).own_steps
    return {"domains": domains, "runs": runs}


def _score_lines(path: Path) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            run = json.loads(line.decode("utf-8-sig"))
            scenario = _scenario_of(run)
            score = scenario.score(**{key: run[key] for key in _SCORE_ARGUMENTS if key in run})
        except FixtureError:
            raise
        except (ValueError, TypeError, RecursionError, UnknownNameError) as error:
            fix = 'each line must be a JSON object in UTF-8, with "scenario" and the arguments of `score`'
            raise BadRun(f"{path}: line {number}: {error}\nfix: {fix}") from None
        yield {"line": number, "scenario": scenario.name, "domain": scenario.domain, **asdict(score)}


def _scenario_of(run: Any) -> Scenario:
    """Finds a run's scenario by its name, or by its domain and upstream's id. `retail` stands for `tau2_retail`."""
    if not isinstance(run, dict):
        raise TypeError("not a JSON object")
    if name := run.get("scenario") or run.get("name"):
        return get_scenario(name)
    if not run.keys() >= {"domain", "task"}:
        raise ValueError('it has no "scenario", nor "domain" and "task"')
    store = open_store()
    given = run["domain"]
    domains = [name for name in domains_of(store) if name == given] or [
        name for name in domains_of(store) if name.partition("_")[2] == given
    ]
    names = [Listing.of(store, domain).names_by_id for domain in domains]
    found = [by_id[str(run["task"])] for by_id in names if str(run["task"]) in by_id]
    if len(found) != 1:
        raise ValueError(f"{len(found)} scenarios have the task {run['task']!r} in a domain {given!r}")
    return get_scenario(found[0])
