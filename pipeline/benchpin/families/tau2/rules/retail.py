"""Holds retail's gold actions against the clauses of its policy that no tool enforces."""

from collections.abc import Iterator
from typing import Any

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, Rule, RuleSet
from benchpin.families.tau2.answers import Solved, has_model, solved_tasks
from benchpin.families.tau2.rules.faults import Objection, in_action, on_writes, only, policy_changed
from benchpin.runtime.benchmarks.tau2.model import Step

RULES = RuleSet(applies=only("retail"))
RULES.warning("policy-changed")(policy_changed("554f6c7fb8ef"))


@RULES.error("exchange-for-itself")
@on_writes("exchange_delivered_order_items")
def _exchange_for_itself(solved: Solved, step: Step, given: dict[str, Any]) -> Iterator[Objection]:
    for old, new in zip(given["item_ids"], given["new_item_ids"], strict=True):
        if old == new:
            yield f"the item {old} is exchanged for itself", old


@RULES.error("order-returned-twice")
def _order_returned_twice(domain: Domain) -> Iterator[Fault]:
    for solved in solved_tasks(domain):
        returned = set()
        for step in (step for step in solved.replay.steps if step.call.name == "return_delivered_order_items"):
            order = str((step.call.arguments or {}).get("order_id"))
            if order in returned:
                yield in_action(domain, solved.position, step.position, f"{order} is returned a second time", order)
            returned.add(order)


def _serves_two_users(domain: Domain) -> Iterator[Fault]:
    for solved in solved_tasks(domain):
        served = None
        for step in (step for step in solved.replay.steps if not step.failure):
            given = step.call.arguments or {}
            table, key = ("orders", "order_id") if "order_id" in given else ("reservations", "reservation_id")
            user = given.get("user_id") or step.before.read(table, given[key])["user_id"]
            served = served or user
            if user != served:
                yield in_action(domain, solved.position, step.position, f"it serves {user} as well as {served}", user)


RULES.append(Rule("serves-two-users", "error", _serves_two_users, has_model))
