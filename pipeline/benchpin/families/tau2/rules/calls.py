"""Checks each gold call: that the DB has its ids, and that it fits its tool and the other calls of that tool."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet
from benchpin.families.tau2 import layout, variants
from benchpin.families.tau2.layout import DB, TASKS
from benchpin.families.tau2.rules.shared import has_variant, in_action, in_criteria, in_task, script_of
from benchpin.families.tau2.scenarios import has_model, solved_tasks
from benchpin.readers.values import strings
from benchpin.runtime.benchmarks.tau2.model import writes
from benchpin.runtime.benchmarks.tau2.scoring import WORLDS
from benchpin.runtime.benchmarks.tau2.tasks import actions, gold_calls
from benchpin.runtime.places import Place, select, value_at
from benchpin.runtime.shapes import ShapeError, conformed

RULES = RuleSet(applies=has_variant)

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
    """Returns the ids that the DB has, for each argument that names a record."""

    def gather() -> dict[str, set[str]]:
        places = variants.ARGUMENT_IDS[variants.variant_of(domain)]
        db = domain.db(DB)
        return {argument: {str(value) for _, value in select(db, path)} for argument, path in places.items()}

    return domain.once("ids", gather)


def _arguments(call: dict[str, Any]) -> Iterator[tuple[Place, str, str]]:
    """Yields each text argument's place, name and value. Banking nests a discovered tool's as JSON text."""
    for place, value in strings(call.get("arguments") or {}, ("arguments",)):
        name = next(key for key in reversed(place) if isinstance(key, str))
        if name == "arguments" and value.startswith("{"):
            for _, inner_name, inner_value in _arguments({"arguments": inner_arguments(value)}):
                yield place, inner_name, inner_value
        else:
            yield place, name, value


def _unknown_arguments(domain: Domain) -> list[tuple[Place, str, str]]:
    """Returns the ids in calls that are not in the DB, and that the task has not created by then."""

    def find() -> Iterator[tuple[Place, str, str]]:
        known = known_ids(domain)
        documents = layout.text_of_documents(domain)
        for position, task in enumerate(domain.value(TASKS)):
            for place, argument, value in _unknown_in_task(task, known, documents):
                yield (position, *place), argument, value

    return domain.once("unknown ids", lambda: list(find()))


def _unknown_in_task(
    task: dict[str, Any], known: dict[str, set[str]], documents: str
) -> Iterator[tuple[Place, str, str]]:
    script = script_of(task)
    created = {str(key) for _, key in select(task, "initial_state.initialization_data.agent_data.*.data.@")}
    unnamed: Counter[str] = Counter()  # Records that were created under ids that only the tool's code knows.
    calls = [found for path in _CALLS for found in select(task, path)]
    for place, call in calls:
        for inner_place, argument, value in _arguments(call):
            if argument.startswith("new_") and argument not in known:
                created.add(value)
            if argument not in known or value in known[argument] or value in created:
                continue
            if unnamed[argument]:
                unnamed[argument] -= 1
                created.add(value)
            elif _is_item_as_product(known, argument, value) or not _is_deliberate(call, value, script, documents):
                yield (*place, *inner_place), argument, value
        tool = str(call.get("name") or call.get("func_name"))
        if tool.startswith("call_"):
            tool = str(value_at(call, "arguments.agent_tool_name"))
        unnamed.update(argument for prefix, argument in _CREATES.items() if tool.startswith(prefix))


def _is_deliberate(call: dict[str, Any], value: str, script: str, documents: str) -> bool:
    """A lookup may fail on what the caller was told to say, and an assertion may be that a record is absent."""
    if "func_name" in call:
        return str(call["func_name"]).startswith("assert_no_")
    # A document may tell the agent to enter a code in place of an id.
    may_fail = not writes(call["name"]) or call.get("requestor") == "user" or _mentions(documents, value)
    return may_fail and _mentions(script, value.lstrip("#"))


def _mentions(text: str, value: str) -> bool:
    return re.search(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", text) is not None


def _is_item_as_product(known: dict[str, set[str]], argument: str, value: str) -> bool:
    return argument == "product_id" and value in known["item_id"]


def _is_made_by_the_gold(domain: Domain, place: Place, value: str) -> bool:
    solved = solved_tasks(domain) if has_model(domain) else []
    return any(f'"{value}"' in json.dumps(each.answer.changes) for each in solved if each.position == place[0])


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
        acted = json.dumps([task.get("initial_state"), actions(task)])
        script = script_of(task)  # An assertion may be that the agent does not find what the caller names.
        for key in ("nl_assertions", "communicate_info"):
            for place, text in in_criteria(position, task, key):
                names = [name for name in _ID_IN_TEXT.findall(text) if f'"{name}"' not in acted]
                found += [(place, name) for name in names if not _mentions(script, name.lstrip("#"))]
    for place, value in found:
        if all_ids and value not in all_ids and not _is_made_by_the_gold(domain, place, value):
            yield in_task(domain, place, f"an assertion names {value}, which the DB lacks", value)


_MIN_OTHER_CALLS = 4  # With fewer, an argument that they all have may be optional.


class GoldCall(NamedTuple):
    """A gold action, with the position of its task and its own position in that."""

    task: int
    position: int
    action: dict[str, Any]
    name: str
    discovered: str | None
    """The tool that a banking action unlocks, gives or calls."""
    arguments: dict[str, Any] | None
    """Those of the discovered tool, where it is called. None if they are no JSON object."""


def all_calls(domain: Domain) -> Iterator[GoldCall]:
    for at, task in enumerate(domain.value(TASKS)):
        for position, action in enumerate(actions(task)):
            given = action.get("arguments") or {}
            discovered = given.get("agent_tool_name") or given.get("discoverable_tool_name")
            if discovered and action["name"].startswith("call_"):
                given = inner_arguments(given.get("arguments") or {})
            yield GoldCall(at, position, action, action["name"], str(discovered) if discovered else None, given)


def inner_arguments(given: Any) -> dict[str, Any] | None:
    """Returns a discovered tool's arguments, which banking passes as JSON text, or None if they are no object."""
    try:
        given = json.loads(given) if isinstance(given, str) else given
    except ValueError:
        return None
    return given if isinstance(given, dict) else None


@RULES.error("unknown-tool")
def _unknown_tool(domain: Domain) -> Iterator[Fault]:
    known = variants.tools_of(variants.variant_of(domain))
    documented = set(re.findall(r"(?a)\w+", layout.text_of_documents(domain)))
    for call in all_calls(domain):
        place = (call.task, "evaluation_criteria", "actions", call.position)
        is_documented = call.name in documented and "_" in call.name and not variants.is_discoverable(call.name)
        if call.name not in known and not is_documented:
            yield in_task(domain, (*place, "name"), f"there is no tool {call.name}", call.name)
        elif call.discovered and not any(name.endswith(call.discovered) for name in documented):
            message = f"no document names the tool {call.discovered}"
            yield in_task(domain, (*place, "arguments"), message, call.discovered)


@RULES.error("wrong-argument")
def _wrong_argument(domain: Domain) -> Iterator[Fault]:
    for call in all_calls(domain):
        if call.arguments is None:
            message = f"the arguments of {call.discovered} are not a JSON object"
            yield in_action(domain, call.task, call.position, message, call.discovered)
    world = WORLDS.get(variants.variant_of(domain))
    for at, task in enumerate(domain.value(TASKS)):
        for position, gold in enumerate(gold_calls(task)):
            try:
                if world and (gold.name in world.writes or gold.name in world.reads):
                    given = world.arguments_of(gold)
                    # A tool stores these as they came, so no agent that gives a number could match other gold.
                    for name in sorted(given.keys() & world.unconverted):
                        conformed(given[name], int, (name,))
            except ShapeError as error:
                yield in_action(domain, at, position, f"{gold.name} fails: {error}", gold.name)


@RULES.warning("missing-argument", applies=lambda domain: not has_model(domain))
def _missing_argument(domain: Domain) -> Iterator[Fault]:
    by_tool: dict[str, list[GoldCall]] = {}
    for call in all_calls(domain):
        # With `compare_args`, the gold may hold only what is compared.
        if call.arguments is not None and call.action.get("compare_args") is None:
            tool = call.discovered if call.name.startswith("call_") else call.name
            by_tool.setdefault(tool or "", []).append(call)
    for tool, calls in by_tool.items():
        others = len(calls) - 1
        for name, count in Counter(name for call in calls for name in call.arguments or {}).items():
            if count == others and others >= _MIN_OTHER_CALLS:
                odd = next(call for call in calls if name not in (call.arguments or {}))
                message = f"this call of {tool} lacks {name}, which its other {others} calls all have"
                yield in_action(domain, odd.task, odd.position, message, name)
