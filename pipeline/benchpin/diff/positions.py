"""Pairs the records of two sides by their content, where their ids are only positions."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from benchpin.diff.alignment import aligned
from benchpin.diff.domain_view import DomainView
from benchpin.families.generic import Generic
from benchpin.runtime import FixtureError
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.places import without


def has_positions_for_ids(view: DomainView) -> bool:
    """Tells whether the ids count the records: by the recipe's template, or because upstream's own field does."""
    if not (isinstance(view.family, Generic) and view.listing and view.listing.index["records"]["file"]):
        return False
    if "{@position}" in view.listing.index["records"]["id"]:
        return True
    ids = [*view.ids, *view.listing.index.get("left_out", [])]
    return any(set(ids) == {str(first + step) for step in range(len(ids))} for first in (0, 1))


def content_of(view: DomainView, key: str) -> Any:
    """Returns a record without the field that numbers it."""
    return without(view.records[key], view.listing.index["records"]["id"]) if view.listing else view.records[key]


def paired_by_content(old: DomainView, new: DomainView) -> dict[str, str]:
    """Maps old ids to new ones: of equal records; then of those that ask the same; then of like ones in one place."""
    pairs: dict[str, str] = {}
    for key_of in (_whole_record, _question):
        _pair_equals(old, new, key_of, pairs)
    new_gaps = _gaps(new.ids, {key: key for key in pairs.values()})
    for anchor, olds in _gaps(old.ids, pairs).items():
        pairs |= dict(_pair_alike(old, olds, new, new_gaps.get(anchor, [])))
    return pairs


def _pair_equals(
    old: DomainView, new: DomainView, key_of: Callable[[DomainView, str], Hashable], pairs: dict[str, str]
) -> None:
    taken = set(pairs.values())
    old_keys = {key: key_of(old, key) for key in old.ids if key not in pairs}
    new_keys = {key: key_of(new, key) for key in new.ids if key not in taken}
    # Of several equal records, one that has stayed in its place is itself.
    unmoved = {key for key, content in old_keys.items() if content and new_keys.get(key) == content}
    pairs |= {key: key for key in old_keys if key in unmoved}
    waiting: defaultdict[Hashable, deque[str]] = defaultdict(deque)
    for key, content in new_keys.items():
        if content and key not in unmoved:
            waiting[content].append(key)
    for key, content in old_keys.items():
        if key not in unmoved and waiting[content]:
            pairs[key] = waiting[content].popleft()


def _whole_record(view: DomainView, key: str) -> str:
    return json.dumps([content_of(view, key), view.task_files(key)], sort_keys=True)


def _question(view: DomainView, key: str) -> str | None:
    if view.listing is None:
        return None
    try:
        given = make_scenario(view.listing.store, view.domain.name, view.listing.names_by_id[key]).input
    except FixtureError:
        return None
    return json.dumps(given, sort_keys=True) if given else None


def _gaps(ids: list[str], anchors: dict[str, str]) -> dict[str | None, list[str]]:
    """Groups the unpaired ids by the new id of the last paired record before them."""
    gaps: dict[str | None, list[str]] = {}
    anchor = None
    for key in ids:
        if key in anchors:
            anchor = anchors[key]
        else:
            gaps.setdefault(anchor, []).append(key)
    return gaps


def _pair_alike(old: DomainView, olds: list[str], new: DomainView, news: list[str]) -> Iterator[tuple[str, str]]:
    if news:
        for old_at, new_at in aligned([content_of(old, key) for key in olds], [content_of(new, key) for key in news]):
            if old_at is not None and new_at is not None:
                yield olds[old_at], news[new_at]
