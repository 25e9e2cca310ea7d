"""Pairs the items of two lists by likeness, so that one item that was dropped reads as that."""

import difflib
import json
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from benchpin.readers.values import walk

Pair = tuple[int | None, int | None]
_ALIKE = 0.3
_MOST_PAIRS = 2500


def aligned(old: list[Any], new: list[Any]) -> Iterator[Pair]:
    """The positions of the items that differ. None stands on the side that lacks one."""
    before, after = ([json.dumps(item, sort_keys=True, default=str) for item in items] for items in (old, new))
    for tag, *ends in difflib.SequenceMatcher(None, before, after).get_opcodes():
        olds = range(ends[0], ends[1])
        news = range(ends[2], ends[3])
        if tag == "equal":
            continue
        if len(olds) * len(news) > _MOST_PAIRS or len(olds) == len(news) == 1:
            yield from zip_longest(olds, news)
        else:
            yield from _best_pairs({at: _features(old[at]) for at in olds}, {at: _features(new[at]) for at in news})


def _features(item: Any) -> set[tuple[Any, ...]]:
    """Each word with its place. Ids that only number the items say nothing of likeness."""
    leaves = ((place, leaf) for place, leaf in walk(item) if place[-1:] != ("action_id",))
    return {(place, word) for place, leaf in leaves for word in str(leaf).lower().split()}


def _best_pairs(old: dict[int, set[Any]], new: dict[int, set[Any]]) -> list[Pair]:
    """In order, with the greatest sum of likenesses."""
    best: list[tuple[float, list[Pair]]] = [
        (0, [(None, at) for at in list(new)[:count]]) for count in range(len(new) + 1)
    ]
    for before, was in old.items():
        row = [(best[0][0], [*best[0][1], (before, None)])]
        for column, (after, now) in enumerate(new.items()):
            likeness = 2 * len(was & now) / (len(was) + len(now) or 1)
            choices = [
                (row[column][0], [*row[column][1], (None, after)]),
                (best[column + 1][0], [*best[column + 1][1], (before, None)]),
            ]
            if likeness >= _ALIKE:
                choices.append((best[column][0] + likeness, [*best[column][1], (before, after)]))
            row.append(max(choices, key=lambda choice: choice[0]))
        best = row
    return best[-1][1]
