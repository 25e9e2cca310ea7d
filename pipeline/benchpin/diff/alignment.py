"""Pairs the items of two lists by likeness, so that one dropped item does not show as a change to all after it."""

import difflib
import json
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from benchpin.readers.values import walk

Pair = tuple[int | None, int | None]
_LEAST_LIKENESS = 0.3
_MOST_PAIRS = 2500


class _Alignment(NamedTuple):
    likeness: float
    pairs: list[Pair]

    def plus(self, pair: Pair, likeness: float = 0) -> "_Alignment":
        return _Alignment(self.likeness + likeness, [*self.pairs, pair])


def aligned(old: list[Any], new: list[Any]) -> Iterator[Pair]:
    """Yields the positions of the items that differ. None stands on the side that lacks one."""
    matcher = difflib.SequenceMatcher(None, _as_texts(old), _as_texts(new))
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag == "equal":
            continue
        olds = range(old_start, old_end)
        news = range(new_start, new_end)
        if len(olds) * len(news) > _MOST_PAIRS or len(olds) == len(news) == 1:
            yield from zip_longest(olds, news)
        else:
            yield from _best_pairs({at: _features(old[at]) for at in olds}, {at: _features(new[at]) for at in news})


def _as_texts(items: list[Any]) -> list[str]:
    return [json.dumps(item, sort_keys=True, default=str) for item in items]


def _features(item: Any) -> set[tuple[Any, ...]]:
    """Returns each word with its place. Ids that only number the items say nothing of likeness."""
    leaves = ((place, leaf) for place, leaf in walk(item) if place[-1:] != ("action_id",))
    return {(place, word) for place, leaf in leaves for word in str(leaf).lower().split()}


def _best_pairs(old: dict[int, set[Any]], new: dict[int, set[Any]]) -> list[Pair]:
    """Finds the pairs, in order, with the greatest sum of likenesses. It fills the usual table, row by row."""
    above = [_Alignment(0, [])]
    for new_at in new:
        above.append(above[-1].plus((None, new_at)))
    for old_at, old_features in old.items():
        row = [above[0].plus((old_at, None))]
        for column, (new_at, new_features) in enumerate(new.items()):
            likeness = 2 * len(old_features & new_features) / (len(old_features) + len(new_features) or 1)
            choices = [row[column].plus((None, new_at)), above[column + 1].plus((old_at, None))]
            if likeness >= _LEAST_LIKENESS:
                choices.append(above[column].plus((old_at, new_at), likeness))
            row.append(max(choices, key=lambda choice: choice.likeness))
        above = row
    return above[-1].pairs
