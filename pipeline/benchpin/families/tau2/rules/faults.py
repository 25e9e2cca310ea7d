"""Faults by their place in a tau2 domain."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

from benchpin.families.domain import Domain
from benchpin.families.rules import Check, Fault
from benchpin.families.tau2 import variants
from benchpin.families.tau2.answers import Solved, solved_tasks
from benchpin.families.tau2.layout import DB, TASKS
from benchpin.readers.values import strings
from benchpin.runtime.benchmarks.tau2.model import Step
from benchpin.runtime.places import Place

Objection = tuple[str, str]
"""The message, and the value at fault."""


def in_task(domain: Domain, place: Place, message: str, value: str | None = None) -> Fault:
    return Fault(message, TASKS, place, str(domain.value(TASKS)[place[0]]["id"]), value)


def in_action(domain: Domain, task: int, action: int, message: str, value: str | None = None) -> Fault:
    return in_task(domain, (task, "evaluation_criteria", "actions", action), message, value)


def in_db(domain: Domain, place: Place, message: str, value: str) -> Fault:
    shard = domain.shards(DB).get(str(place[0]))
    return Fault(message, shard or DB, place[1:] if shard else place, value=value)


def only(*names: str) -> Callable[[Domain], bool]:
    return lambda domain: variants.variant_of(domain) in names


def script_of(task: dict[str, Any]) -> str:
    """All that the caller is told."""
    return "\n".join(text for _, text in strings(task["user_scenario"]))


def on_writes(*tools: str) -> Callable[[Callable[[Solved, Step, dict[str, Any]], Iterator[Objection]]], Check]:
    """Makes a rule from a function of each gold call of these tools that succeeds, and of its arguments."""

    def as_check(objections: Callable[[Solved, Step, dict[str, Any]], Iterator[Objection]]) -> Check:
        def check(domain: Domain) -> Iterator[Fault]:
            for solved in solved_tasks(domain):
                for step in solved.replay.steps:
                    if step.call.name in tools and not step.failure:
                        for message, value in objections(solved, step, solved.answer.world.arguments_of(step.call)):
                            yield in_action(domain, solved.position, step.position, message, value)

        return check

    return as_check


def policy_changed(known: str) -> Check:
    """`known` begins the SHA-256 of the words of the policy that a domain's policy rules were written from."""

    def check(domain: Domain) -> Iterator[Fault]:
        digest = hashlib.sha256(" ".join(domain.text("policy.md").split()).encode()).hexdigest()[:12]
        if digest != known:
            message = "the policy rules were written from another text of this policy, so they may be wrong about it"
            yield Fault(message, "policy.md", value=digest)

    return check
