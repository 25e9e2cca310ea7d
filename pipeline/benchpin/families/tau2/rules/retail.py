"""Checks retail's gold actions against the clauses of its policy that no tool enforces."""

from collections.abc import Iterator

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet
from benchpin.families.tau2.rules.shared import Objection, Write, in_action, on_writes, only, policy_changed
from benchpin.families.tau2.scenarios import has_model, solved_tasks

RETURN = "return_delivered_order_items"
RULES = RuleSet(applies=only("retail"))
RULES.warning("policy-changed")(policy_changed("554f6c7fb8ef"))


@RULES.error("exchange-for-itself")
@on_writes("exchange_delivered_order_items")
def _exchange_for_itself(write: Write) -> Iterator[Objection]:
    for old, new in zip(write.arguments["item_ids"], write.arguments["new_item_ids"], strict=True):
        if old == new:
            yield f"the item {old} is exchanged for itself", old


@RULES.error("order-returned-twice")
def _order_returned_twice(domain: Domain) -> Iterator[Fault]:
    for solved in solved_tasks(domain):
        returned = set()
        for step in solved.replay.steps:
            if step.call.name != RETURN:
                continue
            order = str((step.call.arguments or {}).get("order_id"))
            if order in returned:
                yield in_action(domain, solved.position, step.position, f"{order} is returned a second time", order)
            returned.add(order)


@RULES.error("serves-two-users", applies=has_model)
def _serves_two_users(domain: Domain) -> Iterator[Fault]:
    for solved in solved_tasks(domain):
        served = None
        for step in solved.successful_steps:
            given = step.call.arguments or {}
            table, key = ("orders", "order_id") if "order_id" in given else ("reservations", "reservation_id")
            user = given.get("user_id") or step.before.read(table, given[key])["user_id"]
            served = served or user
            if user != served:
                yield in_action(domain, solved.position, step.position, f"it serves {user} as well as {served}", user)
