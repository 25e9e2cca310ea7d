"""What `verify` found."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from benchpin.errors import some
from benchpin.formats import v2, v3
from benchpin.formats.early_builders import released_commit
from benchpin.formats.v1 import Manifest

Problem = tuple[str, str]
"""A file, and what is wrong with it."""


@dataclass
class Verdict:
    manifest: Manifest
    digest: str
    problems: list[Problem] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)
    """For each file that the manifest lists: `verbatim`, `derived` or `neither`."""
    members: set[str] = field(default_factory=set)
    unproven: set[str] = field(default_factory=set)
    not_checked: list[str] = field(default_factory=list)
    """In an export, the harness's own files."""
    proven: set[str] = field(default_factory=set)
    """The sources whose commit objects are in the release."""
    confirmed: list[str] = field(default_factory=list)
    """Further checks that were asked for and held."""
    differing: list[str] = field(default_factory=list)
    """Unproven files that the code here writes differently."""
    only_by_its_builder: list[str] = field(default_factory=list)
    """Files that this benchpin did not prove, and the one in the archive of sources did."""
    limits: list[str] = field(default_factory=list)
    """Why some files are unproven, and what would prove them."""
    advice: str = ""
    """How to settle a difference that another builder may have caused."""
    notes: list[str] = field(default_factory=list)
    is_unsettled: bool = False
    """Whether a rebuild was tried, and lacked the code or the inputs to settle everything."""
    sources_archive: Path | None = None
    """The archive of sources, where it was checked as a part of the release."""

    def add(self, claim: str, problems: Iterable[Problem]) -> None:
        if found := list(problems):
            self.problems += found
        else:
            self.confirmed.append(claim)

    @property
    def word(self) -> Literal["OK", "PARTIAL", "FAILED"]:
        if self.problems:
            return "FAILED"
        return "PARTIAL" if self.unproven or self.is_unsettled else "OK"

    @property
    def summary(self) -> str:
        failed = list(dict.fromkeys(file for file, _ in self.problems))
        total = len(self.members)
        if failed:
            return f"Not proven: {some(failed, 3)} failed, so do not use this copy. {self.advice}".rstrip()
        beside = f"; the harness's own {some(self.not_checked, 2)} went unchecked" if self.not_checked else ""
        if self.word == "OK":
            return f"All {total:,} files are proven to come from the commits above{beside}."
        proven = f"{total - len(self.unproven):,} of {total:,} files are proven to come from the commits above"
        rest = f"The rest only match the manifest, since {'; '.join(self.limits)}"
        return f"{proven}{beside}. {rest}. {self.advice}".rstrip()

    def as_json(self) -> dict[str, Any]:
        counts = Counter(self.kinds.values())
        return {
            "verdict": self.word,
            "version": self.manifest.version,
            "manifest_sha256": self.digest,
            "sources": [
                {"name": name, "url": pin.url, "commit": pin.commit, "proof": pin.proof, "proven": name in self.proven}
                for name, pin in self.manifest.sources.items()
            ],
            "builder": self._builder(),
            "files": {kind: counts[kind] for kind in ("verbatim", "derived", "neither")},
            "confirmed": self.confirmed,
            "problems": [{"file": file, "message": message} for file, message in dict.fromkeys(self.problems)],
            "unproven": sorted(self.unproven | {file for file, _ in self.problems if file in self.members}),
            "differing": self.differing,
            "only_by_its_builder": self.only_by_its_builder,
            "notes": self.notes,
            "not_checked": self.not_checked,
            "summary": self.summary,
        }

    def _builder(self) -> dict[str, str | None]:
        manifest = self.manifest
        tree = manifest.builder_tree if isinstance(manifest, v3.Manifest) else None
        return {
            "name": manifest.builder,
            "sha256": manifest.builder_sha256 if isinstance(manifest, v2.Manifest) else None,
            "commit": released_commit(manifest),
            "tree": tree,
            "find_commit": tree and f"git log --all --reverse --oneline -m -s --find-object={tree}",
        }
