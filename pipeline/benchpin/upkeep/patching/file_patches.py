"""Turns the edits in one file into patches, one for each record and one for all else, beside the earlier ones."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from benchpin.errors import BenchpinError, some
from benchpin.families.records import fields_in
from benchpin.formats.manifest import Patch
from benchpin.patches.applying import JSON_SUFFIXES, changes_of, patched, text_of
from benchpin.patches.change import State
from benchpin.patches.context import text_patches
from benchpin.patches.records import IdFields, KeyedFile, Keys, by_id, id_fields_of, record_place
from benchpin.readers import suffix_of
from benchpin.readers.layout import lines_of
from benchpin.readers.text import read_text
from benchpin.readers.values import identical, pointer
from benchpin.runtime.places import child, members, same, shown
from benchpin.steps import File
from benchpin.upkeep.patching.edits import Edit, Versions, as_operations, edits, edits_at_a_position

_LOOKS_LIKE_AN_ID = re.compile(r"id|.*_id")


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
            was, now = child(old, key), child(new, key)
            if not identical(was, now) and (operations := as_operations(find_edits(was, now))):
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
    for name in sorted(fields, key=lambda name: name != "id"):
        before = _ids(old, name)
        after = _ids(new, name)
        if before and after and _keeps_the_order(before, after):
            return str(name)
    return None


def _ids(records: list[Any], field: str) -> list[str]:
    """Returns none unless each record has its own."""
    with suppress(BenchpinError):
        return list(by_id(records, field, "", ""))
    return []


def _keeps_the_order(old: list[str], new: list[str]) -> bool:
    common = set(old) & set(new)
    return [key for key in old if key in common] == [key for key in new if key in common]


@dataclass
class FileOutcome:
    new: list[Patch] = field(default_factory=list)
    joined: list[str] = field(default_factory=list)
    """The earlier patches that are now part of a new one."""
    notes: list[str] = field(default_factory=list)
    lacks_a_patch: bool = False


class FilePatches:
    """Works on content, which is a file's JSON value or else its lines."""

    def __init__(
        self, upstream: File, declared: Mapping[str, Patch], task_lists: set[Keys], index: dict[str, Any]
    ) -> None:
        self._upstream = upstream
        self._declared = declared
        self._task_lists = task_lists
        self._id_template: str = index["records"]["id"]
        self._current = (
            File(upstream.name, patched(upstream, declared).data, upstream.origin) if declared else upstream
        )

    def with_edits_of(self, copy: File, reason: str) -> FileOutcome:
        outcome = FileOutcome()
        if copy.data == self._current.data:
            return outcome
        wanted = self._with_earlier_patches(copy, outcome)
        blank = Patch(reason=reason, file=copy.name)
        new = self._differences(blank, self._content(self._current), wanted, copy.origin)
        entangled = self._entangled(new, wanted, copy.origin, outcome)
        outcome.new = [patch for patch in new if record_place(patch) not in entangled]
        if entangled:
            whole = self._differences(blank, self._content(self._upstream), wanted, copy.origin)
            self._join([patch for patch in whole if record_place(patch) in entangled], entangled, outcome)
        self._check_result(outcome, wanted, copy.origin)
        return outcome

    @cached_property
    def _is_text(self) -> bool:
        if self._declared:
            return any(patch.diff for patch in self._declared.values())
        if suffix_of(self._upstream.name) not in JSON_SUFFIXES:
            return True
        try:
            _ = self._upstream.value
        except BenchpinError:  # A file that nothing reads ships even if it is broken.
            return True
        return False

    def _content(self, file: File) -> Any:
        text_of(self._upstream)  # It refuses bytes that are no text.
        return lines_of(read_text(file.data, file.origin)) if self._is_text else file.value

    def _as_changes_see(self, content: Any, label: str, more: list[Patch] | None = None) -> Any:
        patches = [*self._declared.values(), *(more or [])]
        return list(content) if self._is_text else KeyedFile(content, id_fields_of(patches), label)

    def _with_earlier_patches(self, copy: File, outcome: FileOutcome) -> Any:
        """A copy that has upstream's value may just be older than the patch, so no edit undoes one."""
        if not self._declared:
            return self._content(copy)
        content = self._as_changes_see(self._content(copy), copy.origin)
        brought_in = []
        for name, patch in self._declared.items():
            lacking = [change for change in changes_of(name, patch) if change.state(content) is State.OLD]
            for change in lacking:
                change.apply(content)
            if lacking:
                brought_in.append(patch)
                outcome.lacks_a_patch = True
                outcome.notes.append(f"the copy lacks {name}, which stays; delete it to undo it")
        return content if self._is_text else content.unkeyed(brought_in)

    def _differences(self, blank: Patch, old: Any, new: Any, label: str) -> list[Patch]:
        if self._is_text:
            return text_patches(blank, old, new)
        slots = fields_in(self._id_template)
        task_id = slots[0] if len(slots) == 1 else None
        id_fields = id_fields_of(self._declared.values())
        return JsonDifferences(blank, label, self._task_lists, task_id, id_fields).patches(old, new)

    def _entangled(self, new: list[Patch], wanted: Any, label: str, outcome: FileOutcome) -> dict[Keys, list[str]]:
        """Returns the earlier patches of each record where a new patch and an earlier one depend on each other."""
        earlier: dict[Keys, list[str]] = {}
        for name, patch in self._declared.items():
            earlier.setdefault(record_place(patch), []).append(name)
        rivals = [patch for patch in new if record_place(patch) in earlier]
        if not rivals:
            return {}
        before = self._as_changes_see(self._content(self._upstream), label, new)
        current = self._as_changes_see(self._content(self._current), label, new)
        after = self._as_changes_see(wanted, label, new)
        entangled = {}
        for patch in rivals:
            place = record_place(patch)
            names = earlier[place]
            still_hold = all(_has_state(name, self._declared[name], after, State.NEW) for name in names)
            if not (still_hold and _has_state("", patch, before, State.OLD)):
                entangled[place] = names
                versions = Versions(*(each if self._is_text else each.at(place) for each in (before, current, after)))
                outcome.notes += _overruling(versions, some(names), label)
        return entangled

    def _join(self, patches: list[Patch], entangled: dict[Keys, list[str]], outcome: FileOutcome) -> None:
        outcome.joined = [name for names in entangled.values() for name in names]
        for patch in patches:
            reasons = [self._declared[name].reason for name in entangled[record_place(patch)]]
            if not any(patch.reason in reason for reason in reasons):
                reasons.append(patch.reason)
            outcome.new.append(patch.model_copy(update={"reason": " ".join(dict.fromkeys(reasons))}))

    def _check_result(self, outcome: FileOutcome, wanted: Any, label: str) -> None:
        if not (outcome.new or outcome.joined):
            return
        patches = {name: patch for name, patch in self._declared.items() if name not in outcome.joined}
        patches |= {f"new patch {number}": patch for number, patch in enumerate(outcome.new, 1)}
        try:
            result = File(self._upstream.name, patched(self._upstream, patches).data, label)
            content = self._content(result)
            is_right = identical(content, wanted) or same(content, wanted)
        except BenchpinError:
            is_right = False
        if not is_right:
            cause = f"its edits and {some(self._declared) or 'upstream'} do not give this file together"
            raise BenchpinError(cause, file=label, fix="delete those patches, and run this again to declare all anew")


def _has_state(name: str, patch: Patch, content: Any, state: State) -> bool:
    return all(change.state(content) is state for change in changes_of(name, patch))


def _overruling(versions: Versions, patches: str, label: str) -> list[str]:
    """Says which values of earlier patches the copy replaces. Where it seems older than they are, it refuses."""
    if versions.takes_something_back():
        cause = f"it lacks a change of {patches}, and has other edits in the same place"
        fix = "run `dvc repro`, and edit a fresh copy; to take that change back, edit or delete the patch"
        raise BenchpinError(cause, file=label, fix=fix)
    return [
        f"the copy overrules {patches} at {pointer(path) or 'the top'}: "
        f"{shown(old, 300)} gives way to {shown(new, 300)}"
        for path, old, new in versions.overruled()
    ]
