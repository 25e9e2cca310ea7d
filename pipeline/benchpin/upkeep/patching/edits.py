"""Finds the edits between two JSON values, and writes them as a JSON Patch that tests all that it relies on."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from benchpin.diff.alignment import aligned
from benchpin.patches.operations import Operation
from benchpin.readers.values import pointer
from benchpin.runtime.places import ABSENT, Place, child, int_if_whole, same, with_numbers


class Edit(NamedTuple):
    """A value before and after. Either may be ABSENT. Where both are one object, the value is only tested."""

    path: Place
    old: Any
    new: Any


def edits(old: Any, new: Any, path: Place = (), *, is_tested: bool = False) -> Iterator[Edit]:
    """`is_tested` says that an earlier edit tests the whole of `old`."""
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from edits(child(old, key), child(new, key), (*path, key), is_tested=is_tested)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_edits(old, new, path, is_tested=is_tested)
    else:
        yield Edit(path, old, new)


def edits_at_a_position(old: Any, new: Any, path: Place = (), *, is_tested: bool = False) -> Iterator[Edit]:
    """Upstream may come to have another item at that position, so the whole item is tested."""
    is_edited_inside = isinstance(old, dict | list) and type(old) is type(new) and not same(old, new)
    if is_edited_inside and not is_tested:
        yield Edit(path, old, old)
    yield from edits(old, new, path, is_tested=True)


def as_operations(found: Iterable[Edit]) -> list[Operation]:
    operations: list[Operation] = []
    for place, old, new in found:
        path = pointer(place)
        if old is ABSENT:
            operations.append({"op": "add", "path": path, "value": new})
            continue
        operations.append({"op": "test", "path": path, "value": old})
        if new is ABSENT:
            operations.append({"op": "remove", "path": path})
        elif new is not old:
            operations.append({"op": "replace", "path": path, "value": new})
    return operations


def _list_edits(old: list[Any], new: list[Any], path: Place, *, is_tested: bool) -> Iterator[Edit]:
    pairs = list(aligned(with_numbers(old, int_if_whole), with_numbers(new, int_if_whole)))
    old_positions = [old_at for old_at, _ in pairs if old_at is not None]
    if old_positions == [new_at for _, new_at in pairs if new_at is not None]:  # No item has moved.
        for at in old_positions:
            yield from edits_at_a_position(old[at], new[at], (*path, at), is_tested=is_tested)
        return
    if not is_tested:
        yield Edit(path, old, old)
    growth = 0  # Each operation of a JSON Patch sees the list as the one before it left it.
    for old_at, new_at in pairs:
        if new_at is not None:
            yield from edits(ABSENT if old_at is None else old[old_at], new[new_at], (*path, new_at), is_tested=True)
        elif old_at is not None:
            yield Edit((*path, old_at + growth), old[old_at], ABSENT)
        growth += (old_at is None) - (new_at is None)
