"""Holds the ids in a caller's script against the DB, and against the records of the user whom the gold serves."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet
from benchpin.families.tau2 import variants
from benchpin.families.tau2.answers import has_model
from benchpin.families.tau2.layout import TASKS
from benchpin.families.tau2.rules.facts import FINDERS
from benchpin.families.tau2.rules.faults import in_task, script_of, text_of, writes_of
from benchpin.families.tau2.rules.ids import known_ids
from benchpin.families.tau2.rules.profiles import Profile, served_users
from benchpin.runtime.benchmarks.tau2.tasks import actions

RULES = RuleSet(applies=has_model)


class _Kind(NamedTuple):
    name: str
    shape: str
    has_owner: bool = True
    lookalike: str = ""
    """The shape of the words and numbers that are taken for such an id only where one is nearly the same."""

    def ids_in(self, value: Any) -> list[str]:
        return list(dict.fromkeys(re.findall(rf"(?a)\b{self.shape}\b", text_of(value))))


_PAYMENT = _Kind("payment method", r"(?:credit_card|gift_card|certificate|paypal)_\d+")
_KINDS = {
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


@RULES.warning("caller-wrong-id")
def _caller_wrong_id(domain: Domain) -> Iterator[Fault]:
    for position, task in enumerate(domain.value(TASKS)):
        users = served_users(domain, task)
        found = [] if users else list(_unknown_logins(task))
        for kind in _KINDS[variants.variant_of(domain)]:
            found += [(kind.name, key) for key in _wrong_ids(domain, task, users, kind)]
        for name, key in found:
            fault = f"is not {users[0].id}'s" if users and key in _ids_in_db(domain) else "the DB lacks"
            yield in_task(domain, (position, "user_scenario"), f"the caller has the {name} {key}, which {fault}", key)
