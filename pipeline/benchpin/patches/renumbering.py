"""Sees when upstream numbers its records anew, so that an id such as `7` or `sample_7` comes to mean another task.

Such ids mostly last, and upstream may well edit a record under its id. So a patch does not mark its whole record, but
a few sentences of it, and one of each neighbour. It stops if they turn up under other numbers, or are all gone.
"""

import re
from collections import Counter
from collections.abc import Sequence, Set
from functools import cached_property
from itertools import chain
from typing import Any

from benchpin.readers.marks import is_a_count, mark_of
from benchpin.readers.values import strings, texts_in
from benchpin.runtime.places import Place

_NUMBERED = re.compile(r"(?s)(.*?)([0-9]{1,18})([^0-9]*)")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?!])\s+|\n")
_SHORTEST_TELLING_TEXT = 12
_MOST_OWN_MARKS = 4
_NO_MARK = "-"


def is_of_neighbours(marks: str | None) -> bool:
    """Tells these marks from the one mark of a whole record."""
    words = (marks or "").split()
    return len(words) == 3 and all(
        re.fullmatch(rf"[0-9a-f]{{16}}(\+[0-9a-f]{{16}})*|{_NO_MARK}", word) for word in words
    )


class Texts:
    """The texts that tell the records of a list apart."""

    def __init__(self, ids: Sequence[str], records: Sequence[Any]) -> None:
        """Takes the records without their ids."""
        self._ids = ids
        self._records = records

    def own(self, position: int) -> dict[Place, str]:
        """Returns those of a record's texts that no other has."""
        found = strings(self._records[position])
        return {at: text for at, text in found if self._is_telling(text, position) and self._counts[text] == 1}

    def record_with(self, texts: Sequence[str]) -> int | None:
        """Returns the position of the record that alone has each of these."""
        positions = {self._by_text.get(text) for text in texts}
        return positions.pop() if len(positions) == 1 else None

    def marks_around(self, position: int, tested: Set[str]) -> str | None:
        """A patch needs them if the ids count up, and it tests no text that only its record has."""
        if not self._are_numbered or (tested and not tested.isdisjoint(self.own(position).values())):
            return None
        marks = [self._marks(position + step, most) for step, most in ((-1, 1), (0, _MOST_OWN_MARKS), (1, 1))]
        return " ".join("+".join(each) or _NO_MARK for each in marks) if any(marks) else None

    def now_at(self, marks: str, record: str, here: int | None) -> int | None:
        """Returns where a record is now. It is `here`, under its id, only if it or a neighbour bears that out."""
        before, joined, after = marks.split()
        own = joined.split("+")
        if here is not None and own[0] in (*map(mark_of, self._sentences(here)), self._whole(here)):
            return here
        if found := [self._by_mark[mark] for mark in own if mark in self._by_mark]:
            return found[0]
        neighbours = (
            (self._by_mark[mark], step) for step, mark in ((-1, before), (1, after)) if mark in self._by_mark
        )
        are_in_place = [_number(self._ids[position]) == _number(record) + step for position, step in neighbours]
        return here if are_in_place and all(are_in_place) else None

    def _marks(self, position: int, most: int) -> list[str]:
        """Takes a record's longest sentences or, if it has no long one of its own, its best other trait."""
        if not 0 <= position < len(self._ids):
            return []
        own = self._own_sentences(position)
        sentences = [sentence for sentence in own if len(sentence) >= _SHORTEST_TELLING_TEXT]
        return list(map(mark_of, sentences[:most] or own[:1])) or self._own_whole(position)

    def _is_telling(self, text: str, position: int) -> bool:
        return len(text) >= _SHORTEST_TELLING_TEXT and text != self._ids[position]

    def _sentences(self, position: int) -> list[str]:
        """Most of these outlast a rewording."""
        return list(
            dict.fromkeys(chain.from_iterable(map(_BETWEEN_SENTENCES.split, texts_in(self._records[position]))))
        )

    def _own_sentences(self, position: int) -> list[str]:
        """Returns the longest first."""
        own = [sentence for sentence in self._sentences(position) if self._counts_of_sentences[sentence] == 1]
        return sorted(own, key=len, reverse=True)

    def _whole(self, position: int) -> str:
        return mark_of([mark_of(self._records[position])])

    def _own_whole(self, position: int) -> list[str]:
        mark = self._whole(position)
        return [mark] if self._counts_of_wholes[mark] == 1 else []

    @cached_property
    def _counts(self) -> Counter[str]:
        texts = ((at, text) for at, record in enumerate(self._records) for text in set(texts_in(record)))
        return Counter(text for at, text in texts if self._is_telling(text, at))

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {text: at for at in range(len(self._ids)) for text in self.own(at).values()}

    @cached_property
    def _counts_of_sentences(self) -> Counter[str]:
        return Counter(chain.from_iterable(map(self._sentences, range(len(self._ids)))))

    @cached_property
    def _counts_of_wholes(self) -> Counter[str]:
        return Counter(map(self._whole, range(len(self._ids))))

    @cached_property
    def _by_mark(self) -> dict[str, int]:
        positions = range(len(self._ids))
        return {
            mark: at for at in positions for mark in (*map(mark_of, self._own_sentences(at)), *self._own_whole(at))
        }

    @cached_property
    def _are_numbered(self) -> bool:
        spellings = {found and (found[1], found[3]) for found in map(_NUMBERED.fullmatch, self._ids)}
        return len(spellings) == 1 and is_a_count(list(map(_number, self._ids)))


def _number(key: str) -> int:
    found = _NUMBERED.fullmatch(key)
    return int(found[2]) if found else -1
