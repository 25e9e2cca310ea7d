"""Tells from a log's tool results whether each call worked.

Many results are only text. One that reads neither as an error nor as a success is `unclear`, and supports no verdict.
"""

import json
import re
from contextlib import suppress
from typing import Any

from .events import Call, Event, Outcome, ToolResult
from .fields import field, is_list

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
