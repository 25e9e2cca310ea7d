"""Defines a run as a harness reports it, and its score."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal

from .listing import Patch
from .logs import Call
from .places import Place, dotted, shown

_FIELDS_SHOWN = 3


@dataclass(frozen=True)
class Check:
    """Holds one component of a score: its `name`, its `verdict` (None if it could not be judged) and the `reason`.

    Its `source` is `recorded` if the verdict was taken from a file of runs, and otherwise `worked out`.
    """

    name: str
    verdict: bool | None
    reason: str
    source: Literal["worked out", "recorded"] = "worked out"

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

    def with_checks(self, checks: list[Check]) -> "Score":
        """Returns the same run's score by these checks."""
        return replace(self, passed=self.of(checks).passed, checks=checks)

    def __bool__(self) -> bool:
        return self.passed is True


@dataclass(frozen=True)
class Run:
    """Holds what the harness gave. None means that it is not known, and an empty list that there was nothing."""

    calls: list[Call] | None = None
    said: list[str] | None = None
    beside_summary: list[Call] | None = None
    """As in a `Log`, this is None unless `calls` are NeMo's summary."""
    db: dict[str, Any] | None = None
    user_db: dict[str, Any] | None = None
    expected_db: dict[str, Any] | None = None
    judge: Callable[[str], bool | None] | None = None
    ended: Any = None
    unreadable: str | None = None
    """This says why the log could not be read. There are then no calls and no words."""


def unlike_the_seed(label: str, db: dict[str, Any], seed: dict[str, Any]) -> str | None:
    """Returns why `db` cannot have come from the seed, or None. No tool drops a table, or every record."""
    tables = {name: table for name, table in seed.items() if isinstance(table, dict | list) and table}
    for name, table in tables.items():
        if not isinstance(db.get(name), dict if isinstance(table, dict) else list | tuple):
            return f"`{label}` is no DB of this domain: it lacks the table {name}, and has {shown(list(db))}"
    keyed = {name: table for name, table in tables.items() if isinstance(table, dict)}
    if keyed and all(table.keys().isdisjoint(db[name]) for name, table in keyed.items()):
        return f"`{label}` is no DB of this scenario: it has none of the seed's records"
    return None


def db_check(name: str, differences: Iterator[tuple[Place, Any, Any]]) -> Check:
    """Returns a check that passes if there are no differences. Each is a place, the expected value and the run's."""
    first = list(islice(differences, _FIELDS_SHOWN + 1))
    lines = [f"{dotted(place)} is {shown(found)}, expected {shown(expected)}" for place, expected, found in first]
    if len(lines) > _FIELDS_SHOWN:
        lines[-1] = "and more"
    return Check(name, not lines, "; ".join(lines) or "it is as expected")
