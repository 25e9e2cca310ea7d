"""Knows where the tools of NeMo Labs Voice Agent differ from tau2's."""

import json
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...logs import Call
from ...logs.events import in_snake_case
from ...places import child, copied, value_at
from .model import Answer, Changes, Draft, Replay, World, lax_int, writes

ENDINGS = {"[EXIT]": "agent_stop", "[TIMEOUT]": "timeout"}
"""Maps NeMo's `stop_reason` to tau2's termination reason."""

_CLASS_NAME = re.compile(r"((?:[A-Z][a-z]+)+)Tool")
_READ_AS: dict[str, Callable[[Any], Any]] = {
    "user_id": str.lower,
    "reservation_id": str.upper,
    "flight_number": str.upper,
    "order_id": lambda order_id: "#" + str.upper(order_id).removeprefix("#"),
    "total_baggages": lax_int,
    "nonfree_baggages": lax_int,
    "flights": lambda legs: [_as_read(leg) for leg in legs],
}


def as_tau2_takes_it(call: Call) -> Call:
    """Returns a call that NeMo's tools took as the one that does the same in tau2. Any other stays as it is.

    NeMo's model knows an airline or retail tool by its class, such as `CancelReservationTool`.
    """
    if call.outcome == "worked" and (named := _CLASS_NAME.fullmatch(call.name)):
        call = call._replace(name=in_snake_case(named[1]), is_nemos=True)
    return call._replace(arguments=_as_read(call.arguments)) if call.is_nemos else call


def is_listed(tool: str) -> bool:
    """Returns whether NeMo's response lists a successful call of this tool."""
    return writes(tool) or tool == "transfer_to_human_agents"


def unlisted_writes(world: World, summary: list[Call], conversation: list[Call]) -> list[str]:
    """Returns the tools whose writes the agent's conversation has more often than NeMo's summary of the same run."""
    made = Counter(as_tau2_takes_it(call).name for call in conversation if call.outcome != "failed")
    return [name for name in made - Counter(call.name for call in summary) if name in world.writes]


def other_charge(answer: Answer, calls: list[Call], replay: Replay) -> str | None:
    """Returns where NeMo charged another sum than our replay does. It prices a kept flight anew if loosely spelt."""
    for step in replay.steps:
        if step.call.is_nemos and step.call.name == "update_reservation_flights" and not step.failure:
            key = (step.call.arguments or {})["reservation_id"]
            after = Draft(answer.seed, answer.world.replay(answer.seed, calls[: step.position + 1]).changes)
            paid_before = _paid(step.before.read("reservations", key))
            ours = _paid(after.read("reservations", key)) - paid_before
            theirs = _charged(step.call.result, paid_before)
            if theirs not in (None, ours):
                return f"NeMo charged {theirs} to change the flights of {key}, and tau2 charges {ours}"
    return None


def without_the_last_pair_bug(seed: dict[str, Any], changes: Changes) -> Changes:
    """Returns the changes with each swapped item at its own variant's price and options, as NeMo leaves them."""
    mended: Changes = copied(changes)
    for key, order in mended.get("orders", {}).items():
        for before, item in zip(value_at(child(seed["orders"], key), "items") or [], order["items"], strict=False):
            if item["item_id"] != before["item_id"]:
                variant = seed["products"][item["product_id"]]["variants"][item["item_id"]]
                item.update(price=variant["price"], options=variant.get("options"))
    return mended


def _paid(reservation: dict[str, Any]) -> Any:
    return sum(payment["amount"] for payment in reservation["payment_history"])


def _charged(result: Any, paid_before: int) -> Any:
    """NeMo's response has the sum, and its context has the whole reservation as JSON text."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return _paid(json.loads(result)) - paid_before if isinstance(result, str) else result["charged"]
    return None


def _as_read(arguments: Any) -> Any:
    if not isinstance(arguments, dict):
        return arguments
    read = dict(arguments)
    for name in read.keys() & _READ_AS.keys():
        with suppress(TypeError, ValueError):  # The replay then refuses the value.
            read[name] = _READ_AS[name](read[name])
    return read
