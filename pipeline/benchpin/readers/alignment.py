"""Aligns two sequences in a time that grows about as they do."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import Match, SequenceMatcher

_MOST_ITEMS = 1000
_MOST_EQUAL_PAIRS_FOR_EACH = 8


class Alignment(SequenceMatcher[Hashable]):
    """Gives difflib only short stretches with few repeats. On any other it takes quadratic time, or worse."""

    def __init__(self, old: Sequence[Hashable], new: Sequence[Hashable], *, autojunk: bool = False) -> None:
        super().__init__(a=(), b=())
        self._old = old
        self._new = new
        self._autojunk = autojunk

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for match in sorted(match for match in self._matches() if match.size):
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (match.a, match.b):
                blocks[-1] = Match(last.a, last.b, last.size + match.size)
            else:
                blocks.append(match)
        return [*blocks, Match(len(self._old), len(self._new), 0)]

    def _matches(self) -> Iterator[Match]:
        pending = [(0, 0, self._old, self._new)]
        while pending:
            old_at, new_at, old, new = pending.pop()
            if _is_easy(old, new):
                found = SequenceMatcher(None, old, new, self._autojunk).get_matching_blocks()
            else:
                found = _equal_ends(old, new) or _anchors(old, new) or [Match(len(old) // 2, len(new) // 2, 0)]
                old_start = new_start = 0
                for old_end, new_end, size in (*found, (len(old), len(new), 0)):
                    if old_start < old_end and new_start < new_end:
                        stretches = old[old_start:old_end], new[new_start:new_end]
                        pending.append((old_at + old_start, new_at + new_start, *stretches))
                    old_start, new_start = old_end + size, new_end + size
            yield from (Match(old_at + a, new_at + b, size) for a, b, size in found)


def _is_easy(old: Sequence[Hashable], new: Sequence[Hashable]) -> bool:
    items = len(old) + len(new)
    if items > _MOST_ITEMS:
        return False
    counts = Counter(new)
    return sum(counts[item] for item in old) <= _MOST_EQUAL_PAIRS_FOR_EACH * items


def _equal_ends(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Match]:
    shorter = min(len(old), len(new))
    head = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    tail = next((at for at in range(shorter - head) if old[-1 - at] != new[-1 - at]), shorter - head)
    return [Match(0, 0, head), Match(len(old) - tail, len(new) - tail, tail)] if head or tail else []


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Match]:
    """Returns the most items that each side has once, and in the same order. That is the patience diff of git."""
    old_counts, new_counts = Counter(old), Counter(new)
    in_new = {item: at for at, item in enumerate(new) if new_counts[item] == old_counts[item] == 1}
    in_old = {in_new[item]: at for at, item in enumerate(old) if item in in_new}
    ends: list[int] = []  # For each length, the lowest position at which a run of that length ends.
    before: dict[int, int | None] = {}
    for position in in_old:
        length = bisect_left(ends, position)
        before[position] = ends[length - 1] if length else None
        ends[length : length + 1] = [position]
    anchors = []
    last = ends[-1] if ends else None
    while last is not None:
        anchors.append(Match(in_old[last], last, 1))
        last = before[last]
    return anchors[::-1]
