"""The result of `verify`, as JSON and for a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from benchpin.build.registry import foreign_steps
from benchpin.errors import counted, some
from benchpin.formats.manifest import Manifest, SourceRecord
from benchpin.release.model import Release

Problem = tuple[str, str]
"""A file, and what is wrong with it."""

Kind = Literal["verbatim", "derived", "neither"]
"""Whether a file is a copy of a proven upstream file, or is converted from such files."""


@dataclass
class Verdict:
    manifest: Manifest
    digest: str
    problems: list[Problem] = field(default_factory=list)
    kinds: dict[str, Kind] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)
    """Every file that the release must have."""
    unproven: set[str] = field(default_factory=set)
    not_checked: list[str] = field(default_factory=list)
    """The harness's own files beside an export."""
    proven_sources: set[str] = field(default_factory=set)
    """The sources whose commit objects are in the release."""
    confirmed: list[str] = field(default_factory=list)
    """The further checks that were asked for and passed."""
    is_vouched_for: bool = False
    """Whether the manifest has the digest or the signature that the user gave, which covers all that it lists."""
    differing: list[str] = field(default_factory=list)
    """The unproven files that the code here writes differently."""
    only_by_its_builder: list[str] = field(default_factory=list)
    """The files that this benchpin did not prove, and the one in the archive of sources did."""
    limits: list[str] = field(default_factory=list)
    """The reasons why some files are unproven, with what would prove them."""
    advice: str = ""
    """How to settle a difference that another builder may have caused."""
    notes: list[str] = field(default_factory=list)
    is_inconclusive: bool = False
    """Whether a rebuild was tried, and lacked the code or the inputs to settle everything."""
    sources_archive: Path | None = None
    """The archive of sources, if it was checked as a part of the release."""
    origin: Release | None = None
    """For an export, the manifest of the release that it has been shown to be taken from."""

    def confirm(self, claim: str, problems: Iterable[Problem]) -> None:
        """Records the user's digest or signature as confirmed, or else the problems that were found with it."""
        if found := list(problems):
            self.problems += found
        else:
            self.confirmed.append(claim)
            self.is_vouched_for = True

    @property
    def digests(self) -> list[str]:
        """An export answers to the digest of its release too."""
        return [self.digest, *([self.origin.digest] if self.origin else [])]

    @property
    def uncovered(self) -> list[str]:
        """The folders of an export's domains, or of its release's, with files of which its manifest says nothing."""
        domains = {*self.manifest.domains, *(self.origin.manifest.domains if self.origin else ())}
        return sorted(domains & {name.partition("/")[0] for name in self.not_checked if "/." not in name})

    @property
    def own_steps(self) -> list[str]:
        """Goes by the receipts, which every format has."""
        receipts = (receipt for domain in self.manifest.domains.values() for receipt in domain.receipts)
        return foreign_steps(*receipts)

    @property
    def status(self) -> Literal["OK", "PARTIAL", "FAILED"]:
        if self.problems:
            return "FAILED"
        return "PARTIAL" if self.unproven or self.is_inconclusive or self.uncovered else "OK"

    def passes(self, *, strict: bool) -> bool:
        """Every file must be proven or, unless `strict`, be covered by what the user gave."""
        is_covered = self.status == "PARTIAL" and self.is_vouched_for and not self.uncovered
        return self.status == "OK" or (is_covered and not strict)

    @property
    def summary(self) -> str:
        if self.status == "FAILED":
            return (
                f"Not proven: {some(dict(self.problems), 3)} failed, so do not use this copy. {self.advice}".rstrip()
            )
        total = len(self.files)
        claim = "files are proven to come from the commits above"
        if self.manifest.patches:
            claim += f", with the publisher's {counted(len(self.manifest.patches), 'patch')}"
        if self.own_steps:
            claim += f", through the publisher's own {some(self.own_steps, 3)}, which may have changed the data"
        if self.not_checked:
            claim += f"; the harness's own {some(self.not_checked, 2)} went unchecked"
        if self.status == "OK":
            return f"All {total:,} {claim}."
        sentences = [f"{total - len(self.unproven):,} of {total:,} {claim}."]
        if self.unproven or self.is_inconclusive:
            sentences.append(f"The rest only match the manifest, since {'; '.join(self.limits)}.")
            if self.is_vouched_for:
                sentences.append("The digest or signature that you gave covers them.")
            else:
                sentences.append(
                    "Nothing vouches for that manifest; --expect takes its digest, and --key a signature."
                )
        if self.uncovered:
            sentences.append(f"The export does not cover the files of {some(self.uncovered)} here.")
            sentences.append("Export those too, or move them away.")
        return " ".join([*sentences, self.advice]).rstrip()

    def as_json(self) -> dict[str, Any]:
        counts = Counter(self.kinds.values())
        return {
            "verdict": self.status,
            "version": self.manifest.version,
            "manifest_sha256": self.digest,
            "exported_from": self.origin.digest if self.origin else None,
            "unreleased": self.manifest.is_unreleased_export,
            "sources": [self._source_as_json(name, source) for name, source in self.manifest.sources.items()],
            "patches": [
                patch.model_dump(include={"name", "file", "record", "reason"}) for patch in self.manifest.patches
            ],
            "own_steps": self.own_steps,
            "builder": self._builder_as_json(),
            "files": {"verbatim": counts["verbatim"], "derived": counts["derived"], "neither": counts["neither"]},
            "confirmed": self.confirmed,
            "problems": [{"file": file, "message": message} for file, message in dict.fromkeys(self.problems)],
            "unproven": sorted(self.unproven | {file for file, _ in self.problems if file in self.files}),
            "differing": self.differing,
            "only_by_its_builder": self.only_by_its_builder,
            "notes": self.notes,
            "not_checked": self.not_checked,
            "summary": self.summary,
        }

    def _source_as_json(self, name: str, source: SourceRecord) -> dict[str, Any]:
        pin = source.model_dump(include={"url", "commit", "proof"})
        return {"name": name, **pin, "proven": name in self.proven_sources}

    def _builder_as_json(self) -> dict[str, str | None]:
        manifest = self.manifest
        tree = manifest.builder_tree
        return {
            "name": manifest.builder,
            "sha256": manifest.builder_sha256,
            "commit": manifest.released_commit,
            "tree": tree,
            "find_commit": f"git log --all --reverse --oneline -m -s --find-object={tree}" if tree else None,
        }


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
    yield from (f"patched by {patch.name}: {patch.reason}" for patch in verdict.manifest.patches[:_MOST_SHOWN])
    if len(verdict.manifest.patches) > _MOST_SHOWN:
        yield f"and by {len(verdict.manifest.patches) - _MOST_SHOWN} more; --json lists them all"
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
