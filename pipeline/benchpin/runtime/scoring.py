"""Defines a run as a harness reports it, and its score."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from .listing import Patch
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


class Call(NamedTuple):
    name: str
    arguments: dict[str, Any] | None
    """This is None if the call's arguments are not a JSON object."""


@dataclass(frozen=True)
class Run:
    calls: list[Call] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    db: dict[str, Any] | None = None
    user_db: dict[str, Any] | None = None
    expected_db: dict[str, Any] | None = None
    judge: Callable[[str], bool | None] | None = None


def read_call(call: Any) -> Call:
    """Reads a call from a mapping or an SDK's object, plain or nested under `function`. It never raises."""

    def part(owner: Any, key: str) -> Any:
        return owner.get(key) if isinstance(owner, Mapping) else getattr(owner, key, None)

    call = part(call, "function") or call
    name = part(call, "name")
    arguments = part(call, "arguments")
    if arguments is None:
        arguments = {}
    elif isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            arguments = None
    return Call(name if isinstance(name, str) else "", dict(arguments) if isinstance(arguments, Mapping) else None)


def db_check(name: str, differences: Iterator[tuple[Place, Any, Any]]) -> Check:
    """Returns a check that passes if there are no differences. Each is a place, the expected value and the run's."""
    first = list(islice(differences, _FIELDS_SHOWN + 1))
    lines = [f"{dotted(place)} is {shown(found)}, expected {shown(expected)}" for place, expected, found in first]
    if len(lines) > _FIELDS_SHOWN:
        lines[-1] = "and more"
    return Check(name, not lines, "; ".join(lines) or "it is as expected")
