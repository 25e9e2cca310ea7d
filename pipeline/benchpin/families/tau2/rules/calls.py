"""Checks each gold call against its tool, and against the other calls of that tool."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet
from benchpin.families.tau2 import layout, variants
from benchpin.families.tau2.answers import has_model
from benchpin.families.tau2.layout import TASKS
from benchpin.families.tau2.rules.faults import has_variant, in_action, in_task
from benchpin.runtime.benchmarks.tau2.scoring import WORLDS
from benchpin.runtime.benchmarks.tau2.tasks import actions, gold_calls
from benchpin.runtime.shapes import ShapeError, conformed

RULES = RuleSet(applies=has_variant)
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
