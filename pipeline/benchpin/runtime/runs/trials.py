"""Decides which runs are trials of one experiment, and adds them up to a domain's figures."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import asdict
from math import sqrt
from statistics import NormalDist, fmean
from typing import Any, NamedTuple

from ..benchmarks.tau2 import short_name
from ..benchmarks.tau2.scoring import LEFT_OUT
from ..catalog import domains_of, says_what_is_sound, unsound_tasks
from ..listing import Listing
from ..places import changes, dotted
from ..scenario import Scenario
from ..scoring import Score
from ..store import Store

Row = dict[str, Any]


def domains_named(store: Store, given: str) -> list[Listing]:
    """Returns the domains that a name may mean. `retail` stands for `tau2_retail`."""
    names = domains_of(store)
    endings = (given, short_name(given))
    found = [given] if given in names else [name for name in names if name.partition("_")[2] in endings]
    return [Listing.of(store, name) for name in found]


def row(domain: str, task: str, scenario: Scenario | None, score: Score, ended: Any) -> Row:
    """Returns what every run has. The reader of its file fills in where it stands, and what the file says of it."""
    return {
        "file": None,
        "line": None,
        "simulation": None,
        "trial": None,
        "scenario": scenario.name if scenario else None,
        "domain": domain,
        "task": task,
        **asdict(score),
        "left_out": ended == LEFT_OUT,
        "recorded_reward": None,
        "differs": False,
        "other_version": False,
        "changed": [],
        "other_policy": None,
        "run_on": None,
        "apart": [],
    }


def is_a_trial(run: Row) -> bool:
    """Returns whether a run has a place in any figures."""
    return not run["left_out"] and run["scenario"] is not None


OTHER_VERSION = "they were made on another version of their task"
REPEATED = "they repeat a trial that stands earlier"


class Trial(NamedTuple):
    run: Row
    settings: dict[str, Any] | None
    """These are what a harness recorded of the experiment. JSON Lines record none."""
    marks: list[Hashable]
    """Two runs that share one of these are the same trial."""


def set_apart(trials: list[Trial]) -> list[list[Row]]:
    """Adds to each run's reasons for standing apart, and returns those that do, by experiment and reason.

    The trials are those of one domain. The first ordinary one says which experiment the domain's figures are of.
    """
    ordinary = [trial for trial in trials if set(trial.run["apart"]) <= {OTHER_VERSION}]
    first = min(ordinary, key=lambda trial: len(trial.run["apart"]), default=None)
    for trial in ordinary:
        if first and trial.settings != first.settings:
            trial.run["apart"].append(f"they are another experiment than {first.run['file']}: {_unlike(first, trial)}")
    seen: set[Hashable] = set()
    groups: dict[Hashable, list[Row]] = {}
    for run, settings, marks in trials:
        if not seen.isdisjoint(marks):
            run["apart"].append(REPEATED)
        seen.update(marks)
        if run["apart"]:
            groups.setdefault((json.dumps(settings, sort_keys=True), *run["apart"]), []).append(run)
    return list(groups.values())


def files_of(runs: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(run["file"] for run in runs))


def _unlike(first: Trial, other: Trial) -> str:
    """Names the settings alone, since their values may be secret."""
    if first.settings is None or other.settings is None:
        return "JSON Lines do not say what was run"
    return f"they differ in {', '.join(dotted(place) for place, _, _ in changes(first.settings, other.settings))}"


Figures = dict[str, Any]

_Z = NormalDist().inv_cdf(0.975)


def domain_figures(store: Store, domain: str, trials: list[Trial]) -> Figures:
    """Returns the figures of the runs that count, and beside them those of the sound tasks and of the other runs."""
    listing = Listing.of(store, domain)
    tasks = set(listing.names_by_id)
    sound = tasks - unsound_tasks(listing)
    apart = [
        {"reasons": group[0]["apart"], "files": files_of(group), "runs": len(group), **_figures(group, tasks)}
        for group in set_apart([trial for trial in trials if is_a_trial(trial.run)])
    ]
    runs = [trial.run for trial in trials]
    scored = list(filter(is_a_trial, runs))
    counted = [run for run in scored if not run["apart"]]
    policies = {run["other_policy"] for run in runs} - {None}
    return {
        **_figures(counted, tasks),
        "files": files_of(counted),
        "sound": _figures(counted, sound) if says_what_is_sound(store) else None,
        "apart": apart,
        "other_version": sum(run["other_version"] for run in scored),
        "other_version_figures": next((group for group in apart if group["reasons"] == [OTHER_VERSION]), None),
        "other_policy": any(policies) if policies else None,
        "repeated": sum(REPEATED in run["apart"] for run in scored),
        "left_out": sum(run["left_out"] for run in runs),
        "not_in_release": sum(run["scenario"] is None and not run["left_out"] for run in runs),
        "differs": sum(run["differs"] for run in runs),
        "patched": sum(bool(run["patches"]) for run in runs),
        "own_steps": listing.own_steps,
    }


def _figures(all_runs: list[Row], tasks: set[str]) -> Figures:
    runs = [run for run in all_runs if run["task"] in tasks]
    verdicts = Counter(run["passed"] for run in runs)
    passed = verdicts[True]
    least = _pass_k(runs, undecided_pass=False)
    most = _pass_k(runs, undecided_pass=True)
    tasks_run = len({run["task"] for run in runs})
    return {
        "passed": passed,
        "failed": verdicts[False],
        "undecided": verdicts[None],
        "pass_rate": _share(passed, passed + verdicts[False]),
        "pass_rate_least": _share(passed, len(runs)),
        "pass_rate_most": _share(passed + verdicts[None], len(runs)),
        "tasks": len(tasks),
        "tasks_run": tasks_run,
        "pass_k": {k: rate if rate == most[k] else None for k, rate in least.items()},
        "pass_k_least": least,
        "pass_k_most": most,
        "interval": [_wilson(least["1"], tasks_run)[0], _wilson(most["1"], tasks_run)[1]] if runs else None,
    }


def _pass_k(runs: list[Row], *, undecided_pass: bool) -> dict[str, float]:
    """Returns tau2's pass^k: the chance that k trials of a task all pass, averaged over the tasks.

    Runs of one task under two policies are not trials of one thing, so trials are counted by scenario.
    """
    trials = Counter(run["scenario"] for run in runs)
    passes = Counter(run["scenario"] for run in runs if run["passed"] or (undecided_pass and run["passed"] is None))
    chances = dict.fromkeys(trials, 1.0)
    by_k = {}
    for drawn in range(min(trials.values(), default=0)):  # Binomials of thousands of trials would take minutes.
        for scenario, count in trials.items():
            chances[scenario] *= max(passes[scenario] - drawn, 0) / (count - drawn)
        by_k[str(drawn + 1)] = fmean(chances.values())
    return by_k


def _wilson(rate: float, tasks: int) -> tuple[float, float]:
    """Returns the 95% Wilson score interval. A task counts once, since its trials tend to end alike."""
    centre = rate + _Z**2 / (2 * tasks)
    spread = _Z * sqrt(rate * (1 - rate) / tasks + _Z**2 / (4 * tasks**2))
    scale = 1 + _Z**2 / tasks
    return 0.0 if rate == 0 else (centre - spread) / scale, 1.0 if rate == 1 else (centre + spread) / scale


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
