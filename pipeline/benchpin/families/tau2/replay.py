"""A simple model of what gold actions do: enough to see a write that cannot succeed, or that breaks the policy.

An action that names an unknown id is passed over here, as another rule reports it.
"""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from benchpin.families.tau2 import layout, tools

Objection = tuple[str, str, str]
"""The rule, the value at fault, and the message."""

_NEEDS_STATUS = {
    "cancel_pending_order": ("pending", "cancelled"),
    "modify_pending_order_address": ("pending", None),
    "modify_pending_order_payment": ("pending", None),
    "modify_pending_order_items": ("pending", "pending (item modified)"),
    "return_delivered_order_items": ("delivered", "return requested"),
    "exchange_delivered_order_items": ("delivered", "exchange requested"),
}


def replay(db: dict[str, Any], task: dict[str, Any]) -> Iterator[tuple[int, Objection]]:
    model = {"retail": _Retail, "airline": _Airline}.get(tools.world_of(db))
    if model is not None:
        world = model(db, task)
        for step, action in enumerate(layout.actions(task)):
            yield from ((step, objection) for objection in world.apply(action["name"], action.get("arguments") or {}))


class _World:
    def __init__(self, db: dict[str, Any], task: dict[str, Any]) -> None:
        self.db, self.task = db, task
        self.statuses: dict[str, str] = {}
        self.spent: Counter[str] = Counter()  # In cents.

    def apply(self, tool: str, arguments: dict[str, Any]) -> Iterator[Objection]:
        raise NotImplementedError

    def charge(self, user: dict[str, Any], method_id: str, amount: float) -> Iterator[Objection]:
        method = user["payment_methods"].get(method_id)
        if method is None:
            if any(method_id in other["payment_methods"] for other in self.db["users"].values()):
                yield "impossible-write", method_id, f"{method_id} belongs to another user"
            return
        held = method.get("balance", method.get("amount"))
        left = None if held is None else round(held * 100) - self.spent[method_id]
        if left is not None and round(amount * 100) > left:
            yield (
                "impossible-write",
                method_id,
                f"it needs {amount:.2f} from {method_id}, which holds {left / 100:.2f}",
            )
        else:
            self.spent[method_id] += round(amount * 100)


class _Retail(_World):
    def apply(self, tool: str, arguments: dict[str, Any]) -> Iterator[Objection]:
        order_id = arguments.get("order_id", "")
        order = self.db["orders"].get(order_id)
        if tool not in _NEEDS_STATUS or order is None or order["user_id"] not in self.db["users"]:
            return
        needed, after = _NEEDS_STATUS[tool]
        status = self.statuses.get(order_id, order["status"])
        # Once its items were changed, an order still takes a new address or payment, and nothing else.
        if status != needed and not (after is None and status.startswith(needed)):
            rule = "order-returned-twice" if status == after == "return requested" else "impossible-write"
            yield rule, order_id, f"{tool} needs a {needed} order, and {order_id} is {status}"
            return
        objections = list(self._effects(tool, arguments, order, self.db["users"][order["user_id"]]))
        if after and not any(rule == "impossible-write" for rule, _, _ in objections):
            self.statuses[order_id] = after
        yield from objections

    def _effects(
        self, tool: str, arguments: dict[str, Any], order: dict[str, Any], user: dict[str, Any]
    ) -> Iterator[Objection]:
        method, paid = arguments.get("payment_method_id", ""), order["payment_history"][0]
        items = {item["item_id"]: item for item in order["items"]}
        lacking = Counter(arguments.get("item_ids", [])) - Counter(item["item_id"] for item in order["items"])
        if lacking:
            yield from (("impossible-write", item, f"the order does not hold the item {item}") for item in lacking)
        elif tool == "return_delivered_order_items":
            if method != paid["payment_method_id"] and not method.startswith("gift_card"):
                yield "forbidden-refund", method, f"it refunds to {method}: not the original method, nor a gift card"
        elif "new_item_ids" in arguments:
            yield from self._swap(arguments, items, user)
        elif tool in ("cancel_pending_order", "modify_pending_order_payment"):
            if method:
                yield from self.charge(user, method, paid["amount"])
            self.spent[paid["payment_method_id"]] -= round(paid["amount"] * 100)

    def _swap(self, arguments: dict[str, Any], items: dict[str, Any], user: dict[str, Any]) -> Iterator[Objection]:
        olds, news, difference = arguments["item_ids"], arguments["new_item_ids"], 0.0
        if len(olds) != len(news):
            yield "impossible-write", arguments["order_id"], f"it swaps {len(olds)} items for {len(news)}"
        for old, new in zip(olds, news, strict=False):
            variant = self.db["products"].get(items[old]["product_id"], {}).get("variants", {}).get(new)
            if old == new:
                yield "exchange-for-itself", old, f"the item {old} is exchanged for itself"
            elif variant is None or not variant["available"]:
                yield "impossible-write", new, f"{new} is not an available variant of the product of {old}"
            else:
                difference += variant["price"] - items[old]["price"]
        yield from self.charge(user, arguments["payment_method_id"], difference)


class _Airline(_World):
    def apply(self, tool: str, arguments: dict[str, Any]) -> Iterator[Objection]:
        reservation_id = arguments.get("reservation_id", "")
        reservation = self.db["reservations"].get(reservation_id, {})
        user = self.db["users"].get(arguments.get("user_id") or reservation.get("user_id"))
        if not tools.writes(tool) or user is None:
            return
        if self.statuses.get(reservation_id, reservation.get("status")) == "cancelled":
            yield "impossible-write", reservation_id, f"{tool} acts on {reservation_id}, which is cancelled by then"
        elif tool == "cancel_reservation":
            self.statuses[reservation_id] = "cancelled"
            if flown := [leg for leg in reservation["flights"] if self._status(leg) in ("landed", "flying")]:
                message = f"it cancels {reservation_id}, though {flown[0]['flight_number']} flew on {flown[0]['date']}"
                yield "cancels-flown-trip", reservation_id, message
        kept = {(leg["flight_number"], leg["date"]) for leg in reservation.get("flights", [])}
        for leg in arguments.get("flights", []):
            number, date = leg["flight_number"], leg["date"]
            if number in self.db["flights"] and (number, date) not in kept and self._status(leg) != "available":
                yield "impossible-write", number, f"{number} cannot be booked on {date}: it is {self._status(leg)}"
        for payment in arguments.get("payment_methods", []):
            yield from self.charge(user, payment["payment_id"], payment["amount"])
        for passenger in arguments.get("passengers", []):
            yield from self._check_passenger(tool, passenger, user)

    def _status(self, leg: dict[str, Any]) -> str:
        dates = self.db["flights"].get(leg["flight_number"], {}).get("dates", {})
        return str(dates.get(leg["date"], {}).get("status", "not scheduled"))

    def _check_passenger(self, tool: str, passenger: dict[str, Any], user: dict[str, Any]) -> Iterator[Objection]:
        """A passenger who is someone on file but for one detail. A caller may ask to correct that detail."""
        on_file = [{**user["name"], "dob": user["dob"]}, *user.get("saved_passengers", [])]
        for held in user.get("reservations", []):
            on_file += self.db["reservations"].get(held, {}).get("passengers", [])
        fields = ("first_name", "last_name", "dob")
        differing = [[field for field in fields if passenger[field] != person[field]] for person in on_file]
        told = json.dumps(self.task["user_scenario"], ensure_ascii=False) if tool != "book_reservation" else ""
        for person, found in zip(on_file, differing, strict=True):
            if all(differing) and len(found) == 1 and (value := passenger[found[0]]) not in told:
                message = f"the passenger's {found[0]} is {value}, and the profile's is {person[found[0]]}"
                yield "passenger-contradicts-profile", value, message
                return
