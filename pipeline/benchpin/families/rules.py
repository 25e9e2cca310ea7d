"""Defines what an audit rule is, and the checks on keyed tables that several families share."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from benchpin.families.domain import Domain
from benchpin.readers.values import strings
from benchpin.runtime.places import Place
from benchpin.runtime.places import select as select

Severity = Literal["error", "warning"]
BY_WORDING = " (judged by wording)"


@dataclass(frozen=True)
class Fault:
    """What a rule found, and where."""

    message: str
    file: str
    """Relative to the domain."""
    place: Place = ()
    scenario: str | None = None
    value: str | None = None
    """What is at fault, such as the missing id. It keeps an acceptance from covering a later, different fault."""


Check = Callable[[Domain], Iterable[Fault]]
_Applies = Callable[[Domain], bool]


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    check: Check
    applies: _Applies | None = None
    """Whether it is meant for a domain. By default it is meant for all of its family's."""


class RuleSet(list[Rule]):
    """A list whose decorators `error(NAME)` and `warning(NAME)` add a function from a domain to its faults."""

    def __init__(self, rules: Iterable[Rule] = (), applies: _Applies | None = None) -> None:
        super().__init__(rules)
        self._applies = applies

    def error(self, name: str, applies: _Applies | None = None) -> Callable[[Check], Check]:
        return partial(self._add, name, "error", applies)

    def warning(self, name: str, applies: _Applies | None = None) -> Callable[[Check], Check]:
        return partial(self._add, name, "warning", applies)

    def by_wording(self, name: str, applies: _Applies | None = None) -> Callable[[Check], Check]:
        """Adds a rule that rests on the words of a sentence. Other words mislead it, so it only warns, and says so."""
        add = self.warning(name, applies)
        return lambda check: add(partial(_marked_as_by_wording, check))

    def _add(self, name: str, severity: Severity, applies: _Applies | None, check: Check) -> Check:
        self.append(Rule(name, severity, check, applies or self._applies))
        return check


def _marked_as_by_wording(check: Check, domain: Domain) -> Iterator[Fault]:
    return (replace(fault, message=fault.message + BY_WORDING) for fault in check(domain))


def duplicate_ids(records: list[Any], file: str) -> Iterator[Fault]:
    seen = set()
    for position, record_id in enumerate(str(record["id"]) for record in records):
        if record_id in seen:
            yield Fault(f"the id {record_id!r} is used twice; the last one wins", file, (position, "id"), record_id)
        seen.add(record_id)


def keyed_tables(db: dict[str, Any]) -> Iterator[tuple[Place, dict[str, dict[str, Any]]]]:
    """Yields each table that maps keys to records. Some DBs wrap it as `{"data": ..., "notes": ...}`."""
    for name, table in db.items():
        place: Place = (name,)
        if isinstance(table, dict) and "data" in table and table.keys() <= {"data", "notes"}:
            place = (name, "data")
            table = table["data"]
        if isinstance(table, dict) and all(isinstance(record, dict) for record in table.values()):
            yield place, table


def id_fields(dbs: Iterable[dict[str, Any]]) -> dict[str, str]:
    """Returns each table's id field: one that equals the key in at least half its records, else `<singular>_id`."""
    votes: dict[str, Counter[str]] = {}
    sizes: Counter[str] = Counter()
    fields = {}
    for db in dbs:
        for place, table in keyed_tables(db):
            name = str(place[0])
            sizes[name] += len(table)
            counter = votes.setdefault(name, Counter())
            for key, record in table.items():
                counter.update(field for field, value in record.items() if value == key)
            conventional = f"{name.removesuffix('s')}_id"
            if not counter and any(conventional in record for record in table.values()):
                fields[name] = conventional
    for name, counter in votes.items():
        for field, count in counter.most_common(1):
            if count >= sizes[name] / 2:
                fields[name] = field
    return fields


def misfiled_records(db: dict[str, Any], fields: dict[str, str]) -> Iterator[tuple[Place, str]]:
    """Yields the place and a message for each record whose id field differs from its key."""
    for place, table in keyed_tables(db):
        field = fields.get(str(place[0]), "")
        for key, record in table.items():
            if str(record.get(field, key)) != key:
                yield (*place, key, field), f"the record under {key!r} has the {field} {record[field]!r}"


def dangling_references(db: dict[str, Any], references: dict[str, str]) -> Iterator[tuple[Place, str, str]]:
    """Yields the place, the id and a message for each reference to a record that the DB lacks.

    `references` maps a dotted path, where `*` is any key or position, to the path of the ids that it may hold.
    """
    for path, target in references.items():
        table, _, _ = target.partition(".")
        if table in db:
            known = {str(value) for _, value in select(db, target)}
            for place, value in select(db, path):
                if value is not None and str(value) not in known:
                    yield place, str(value), f"{value!r} is not in {table}"


def residue(value: Any, pattern: re.Pattern[str]) -> Iterator[tuple[Place, str]]:
    """Yields each match of the pattern in the strings of a value, with its place."""
    for place, text in strings(value):
        yield from ((place, match[0]) for match in pattern.finditer(text))
