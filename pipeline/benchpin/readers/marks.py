"""A mark is a short digest of what a record holds. Whatever names a record by its position also gives its mark."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from benchpin.errors import BenchpinError, Mismatch
from benchpin.runtime.places import shown

_DIGITS = 16
_ENCODER = json.JSONEncoder(sort_keys=True)
_MARKED = re.compile(rf"(?s)(.+)@([0-9a-f]{{{_DIGITS}}})")


class Unrecorded(BenchpinError):
    """Something goes by position, and does not say what stands there."""

    def __init__(self, what: str, held: Any, remedy: str, *, file: str = "", place: str = "") -> None:
        cause = f"{what} goes by position, and does not record what stands there, which is now {shown(held, 300)}"
        fix = (
            f"if that is what it means, {remedy}; "
            "if it was written for another commit, put that commit back, and run `benchpin upgrade`"
        )
        super().__init__(cause, file=file, place=place, fix=fix)


class Lost(Mismatch):
    """Upstream no longer has what a position held. Another record may stand there, so no fix names it."""

    def __init__(self, what: str, remedy: str, *, file: str = "", place: str = "") -> None:
        cause = f"what {what} held is no longer there as it was, and another record may stand in its place"
        super().__init__(cause, file=file, place=place, fix=f"look up what became of it; then {remedy}")


def mark_of(value: Any) -> str:
    return hashlib.sha256(_ENCODER.encode(value).encode()).hexdigest()[:_DIGITS]


def marks_of(values: Sequence[Any], setting: Callable[[int], Any] = lambda position: None) -> list[str]:
    """Gives each value a mark of its own. That of a repeated one also covers its setting, and its rank among equals.

    So a mark never passes to a twin: it is lost once upstream adds or removes one.
    """
    plain = list(map(mark_of, values))
    counts = Counter(plain)
    marks = [
        mark if counts[mark] == 1 else mark_of([mark, counts[mark], setting(at)]) for at, mark in enumerate(plain)
    ]
    seen: Counter[str] = Counter()
    for position, mark in enumerate(marks):
        seen[mark] += 1
        if seen[mark] > 1:
            marks[position] = mark_of([mark, seen[mark]])
    return marks


def split_mark(name: str) -> tuple[str, str]:
    """Splits `ID@MARK`. A plain id has an empty mark."""
    found = _MARKED.fullmatch(name)
    return (found[1], found[2]) if found else (name, "")


def identity_of(name: str) -> str:
    """Returns what a name goes by: `@MARK` if it has a mark, and else the id."""
    _, mark = split_mark(name)
    return f"@{mark}" if mark else name


def with_mark(name: str, mark: str) -> str:
    return f"{name}@{mark}" if mark else name


def is_a_count(ids: Sequence[Any]) -> bool:
    """Tells whether ids only number the rows, so that upstream may well number them anew."""
    first = str(ids[0]) if len(ids) > 1 else ""
    return first.isdecimal() and all(str(key) == str(int(first) + step) for step, key in enumerate(ids))
