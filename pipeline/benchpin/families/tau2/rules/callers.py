"""Holds what a caller is told about themselves against the user whom the gold serves.

The script means a wrong fact if the caller has the right one too, or if a gold lookup tries the wrong one.
A script may give the right one in any form, such as spelt out, so no finding here is an error.
"""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet
from benchpin.families.tau2 import variants
from benchpin.families.tau2.layout import TASKS
from benchpin.families.tau2.rules.calls import known_ids
from benchpin.families.tau2.rules.shared import (
    FINDERS,
    Profile,
    has_variant,
    in_task,
    profiles,
    script_of,
    served_users,
    text_of,
    values_in,
    writes_of,
)
from benchpin.families.tau2.scenarios import has_model
from benchpin.runtime.benchmarks.tau2.tasks import actions
from benchpin.runtime.places import as_text, select, value_at

RULES = RuleSet(applies=has_variant)

# The facts that are enough for the agent to find a caller in the DB.
_LOGINS: dict[str, list[tuple[str, ...]]] = {
    "airline": [("user id",)],
    "retail": [("user id",), ("email",), ("name", "zip code")],
    "telecom": [("phone number",), ("name", "birth date")],
    "banking": list(combinations(("email", "zip code", "birth date", "phone number"), 2)),
}
_KINDS = {
    "airline": ("user id", "name", "email", "birth date"),
    "retail": ("user id", "name", "email", "zip code"),
    "telecom": ("name", "email", "zip code", "birth date", "phone number"),
    "banking": ("name", "email", "zip code", "birth date", "phone number"),
}
# Much else has these shapes, so they are read from `known_info` alone where a task has it.
_OF_COMMON_SHAPE = ("name", "zip code")


class _Mismatch(NamedTuple):
    kind: str
    written: str
    is_explained: bool
    """Whether the gold tries it, or the user's records hold it, as they do a passenger's birth date."""


class _Caller:
    """A task's caller, taken to be one user."""

    def __init__(self, domain: Domain, task: dict[str, Any], user: Profile) -> None:
        self.user = user
        self._domain = domain
        self._task = task
        self._script = script_of(task)
        self._variant = variants.variant_of(domain)
        kinds = [kind for kind in _KINDS[self._variant] if kind in user.facts]
        self._mismatches = [mismatch for kind in kinds for mismatch in self._mismatches_of(kind)]

    @property
    def in_the_way_of_login(self) -> list[_Mismatch]:
        """Returns the wrong facts that leave the agent no way to find the user whom the gold writes for."""
        logins = _LOGINS[self._variant]
        if not writes_of(self._task) or any(all(map(self._can_give, login)) for login in logins):
            return []
        return [each for each in self._mismatches if any(each.kind in login for login in logins)]

    @property
    def other_mismatches(self) -> list[_Mismatch]:
        in_the_way = self.in_the_way_of_login
        return [each for each in self._mismatches if not each.is_explained and each not in in_the_way]

    def _can_give(self, kind: str) -> bool:
        right = self.user.facts.get(kind)
        if right is None:
            return False
        if kind == "name":  # It may stand only inside the user id.
            return _words(right) <= _words(self._script.replace("_", " "))
        return self._is_told(kind)

    def _is_told(self, kind: str) -> bool:
        right = self.user.facts[kind]
        if kind == "name":
            return _words(right) <= _words(re.sub(r"\S*@\S*", " ", self._script))
        is_as_stored = re.search(rf"(?ai)(?<![\w.]){re.escape(right)}(?!\w)", self._script) is not None
        return is_as_stored or not values_in(right, kind).isdisjoint(values_in(self._script, kind))

    def _mismatches_of(self, kind: str) -> Iterator[_Mismatch]:
        if self._is_told(kind):
            return
        known_info = value_at(self._task, "user_scenario.instructions.known_info")
        told = str(known_info) if known_info and kind in _OF_COMMON_SHAPE else self._script
        for fact in dict.fromkeys(FINDERS[kind](told)):
            # Words that are nobody's name count only where they stand beside the right zip code, and block the login.
            may_be_no_name = kind == "name" and profiles(self._domain).name_words.isdisjoint(fact.written.split())
            if may_be_no_name and not self._can_give("zip code"):
                continue
            if not _holds(text_of(writes_of(self._task)), kind, fact.value):  # Such as the zip code of a new address.
                in_records = text_of([actions(self._task), self.user.records])
                is_explained = _holds(in_records, kind, fact.value) or self._is_tried_in_vain(fact.written)
                yield _Mismatch(kind, fact.written, is_explained or may_be_no_name)

    def _is_tried_in_vain(self, email: str) -> bool:
        """Tasks share their callers, and some leave the lookups out of their gold."""
        domain = self._domain
        path = "*.evaluation_criteria.actions.*.arguments.email"
        tried = domain.once("emails", lambda: {as_text(each) for _, each in select(domain.value(TASKS), path)})
        return email in tried and not profiles(domain).named_by([email], {})


def _words(text: str) -> set[str]:
    return set(re.findall(r"(?a)\w+", text.lower()))


def _holds(text: str, kind: str, value: str) -> bool:
    return _words(value) <= _words(text) if kind == "name" else value in values_in(text, kind)


def _callers(domain: Domain) -> list[tuple[int, _Caller]]:
    """Returns each task's position and caller. Of several users, it is the one whom the script fits best."""

    def find() -> Iterator[tuple[int, _Caller]]:
        for position, task in enumerate(domain.value(TASKS)):
            callers = [_Caller(domain, task, user) for user in served_users(domain, task)]
            if callers:
                yield position, min(callers, key=lambda each: len(each.in_the_way_of_login + each.other_mismatches))

    return domain.once("callers", lambda: list(find()))


def _contradiction(user: Profile, mismatch: _Mismatch) -> str:
    kind, written, _ = mismatch
    whose = "the gold serves" if kind == "user id" else f"the DB gives {user.id}"
    return f"the caller has the {kind} {written}, and {whose} {user.facts[kind]}"


@RULES.by_wording("caller-cannot-log-in")
def _caller_cannot_log_in(domain: Domain) -> Iterator[Fault]:
    for position, caller in _callers(domain):
        for mismatch in caller.in_the_way_of_login:
            message = f"{_contradiction(caller.user, mismatch)}, so the agent cannot identify them"
            yield in_task(domain, (position, "user_scenario"), message, mismatch.written)


@RULES.by_wording("caller-contradicts-db")
def _caller_contradicts_db(domain: Domain) -> Iterator[Fault]:
    for position, caller in _callers(domain):
        for mismatch in caller.other_mismatches:
            message = _contradiction(caller.user, mismatch)
            yield in_task(domain, (position, "user_scenario"), message, mismatch.written)


class _Kind(NamedTuple):
    name: str
    shape: str
    has_owner: bool = True
    lookalike: str = ""
    """The shape of the words and numbers that are taken for such an id only where one is nearly the same."""

    def ids_in(self, value: Any) -> list[str]:
        return list(dict.fromkeys(re.findall(rf"(?a)\b{self.shape}\b", text_of(value))))


_PAYMENT = _Kind("payment method", r"(?:credit_card|gift_card|certificate|paypal)_\d+")
_KINDS_OF_ID = {
    "airline": (
        _Kind("reservation", r"(?!HAT\d{3})[A-Z0-9]{6}", lookalike=r"[A-Z]+|\d+|\d+[A-Z]+"),
        _Kind("flight", r"HAT\d{3}", has_owner=False),
        _PAYMENT,
    ),
    "retail": (
        _Kind("order", r"W\d+"),
        _Kind("item or product", r"\d{10}", has_owner=False, lookalike=".*"),
        _PAYMENT,
    ),
}


def _differ_by_one(one: str, other: str) -> bool:
    return len(one) == len(other) and sum(left != right for left, right in zip(one, other, strict=True)) == 1


def _ids_in_db(domain: Domain) -> set[str]:
    return domain.once("all ids", lambda: {key.lstrip("#") for keys in known_ids(domain).values() for key in keys})


def _wrong_ids(domain: Domain, task: dict[str, Any], users: list[Profile], kind: _Kind) -> Iterator[str]:
    """The script means a wrong id if the gold tries it, if the caller has a right one too, or if none is needed."""
    told = kind.ids_in(task["user_scenario"])
    if not told:
        return
    in_db = _ids_in_db(domain)
    tried = kind.ids_in([action.get("arguments") for action in actions(task)])
    own = kind.ids_in([user.records for user in users]) if kind.has_owner and users else in_db
    wrong = [key for key in told if key not in tried and key not in own]
    untold = [key for key in tried if key not in told]
    lacks_a_right_one = wrong == told and bool(tried or writes_of(task))
    for key in wrong:
        may_be_no_id = key not in in_db and re.fullmatch(kind.lookalike, key)
        if any(_differ_by_one(key, right) for right in untold) or (lacks_a_right_one and not may_be_no_id):
            yield key


def _unknown_logins(task: dict[str, Any]) -> Iterator[tuple[str, str]]:
    tried = text_of(actions(task))
    for kind in ("user id", "email"):
        facts = dict.fromkeys(FINDERS[kind](script_of(task)))
        yield from ((kind, fact.written) for fact in facts if fact.written not in tried)


@RULES.warning("caller-wrong-id", applies=has_model)
def _caller_wrong_id(domain: Domain) -> Iterator[Fault]:
    for position, task in enumerate(domain.value(TASKS)):
        users = served_users(domain, task)
        found = [] if users else list(_unknown_logins(task))
        for kind in _KINDS_OF_ID[variants.variant_of(domain)]:
            found += [(kind.name, key) for key in _wrong_ids(domain, task, users, kind)]
        for name, key in found:
            fault = f"is not {users[0].id}'s" if users and key in _ids_in_db(domain) else "the DB lacks"
            yield in_task(domain, (position, "user_scenario"), f"the caller has the {name} {key}, which {fault}", key)
