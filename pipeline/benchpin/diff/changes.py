"""The result of a diff. The text, the JSON, the Markdown and the page are all rendered from it."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product, zip_longest
from typing import Any, Literal, NamedTuple, get_args

from benchpin.audit.findings import Finding
from benchpin.errors import some
from benchpin.readers.alignment import Alignment
from benchpin.readers.values import identical, walk
from benchpin.runtime.places import ABSENT, changes, dotted, same

Bump = Literal["none", "patch", "minor", "major"]
_WORD = re.compile(r"\s*\w+|\s*\S|\s+")
_NAMING_KEYS = ("name", "func_name", "tool_name", "id")
_VERDICTS = {
    "none": "Nothing changed.",
    "patch": "Old scores still compare.",
    "minor": "Old scores still compare; there are additions.",
    "major": "Old scores no longer compare.",
}


@dataclass(frozen=True)
class Change:
    """A field with both values. One of them may be ABSENT."""

    path: str
    old: Any
    new: Any
    label: str = field(default="", compare=False)
    """The path as a person reads it, with each item of a list by its name and by where it stood before."""

    def words(self) -> list[tuple[str, str]] | None:
        """Splits two texts into the runs that were kept (`=`), removed (`-`) and added (`+`)."""
        if not (isinstance(self.old, str) and isinstance(self.new, str) and " " in self.old + self.new):
            return None
        old = _WORD.findall(self.old)
        new = _WORD.findall(self.new)
        runs = []
        for tag, old_start, old_end, new_start, new_end in Alignment(old, new).get_opcodes():
            before = "".join(old[old_start:old_end])
            after = "".join(new[new_start:new_end])
            runs += [("=", before)] if tag == "equal" else [("-", before), ("+", after)]
        return [(kind, text) for kind, text in runs if text]

    def details(self) -> Iterator["Change"]:
        """Yields the items that differ inside two lists, aligned so that one insertion shows as one."""
        if not (isinstance(self.old, list) and isinstance(self.new, list)):
            yield self
            return
        for old_at, new_at in aligned(self.old, self.new):
            before = ABSENT if old_at is None else self.old[old_at]
            after = ABSENT if new_at is None else self.new[new_at]
            position = old_at if new_at is None else new_at
            item = (self.label or self.path) + _item_label(before if new_at is None else after, old_at, new_at)
            for place, old, new in changes(before, after, alike=same_as_json):
                inside = f".{dotted(place)}" if place else ""
                path, label = f"{self.path}.{position}{inside}", f"{item}{inside}"
                yield from Change(path.lstrip("."), old, new, label.lstrip(".")).details()

    @property
    def is_only_case(self) -> bool:
        return isinstance(self.old, str) and isinstance(self.new, str) and self.old.casefold() == self.new.casefold()

    def as_json(self) -> dict[str, Any]:
        values = {"old": self.old, "new": self.new, "words": self.words() or ABSENT}
        if self.label not in ("", self.path):
            values["label"] = self.label
        if isinstance(self.old, list) and isinstance(self.new, list):
            values["items"] = [detail.as_json() for detail in self.details()]
        return {"path": self.path, **{key: value for key, value in values.items() if value is not ABSENT}}


def _item_label(item: Any, old_at: int | None, new_at: int | None) -> str:
    """A bare position would stand both for an item that is removed and for the one that takes its place."""
    names = [item[key] for key in _NAMING_KEYS if isinstance(item, dict) and isinstance(item.get(key), str)]
    positions = [] if new_at is None else [str(new_at)]
    if old_at not in (None, new_at):
        positions.append(f"was {old_at}")
    elif not names:
        return f".{new_at}"
    return f"[{': '.join([', '.join(positions), *names[:1]])}]"


def same_as_json(old: Any, new: Any) -> bool:
    """Tells whether two values are equal, in any key order. Unlike `same`, it tells `1` from `1.0`."""
    return identical(old, new) or (same(old, new) and as_texts([old]) == as_texts([new]))


def changed_fields(old: Any, new: Any, alike: Callable[[Any, Any], bool] = same_as_json) -> list[Change]:
    if identical(old, new):
        return []
    return [Change(dotted(place), before, after) for place, before, after in changes(old, new, alike=alike)]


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


Pair = tuple[int | None, int | None]
_LEAST_LIKENESS = 0.3
_MOST_PAIRS = 2500


def aligned(old: list[Any], new: list[Any]) -> Iterator[Pair]:
    """Yields the positions of the items that differ. None stands on the side that lacks one."""
    matcher = Alignment(as_texts(old), as_texts(new), autojunk=True)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag == "equal":
            continue
        olds = range(old_start, old_end)
        news = range(new_start, new_end)
        if len(olds) * len(news) > _MOST_PAIRS or len(olds) == len(news) == 1:
            yield from zip_longest(olds, news)
        else:
            was = {at: features(old[at]) for at in olds}
            now = {at: features(new[at]) for at in news}
            likeness = {(a, b): shared_part(was[a], now[b]) for a in was for b in now}
            yield from _best_pairs(likeness, olds, news)


def as_texts(items: list[Any]) -> list[str]:
    return [json.dumps(item, sort_keys=True, default=str) for item in items]


def features(item: Any) -> set[tuple[Any, ...]]:
    """Returns each word with its place. Ids that only number the items say nothing of likeness."""
    leaves = ((place, leaf) for place, leaf in walk(item) if place[-1:] != ("action_id",))
    return {(place, word) for place, leaf in leaves for word in str(leaf).lower().split()}


def shared_part(one: set[Any], other: set[Any]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _best_pairs(likeness: dict[tuple[int, int], float], olds: range, news: range) -> list[Pair]:
    """Pairs the two items that are most alike, and then does the same before them and after them."""
    best = max(product(olds, news), key=likeness.__getitem__, default=None)
    if best is None or likeness[best] < _LEAST_LIKENESS:
        return [*((at, None) for at in olds), *((None, at) for at in news)]
    old_at, new_at = best
    before = _best_pairs(likeness, range(olds.start, old_at), range(news.start, new_at))
    after = _best_pairs(likeness, range(old_at + 1, olds.stop), range(new_at + 1, news.stop))
    return [*before, best, *after]
