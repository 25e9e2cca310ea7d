"""Says what a call's name tells of it, and finds where a log disagrees with our replay of its calls."""

import re

from ...logs import Call
from ...places import shown
from .model import Replay, World

_READS = ("get_", "find_", "search_", "list_", "check_", "can_", "run_", "calculate", "think", "transfer_to_human")
# Harnesses and providers offer these beside a domain's tools, or hand over to another agent. They touch no DB.
_OF_HARNESSES = re.compile(
    r"think|done|respond|submit|end_conversation|(web|file)_search|code_interpreter"
    r"|(get|find|search|list|transfer_to)_[a-z_]+"
)


def writes(tool: str) -> bool:
    return not tool.startswith(_READS)


def may_stand_for(call: Call, tool: str) -> bool:
    """Returns whether the harness may have run `tool` for a call that tau2 would not have taken as one of it."""
    if call.outcome == "failed":
        return False
    if call.name == tool:
        return call.is_encoded_twice or (call.arguments is None and call.outcome is not None)
    return _letters(call.name).removesuffix("tool").endswith(_letters(tool))


def disagreement(world: World, calls: list[Call], replay: Replay) -> str | None:
    """Returns how the harness's tools differ from tau2's, if the log shows that they do, or may."""
    failures = {step.position: step.failure for step in replay.steps}
    for position, call in enumerate(calls):
        if position in failures and failures[position] is None:
            if call.outcome in ("failed", "unclear"):
                return f"the result of {call.name} shows no success, but tau2's tool takes {shown(call.arguments)}"
        elif not _only_reads(world, call) and (doubt := _doubt_that_it_failed(world, call, failures.get(position))):
            return doubt
    return None


def _only_reads(world: World, call: Call) -> bool:
    if call.name in world.reads:
        return True
    if any(may_stand_for(call, tool) for tool in world.writes):
        return False
    return bool(_OF_HARNESSES.fullmatch(call.name)) or any(may_stand_for(call, tool) for tool in world.reads)


def _doubt_that_it_failed(world: World, call: Call, failure: Exception | None) -> str | None:
    cause = failure or "it has no tool of that name"
    if call.outcome == "worked":
        return f"the log shows {call.name} succeeding, but tau2 would refuse it: {cause}"
    if call.outcome == "unclear" or any(may_stand_for(call, tool) for tool in world.writes):
        return f"the log does not show whether the harness ran {call.name}, which tau2 would refuse: {cause}"
    if call.outcome is None and (padding := world.padding_of(call)):
        cause = f"{call.name} has nulls for other tools' arguments, as Arrow and Parquet add them"
        return f"{cause}: {shown(padding)}; store the arguments as JSON text"
    return None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
