"""Defines what a log is read into, and tells from its tool results whether each call worked.

Many results are only text. One that reads neither as an error nor as a success is `unclear`, and supports no verdict.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from ..places import Place, dotted

_MOST_SHOWN = 200

Outcome = Literal["worked", "failed", "unclear"]


class Call(NamedTuple):
    name: str
    arguments: dict[str, Any] | None
    """This is None if the model's arguments are not a JSON object."""
    id: str = ""
    requestor: Any = None
    outcome: Outcome | None = None
    """This is None if the log has no result for the call."""
    result: Any = None
    is_encoded_twice: bool = False
    is_nemos: bool = False


class Words(NamedTuple):
    text: str
    utterance_ids: Sequence[Any] = ()


class ToolResult(NamedTuple):
    call_id: str
    item: Any


class Summary:
    """Marks NeMo's account of a run. It lists only the writes and transfers that succeeded, and has no words."""


class OthersTurn:
    """Marks a message of the caller's or of the system's."""


Event = Call | Words | ToolResult | Summary | OthersTurn


class UnreadableLog(Exception):
    """The harness gave `found` at `place`, and `cause` says what is wrong with it."""

    def __init__(self, place: Place, cause: str, found: Any) -> None:
        try:
            text = repr(found)
        except RecursionError:
            text = repr(type(found))
        super().__init__(f"{dotted(place)} {cause}: {text[:_MOST_SHOWN]}{'...' if len(text) > _MOST_SHOWN else ''}")


def in_snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


_OF_GEMINI = ("functionCall", "functionResponse", "thoughtSignature", "executableCode", "codeExecutionResult")
_IN_CAMEL_CASE = {in_snake_case(name): name for name in _OF_GEMINI}


def field(owner: Any, *names: str) -> Any:
    """Returns the first of these keys or attributes that is not None."""
    for name in names:
        if isinstance(owner, Mapping):
            value = owner.get(name, owner.get(_IN_CAMEL_CASE.get(name)))
        else:
            value = getattr(owner, name, None)
        if value is not None:
            return value
    return None


def has(owner: Any, *names: str) -> bool:
    return any(name in owner if isinstance(owner, Mapping) else hasattr(owner, name) for name in names)


def all_fields(owner: Any) -> Mapping[Any, Any]:
    return owner if isinstance(owner, Mapping) else getattr(owner, "__dict__", {})


def is_list(value: Any) -> bool:
    is_pydantic_model = hasattr(type(value), "model_fields")  # It iterates over its fields.
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) and not is_pydantic_model


_PAYLOAD = ("content", "output", "response", "result", "text", "message", "detail")
_ERROR_STATUSES = ("error", "failed", "failure")
_ERROR = re.compile(r"(?i)\W*(\w+\W+){0,3}?\w*(error|exception|failed|invalid|unknown tool|not found|traceback)\b")
_NO_SUCCESS = re.compile(
    r"(?i:not(?![a-z])|n't|unable|error|fail|invalid|insufficient|unavailable|denied|declined|refused|rejected"
    r"|blocked|timed? ?out|aborted|interrupted|skipped|tool call.*cancel)"
    r"|^(IN_PROGRESS|CANCELLED)$"  # Pipecat logs these for a call that it has no result of.
)
_OPENING = 120  # Further on, a text is likely to hold the record itself, which may have any word in it.


def calls_with_outcomes(events: list[Event]) -> list[Call]:
    """Pairs each result with a call: by its id, or else in order."""
    calls: list[Call] = []
    waiting: list[int] = []
    by_id: dict[str, int] = {}
    for event in events:
        if isinstance(event, Call):
            waiting.append(len(calls))
            calls.append(event)
        elif isinstance(event, ToolResult):
            # Some harnesses give all calls one id, and some log a second result once the work is done.
            same_id = (position for position in waiting if calls[position].id == event.call_id)
            position = next(same_id, by_id.get(event.call_id, waiting[0] if waiting else None))
            if position is None:
                continue
            result = field(event.item, *_PAYLOAD)
            calls[position] = calls[position]._replace(outcome=_outcome_of(event.item), result=result)
            waiting = [other for other in waiting if other != position]
            if event.call_id:
                by_id[event.call_id] = position
    return calls


def outcome_within(call: Any) -> Outcome | None:
    """Reads the outcome of a call that holds its own result, as those of a provider's MCP client do."""
    return None if field(call, "output", "result", "error") is None else _outcome_of(call)


def _outcome_of(result: Any) -> Outcome:
    if isinstance(result, str):
        return _outcome_of_text(result)
    if is_list(result):
        return next((outcome for outcome in map(_outcome_of, result) if outcome != "worked"), "worked")
    status = field(result, "status")
    has_flag = any(field(result, key) for key in ("error", "is_error", "isError"))
    if has_flag or status in _ERROR_STATUSES or field(result, "success", "ok") is False:
        return "failed"
    if isinstance(status, str) and _NO_SUCCESS.search(status.lower()):
        return "unclear"
    payload = field(result, *_PAYLOAD)
    return "worked" if payload is None else _outcome_of(payload)


def _outcome_of_text(text: str) -> Outcome:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict | str):
            return _outcome_of(value)
    if _ERROR.match(text[:_OPENING]):
        return "failed"
    return "unclear" if _NO_SUCCESS.search(text[:_OPENING]) else "worked"
