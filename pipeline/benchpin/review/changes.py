"""What a diff holds. This one model lies behind the text, the JSON, the Markdown and the page."""

import difflib
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from benchpin.formats.values import ABSENT
from benchpin.review.audit import Finding

Bump = Literal["none", "patch", "minor", "major"]
BUMPS: tuple[Bump, ...] = ("none", "patch", "minor", "major")


@dataclass(frozen=True)
class Change:
    """A field with both values. One of them may be ABSENT."""

    path: str
    old: Any
    new: Any

    def words(self) -> list[tuple[str, str]] | None:
        """For two texts: runs that were kept (`=`), removed (`-`) and added (`+`)."""
        if not (isinstance(self.old, str) and isinstance(self.new, str) and " " in self.old + self.new):
            return None
        old, new = (re.findall(r"\S+\s*|\s+", text) for text in (self.old, self.new))
        runs = []
        matcher = difflib.SequenceMatcher(None, old, new, autojunk=len(old) > 2000)
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            before, after = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
            runs += [("=", before)] if tag == "equal" else [("-", before), ("+", after)]
        return [run for run in runs if run[1]]

    def as_json(self) -> dict[str, Any]:
        values = {"old": self.old, "new": self.new, "words": self.words() or ABSENT}
        return {"path": self.path, **{key: value for key, value in values.items() if value is not ABSENT}}


@dataclass(frozen=True)
class SharedChange:
    """A change to a DB, a policy or another file that is no one scenario's."""

    file: str
    status: Literal["added", "removed", "changed"]
    bump: Bump
    fields: list[Change]


@dataclass
class DomainDiff:
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    changed: dict[str, list[Change]] = field(default_factory=dict)
    reworded: list[str] = field(default_factory=list)
    """Scenarios whose record is the same, and whose name, prompt, seed or signals are not."""
    shared: list[SharedChange] = field(default_factory=list)
    bump: Bump = "none"

    def as_json(self) -> dict[str, Any]:
        return {
            "added": self.added,
            "removed": self.removed,
            "changed": {key: [change.path for change in fields] for key, fields in self.changed.items()},
            "fields": {key: [change.as_json() for change in fields] for key, fields in self.changed.items()},
            "reworded": self.reworded,
            "shared": [{**vars(item), "fields": [change.as_json() for change in item.fields]} for item in self.shared],
            "bump": self.bump,
        }


@dataclass(frozen=True)
class Diff:
    old: str
    new: str
    bump: Bump
    domains: dict[str, DomainDiff]
    pins: list[Change]
    package: list[str]
    """What changed outside the domains."""
    new_findings: list[Finding]
    fixed_findings: list[Finding]

    def as_json(self) -> dict[str, Any]:
        return {
            "bump": self.bump,
            "scores_comparable": self.bump != "major",
            "old": self.old,
            "new": self.new,
            "domains": {name: domain.as_json() for name, domain in self.domains.items()},
            "pins": [pin.as_json() for pin in self.pins],
            "package": self.package,
            "findings": {
                "new": [finding.model_dump() for finding in self.new_findings],
                "fixed": [finding.model_dump() for finding in self.fixed_findings],
            },
        }
