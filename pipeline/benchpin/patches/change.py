"""Reads a patch as changes, each of which knows the old content and the new: hunks of a text, or values of JSON."""

from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import reduce
from typing import Any, NamedTuple, Protocol

import jsonpatch
from jsonpointer import JsonPointerException

from benchpin.errors import BenchpinError, Mismatch
from benchpin.formats.manifest import Patch
from benchpin.patches.records import KeyedFile, Keys, keys_of, record_place
from benchpin.readers.values import pointer
from benchpin.runtime.places import ABSENT, changes, child, same, shown


class BadPatch(BenchpinError):
    """A patch that could apply to no data."""

    def __init__(self, cause: str, *, file: str, place: str = "", fix: str = "") -> None:
        fix = fix or "correct it; or delete it, and declare the edit again with `benchpin patch`"
        super().__init__(cause, file=file, place=place, fix=fix)


SETTLE = "run `benchpin bump`, which shows every conflict, and settles each with --ours or --theirs"


class Conflict(Mismatch):
    """A patch that does not fit the data any more."""


class State(Enum):
    """What some content has where a change is."""

    OLD = auto()
    NEW = auto()
    OTHER = auto()


class ThreeValues(NamedTuple):
    """A conflict, in words."""

    where: str
    old: str
    ours: str
    upstreams: str


class Change(Protocol):
    def state(self, content: Any) -> State: ...

    def apply(self, content: Any) -> None:
        """Changes content whose state is OLD, in place."""

    def conflict(self, content: Any) -> ThreeValues: ...


_LONGEST_SHOWN = 2000
_HEADERS = ("diff ", "index ", "--- ", "+++ ")


@dataclass(frozen=True)
class Hunk:
    lines: list[str]
    """Each line after its mark: a space, `-` or `+`."""

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]

    @property
    def new(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "-"]

    def reversed(self) -> "Hunk":
        return Hunk([{"-": "+", "+": "-"}.get(line[0], " ") + line[1:] for line in self.lines])

    def state(self, content: list[str]) -> State:
        """Where the text has both sides, the shorter one is there only as a part of the longer."""
        olds = self._starts(self.old, content)
        news = self._starts(self.new, content)
        if len(olds) == 1 and (not news or len(self.old) > len(self.new)):
            return State.OLD
        if len(news) == 1 and (not olds or len(self.new) > len(self.old) or self.old == self.new):
            return State.NEW
        return State.OTHER

    def apply(self, content: list[str]) -> None:
        [start] = self._starts(self.old, content)
        content[start : start + len(self.old)] = self.new

    def conflict(self, content: list[str]) -> ThreeValues:
        start, lines = self.most_alike(content)
        values = [shown("\n".join(each), _LONGEST_SHOWN) for each in (self.old, self.new, lines or [])]
        if lines is None:
            values[-1] = "(nothing like these lines)"
        elif lines == self.old:
            values[-1] = "(the old lines, but no longer alone in their place: it has them twice, or ours too)"
        return ThreeValues(f"near line {start + 1}", *values)

    def most_alike(self, content: list[str]) -> tuple[int, list[str] | None]:
        """Returns the lines of the text that are most like the old ones, if any are, and where they start."""
        if starts := self._starts(self.old, content):
            return starts[0], self.old
        windows = [content[start : start + len(self.old)] for start in range(len(content))] or [[]]
        likeness = [_likeness("\n".join(self.old), "\n".join(window)) for window in windows]
        start = likeness.index(max(likeness))
        return start, windows[start] if any(likeness[start]) else None

    def _starts(self, block: list[str], content: list[str]) -> list[int]:
        """As in git, a hunk that only adds or only removes is at the file's edge where it has no context."""
        starts = starts_of(block, content)
        marks = [line[0] for line in self.lines]
        if not {"-", "+"} <= set(marks):
            if marks[0] != " ":
                starts = [at for at in starts if at == 0]
            if marks[-1] != " ":
                starts = [at for at in starts if at + len(block) == len(content)]
        return starts


def starts_of(block: list[str], lines: list[str]) -> list[int]:
    """Looks for the longest line first, since that is seldom repeated."""
    if not block:
        return list(range(len(lines) + 1))
    longest = max(block, key=len)
    offset = block.index(longest)
    found: list[int] = []
    with suppress(ValueError):
        while True:
            found.append(lines.index(longest, found[-1] + 1 if found else offset))
    return [at - offset for at in found if lines[at - offset : at - offset + len(block)] == block]


def _likeness(one: str, other: str) -> tuple[float, float]:
    """Goes by the words, and then by the letters. Less than half in common counts as nothing."""
    words = SequenceMatcher(None, one.split(), other.split()).ratio()
    letters = SequenceMatcher(None, one, other).quick_ratio()
    return (words if words >= 0.5 else 0, letters if letters >= 0.5 else 0)


def hunks(name: str, patch: Patch) -> list[Hunk]:
    groups: list[list[str]] = [[]]
    first_hunk = next((number for number, line in enumerate(patch.diff) if line.startswith("@@")), 0)
    for number, line in enumerate(patch.diff):
        if line.startswith("@@"):
            groups.append([])
        elif line.startswith("\\") or (number < first_hunk and line.startswith(_HEADERS)):
            continue  # As in a diff that was pasted from git.
        elif line[:1] in " -+" and not set(line) & set("\r\n") and line.encode(errors="ignore").decode() == line:
            groups[-1].append(line or " ")
        else:
            fix = "give each line of text a string of its own, which begins with a space, `-` or `+`"
            raise BadPatch("not a line of a unified diff", file=name, place=f"/diff/{number}", fix=fix)
    return [Hunk(lines) for lines in groups if lines]


Operation = dict[str, Any]

_KEYS = {
    "test": {"op", "path", "value"},
    "replace": {"op", "path", "value"},
    "add": {"op", "path", "value"},
    "remove": {"op", "path"},
}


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
