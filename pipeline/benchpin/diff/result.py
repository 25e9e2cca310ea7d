"""The result of a diff. The text, the JSON, the Markdown and the page are all rendered from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, get_args

from benchpin.audit.findings import Finding
from benchpin.diff.changes import Change
from benchpin.errors import some

Bump = Literal["none", "patch", "minor", "major"]
_VERDICTS = {
    "none": "Nothing changed.",
    "patch": "Old scores still compare.",
    "minor": "Old scores still compare; there are additions.",
    "major": "Old scores no longer compare.",
}


def highest(bumps: Iterable[Bump]) -> Bump:
    return max(bumps, key=get_args(Bump).index)


@dataclass(frozen=True)
class SharedChange:
    """A change to a DB, a policy or another file that belongs to no one scenario."""

    file: str
    status: Literal["added", "removed", "changed"]
    bump: Bump
    fields: list[Change]

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"fields": [change.as_json() for change in self.fields]}


@dataclass
class DomainDiff:
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    changed: dict[str, list[Change]] = field(default_factory=dict)
    moved: dict[str, str] = field(default_factory=dict)
    """Where ids are positions: each old id with the new one of its record. `removed` then has old ids."""
    reworded: list[str] = field(default_factory=list)
    """The scenarios whose record is the same, and whose name, prompt, seed or signals are not."""
    shared: list[SharedChange] = field(default_factory=list)
    affected: dict[str, list[str]] = field(default_factory=dict)
    """Each old name or alias for which a harness gets something else, with the parts that differ."""
    old_ids: dict[str, str] = field(default_factory=dict)
    """The id that each old name or alias stood for. It is empty if the scenarios could not be compared."""
    new_names: list[str] = field(default_factory=list)
    """The names and aliases that scenarios have gained."""
    hand_authored: list[str] = field(default_factory=list)
    reordered: bool = False
    """Whether some prompts differ only in the order of their lines."""
    unscored_columns: set[str] = field(default_factory=set)
    """The columns that only one of two routes has, and that were not counted."""
    bump: Bump = "none"

    @property
    def harmless(self) -> set[str]:
        """The changed tasks for which a harness gets the same as before, under every name."""
        affected = {self.old_ids[name] for name in self.affected}
        return (self.changed.keys() & self.old_ids.values()) - affected - set(self.moved.values())

    @property
    def otherwise_affected(self) -> dict[str, list[str]]:
        """The affected names whose task is not itself listed as removed, changed, moved or reworded."""
        listed = {*self.removed, *self.changed, *self.moved, *self.reworded}
        return {name: parts for name, parts in self.affected.items() if self.old_ids[name] not in listed}

    def as_json(self) -> dict[str, Any]:
        return {
            "added": self.added,
            "removed": self.removed,
            "changed": {key: [change.path for change in fields] for key, fields in self.changed.items()},
            "fields": {key: [change.as_json() for change in fields] for key, fields in self.changed.items()},
            "moved": self.moved,
            "reworded": self.reworded,
            "shared": [change.as_json() for change in self.shared],
            "affected": self.affected,
            "new_names": self.new_names,
            "hand_authored": self.hand_authored,
            "bump": self.bump,
        }


class UpstreamCode(NamedTuple):
    files: list[str]
    url: str | None


class Move(NamedTuple):
    """A source whose pin has moved."""

    source: str
    old: str
    new: str
    url: str | None
    """Where upstream shows what lies between the two."""


class PatchChange(NamedTuple):
    name: str
    status: Literal["added", "removed", "changed"]
    reason: str


@dataclass
class Diff:
    old: str
    new: str
    bump: Bump = "none"
    domains: dict[str, DomainDiff] = field(default_factory=dict)
    """The domains that differ."""
    in_both: list[str] = field(default_factory=list)
    """The domains that were compared, and that both sides have."""
    pins: list[Change] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    patches: list[PatchChange] = field(default_factory=list)
    package: list[str] = field(default_factory=list)
    """What changed outside the domains, or about the way in which they were made."""
    package_bump: Bump = "none"
    """What that takes of every domain."""
    rescored: set[str] = field(default_factory=set)
    """The domains that the runtime poses or scores differently."""
    unknown_runtime: dict[str, list[str]] = field(default_factory=dict)
    """For each reason why that is not known, the domains."""
    upstream_code: dict[str, UpstreamCode] = field(default_factory=dict)
    """The watched files that changed, by domain."""
    caveats: list[str] = field(default_factory=list)
    """What else may change scores, and cannot be judged."""
    not_compared: list[str] = field(default_factory=list)
    """The domains that a workspace on either side has not built, or has built from something else."""
    may_hide_changes: bool = False
    """Whether either side has files of a domain that was not compared."""
    unwatched: list[str] = field(default_factory=list)
    """The domains whose pin moved, where nothing shows that upstream's scoring code stayed the same."""
    doubted_moves: dict[str, str] = field(default_factory=dict)
    """The old pin of each source whose move casts a doubt, also where the maintainer has settled that."""
    vouched: dict[str, str] = field(default_factory=dict)
    """The maintainer's reason, for each source whose doubt is settled."""
    new_findings: list[Finding] = field(default_factory=list)
    fixed_findings: list[Finding] = field(default_factory=list)

    def rescore(self, domain: str, cause: str) -> None:
        self.package.append(f"{domain}: {cause}")
        self.rescored.add(domain)
        self.bump = "major"

    def add_harmless(self, change: str) -> None:
        self.package.append(change)
        self.package_bump = "patch"

    @property
    def doubts(self) -> list[str]:
        """Returns each reason why it is not known whether scores compare, besides `upstream_code`."""
        cause = "upstream may have changed more than data and documents, and not all of its scoring code is watched"
        unwatched = [f"{some(dict.fromkeys(self.unwatched))}: {cause}"] if self.unwatched else []
        runtimes = [f"{some(dict.fromkeys(names))}: {reason}" for reason, names in self.unknown_runtime.items()]
        return [*dict.fromkeys(self.caveats), *runtimes, *unwatched]

    @property
    def remarks(self) -> list[str]:
        """Returns all that a reader is told beside the verdict."""
        vouches = [
            f"{source}: the maintainer has read upstream's change, and vouches that it leaves scores alone: {reason}"
            for source, reason in self.vouched.items()
        ]
        return [*self.doubts, *vouches]

    def of_domain(self, name: str) -> "Diff":
        """Returns the part that decides one domain's verdict. A caveat casts its doubt on every domain."""
        own: Bump = "major" if name in self.rescored else self.domains.get(name, DomainDiff()).bump
        return replace(
            self,
            bump=highest([self.package_bump, own]),
            unknown_runtime={reason: [name] for reason, names in self.unknown_runtime.items() if name in names},
            upstream_code={name: self.upstream_code[name]} if name in self.upstream_code else {},
            unwatched=[name] if name in self.unwatched else [],
        )

    @property
    def is_in_doubt(self) -> bool:
        """Whether something that could not be compared may bear on scores."""
        return bool(self.upstream_code or self.doubts)

    @property
    def scores_compare(self) -> bool | None:
        """Whether old scores compare with new ones, or None where that is not known."""
        if self.bump == "major":
            return False
        return None if self.is_in_doubt else True

    @property
    def demands(self) -> Bump:
        """The step that the version must take. Any other than major promises that scores compare."""
        return self.bump if self.scores_compare else "major"

    @property
    def verdict(self) -> str:
        if self.scores_compare is None:
            cause = "upstream's scoring code changed" if self.upstream_code else "not all could be compared"
            return f"It is not known whether old scores compare: {cause}."
        return _VERDICTS[self.bump]

    def as_json(self) -> dict[str, Any]:
        return {
            "bump": self.bump,
            "demands": self.demands,
            "vouched": self.vouched,
            "scores_compare": self.scores_compare,
            "upstream_code": {name: code._asdict() for name, code in self.upstream_code.items()},
            "caveats": self.remarks,
            "not_compared": self.not_compared,
            "old": self.old,
            "new": self.new,
            "domains": {name: domain.as_json() for name, domain in self.domains.items()},
            "pins": [pin.as_json() for pin in self.pins],
            "patches": [patch._asdict() for patch in self.patches],
            "package": self.package,
            "findings": {
                "new": [finding.model_dump() for finding in self.new_findings],
                "fixed": [finding.model_dump() for finding in self.fixed_findings],
            },
        }
