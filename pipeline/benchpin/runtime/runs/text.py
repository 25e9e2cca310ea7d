"""Writes the scores of a file of runs for a person to read."""

from collections.abc import Iterable, Iterator
from typing import Any

from .trials import Figures, Row, is_a_trial

_MOST_K = 8
_MOST_TASKS = 50
_MOST_RUNS = 10


def describe(result: dict[str, Any]) -> str:
    lines = []
    has_several_files = len({run["file"] for run in result["runs"]}) > 1
    for domain, figures in result["domains"].items():
        runs = [run for run in result["runs"] if run["domain"] == domain]
        lines.append(f"{domain}: {_summary(figures)}")
        lines += (f"  {line}" for line in _details(figures, runs, has_several_files))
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
    interval = "95% interval of pass^1: {:.1%} to {:.1%}".format(*figures["interval"])
    return f"{', '.join(rates)} on {figures['tasks_run']} of {figures['tasks']} tasks ({counts}); {interval}"


def _details(figures: Figures, runs: list[Row], has_several_files: bool) -> Iterator[str]:
    def about(group: Figures, reasons: list[str]) -> Iterator[str]:
        own = [run for run in runs if is_a_trial(run) and run["apart"] == reasons and run["file"] in group["files"]]
        if has_several_files and own:
            yield f"from {', '.join(group['files'])}"
        for field in sorted({field for run in own for field in run["changed"]}):
            yield f"{field} changed in: {_tasks(run for run in own if field in run['changed'])}"
        yield from _undecided(own, has_several_files)
        yield from _differences(own, has_several_files)
        if recorded := sum(any(check["source"] == "recorded" for check in run["checks"]) for run in own):
            yield f"runs with a check that was recorded, not worked out: {recorded}"

    if figures["sound"] and figures["tasks_run"]:
        yield f"sound tasks alone: {_summary(figures['sound'])}"
    if on_export := sum(bool(run["run_on"]) for run in runs if is_a_trial(run) and not run["apart"]):
        yield f"saved in an export of this release: {on_export} of {len(runs)} runs"
    yield from about(figures, [])
    for group in figures["apart"]:
        yield f"set apart, as {', and '.join(group['reasons'])}: {group['runs']} of {len(runs)} runs"
        yield f"  by themselves: {_summary(group)}"
        yield from (f"  {line}" for line in about(group, group["reasons"]))
    if figures["not_in_release"]:
        yield f"not counted, as the release lacks their task: {figures['not_in_release']} of {len(runs)} runs"
        yield f"  tasks: {_tasks(run for run in runs if run['scenario'] is None and not run['left_out'])}"
    if figures["left_out"]:
        yield f"not counted, as they ended in an infrastructure error: {figures['left_out']} of {len(runs)} runs"
    yield from _unlike_upstream(figures, runs)


def _undecided(runs: list[Row], with_file: bool) -> Iterator[str]:
    """Yields one example for each component that leaves runs undecided."""
    examples: dict[str, list[str]] = {}
    for run in runs:
        if run["passed"] is None:
            check = next(check for check in run["checks"] if check["verdict"] is None)
            examples.setdefault(check["name"], []).append(f"{_label(run, with_file)}: {_one_line(check['reason'])}")
    for name, found in examples.items():
        yield f"undecided on {name}: {len(found)}, such as {found[0]}"


def _differences(runs: list[Row], with_file: bool) -> Iterator[str]:
    differing = [run for run in runs if run["differs"]]
    if any(run["recorded_reward"] is not None and run["passed"] is not None for run in runs):
        yield f"verdicts that differ from the recorded reward: {len(differing)}"
    for run in differing[:_MOST_RUNS]:
        failures = (
            f"fails {check['name']}: {check['reason']}" for check in run["checks"] if check["verdict"] is False
        )
        ours = _one_line(next(failures, "passes"))
        yield f"  {_label(run, with_file)}: recorded {run['recorded_reward']:g}, but {ours}"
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


def _label(run: Row, with_file: bool) -> str:
    place = f"task {run['task']}" + ("" if run["trial"] is None else f", trial {run['trial']}")
    if run["line"] is not None:
        place = f"line {run['line']}"
    return _one_line(f"{run['file']}, {place}" if with_file else place)


def _tasks(runs: Iterable[Row]) -> str:
    ids = sorted({run["task"] for run in runs}, key=lambda task: (len(task), task))
    more = f" and {len(ids) - _MOST_TASKS} more" if len(ids) > _MOST_TASKS else ""
    return _one_line(", ".join(ids[:_MOST_TASKS])) + more


def _one_line(text: str) -> str:
    return " ".join(text.split())
