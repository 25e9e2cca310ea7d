"""Provides what tau2's rules share: faults by their place, common kinds of rule, and the facts about a person."""

import calendar
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

from benchpin.families.domain import Domain
from benchpin.families.rules import Check, Fault
from benchpin.families.tau2 import variants
from benchpin.families.tau2.layout import DB, TASKS
from benchpin.families.tau2.scenarios import Solved, solved_tasks
from benchpin.readers.values import strings
from benchpin.runtime.benchmarks.tau2.model import Draft, writes
from benchpin.runtime.benchmarks.tau2.tasks import actions, criteria
from benchpin.runtime.places import Place, child, members, select, value_at

Objection = tuple[str, str]
"""The message, and the value at fault."""


class Write(NamedTuple):
    """A gold call that writes to the DB and succeeds."""

    tool: str
    arguments: dict[str, Any]
    db: Draft
    """The DB just before the call."""
    solved: Solved


def in_task(domain: Domain, place: Place, message: str, value: str | None = None) -> Fault:
    return Fault(message, TASKS, place, str(domain.value(TASKS)[place[0]]["id"]), value)


def in_action(domain: Domain, task: int, action: int, message: str, value: str | None = None) -> Fault:
    return in_task(domain, (task, "evaluation_criteria", "actions", action), message, value)


def in_db(domain: Domain, place: Place, message: str, value: str) -> Fault:
    shard = domain.shards(DB).get(str(place[0]))
    return Fault(message, shard or DB, place[1:] if shard else place, value=value)


def has_variant(domain: Domain) -> bool:
    return bool(variants.variant_of(domain))


def only(*names: str) -> Callable[[Domain], bool]:
    return lambda domain: variants.variant_of(domain) in names


def script_of(task: dict[str, Any]) -> str:
    """Returns all that the caller is told."""
    return text_of(task["user_scenario"])


def writes_of(task: dict[str, Any]) -> list[dict[str, Any]]:
    return [action for action in actions(task) if writes(action["name"])]


def in_criteria(position: int, task: dict[str, Any], key: str) -> Iterator[tuple[Place, str]]:
    """Yields each text under a key of a task's criteria, with its place among the tasks."""
    return strings(criteria(task).get(key), (position, "evaluation_criteria", key))


def text_of(value: Any) -> str:
    return "\n".join(text for _, text in strings(value))


def on_writes(*tools: str) -> Callable[[Callable[[Write], Iterator[Objection]]], Check]:
    """Makes a rule from a function that checks one successful gold call of any of these tools."""

    def check(objections: Callable[[Write], Iterator[Objection]], domain: Domain) -> Iterator[Fault]:
        for solved in solved_tasks(domain):
            for step in solved.successful_steps:
                if step.call.name in tools:
                    write = Write(step.call.name, solved.answer.world.arguments_of(step.call), step.before, solved)
                    for message, value in objections(write):
                        yield in_action(domain, solved.position, step.position, message, value)

    return lambda objections: partial(check, objections)


def policy_changed(known: str) -> Check:
    """Makes a rule that reports a policy other than the one whose words have a SHA-256 that starts with `known`."""

    def check(domain: Domain) -> Iterator[Fault]:
        words = " ".join(domain.text("policy.md").split())
        digest = hashlib.sha256(words.encode()).hexdigest()[: len(known)]
        if digest != known:
            message = "the policy rules were written from another text of this policy, so they may be wrong about it"
            yield Fault(message, "policy.md", value=digest)

    return check


MONTHS = {calendar.month_name[number].lower(): number for number in range(1, 13)}
MONTHS |= {calendar.month_abbr[number].lower(): number for number in range(1, 13)}

_EMAIL = re.compile(r"(?ai)[a-z\d]\w*(?:[.+-]\w+)*@(?:[\w-]+\.)+[a-z]+")
_USER_ID = re.compile(r"(?ai)\b(?!credit_card_|gift_card_)[a-z]+_[a-z]+_\d+\b")
_ZIP = re.compile(r"(?a)(?<![\w$#.-])(?:\d{5}|\d(?:[ -]\d){4})(?!\w|[.,]\d)")
_PHONE = re.compile(r"(?a)(?<!\w)(?:\+?1)?\(?(\d{3})(?:\) ?|[-. ])?(\d{3})[-. ]?(\d{4})(?!\w)")
_NAME = re.compile(r"(?a)\b(?=([A-Z][a-z]\w* [A-Z][a-z]\w*)\b)")
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(rf"(?ai)\b{pattern}\b")
    for pattern in (
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
        r"(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{4})",
        rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
        rf"{_DAY} (?:of )?{_MONTH},? (?P<year>\d{{4}})",
    )
]
_LATEST_BIRTH_YEAR = 2010  # A later date is that of a trip, an order or an account.


class Fact(NamedTuple):
    written: str
    value: str
    """The same for every way of writing it."""


def _emails(text: str) -> Iterator[Fact]:
    return (Fact(found, found.lower()) for found in (_EMAIL.findall(text) if "@" in text else ()))


def _user_ids(text: str) -> Iterator[Fact]:
    return (Fact(found, found.lower()) for found in _USER_ID.findall(_EMAIL.sub(" ", text)))


def _zip_codes(text: str) -> Iterator[Fact]:
    return (Fact(found, re.sub("[ -]", "", found)) for found in _ZIP.findall(text))


def _phone_numbers(text: str) -> Iterator[Fact]:
    return (Fact(match[0], "".join(match.groups())) for match in _PHONE.finditer(text))


def _names(text: str) -> Iterator[Fact]:
    """Yields each two capitalized words, of which only some are names."""
    return (Fact(found, found.lower()) for found in _NAME.findall(text))


def _birth_dates(text: str) -> Iterator[Fact]:
    for pattern in _DATES:
        for match in pattern.finditer(text):
            month = MONTHS.get(match["month"].lower()) or int(match["month"])
            if int(match["year"]) <= _LATEST_BIRTH_YEAR:
                yield Fact(match[0], f"{match['year']}-{month}-{int(match['day'])}")


FINDERS: dict[str, Callable[[str], Iterator[Fact]]] = {
    "user id": _user_ids,
    "name": _names,
    "email": _emails,
    "zip code": _zip_codes,
    "birth date": _birth_dates,
    "phone number": _phone_numbers,
}


@lru_cache(maxsize=1000)  # Many tasks share a script.
def values_in(text: str, kind: str) -> frozenset[str]:
    return frozenset(fact.value for fact in FINDERS[kind](text))


_USERS = {"telecom": "customers", "banking": "users.data"}
_OWN_RECORDS = {"airline": "reservations", "retail": "orders"}
_ADDED_USERS = "initial_state.initialization_data.agent_data.users"


@dataclass(frozen=True)
class Profile:
    id: str
    facts: dict[str, str]
    """The user's id, name, email, zip code, birth date and phone number, as far as the DB has them."""
    keys: frozenset[str]
    """The values by which a call can name the user, or a record of theirs."""
    records: list[Any]
    """The user's own record, and their orders, reservations or lines."""


class Profiles:
    def __init__(self, domain: Domain) -> None:
        self._variant = variants.variant_of(domain)
        self._db = domain.db(DB)
        users = value_at(self._db, _USERS.get(self._variant, "users"))
        self._all = [self._profile(key, user) for key, user in members(users)]
        self._by_key = {key: profile for profile in self._all for key in profile.keys}
        self.name_words = {word for profile in self._all for word in profile.facts.get("name", "").split()}

    def named_by(self, values: Iterable[str], task: dict[str, Any]) -> list[Profile]:
        """Returns the users whom these values name, with what the task changes about them before it starts."""
        added = value_at(task, f"{_ADDED_USERS}.data") or value_at(task, _ADDED_USERS) or {}
        by_key = dict.fromkeys(values)
        users = {self._by_key[value].id: self._by_key[value] for value in by_key if value in self._by_key}
        for key, changes in members(added):
            if isinstance(changes, dict):
                before = self._by_key[key].records[0] if key in self._by_key else {}
                profile = self._profile(key, before | changes)
                if key in users or not profile.keys.isdisjoint(by_key):
                    users[key] = profile
        return list(users.values())

    def _profile(self, key: str | int, user: dict[str, Any]) -> Profile:
        user_id = str(user.get("customer_id", key))
        address = user.get("address")
        in_address = re.search(r"[0-9]{5}$", address) if isinstance(address, str) else None
        name = user.get("name") or user.get("full_name")
        given = {
            "user id": user_id,
            "name": f"{name.get('first_name')} {name.get('last_name')}" if isinstance(name, dict) else name,
            "email": user.get("email"),
            "zip code": in_address[0] if in_address else child(address, "zip") or child(address, "zip_code"),
            "birth date": user.get("dob") or user.get("date_of_birth"),
            "phone number": user.get("phone_number"),
        }
        facts = {kind: str(value) for kind, value in given.items() if value}
        own = self._own_records(user)
        keys = {user_id, *own, *(facts[kind] for kind in ("email", "phone number") if kind in facts)}
        keys |= {str(number) for _, number in select(own, "*.phone_number")}
        keys.add(_name_and_zip(facts.get("name"), facts.get("zip code")))
        return Profile(user_id, facts, frozenset(keys), [user, *own.values()])

    def _own_records(self, user: dict[str, Any]) -> dict[str, Any]:
        if self._variant == "telecom":
            line_ids = user.get("line_ids") or []
            return {line["line_id"]: line for _, line in select(self._db, "lines.*") if line["line_id"] in line_ids}
        table = _OWN_RECORDS.get(self._variant, "")
        return {str(key): child(self._db.get(table), key) for _, key in select(user, f"{table}.*")}


def profiles(domain: Domain) -> Profiles:
    return domain.once("profiles", lambda: Profiles(domain))


def served_users(domain: Domain, task: dict[str, Any]) -> list[Profile]:
    """Returns the users whom the gold writes for; else those whom it looks up; else those whom the script names."""
    named_by = profiles(domain).named_by
    if users := named_by(_values_of(writes_of(task)), task):
        return users
    set_up = [call for _, call in select(task, "initial_state.initialization_actions.*")]
    if users := named_by(_values_of([*actions(task), *set_up]), task):
        return users
    script = script_of(task)
    return named_by([fact.value for kind in ("user id", "email") for fact in FINDERS[kind](script)], task)


def _name_and_zip(name: Any, zip_code: Any) -> str:
    return json.dumps([name, zip_code])


def _values_of(calls: Iterable[dict[str, Any]]) -> list[str]:
    """Returns the values by which these calls may name a user."""
    values = []
    for call in calls:
        given = call.get("arguments") or {}
        values += [value for _, value in strings(given)]
        values.append(_name_and_zip(f"{given.get('first_name')} {given.get('last_name')}", given.get("zip")))
    return values
