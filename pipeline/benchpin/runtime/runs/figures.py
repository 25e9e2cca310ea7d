"""Adds up the runs of one domain. Where runs are undecided, a rate has a least and a most."""

from collections import Counter
from math import comb
from statistics import fmean
from typing import Any

from ..catalog import is_sound, says_what_is_sound
from ..listing import Listing
from ..store import Store
from .rows import Row, grouped

Figures = dict[str, Any]


def domain_figures(store: Store, domain: str, runs: list[Row]) -> Figures:
    """Returns the figures of the runs that count, and beside them those of the sound tasks and of the other runs."""
    listing = Listing.of(store, domain)
    tasks = set(listing.names_by_id)
    counted, other_version, not_in_release, left_out = grouped(runs)
    sound = {task for task in tasks if is_sound(listing, task)}
    return {
        **_figures(counted, tasks),
        "sound": _figures(counted, sound) if says_what_is_sound(store) else None,
        "other_version": len(other_version),
        "other_version_figures": _figures(other_version, tasks) if other_version else None,
        "left_out": len(left_out),
        "not_in_release": len(not_in_release),
        "differs": sum(run["differs"] for run in runs),
        "repeated": _repeated(runs),
        "patched": sum(bool(run["patches"]) for run in runs),
        "own_steps": listing.own_steps,
    }


def _figures(all_runs: list[Row], tasks: set[str]) -> Figures:
    runs = [run for run in all_runs if run["task"] in tasks]
    verdicts = Counter(run["passed"] for run in runs)
    passed = verdicts[True]
    least = _pass_k(runs, undecided_pass=False)
    most = _pass_k(runs, undecided_pass=True)
    return {
        "passed": passed,
        "failed": verdicts[False],
        "undecided": verdicts[None],
        "pass_rate": _share(passed, passed + verdicts[False]),
        "pass_rate_least": _share(passed, len(runs)),
        "pass_rate_most": _share(passed + verdicts[None], len(runs)),
        "tasks": len(tasks),
        "tasks_run": len({run["task"] for run in runs}),
        "pass_k": {k: rate if rate == most[k] else None for k, rate in least.items()},
        "pass_k_least": least,
        "pass_k_most": most,
    }


def _pass_k(runs: list[Row], *, undecided_pass: bool) -> dict[str, float]:
    """Returns tau2's pass^k: the chance that k trials of a task all pass, averaged over the tasks.

    Runs of one task under two policies are not trials of one thing, so trials are counted by scenario.
    """
    trials = Counter(run["scenario"] for run in runs)
    passes = Counter(run["scenario"] for run in runs if run["passed"] or (undecided_pass and run["passed"] is None))
    return {
        str(k): fmean(comb(passes[scenario], k) / comb(count, k) for scenario, count in trials.items())
        for k in range(1, min(trials.values(), default=0) + 1)
    }


def _repeated(runs: list[Row]) -> int:
    """Counts the runs that repeat an earlier one's id, task and trial, as when files were merged twice."""
    labels = [repr([run["simulation"], run["task"], run["trial"]]) for run in runs if run["simulation"] is not None]
    return len(labels) - len(set(labels))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
