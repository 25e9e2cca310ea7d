"""Reads the JSON Patch of a patch as changes: one for each value that it tests, or adds."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import jsonpatch
from jsonpointer import JsonPointerException

from benchpin.formats.v3 import Patch
from benchpin.patches.change import BadPatch, State, ThreeValues
from benchpin.patches.records import KeyedFile, Keys, keys_of, record_place
from benchpin.readers.values import pointer
from benchpin.runtime.places import ABSENT, changes, child, same, shown

Operation = dict[str, Any]

_KEYS = {
    "test": {"op", "path", "value"},
    "replace": {"op", "path", "value"},
    "add": {"op", "path", "value"},
    "remove": {"op", "path"},
}
_LONGEST_SHOWN = 2000


@dataclass(frozen=True)
class ValueChange:
    patch_name: str
    start: Keys
    """The place of the record in its file."""
    path: Keys
    """The place of the value in its record."""
    operations: list[Operation]
    old: Any
    new: Any

    @property
    def place(self) -> Keys:
        return (*self.start, *self.path)

    def state(self, content: KeyedFile) -> State:
        parent = content.parent_of(self.place)
        if not isinstance(parent, dict | list):
            return State.OTHER
        is_added = any(each["op"] == "add" and keys_of(each["path"]) == self.path for each in self.operations)
        if is_added and isinstance(parent, list):
            fix = "put a `test` of the whole list first, so that the build sees when upstream changes it"
            raise BadPatch("it adds to a list that it does not test", file=self.patch_name, fix=fix)
        found = content.at(self.place)
        only_tests = all(each["op"] == "test" for each in self.operations)
        # `same` takes 1 for 1.0, and a patch may change just that.
        if same(found, self.old) and not only_tests and repr(found) != repr(self.new):
            return State.OLD
        return State.NEW if same(found, self.new) else State.OTHER

    def apply(self, content: KeyedFile) -> None:
        # It runs on the file's own value, so that the order of upstream's keys stays.
        value = _result(self.operations, self.path, content.at(self.place))
        if value is ABSENT:
            content.remove(self.place)
        else:
            content.put(self.place, value)

    def conflict(self, content: KeyedFile) -> ThreeValues:
        """Names a field that both have changed, or else one that upstream has."""
        found = content.at(self.place)
        upstreams = [place for place, _, _ in changes(self.old, found, into_lists=True)]
        contested = [at for at in upstreams if not same(reduce(child, at, self.old), reduce(child, at, self.new))]
        at = next(iter([*contested, *upstreams]), ())
        values = [shown(reduce(child, at, value), _LONGEST_SHOWN) for value in (self.old, self.new, found)]
        if not isinstance(content.parent_of(self.place), dict | list):
            values[-1] = "(absent, and so is what held it)"
        return ThreeValues(pointer((*self.path, *at)), *values)


def value_changes(name: str, patch: Patch) -> list[ValueChange]:
    try:
        start = record_place(patch)
    except JsonPointerException as error:
        raise BadPatch(f"not a JSON pointer: {error}", file=name, place="/at") from None
    groups: dict[Keys, list[Operation]] = {}
    for number, operation in enumerate(patch.operations):
        place = f"/operations/{number}"
        path = _checked_path(operation, name, place)
        tested = next((path[:length] for length in range(len(path) + 1) if path[:length] in groups), None)
        if tested is None and operation["op"] not in ("test", "add"):
            fix = "put a `test` of the old value first, so that the build sees when upstream changes it"
            raise BadPatch("it changes a value that it does not test", file=name, place=place, fix=fix)
        groups.setdefault(path if tested is None else tested, []).append(operation)

    found = []
    for path, operations in groups.items():
        old = operations[0]["value"] if operations[0]["op"] == "test" else ABSENT
        try:
            new = _result(operations, path, old)
        except (jsonpatch.JsonPatchException, JsonPointerException) as error:
            cause = f"its operations do not fit the value that it tests at {pointer(path)!r}: {shown(str(error), 200)}"
            raise BadPatch(cause, file=name) from None
        if new is ABSENT and not (start or path):
            raise BadPatch("it removes the whole file", file=name, fix="use `leave_out` in the recipe for that")
        found.append(ValueChange(name, start, path, operations, old, new))
    return found


def _checked_path(operation: Operation, name: str, place: str) -> Keys:
    if operation.keys() != _KEYS.get(str(operation.get("op"))):
        fix = f"give it an `op` ({', '.join(_KEYS)}), a `path`, and but for `remove` a `value`"
        raise BadPatch("not an operation that a patch may have", file=name, place=place, fix=fix)
    try:
        return keys_of(operation["path"])
    except (JsonPointerException, TypeError):
        fix = 'write "" for the whole record, or keys that each follow a slash'
        raise BadPatch("its path is not a JSON pointer", file=name, place=place, fix=fix) from None


def _result(operations: list[Operation], path: Keys, value: Any) -> Any:
    """Returns what the operations make of the value at `path`. Either may be ABSENT."""
    below = [each | {"path": pointer(("value", *keys_of(each["path"])[len(path) :]))} for each in operations]
    # The outermost test is ours to make, since it goes by `same`.
    steps = [each for each in below if each["op"] != "test" or each["path"] != "/value"]
    holder = jsonpatch.apply_patch({} if value is ABSENT else {"value": value}, steps)
    return child(holder, "value")
