"""What a diff holds. This one model lies behind the text, the JSON, the Markdown and the page."""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Literal

from benchpin.review.audit import Finding
from benchpin.values import ABSENT, changes, dotted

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
        old, new = (re.findall(r"\s*\w+|\s*\S|\s+", text) for text in (self.old, self.new))
        runs = []
        matcher = difflib.SequenceMatcher(None, old, new, autojunk=len(old) > 2000)
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            before, after = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
            runs += [("=", before)] if tag == "equal" else [("-", before), ("+", after)]
        return [run for run in runs if run[1]]

    def details(self) -> Iterator["Change"]:
        """Inside two lists, the items that differ, aligned so that one insertion shows as one."""
        if not (isinstance(self.old, list) and isinstance(self.new, list)):
            yield self
            return
        old, new = (
            [json.dumps(item, sort_keys=True, default=str) for item in items] for items in (self.old, self.new)
        )
        for _, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
            pairs = zip_longest(self.old[old_start:old_end], self.new[new_start:new_end], fillvalue=ABSENT)
            for offset, (before, after) in enumerate(pairs):
                position = (old_start if after is ABSENT else new_start) + offset
                for place, *values in changes(before, after, (position,)):
                    yield from Change(f"{self.path}.{dotted(place)}".lstrip("."), *values).details()

    def as_json(self) -> dict[str, Any]:
        values = {"old": self.old, "new": self.new, "words": self.words() or ABSENT}
        if isinstance(self.old, list) and isinstance(self.new, list):
            values["items"] = [detail.as_json() for detail in self.details()]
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
