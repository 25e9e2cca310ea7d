"""Sees when upstream numbers its records anew, so that an id such as `7` or `sample_7` comes to mean another task.

Such ids mostly last, and upstream may well edit a record under its id. So a patch does not mark its whole record, but
one text of it and of each neighbour, and only a text that turns up under another number stops it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from benchpin.readers.marks import is_a_count, mark_of
from benchpin.readers.values import strings
from benchpin.runtime.places import Place

_NUMBERED = re.compile(r"(?s)(.*?)([0-9]{1,18})([^0-9]*)")
_SHORTEST_TELLING_TEXT = 12
_NO_MARK = "-"


def is_of_neighbours(marks: str | None) -> bool:
    """Tells these three marks from the one mark of a whole record."""
    words = (marks or "").split()
    return len(words) == 3 and all(re.fullmatch(f"[0-9a-f]{{16}}|{_NO_MARK}", word) for word in words)


class Texts:
    """The texts that tell the records of a list apart."""

    def __init__(self, ids: Sequence[str], records: Sequence[Any]) -> None:
        self._ids = ids
        self._records = records

    def own(self, position: int) -> dict[Place, str]:
        """Returns those of a record's texts that no other has."""
        return {at: text for at, text in self._of(position).items() if self._counts[text] == 1}

    def record_with(self, texts: Sequence[str]) -> int | None:
        """Returns the position of the record that alone has each of these."""
        positions = {self._by_mark.get(mark_of(text)) for text in texts}
        return positions.pop() if len(positions) == 1 else None

    def marks_around(self, position: int) -> str | None:
        """Returns none unless the ids count up, and some text tells these records apart."""
        if not self._are_numbered:
            return None
        around = (self.own(at) if 0 <= at < len(self._ids) else {} for at in range(position - 1, position + 2))
        marks = [mark_of(max(own.values(), key=len)) if own else _NO_MARK for own in around]
        return " ".join(marks) if set(marks) != {_NO_MARK} else None

    def now_at(self, marks: str, record: str, here: int | None) -> int | None:
        """Returns where a record is now. That is `here`, under its id, unless a text shows that the numbers moved."""
        before, own, after = marks.split()
        if here is not None and own in map(mark_of, self._of(here).values()):
            return here
        if own in self._by_mark:
            return self._by_mark[own]
        for step, mark in ((-1, before), (1, after)):
            if mark in self._by_mark and _number(self._ids[self._by_mark[mark]]) != _number(record) + step:
                return None
        return here

    def _of(self, position: int) -> dict[Place, str]:
        found = strings(self._records[position])
        return {at: text for at, text in found if len(text) >= _SHORTEST_TELLING_TEXT and text != self._ids[position]}

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(text for position in range(len(self._ids)) for text in set(self._of(position).values()))

    @cached_property
    def _by_mark(self) -> dict[str, int]:
        return {mark_of(text): at for at in range(len(self._ids)) for text in self.own(at).values()}

    @cached_property
    def _are_numbered(self) -> bool:
        spellings = {found and (found[1], found[3]) for found in map(_NUMBERED.fullmatch, self._ids)}
        return len(spellings) == 1 and is_a_count(list(map(_number, self._ids)))


def _number(key: str) -> int:
    found = _NUMBERED.fullmatch(key)
    return int(found[2]) if found else -1
