"""Finds the scenario that a run names, and defines the run's entry in the result."""

from dataclasses import asdict
from typing import Any

from ..benchmarks.tau2.scoring import LEFT_OUT
from ..catalog import domains_of
from ..listing import Listing
from ..scenario import Scenario
from ..scoring import Score
from ..store import Store

Row = dict[str, Any]

_AS_TAU2_NAMES_THEM = {"banking_knowledge": "banking", "telecom-workflow": "telecom"}


def short_name(given: str) -> str:
    return _AS_TAU2_NAMES_THEM.get(given, given)


def domains_named(store: Store, given: str) -> list[Listing]:
    """Returns the domains that a name may mean. `retail` stands for `tau2_retail`."""
    names = domains_of(store)
    endings = (given, short_name(given))
    found = [given] if given in names else [name for name in names if name.partition("_")[2] in endings]
    return [Listing.of(store, name) for name in found]


def names_by_task(listing: Listing, given: str) -> dict[str, str]:
    """Maps upstream's ids to scenarios. tau2 takes telecom's second policy for a domain, `telecom-workflow`."""
    if given != "telecom-workflow":
        return listing.names_by_id
    return {entry["upstream_id"]: name for name, entry in listing.entries.items() if entry["policy"] == "workflow"}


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
        "apart": [],
    }


def is_a_trial(run: Row) -> bool:
    """Returns whether a run has a place in any figures."""
    return not run["left_out"] and run["scenario"] is not None
