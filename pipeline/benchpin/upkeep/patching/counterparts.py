"""Finds what became of an item of a list, or of a line, in upstream's next version of it."""

from collections.abc import Mapping
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from benchpin.diff.changes import as_texts, features, shared_part
from benchpin.runtime.places import child, members

_ALIKE = 0.3
_NEARLY_THE_SAME = 0.8


class Counterparts:
    def __init__(self, old: list[Any], new: list[Any]) -> None:
        self._old = old
        self._new = new
        self._kept: dict[int, int] = {}
        self._in_place: dict[int, int] = {}
        """The positions in each run that was replaced by one of the same length."""
        matcher = SequenceMatcher(None, as_texts(old), as_texts(new))
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if old_end - old_start == new_end - new_start:
                pairs = zip(range(old_start, old_end), range(new_start, new_end), strict=True)
                (self._kept if tag == "equal" else self._in_place).update(pairs)

    def of(self, position: int) -> int | None:
        """Returns the item's new position. There is none unless one item is plainly its successor."""
        if position in self._kept:
            return self._kept[position]
        gone, come = self._unmatched
        if len(with_its_text := self._with_a_text_of(position)) == 1:
            return with_its_text.pop()
        is_a_record = isinstance(self._old[position], dict | list)
        best, likeness = _most_alike(gone[position], come)
        is_mutual = best is not None and _most_alike(come[best], gone)[0] == position
        if is_mutual and likeness >= (_NEARLY_THE_SAME if is_a_record else _ALIKE):
            return best
        return None if is_a_record else self._in_place.get(position)

    @cached_property
    def _unmatched(self) -> tuple[dict[int, set[Any]], dict[int, set[Any]]]:
        taken = set(self._kept.values())
        gone = {at: features(item) for at, item in enumerate(self._old) if at not in self._kept}
        return gone, {at: features(item) for at, item in enumerate(self._new) if at not in taken}

    def _with_a_text_of(self, position: int) -> set[int]:
        """Returns each new record that alone has the words which this one alone had in a field, as in its question."""
        found = set()
        for key, text in members(self._old[position]):
            if isinstance(text, str) and " " in text:
                old, new = (
                    [at for at, each in enumerate(side) if child(each, key) == text] for side in (self._old, self._new)
                )
                found |= set(new) if len(old) == len(new) == 1 else set()
        return found - set(self._kept.values())


def _most_alike(item: set[Any], others: Mapping[int, set[Any]]) -> tuple[int | None, float]:
    """Returns no position on a tie."""
    likeness = {position: shared_part(item, other) for position, other in others.items()}
    highest = max(likeness.values(), default=0)
    best = [position for position in likeness if likeness[position] == highest]
    return best[0] if len(best) == 1 else None, highest
