"""The fields in which two values differ, down to the words of a text and the items of a list."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from benchpin.diff.pairing import aligned, as_texts
from benchpin.readers.alignment import Alignment
from benchpin.readers.values import identical
from benchpin.runtime.places import ABSENT, changes, dotted, same

_WORD = re.compile(r"\s*\w+|\s*\S|\s+")
_NAMING_KEYS = ("name", "func_name", "tool_name", "id")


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
