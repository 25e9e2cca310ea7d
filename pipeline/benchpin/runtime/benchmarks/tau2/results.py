"""Scores the results that tau2 saves: one JSON file, or a folder with `results.json` and a file for each run."""

import hashlib
import json
import re
from collections.abc import Hashable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from ...catalog import domains_of
from ...errors import BadRun
from ...listing import Listing
from ...places import value_at
from ...runs.exported import ExportedFolder, RunOn, sha256_of, why_apart
from ...runs.files import read_bytes
from ...runs.trials import OTHER_VERSION, Row, Trial, domains_named, row
from ...scoring import Check, Score
from ...shapes import ShapeError, conformed
from ...store import MANIFEST, Store, is_junk_file
from .. import scenario_class
from . import SIMULATIONS, Tau2Scenario, names_by_task, short_name
from .recorded import FULL_REWARD, Reward, changed_fields, was_scored_by, with_recorded

RESULTS = "results.json"
_FIX = "give the results whole, as tau2 saved them"
_VARIANTS = ("airline", "retail", "telecom", "banking")
_MODES = {"gt": "the agent was shown the gold actions", "solo": "the agent worked in solo mode, with no caller"}
# These tell nothing of what was measured. The policy and the tasks are compared with the release's.
_INCIDENTAL = ("git_commit", "num_trials", "seed", "api_key", "tool_defs")
_OTHER_TASK = "tau2 scored them as another task than the one that they name"
_OTHER_POLICY = "the agent had another policy than this release's"
_OTHER_GUIDELINES = "the caller had other guidelines than this release's"
_GUIDELINES = "global_simulation_guidelines"


class _Environment(TypedDict):
    domain_name: str
    policy: NotRequired[str | None]


class _Info(TypedDict):
    environment_info: _Environment


class _Indexed(TypedDict):
    id: str


class _Head(TypedDict):
    info: _Info
    tasks: list[dict[str, Any]]
    simulations: NotRequired[list[Any] | None]
    simulation_index: NotRequired[list[_Indexed] | None]


class _Simulation(TypedDict):
    id: NotRequired[Any]
    task_id: str | int
    trial: NotRequired[Any]
    seed: NotRequired[Any]
    start_time: NotRequired[Any]
    termination_reason: str
    policy: NotRequired[str | None]
    messages: NotRequired[Any]
    ticks: NotRequired[Any]
    reward_info: NotRequired[Reward | None]


class Results:
    """Holds one evaluation by tau2, and the domain of the release that it is scored against."""

    def __init__(self, path: Path, document: dict[str, Any], store: Store, domain: str | None) -> None:
        self._path = path
        self._head: _Head = _checked(document, _Head, path)
        self._environment = self._head["info"]["environment_info"]
        self._listing = _listing_for(path, store, domain or self._environment["domain_name"])
        ran_on = short_name(self._environment["domain_name"])
        if ran_on in _VARIANTS and self._listing.index.get("variant") not in (None, ran_on):
            cause = f"these runs are of {ran_on}, which {self._listing.domain} is not"
            raise BadRun(path, cause, "choose another domain with --domain")
        self._names = names_by_task(self._listing, self._environment["domain_name"])
        self._tasks = {str(task.get("id")): task for task in self._head["tasks"]}
        self._changed: dict[str, list[str]] = {}
        self._settings = settings_of(document["info"])
        agent = str(value_at(self._settings, "agent_info.implementation"))
        self._modes = [mode for mode in _MODES if mode in agent.split("_")]
        self._export = ExportedFolder.around(path, SIMULATIONS)
        self._digest = sha256_of(store.root / MANIFEST)

    @classmethod
    def parse(cls, path: Path, data: bytearray, store: Store, domain: str | None) -> "Results | None":
        """Returns None if the file is not one JSON object with tau2's keys, and so may be JSON Lines."""
        try:
            document = json.loads(data)
        except (ValueError, RecursionError) as error:
            if re.match(rb"\W*\{\s*\n", data):  # No line of JSON Lines is a lone brace.
                raise BadRun(path, f"it is not valid JSON: {error}", f"{_FIX}, or one run on each line") from None
            return None
        keys = document.keys() if isinstance(document, dict) and "scenario" not in document else set()
        if "simulations" in keys or keys >= {"info", "tasks"}:
            return cls(path, document, store, domain)
        if b"\n" in data.strip():
            cause = "it is one JSON value on several lines, and has no `info` and `tasks`"
            raise BadRun(path, cause, f"{_FIX}, or one run on each line")
        return None

    def scored(self) -> Iterator[Trial]:
        for where, value in self._simulations():
            simulation = _checked(value, _Simulation, where)
            run = self._score(simulation, where) | {"file": str(self._path)}
            # Every file counts its trials from 0, so across files only a run's id, or else its content, tells.
            name = run["simulation"] or hashlib.sha256(json.dumps(value).encode()).hexdigest()
            marks: list[Hashable] = [repr([name, run["task"], run["trial"]])]
            if run["trial"] is not None:
                marks.append(repr([run["file"], run["task"], run["trial"], simulation.get("seed")]))
            yield Trial(run, self._settings, marks)

    def _simulations(self) -> Iterator[tuple[str, Any]]:
        if listed := self._head.get("simulations"):
            yield from ((f"{self._path}: simulations.{position}", each) for position, each in enumerate(listed))
            return
        found = sorted(self._path.parent.glob("simulations/*"))
        files = [file for file in found if file.name.endswith((".json", ".json.gz")) and not is_junk_file(file.name)]
        if (index := self._head.get("simulation_index")) is not None:
            indexed = {entry["id"] for entry in index}
            stored = {file.name.removesuffix(".gz").removesuffix(".json") for file in files}
            if lost := sorted(indexed - stored):
                raise BadRun(self._path, f"simulations/ lacks {len(lost)} runs of its index, such as {lost[0]}", _FIX)
            if stray := sorted(stored - indexed):
                cause = f"simulations/ has {len(stray)} files that its index does not list, such as {stray[0]}"
                raise BadRun(self._path, cause, "move them away; a second save, or a kill, leaves such files")
        for file in files:
            yield str(file), _load(file)

    def _score(self, simulation: _Simulation, where: str) -> Row:
        task = str(simulation["task_id"])
        ended = simulation["termination_reason"]
        recorded = simulation.get("reward_info") or Reward()
        reward = recorded.get("reward")
        facts = {"simulation": simulation.get("id"), "trial": simulation.get("trial"), "recorded_reward": reward}
        domain = self._listing.domain
        run_on, elsewhere = self._origin(simulation)
        facts["run_on"] = run_on.release if run_on else None
        if task not in self._names:
            unknown = Score.of([Check("TASK", None, f"{domain} has no scenario for this task")])
            return row(domain, task, None, unknown, ended) | facts
        scenario = Tau2Scenario(domain, self._names[task], self._listing.store)
        if task not in self._changed:
            self._changed[task] = self._changed_fields(scenario, where)
        changed = self._changed[task]
        if not any(was_scored_by(version, recorded) for version in (self._tasks[task], scenario.record)):
            unknown = Score.of([Check("TASK", None, "the gold in its `action_checks` is not that of its `task_id`")])
            return row(domain, task, scenario, unknown, ended) | facts | {"apart": [_OTHER_TASK]}
        score = _score_of(scenario, simulation)
        if not changed:
            has_our_seed = not elsewhere if run_on else not _has_a_patched_seed(scenario)
            score = with_recorded(score, scenario.record, recorded, _left_to_tau2(scenario, has_our_seed))
        policy = simulation.get("policy") or self._environment.get("policy")
        has_other_policy = _words_of(policy) != _words_of(scenario.policy) if policy else None
        apart = [elsewhere] if elsewhere else []
        apart += [_MODES[mode] for mode in self._modes]
        apart += [_OTHER_POLICY] if has_other_policy else []
        apart += [_OTHER_GUIDELINES] if self._has_other_guidelines(scenario, simulation) else []
        apart += [OTHER_VERSION] if changed else []
        differs = reward is not None and score.passed is not None and score.passed != (reward >= FULL_REWARD)
        facts |= {"differs": differs, "other_version": bool(changed), "changed": changed}
        return row(domain, task, scenario, score, ended) | facts | {"other_policy": has_other_policy, "apart": apart}

    def _origin(self, simulation: _Simulation) -> tuple[RunOn | None, str | None]:
        """Returns what a run was made on, if its folder shows that, and why that is not this release."""
        if self._export is None:
            return None, None
        domain = self._listing.domain
        run_on = self._export.run_on(str(simulation.get("id")), simulation.get("start_time"), domain)
        elsewhere = why_apart(run_on, self._digest, domain)
        return (None, None) if run_on.is_older and not elsewhere else (run_on, elsewhere)

    def _has_other_guidelines(self, scenario: Tau2Scenario, simulation: _Simulation) -> bool:
        """tau2 records the plain file of its mode, even where the caller had the one for tools."""
        recorded = value_at(self._settings, f"user_info.{_GUIDELINES}")
        is_voice = bool(simulation.get("ticks") or self._settings.get("audio_native_config"))
        own = scenario._guidelines(has_tools=False).get("voice" if is_voice else "text")
        return "solo" not in self._modes and None not in (recorded, own) and recorded != _spaced_once(own)

    def _changed_fields(self, scenario: Tau2Scenario, where: str) -> list[str]:
        task = scenario.upstream_id
        if task not in self._tasks:
            raise BadRun(where, f"its task {task!r} is not under `tasks`, so its version is not known", _FIX)
        prompted = ["ticket" if "solo" in self._modes else "user_scenario"]
        prompted += ["actions"] if "gt" in self._modes else []
        prompted += ["required_documents"] if self._settings.get("retrieval_config") == "golden_retrieval" else []
        try:
            return changed_fields(self._tasks[task], scenario.record, scenario._answer(), prompted)
        except (TypeError, AttributeError, LookupError, RecursionError, ShapeError):
            raise BadRun(self._path, f"the task {task!r} under `tasks` is not in tau2's form", _FIX) from None


def settings_of(info: Any) -> Any:
    """Returns tau2's `info` without what may differ between two sittings of one experiment."""
    if not isinstance(info, dict):
        return info
    kept = {key: settings_of(value) for key, value in info.items() if key not in _INCIDENTAL}
    kept[_GUIDELINES] = _spaced_once(kept.get(_GUIDELINES))
    return {key: value for key, value in kept.items() if value not in (None, {})}


def _spaced_once(text: Any) -> Any:
    return " ".join(text.split()) if isinstance(text, str) else text


def _score_of(scenario: Tau2Scenario, simulation: _Simulation) -> Score:
    """A voice run has `ticks`. A run with neither has lost its log, and is no idle one."""
    logs = [log for log in (simulation.get("ticks"), simulation.get("messages")) if log is not None]
    log = max(logs, key=bool, default=None)
    ended = simulation["termination_reason"]
    score = scenario.score(messages=log, ended=ended)
    was_emptied = not log and score.passed and value_at(simulation, "reward_info.reward") == 0
    return scenario.score(ended=ended) if was_emptied else score


def _has_a_patched_seed(scenario: Tau2Scenario) -> bool:
    """Outside an export's folder, nothing shows whether tau2 had such a patch."""
    seeds = {seed["file"] for seed in scenario._entry["seeds"].values()}
    return any(patch.file in seeds for patch in scenario.patches)


def _left_to_tau2(scenario: Tau2Scenario, has_our_seed: bool) -> list[str]:
    """Returns the components whose recorded verdicts stand."""
    if not has_our_seed:
        return ["NL_ASSERTION"]
    return ["NL_ASSERTION", "ENV_ASSERTION", *([] if scenario._answer() else ["DB"])]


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


@lru_cache(maxsize=8)
def _words_of(policy: str) -> list[str]:
    """tau2 puts each file of telecom's policy between tags, and a scenario puts a rule between them."""
    return [word for word in re.sub(r"</?\w+_policy>", " ", policy).split() if word != "---"]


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
