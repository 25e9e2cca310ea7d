"""Defines a run as a harness reports it, and its score."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from .listing import Patch
from .logs import Call
from .places import Place, dotted, shown

_FIELDS_SHOWN = 3


@dataclass(frozen=True)
class Check:
    """Holds one component of a score: its `name`, its `verdict` (None if it could not be judged) and the `reason`."""

    name: str
    verdict: bool | None
    reason: str

    @property
    def passed(self) -> bool | None:
        """Returns the verdict, under the name that a `Score` gives it."""
        return self.verdict


@dataclass(frozen=True)
class Score:
    """Holds the `checks` of one run. `passed` is False if any failed, else None if any is undecided, else True.

    With `patches` or `own_steps`, as the scenario has them, the score may not compare with one of upstream's.
    """

    passed: bool | None
    checks: list[Check]
    patches: list[Patch] = field(default_factory=list)
    own_steps: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, checks: Iterable[Check]) -> "Score":
        """Returns the score that these checks add up to."""
        checks = list(checks)
        verdicts = {check.verdict for check in checks}
        if False in verdicts:
            return cls(False, checks)
        return cls(None if None in verdicts else True, checks)

    def __bool__(self) -> bool:
        return self.passed is True


@dataclass(frozen=True)
class Run:
    calls: list[Call] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    db: dict[str, Any] | None = None
    user_db: dict[str, Any] | None = None
    expected_db: dict[str, Any] | None = None
    judge: Callable[[str], bool | None] | None = None
    ended: Any = None
    unreadable: str | None = None
    """This says why the log could not be read. There are then no calls and no words."""


def db_check(name: str, differences: Iterator[tuple[Place, Any, Any]]) -> Check:
    """Returns a check that passes if there are no differences. Each is a place, the expected value and the run's."""
    first = list(islice(differences, _FIELDS_SHOWN + 1))
    lines = [f"{dotted(place)} is {shown(found)}, expected {shown(expected)}" for place, expected, found in first]
    if len(lines) > _FIELDS_SHOWN:
        lines[-1] = "and more"
    return Check(name, not lines, "; ".join(lines) or "it is as expected")
