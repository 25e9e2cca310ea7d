"""Holds the ids in tau2's gold actions and assertions against the DB."""

import json
import re
from collections.abc import Iterator
from typing import Any

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet, select
from benchpin.families.tau2 import layout, variants
from benchpin.families.tau2.layout import DB, TASKS
from benchpin.families.tau2.rules.calls import inner_arguments
from benchpin.families.tau2.rules.faults import in_task
from benchpin.readers.values import strings
from benchpin.runtime.places import Place, value_at

RULES = RuleSet(applies=lambda domain: bool(variants.variant_of(domain)))

_CALLS = (
    "initial_state.initialization_actions.*",
    "evaluation_criteria.actions.*",
    "evaluation_criteria.env_assertions.*",
)
# Tools that make a record, and the argument by which later calls name it.
_CREATES = {"book_reservation": "reservation_id", "order_debit_card": "card_id", "open_bank_account": "account_id"}
# Ids in prose: a payment method, an order, a user, a flight, or a reservation after the word.
_ID_IN_TEXT = re.compile(
    r"(?a)\b(?:credit_card|gift_card|certificate|paypal)_\d+\b|#W\d+\b|\b[a-z]+_[a-z]+_\d{4}\b|\bHAT\d+\b"
    r"|(?<=reservation )(?=[A-Z0-9]{6}\b)[A-Z0-9]{6}"
)


def known_ids(domain: Domain) -> dict[str, set[str]]:
    """For each argument that names a record, the ids that the DB has."""

    def gather() -> dict[str, set[str]]:
        places = variants.ARGUMENT_IDS[variants.variant_of(domain)]
        db = domain.db(DB)
        return {argument: {str(value) for _, value in select(db, path)} for argument, path in places.items()}

    return domain.once("ids", gather)


def _arguments(call: dict[str, Any]) -> Iterator[tuple[Place, str, str]]:
    """Each text argument with its name. Banking passes a discovered tool's arguments as JSON text."""
    for place, value in strings(call.get("arguments") or {}, ("arguments",)):
        name = next(key for key in reversed(place) if isinstance(key, str))
        if name == "arguments" and value.startswith("{"):
            yield from ((place, inner, text) for _, inner, text in _arguments({"arguments": inner_arguments(value)}))
        else:
            yield place, name, value


def _unknown_arguments(domain: Domain) -> list[tuple[Place, str, str]]:
    return domain.once("unknown ids", lambda: list(_find_unknown(domain, known_ids(domain))))


def _find_unknown(domain: Domain, known: dict[str, set[str]]) -> Iterator[tuple[Place, str, str]]:
    """The ids in calls that neither the DB holds nor the task has made by then."""
    # A document may tell the agent to enter a code in place of an id.
    documents = layout.text_of_documents(domain)
    for position, task in enumerate(domain.value(TASKS)):
        told = " ".join(text for _, text in strings(task["user_scenario"]))
        made = {str(key) for _, key in select(task, "initial_state.initialization_data.agent_data.*.data.@")}
        unnamed: dict[str, int] = {}  # Records that were made, under ids that only the tool's code knows.
        for place, call in (found for path in _CALLS for found in select(task, path)):
            tool = str(call.get("name") or call.get("func_name"))
            for at, argument, value in _arguments(call):
                if argument.startswith("new_") and argument not in known:
                    made.add(value)
                elif argument in known and value not in known[argument] and value not in made:
                    if unnamed.get(argument):
                        unnamed[argument] -= 1
                        made.add(value)
                    elif _is_item_as_product(known, argument, value) or not _is_meant(call, value, told, documents):
                        yield (position, *place, *at), argument, value
            tool = value_at(call, "arguments.agent_tool_name") if tool.startswith("call_") else tool
            for prefix, argument in _CREATES.items():
                unnamed[argument] = unnamed.get(argument, 0) + str(tool).startswith(prefix)


def _is_meant(call: dict[str, Any], value: str, told: str, documents: str) -> bool:
    """A lookup may fail on what the caller was told to say, and an assertion may be that a record is absent."""
    if "func_name" in call:
        return bool(str(call["func_name"]).startswith("assert_no_"))
    may_fail = not variants.writes(call["name"]) or call.get("requestor") == "user" or _names(documents, value)
    return may_fail and _names(told, value.lstrip("#"))


def _names(text: str, value: str) -> bool:
    return re.search(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", text) is not None


def _is_item_as_product(known: dict[str, set[str]], argument: str, value: str) -> bool:
    return argument == "product_id" and value in known["item_id"]


@RULES.error("action-unknown-id")
def _action_unknown_id(domain: Domain) -> Iterator[Fault]:
    known = known_ids(domain)
    for place, argument, value in _unknown_arguments(domain):
        if "env_assertions" not in place and not _is_item_as_product(known, argument, value):
            yield in_task(domain, place, f"an action names the {argument} {value}, which the DB lacks", value)


@RULES.error("item-id-as-product-id")
def _item_id_as_product_id(domain: Domain) -> Iterator[Fault]:
    known = known_ids(domain)
    for place, argument, value in _unknown_arguments(domain):
        if _is_item_as_product(known, argument, value):
            yield in_task(domain, place, f"{value} is passed as a product id, and is an item id", value)


@RULES.error("assertion-unknown-id")
def _assertion_unknown_id(domain: Domain) -> Iterator[Fault]:
    known = known_ids(domain)
    all_ids = set[str]().union(*known.values())
    found = [(place, value) for place, _, value in _unknown_arguments(domain) if "env_assertions" in place]
    for position, task in enumerate(domain.value(TASKS)):
        # The gold actions' own ids are checked by their own rule, and some are new.
        acted = json.dumps([task.get("initial_state"), layout.actions(task)])
        for key in ("nl_assertions", "communicate_info"):
            for place, text in strings(layout.criteria(task).get(key), (position, "evaluation_criteria", key)):
                found += [(place, name) for name in _ID_IN_TEXT.findall(text) if f'"{name}"' not in acted]
    for place, value in found:
        if all_ids and value not in all_ids:
            yield in_task(domain, place, f"an assertion names {value}, which the DB lacks", value)
