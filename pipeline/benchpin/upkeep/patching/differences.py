"""Writes the difference between two versions of a file as patches: one for each record, and one for all else."""

import difflib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from benchpin.errors import BenchpinError
from benchpin.formats.v3 import Patch
from benchpin.patches.change import State
from benchpin.patches.hunks import hunks
from benchpin.patches.records import IdFields, KeyedFile, Keys, by_id
from benchpin.readers import suffix_of
from benchpin.readers.values import pointer
from benchpin.runtime.places import child, members, same
from benchpin.upkeep.patching.edits import Edit, as_operations, edits, edits_at_a_position

_LOOKS_LIKE_AN_ID = re.compile(r"id|.*_id")
_SENTENCE = 40


def text_patches(blank: Patch, old: list[str], new: list[str]) -> list[Patch]:
    """Takes the least context with which each hunk has one place, both before the change and after it."""
    if old == new:
        return []
    context = 0
    while True:
        _, _, *lines = difflib.unified_diff(old, new, n=context, lineterm="")  # The first two name the files.
        patch = blank.model_copy(update={"diff": lines})
        is_telling = context or all(_is_long(hunk.old) and _is_long(hunk.new) for hunk in hunks("", patch))
        if (is_telling and _is_unambiguous(patch, old, new)) or context > len(old):
            return [patch]
        context = 2 * context or 1


def _is_long(lines: list[str]) -> bool:
    """A short line may well come to stand elsewhere upstream, so it needs its neighbours."""
    return sum(len(line.strip()) for line in lines) >= _SENTENCE


def _is_unambiguous(patch: Patch, old: list[str], new: list[str]) -> bool:
    lines = list(old)
    for hunk in hunks("", patch):
        if (hunk.state(old), hunk.state(lines), hunk.state(new)) != (State.OLD, State.OLD, State.NEW):
            return False
        hunk.apply(lines)
    return lines == new


@dataclass(frozen=True)
class JsonDifferences:
    blank: Patch
    """A patch with the reason and the file, and no change yet."""
    label: str
    """What errors call the edited file."""
    task_lists: set[Keys]
    """The places of the lists and objects that hold the records of tasks."""
    task_id: str | None
    """The field that holds a task's id, if one does."""
    id_fields: IdFields
    """Those that the file's other patches go by."""

    def patches(self, old: Any, new: Any) -> list[Patch]:
        collections = dict(self._collections(old, new, ()))
        before = KeyedFile(old, collections, self.label)
        after = KeyedFile(new, collections, self.label)
        found: list[Patch] = []
        for at, id_field in collections.items():
            is_list = type(before.at(at)) is not dict
            found += self._of_records(before.at(at), after.at(at), at, id_field, is_list=is_list)
        if rest := as_operations(_outside(collections, before.at(()), after.at(()), ())):
            found.append(self.blank.model_copy(update={"operations": rest}))
        return found

    def _collections(self, old: Any, new: Any, at: Keys) -> Iterator[tuple[Keys, str | None]]:
        """Yields each list or object of records that differs, with the field that holds a record's id."""
        if not isinstance(old, dict | list) or type(old) is not type(new) or same(old, new):
            return
        leads_to_tasks = any(place[: len(at)] == at and place != at for place in self.task_lists)
        if isinstance(old, dict):
            # At the top, an object of objects is a DB and its tables.
            is_table = at and old and all(isinstance(record, dict) for record in old.values())
            if at in self.task_lists or (is_table and not leads_to_tasks):
                yield at, "id"
                return
        elif isinstance(new, list) and not leads_to_tasks:
            yield from self._list_of_records(old, new, at)
            return
        if isinstance(old, dict) or len(old) == len(new):
            for key, member in members(old):
                yield from self._collections(member, child(new, key), (*at, str(key)))

    def _list_of_records(self, old: list[Any], new: list[Any], at: Keys) -> Iterator[tuple[Keys, str | None]]:
        if at in self.id_fields:
            yield at, self.id_fields[at]
        elif at in self.task_lists:
            yield at, self.task_id if self.task_id and _ids(old, self.task_id) else None
        elif id_field := _field_like_an_id(old, new):
            yield at, id_field
        elif not at and suffix_of(self.blank.file) == ".jsonl":
            yield at, None

    def _of_records(
        self, old: dict[str, Any], new: dict[str, Any], at: Keys, id_field: str | None, *, is_list: bool
    ) -> Iterator[Patch]:
        if is_list:
            self._check_order(old, new, at, id_field)
        positions = {key: position for position, key in enumerate(new)}
        find_edits = edits if id_field else edits_at_a_position
        for key in {**old, **new}:
            if operations := as_operations(find_edits(child(old, key), child(new, key))):
                where = {"record": key, "at": pointer(at), "id_field": id_field}
                position = positions[key] if is_list and key not in old else None
                yield self.blank.model_copy(update={**where, "position": position, "operations": operations})

    def _check_order(self, old: dict[str, Any], new: dict[str, Any], at: Keys, id_field: str | None) -> None:
        if not _keeps_the_order(list(old), list(new)):
            cause = "its records are in another order, and a patch moves none"
            raise BenchpinError(cause, file=self.label, place=pointer(at), fix="keep upstream's order")
        if id_field is not None:
            return
        changed = [key for key in new if not same(child(old, key), new[key])]
        replaced = {repr(old[key]) for key in changed if key in old}
        if len(new) < len(old) or any(repr(new[key]) in replaced for key in changed):
            cause = "a record is gone or has moved; these go by position, so each would take another's id"
            fix = "keep upstream's order: drop a record with `leave_out` in the recipe, and add one at the end"
            raise BenchpinError(cause, file=self.label, place=pointer(at), fix=fix)


def _outside(collections: IdFields, old: Any, new: Any, at: Keys) -> Iterator[Edit]:
    """Yields the edits that are in no record."""
    if at in collections:
        return
    if not any(place[: len(at)] == at for place in collections):
        yield from edits(old, new, at)
        return
    for key in {**dict(members(old)), **dict(members(new))}:
        yield from _outside(collections, child(old, key), child(new, key), (*at, str(key)))


def _field_like_an_id(old: list[Any], new: list[Any]) -> str | None:
    """Returns a field by which the items of both lists can be told apart, and are in the same order."""
    fields = [key for key, _ in members(child(old, 0)) if _LOOKS_LIKE_AN_ID.fullmatch(str(key))]
    for field in sorted(fields, key=lambda name: name != "id"):
        before = _ids(old, field)
        after = _ids(new, field)
        if before and after and _keeps_the_order(before, after):
            return str(field)
    return None


def _ids(records: list[Any], field: str) -> list[str]:
    """Returns none unless each record has its own."""
    with suppress(BenchpinError):
        return list(by_id(records, field, "", ""))
    return []


def _keeps_the_order(old: list[str], new: list[str]) -> bool:
    common = set(old) & set(new)
    return [key for key in old if key in common] == [key for key in new if key in common]
