"""What `verify` found."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from benchpin.errors import counted, some
from benchpin.spec.v1 import Manifest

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
    limit: str = ""
    """Why some files are unproven, and what would prove them."""
    unanswered: bool = False
    """Whether a rebuild was asked for, and could not be judged."""

    def add(self, claim: str, problems: Iterable[Problem]) -> None:
        if found := list(problems):
            self.problems += found
        else:
            self.confirmed.append(claim)

    @property
    def summary(self) -> str:
        failed, total = list(dict.fromkeys(file for file, _ in self.problems)), len(self.members)
        if failed:
            return f"Not proven: {some(failed, 3)} failed, so do not use this copy."
        beside = f"; the harness's own {some(self.not_checked, 2)} went unchecked" if self.not_checked else ""
        if not self.unproven:
            return f"All {total:,} files are proven to come from the commits above{beside}."
        rest = f"the other {counted(len(self.unproven), 'file')} only match the manifest"
        proven = f"{total - len(self.unproven):,} of {total:,} files are proven to come from the commits above"
        return f"{proven}; {rest}, {self.limit}{beside}."

    def as_json(self) -> dict[str, Any]:
        counts = Counter(self.kinds.values())
        return {
            "ok": not self.problems and not self.unanswered,
            "version": self.manifest.version,
            "manifest_sha256": self.digest,
            "sources": [
                {"name": name, "url": pin.url, "commit": pin.commit, "proof": pin.proof, "proven": name in self.proven}
                for name, pin in self.manifest.sources.items()
            ],
            "files": {kind: counts[kind] for kind in ("verbatim", "derived", "neither")},
            "confirmed": self.confirmed,
            "problems": [{"file": file, "message": message} for file, message in dict.fromkeys(self.problems)],
            "unproven": sorted(self.unproven | {file for file, _ in self.problems if file in self.members}),
            "not_checked": self.not_checked,
            "summary": self.summary,
        }
