"""Holds each gold call against its tool, and against the other calls of that tool."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, Rule, RuleSet
from benchpin.families.tau2 import layout, variants
from benchpin.families.tau2.answers import has_model
from benchpin.families.tau2.layout import TASKS
from benchpin.families.tau2.rules.faults import in_action, in_task
from benchpin.runtime.benchmarks.tau2.scoring import WORLDS, actions, gold_calls
from benchpin.runtime.shapes import ShapeError

RULES = RuleSet(applies=lambda domain: bool(variants.variant_of(domain)))
_FEWEST_NEIGHBOURS = 4


class GoldCall(NamedTuple):
    task: int
    position: int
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
            yield GoldCall(at, position, action["name"], str(discovered) if discovered else None, given)


def inner_arguments(given: Any) -> dict[str, Any] | None:
    """Banking passes a discovered tool's arguments as JSON text."""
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
                    world.arguments_of(gold)
            except ShapeError as misfit:
                yield in_action(domain, at, position, f"{gold.name} fails: {misfit}", gold.name)


def _missing_argument(domain: Domain) -> Iterator[Fault]:
    by_tool: dict[str, list[GoldCall]] = {}
    for call in all_calls(domain):
        compared = actions(domain.value(TASKS)[call.task])[call.position].get("compare_args")
        if call.arguments is not None and compared is None:  # Otherwise the gold may hold only what is compared.
            by_tool.setdefault(call.discovered or "" if call.name.startswith("call_") else call.name, []).append(call)
    for tool, calls in by_tool.items():
        counts = Counter(name for call in calls for name in call.arguments or {})
        for name in (name for name, count in counts.items() if count == len(calls) - 1 >= _FEWEST_NEIGHBOURS):
            odd = next(call for call in calls if name not in (call.arguments or {}))
            message = f"this call of {tool} lacks {name}, which its other {len(calls) - 1} calls all have"
            yield in_action(domain, odd.task, odd.position, message, name)


RULES.append(Rule("missing-argument", "warning", _missing_argument, lambda domain: not has_model(domain)))
