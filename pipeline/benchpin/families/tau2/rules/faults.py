"""Provides what tau2's rules share: faults by their place in a domain, and two common kinds of rule."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from benchpin.families.domain import Domain
from benchpin.families.rules import Check, Fault
from benchpin.families.tau2 import variants
from benchpin.families.tau2.answers import Solved, solved_tasks
from benchpin.families.tau2.layout import DB, TASKS
from benchpin.readers.values import strings
from benchpin.runtime.benchmarks.tau2.calls import writes
from benchpin.runtime.benchmarks.tau2.model import Draft
from benchpin.runtime.benchmarks.tau2.tasks import actions, criteria
from benchpin.runtime.places import Place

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
