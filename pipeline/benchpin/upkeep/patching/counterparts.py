"""Finds what became of an item of a list, or of a line, in upstream's next version of it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from benchpin.diff.pairing import as_texts, features, shared_part
from benchpin.patches.context import without_numbers
from benchpin.readers.alignment import Alignment

_ALIKE = 0.3
_EDITED = 0.6
_NEARLY_THE_SAME = 0.8


class Counterparts:
    def __init__(self, old: list[Any], new: list[Any], *, are_lines: bool = False) -> None:
        """Lines are aligned without their numbers, in which alone many rules of a policy differ."""
        self._old = old
        self._new = new
        self._kept: dict[int, int] = {}
        self._in_place: dict[int, int] = {}
        """The positions in each run that was replaced by one of the same length."""
        sides = (list(map(without_numbers, side)) if are_lines else as_texts(side) for side in (old, new))
        matcher = Alignment(next(sides), next(sides), autojunk=True)
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if old_end - old_start == new_end - new_start:
                pairs = zip(range(old_start, old_end), range(new_start, new_end), strict=True)
                (self._kept if tag == "equal" else self._in_place).update(pairs)

    def of(self, position: int) -> int | None:
        """Returns the item's new position. There is none unless one item is plainly its successor."""
        is_a_record = isinstance(self._old[position], dict | list)
        if not is_a_record and (in_place := self.edited_in_place(position)) is not None:
            return in_place
        if position in self._kept:
            return self._kept[position]
        gone, come = self._unmatched
        least = _NEARLY_THE_SAME if is_a_record else _ALIKE
        best = come.most_alike(gone.features[position], least)
        if best is not None and gone.most_alike(come.features[best], least) == position:
            return best
        return None if is_a_record else self._in_place.get(position)

    def edited_in_place(self, position: int) -> int | None:
        """Returns the new position of an item that was edited between neighbours that stay, and is much as it was."""
        above = self._kept.get(position - 1, None if position else -1)
        now = self._kept.get(position, self._in_place.get(position))
        if above is not None and self._old[position + 1 : position + 2] == self._new[above + 2 : above + 3]:
            now = above + 1
        if now is None or now >= len(self._new) or self._old[position] == self._new[now]:
            return None
        return now if shared_part(features(self._old[position]), features(self._new[now])) >= _EDITED else None

    @cached_property
    def _unmatched(self) -> tuple["_Items", "_Items"]:
        taken = set(self._kept.values())
        gone = _Items({at: features(item) for at, item in enumerate(self._old) if at not in self._kept})
        return gone, _Items({at: features(item) for at, item in enumerate(self._new) if at not in taken})


class _Items:
    def __init__(self, features: Mapping[int, set[Any]]) -> None:
        self.features = features
        self._having: dict[Any, list[int]] = {}
        for position, own in features.items():
            for feature in own:
                self._having.setdefault(feature, []).append(position)

    def most_alike(self, item: set[Any], least: float) -> int | None:
        """Returns no position on a tie. It goes from the rarest feature, until no other item could do as well."""
        likeness: dict[int, float] = {}
        highest = least
        for lacking, having in enumerate(sorted((self._having.get(feature, []) for feature in item), key=len)):
            if 2 * (len(item) - lacking) / (2 * len(item) - lacking) < highest:
                break
            for position in having:
                if position not in likeness:
                    likeness[position] = shared_part(item, self.features[position])
                    highest = max(highest, likeness[position])
        best = [position for position in likeness if likeness[position] == highest]
        return best[0] if len(best) == 1 else None
