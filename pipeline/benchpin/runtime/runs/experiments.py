"""Decides which runs are trials of one experiment on the release's tasks, and sets the others apart."""

import json
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from ..places import changes, dotted
from .rows import Row

OTHER_VERSION = "they were made on another version of their task"
REPEATED = "they repeat a trial that stands earlier"

# These tell nothing of what was measured. The policy and the tasks are compared with the release's.
_INCIDENTAL = ("git_commit", "num_trials", "seed", "api_key", "tool_defs")


class Trial(NamedTuple):
    run: Row
    settings: dict[str, Any] | None
    """These are what tau2 recorded of the experiment. JSON Lines record none."""
    marks: list[Hashable]
    """Two runs that share one of these are the same trial."""


def settings_of(info: Any) -> Any:
    """Returns tau2's `info` without what may differ between two sittings of one experiment."""
    if not isinstance(info, dict):
        return info
    kept = {key: settings_of(value) for key, value in info.items() if key not in _INCIDENTAL}
    return {key: value for key, value in kept.items() if value not in (None, {})}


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
