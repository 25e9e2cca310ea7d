"""Scores the results that tau2 saves: one JSON file, or a folder with `results.json` and a file for each run."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from ..benchmarks import scenario_class
from ..benchmarks.tau2 import Tau2Scenario
from ..benchmarks.tau2.tasks import Task, changed_fields
from ..catalog import domains_of, make_scenario
from ..errors import BadRun
from ..listing import Listing
from ..scoring import Check, Score
from ..shapes import ShapeError, conformed
from ..store import Store, is_junk_file
from .rows import Row, domains_named, names_by_task, row, short_name

RESULTS = "results.json"
_FIX = "give the results whole, as tau2 saved them"
_VARIANTS = ("airline", "retail", "telecom", "banking")
_FULL_REWARD = 1 - 1e-6


class _Environment(TypedDict):
    domain_name: str
    policy: NotRequired[str | None]


class _Info(TypedDict):
    environment_info: _Environment


class _Head(TypedDict):
    info: _Info
    tasks: list[dict[str, Any]]
    simulations: NotRequired[list[Any] | None]
    simulation_index: NotRequired[Any]


class _Judged(TypedDict):
    nl_assertion: str
    met: Any


class _Reward(TypedDict):
    reward: NotRequired[float | None]
    nl_assertions: NotRequired[list[_Judged] | None]


class _Simulation(TypedDict):
    id: NotRequired[Any]
    task_id: str | int
    trial: NotRequired[Any]
    termination_reason: str
    messages: NotRequired[Any]
    ticks: NotRequired[Any]
    reward_info: NotRequired[_Reward | None]


class Results:
    """Holds one evaluation by tau2, and the domain of the release that it is scored against."""

    def __init__(self, path: Path, head: _Head, store: Store, domain: str | None) -> None:
        self._path = path
        self._head = head
        self._environment = head["info"]["environment_info"]
        self._listing = _listing_for(path, store, domain or self._environment["domain_name"])
        ran_on = short_name(self._environment["domain_name"])
        if ran_on in _VARIANTS and self._listing.index.get("variant") not in (None, ran_on):
            cause = f"these runs are of {ran_on}, which {self._listing.domain} is not"
            raise BadRun(path, cause, "choose another domain with --domain")
        self._names = names_by_task(self._listing, self._environment["domain_name"])
        self._tasks = {str(task.get("id")): task for task in head["tasks"]}

    @classmethod
    def parse(cls, path: Path, data: bytes, store: Store, domain: str | None) -> "Results | None":
        """Returns None if the file is not one JSON object with tau2's keys, and so may be JSON Lines."""
        try:
            document = json.loads(data)
        except (ValueError, RecursionError) as error:
            if re.match(rb"\W*\{\s*\n", data):  # No line of JSON Lines is a lone brace.
                raise BadRun(path, f"it is not valid JSON: {error}", f"{_FIX}, or one run on each line") from None
            return None
        if not isinstance(document, dict) or "scenario" in document:
            return None
        is_results = "simulations" in document or document.keys() >= {"info", "tasks"}
        return cls(path, _checked(document, _Head, path), store, domain) if is_results else None

    def scored(self) -> Iterator[Row]:
        for where, value in self._simulations():
            yield self._score(_checked(value, _Simulation, where), where)

    def has_other_policy(self) -> bool | None:
        """Returns whether the agent had another policy than the release's, or None if that cannot be told."""
        saved = self._environment.get("policy")
        entries = (self._listing.entries[name] for name in self._names.values())
        policy = next((self._listing.index["policies"][entry["policy"]] for entry in entries), None)
        if not saved or policy is None or policy["text"] is not None:  # tau2 fills a template in many ways.
            return None
        texts = [self._listing.store.text(self._listing.path(file)) for file in policy["files"]]
        return _words_of(saved) != _words_of(" ".join(texts))

    def _simulations(self) -> Iterator[tuple[str, Any]]:
        listed = self._head.get("simulations") or []
        for position, simulation in enumerate(listed):
            yield f"{self._path}: simulations.{position}", simulation
        if listed or not self._path.name.startswith(RESULTS):
            return
        found = sorted(self._path.parent.glob("simulations/*"))
        files = [file for file in found if file.name.endswith((".json", ".json.gz")) and not is_junk_file(file.name)]
        index = self._head.get("simulation_index")
        if isinstance(index, list) and len(index) > len(files):
            raise BadRun(self._path, f"it lists {len(index)} runs, and simulations/ has {len(files)}", _FIX)
        for file in files:
            yield str(file), _load(file)

    def _score(self, simulation: _Simulation, where: str) -> Row:
        task = str(simulation["task_id"])
        ended = simulation["termination_reason"]
        recorded = simulation.get("reward_info") or {}
        reward = recorded.get("reward")
        facts = {"simulation": simulation.get("id"), "trial": simulation.get("trial"), "recorded_reward": reward}
        domain = self._listing.domain
        if task not in self._names:
            unknown = Score.of([Check("TASK", None, f"{domain} has no scenario for this task")])
            return row(domain, task, None, unknown, ended) | facts
        scenario = make_scenario(self._listing.store, domain, self._names[task])
        changed = self._changed_fields(task, scenario.record, where)
        verdicts = {each["nl_assertion"]: each["met"] for each in recorded.get("nl_assertions") or []}
        score = scenario.score(messages=_log_of(simulation), ended=ended, judge=verdicts.get)
        differs = reward is not None and score.passed is not None and score.passed != (reward >= _FULL_REWARD)
        facts |= {"differs": differs, "other_version": bool(changed), "changed": changed}
        return row(domain, task, scenario, score, ended) | facts

    def _changed_fields(self, task: str, current: Task, where: str) -> list[str]:
        if task not in self._tasks:
            raise BadRun(where, f"its task {task!r} is not under `tasks`, so its version is not known", _FIX)
        try:
            return changed_fields(self._tasks[task], current)
        except (TypeError, AttributeError, RecursionError):
            raise BadRun(self._path, f"the task {task!r} under `tasks` is not in tau2's form", _FIX) from None


def read_bytes(path: Path) -> bytes:
    try:
        data = path.read_bytes()
        return gzip.decompress(data) if path.suffix.lower() == ".gz" else data
    except (OSError, EOFError, zlib.error) as error:
        fix = "name a JSON Lines file of runs, one results file of tau2's, or the folder of its results.json"
        raise BadRun(path, getattr(error, "strerror", None) or error, fix) from None


def _listing_for(path: Path, store: Store, name: str) -> Listing:
    """Finds a domain of tau2's by its name, or else by which of upstream's domains it holds."""
    listings = [Listing.of(store, domain) for domain in domains_of(store)]
    of_tau2 = [listing for listing in listings if scenario_class(listing.index) is Tau2Scenario]
    by_name = [listing for listing in domains_named(store, name) if listing in of_tau2]
    found = by_name or [listing for listing in of_tau2 if listing.index.get("variant") == short_name(name)]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(listing.domain for listing in found or of_tau2) or "none"
    cause = f"{len(found) or 'no'} domains of this release match {name!r}"
    raise BadRun(path, cause, f"use a release that holds it, or choose with --domain; tau2's here are {choices}")


def _log_of(simulation: _Simulation) -> Any:
    """A run with no log at all is not an idle one, so `score` gets what stands in its place, and cannot read that."""
    log = {"ticks": simulation.get("ticks"), "messages": simulation.get("messages")}
    return log["ticks"] or log["messages"] or ([] if [] in log.values() else log)


def _words_of(policy: str) -> list[str]:
    """tau2 puts each file of telecom's policy between tags."""
    return re.sub(r"</?\w+_policy>", " ", policy).split()


def _load(file: Path) -> Any:
    data = read_bytes(file)
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BadRun(file, f"it is not valid JSON: {error}", _FIX) from None


def _checked(value: Any, shape: type, where: Path | str) -> Any:
    try:
        return conformed(value, shape)
    except ShapeError as error:
        raise BadRun(where, error, _FIX) from None
