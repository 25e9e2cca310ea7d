"""Finds the edits between two JSON values, and writes them as a JSON Patch that tests all that it relies on."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from benchpin.diff.pairing import aligned
from benchpin.patches.change import Operation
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


class Versions(NamedTuple):
    """One record, or one text."""

    upstreams: Any
    patched: Any
    in_the_copy: Any

    def overruled(self) -> list[Edit]:
        """Returns the copy's edits of values that a patch gave."""
        ours = [edit.path for edit in self._edits_to(self.upstreams)]
        found = self._edits_to(self.in_the_copy)
        return [edit for edit in found if any(path[: len(edit.path)] == edit.path[: len(path)] for path in ours)]

    def takes_something_back(self) -> bool:
        """Whether a part of the patch is undone: a whole value, or the words that it changed in a text."""
        undoing = self._edits_to(self.upstreams)
        for edit in self._edits_to(self.in_the_copy):
            if any(_is_the_same_step(edit, undo) or _restores_its_words(edit, undo) for undo in undoing):
                return True
        return False

    def _edits_to(self, target: Any) -> list[Edit]:
        return [edit for edit in edits(self.patched, target) if edit.old is not edit.new]


def _is_the_same_step(edit: Edit, undo: Edit) -> bool:
    """Positions do not count, since other edits shift them."""
    keys = [[key for key in each.path if isinstance(key, str)] for each in (edit, undo)]
    return keys[0] == keys[1] and repr([edit.old, edit.new]) == repr([undo.old, undo.new])


def _restores_its_words(edit: Edit, undo: Edit) -> bool:
    if edit.old != undo.old or not all(isinstance(text, str) for text in (edit.old, edit.new, undo.new)):
        return False
    ours, upstreams, copys = (Counter(text.split()) for text in (edit.old, undo.new, edit.new))
    removed = upstreams - ours
    added = ours - upstreams
    return bool(removed) and removed <= copys - ours and added <= ours - copys
