"""Scores files of runs: the results that tau2 saves, or JSON Lines with a scenario and the arguments of `score`."""

import hashlib
import json
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ..benchmarks.tau2 import Tau2Scenario, names_by_task
from ..benchmarks.tau2.results import RESULTS, Results
from ..benchmarks.tau2.scoring import is_an_early_end
from ..catalog import get_scenario
from ..errors import BadRun, UnknownNameError
from ..scenario import Scenario
from ..scoring import Check, Score
from ..store import MANIFEST, Store, open_store
from .exported import sha256_of
from .files import SPLIT_IT, read_bytes
from .trials import Row, Trial, domain_figures, domains_named, row


def score_files(paths: Iterable[Path], domain: str | None = None) -> dict[str, Any]:
    """Returns each run's score, each domain's figures, and the release that they hold for.

    `domain` is the release's domain that tau2's results are scored against, if not the one that they name.
    """
    store = open_store()
    trials: list[Trial] = []
    for path in paths:
        try:
            trials += _score_file(path / RESULTS if path.is_dir() else path, store, domain)
        except MemoryError:
            raise BadRun(path, "it does not fit into memory", SPLIT_IT) from None
    domains = {}
    for name in dict.fromkeys(trial.run["domain"] for trial in trials):
        domains[name] = domain_figures(store, name, [trial for trial in trials if trial.run["domain"] == name])
    return {"release": _release(store), "domains": domains, "runs": [trial.run for trial in trials]}


def _score_file(file: Path, store: Store, domain: str | None) -> list[Trial]:
    data = read_bytes(file)
    results = Results.parse(file, data, store, domain)
    if results is None and domain is not None:
        raise BadRun(file, "--domain is for tau2's results", "leave it out, since each line names its scenario")
    trials = list(score_lines(file, data, store) if results is None else results.scored())
    if not trials:
        fix = "write one JSON object on each line" if results is None else "give results that have `simulations`"
        raise BadRun(file, "it holds no runs", fix)
    return trials


def _release(store: Store) -> dict[str, Any] | None:
    if store.manifest is None:
        return None
    package = Path(__file__).parent.parent
    listed = store.manifest.get("code", {})
    modules = [name for name in listed if name.endswith(".py") and not name.startswith("scenarios/")]
    # EVAL_DATA_ROOT may name another release's data, whose own library scores otherwise.
    has_its_code = all(sha256_of(package / name) == listed[name]["sha256"] for name in modules)
    return {
        "name": store.manifest.get("name"),
        "version": store.manifest.get("version"),
        "manifest_sha256": sha256_of(store.root / MANIFEST),
        "scored_by_its_code": bool(modules) and has_its_code,
    }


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
