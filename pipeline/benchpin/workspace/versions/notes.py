"""Says what a release is, and what changed: in its tag, and on the front page of a package index."""

from collections.abc import Sequence

from benchpin.diff.result import Diff
from benchpin.diff.summary import summary_lines
from benchpin.errors import counted, some
from benchpin.formats.manifest import Manifest
from benchpin.workspace.versions.numbering import Released, withdrawn_since
from benchpin.workspace.versions.tags import numbers


def passed_over(released: Released, version: str, diff: Diff | None) -> list[str]:
    """Returns the withdrawn releases between this version and the one that it was compared with."""
    return [each for each in withdrawn_since(released, diff.old if diff else None) if numbers(each) < numbers(version)]


def caution(withdrawn: Sequence[str]) -> str:
    return f"Do not compare its scores with those of the withdrawn {some(withdrawn, 20)}."


def release_notes(manifest: Manifest, diff: Diff | None, withdrawn: Sequence[str]) -> list[str]:
    if diff:
        lines = summary_lines(diff)
    else:
        lines = ["No earlier release stands." if withdrawn else "The first release.", "", "Domains"]
        lines += [f"  {domain}: {counted(record.tasks, 'task')}" for domain, record in manifest.domains.items()]
        lines += ["", "Upstream", *(f"  {each}: {source.url_of()}" for each, source in manifest.sources.items())]
    if withdrawn:
        lines.insert(1, caution(withdrawn))
    if alterations := manifest.alterations():
        lines += ["", "Not upstream's data as it stands", *(f"  {line}" for line in alterations)]
    return lines
