"""Writes the scores of a file of runs for a person to read."""

from collections.abc import Iterable, Iterator
from typing import Any

from .figures import Figures
from .rows import Row, grouped

_MOST_K = 8
_MOST_TASKS = 50
_MOST_RUNS = 10


def describe(result: dict[str, Any]) -> str:
    lines = []
    for domain, figures in result["domains"].items():
        runs = [run for run in result["runs"] if run["domain"] == domain]
        lines.append(f"{domain}: {_summary(figures)}")
        lines += (f"  {line}" for line in _details(figures, runs))
    return "\n".join([*lines, _release(result["release"])])


def _summary(figures: Figures) -> str:
    if not figures["tasks_run"]:
        return f"no run counts; 0 of {figures['tasks']} tasks"
    shown = list(figures["pass_k"])
    rates = []
    for k in shown if len(shown) <= _MOST_K else [*shown[: _MOST_K - 1], shown[-1]]:
        least = f"{figures['pass_k_least'][k]:.1%}"
        most = f"{figures['pass_k_most'][k]:.1%}"
        rates.append(f"pass^{k} {least} to {most}" if figures["pass_k"][k] is None else f"pass^{k} {least}")
    counts = "{passed} passed, {failed} failed, {undecided} undecided".format_map(figures)
    return f"{', '.join(rates)} on {figures['tasks_run']} of {figures['tasks']} tasks ({counts})"


def _details(figures: Figures, runs: list[Row]) -> Iterator[str]:
    counted, other_version, not_in_release, left_out = grouped(runs)
    if figures["sound"] and counted:
        yield f"sound tasks alone: {_summary(figures['sound'])}"
    yield from _undecided(counted)
    yield from _differences(counted)
    if other_version:
        yield f"not counted, as made on another version of their task: {len(other_version)} of {len(runs)} runs"
        yield from (f"  {line}" for line in _other_version(figures, other_version))
    if not_in_release:
        yield f"not counted, as the release lacks their task: {len(not_in_release)} of {len(runs)} runs"
        yield f"  tasks: {_tasks(not_in_release)}"
    if left_out:
        yield f"not counted, as they ended in an infrastructure error: {len(left_out)} of {len(runs)} runs"
    if figures["repeated"]:
        yield f"runs that repeat another's id, task and trial, and yet count as trials: {figures['repeated']}"
    if figures["other_policy"]:
        yield "the agent had another policy than this release's, so these figures may not compare with others"
    yield from _unlike_upstream(figures, runs)


def _other_version(figures: Figures, runs: list[Row]) -> Iterator[str]:
    for field in sorted({field for run in runs for field in run["changed"]}):
        yield f"{field} changed in: {_tasks(run for run in runs if field in run['changed'])}"
    yield f"by this release's tasks: {_summary(figures['other_version_figures'])}"
    yield from _undecided(runs)
    yield from _differences(runs)


def _undecided(runs: list[Row]) -> Iterator[str]:
    """Yields one example for each component that leaves runs undecided."""
    examples: dict[str, list[str]] = {}
    for run in runs:
        if run["passed"] is None:
            check = next(check for check in run["checks"] if check["verdict"] is None)
            examples.setdefault(check["name"], []).append(f"{_label(run)}: {_one_line(check['reason'])}")
    for name, found in examples.items():
        yield f"undecided on {name}: {len(found)}, such as {found[0]}"


def _differences(runs: list[Row]) -> Iterator[str]:
    differing = [run for run in runs if run["differs"]]
    if any(run["recorded_reward"] is not None and run["passed"] is not None for run in runs):
        yield f"verdicts that differ from the recorded reward: {len(differing)}"
    for run in differing[:_MOST_RUNS]:
        failures = (
            f"fails {check['name']}: {check['reason']}" for check in run["checks"] if check["verdict"] is False
        )
        yield f"  {_label(run)}: recorded {run['recorded_reward']:g}, but {_one_line(next(failures, 'passes'))}"
    if len(differing) > _MOST_RUNS:
        yield f"  and {len(differing) - _MOST_RUNS} more; --json has all"


def _unlike_upstream(figures: Figures, runs: list[Row]) -> Iterator[str]:
    if figures["patched"]:
        yield f"runs of a patched task, which may not compare with upstream's: {figures['patched']} of {len(runs)}"
        patches = {patch["name"]: patch["reason"] for run in runs for patch in run["patches"]}
        yield from (f"  {name}: {_one_line(reason)}" for name, reason in patches.items())
    if steps := ", ".join(figures["own_steps"]):
        yield f"the data went through the publisher's own code, and may not be upstream's: {steps}"


def _release(release: dict[str, Any] | None) -> str:
    if release is None:
        return "The data root has no manifest, so these figures are those of no release."
    named = f"{release['name']} {release['version']}, manifest SHA-256 {release['manifest_sha256']}"
    if release["scored_by_its_code"]:
        return f"Scored by {named}"
    return f"Scored on the data of {named}, but not by its code, so its own wheel may give other figures"


def _label(run: Row) -> str:
    if run["line"] is not None:
        return f"line {run['line']}"
    return _one_line(f"task {run['task']}" + ("" if run["trial"] is None else f", trial {run['trial']}"))


def _tasks(runs: Iterable[Row]) -> str:
    ids = sorted({run["task"] for run in runs}, key=lambda task: (len(task), task))
    more = f" and {len(ids) - _MOST_TASKS} more" if len(ids) > _MOST_TASKS else ""
    return _one_line(", ".join(ids[:_MOST_TASKS])) + more


def _one_line(text: str) -> str:
    return " ".join(text.split())
