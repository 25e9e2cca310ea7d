"""Reads the users of tau2's four DBs in one form, and finds those whom a task's gold serves."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from benchpin.families.domain import Domain
from benchpin.families.tau2 import variants
from benchpin.families.tau2.layout import DB
from benchpin.families.tau2.rules.facts import FINDERS
from benchpin.families.tau2.rules.faults import script_of, writes_of
from benchpin.readers.values import strings
from benchpin.runtime.benchmarks.tau2.tasks import actions
from benchpin.runtime.places import child, members, select, value_at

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
