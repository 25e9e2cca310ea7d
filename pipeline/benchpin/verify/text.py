"""Prints a verdict for a terminal."""

from collections.abc import Iterator
from typing import Any

from benchpin.errors import some
from benchpin.verify.verdict import Problem, Verdict

_MOST_SHOWN = 50


def verdict_lines(verdict: Verdict) -> Iterator[str]:
    result = verdict.as_json()
    unreleased = ", unreleased build" if result["unreleased"] else ""
    yield f"{verdict.manifest.name} {verdict.manifest.version}{unreleased}, manifest sha256 {verdict.digest}"
    if verdict.origin:
        yield f"exported from the manifest with sha256 {verdict.origin.digest}"
    for name, source in verdict.manifest.sources.items():
        status = "proven" if name in verdict.proven_sources else "NOT proven"
        line = f"{status} {name}: {source.commit} of {source.url}"
        if source.proof == "listing":
            line += " (weaker level: checked at the pull against the hub's listing only)"
        yield line
    yield from (f"patched by {patch.name}: {patch.reason}" for patch in verdict.patches[:_MOST_SHOWN])
    if len(verdict.patches) > _MOST_SHOWN:
        yield f"and by {len(verdict.patches) - _MOST_SHOWN} more; --json lists them all"
    yield from _builder_lines(result["builder"])
    yield "files: {verbatim} copied from upstream, {derived} converted from it, {neither} others".format_map(
        result["files"]
    )
    yield from verdict.confirmed
    yield from (f"note: {note}" for note in verdict.notes)
    if files := verdict.only_by_its_builder:
        yield f"note: only the builder that the release carries proved {some(files, 3)}; find its commit, as above"
    if verdict.differing:
        yield f"differing from a rebuild, and so unproven: {some(verdict.differing, 20)}"
    yield from problem_lines(verdict.problems) or [verdict.status]
    yield verdict.summary


def problem_lines(problems: list[Problem]) -> list[str]:
    lines = [f"FAIL {file}: {message}" for file, message in dict.fromkeys(problems)]
    if len(lines) > _MOST_SHOWN:
        lines[_MOST_SHOWN:] = [f"and {len(lines) - _MOST_SHOWN} more; --json lists them all"]
    return lines


def _builder_lines(builder: dict[str, Any]) -> Iterator[str]:
    line = f"names as its builder {builder['name']}"
    if builder["sha256"]:
        line += f" with code {builder['sha256'][:12]}"
    if builder["commit"]:
        yield f"{line}: commit {builder['commit']} of benchpin"
    elif builder["find_commit"]:
        yield f"{line}; in a clone of benchpin, this lists its commit first:"
        yield f"  {builder['find_commit']}"
    else:
        yield f"{line}, which is no released commit of benchpin"
