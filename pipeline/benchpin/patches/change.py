"""Defines what a patch is made of: changes, each of which knows the old content and the new."""

from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from benchpin.errors import BenchpinError, Mismatch


class BadPatch(BenchpinError):
    """A patch that could apply to no data."""

    def __init__(self, cause: str, *, file: str, place: str = "", fix: str = "") -> None:
        fix = fix or "correct it; or delete it, and declare the edit again with `benchpin patch`"
        super().__init__(cause, file=file, place=place, fix=fix)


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
