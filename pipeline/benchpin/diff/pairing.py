"""Pairs the items of two lists by likeness, so that an edited item is not taken for a new one."""

import json
from collections.abc import Iterator
from itertools import product, zip_longest
from typing import Any

from benchpin.readers.alignment import Alignment
from benchpin.readers.values import walk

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
