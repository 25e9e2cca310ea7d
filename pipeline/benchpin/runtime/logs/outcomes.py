"""Tells from a log's tool results whether each call worked.

A result that shows no error counts as a success. If that is wrong, the replay disagrees, and the run is not judged.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .events import Call, Event, ToolResult
from .fields import field, is_list

_PAYLOAD = ("content", "output", "response", "result", "text")
_ERROR_STATUSES = ("error", "failed", "failure")
_ERROR_TEXT = re.compile(r"(?i)\W*(\w+\W+){0,3}?\w*(error|exception|failed|invalid|unknown tool|traceback)\b")
_PLACEHOLDERS = ("IN_PROGRESS", "CANCELLED")  # Pipecat logs these for a call that it has no result of.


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
            calls[position] = calls[position]._replace(worked=_worked(event.item))
            waiting = [other for other in waiting if other != position]
            if event.call_id:
                by_id[event.call_id] = position
    return calls


def outcome_within(call: Any) -> bool | None:
    """Reads the outcome of a call that holds its own result, as those of a provider's MCP client do."""
    return None if field(call, "output", "result", "error") is None else _worked(call)


def _worked(result: Any) -> bool | None:
    if field(result, "content") in _PLACEHOLDERS:
        return None
    return not (_is_flagged(result) or _shows_an_error(field(result, *_PAYLOAD)))


def _is_flagged(result: Any) -> bool:
    has_flag = any(field(result, key) for key in ("error", "is_error", "isError"))
    return has_flag or field(result, "status") in _ERROR_STATUSES or field(result, "success") is False


def _shows_an_error(payload: Any) -> bool:
    if isinstance(payload, str):
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(payload), Mapping):
                return _shows_an_error(value)
        return _ERROR_TEXT.match(payload) is not None
    if is_list(payload):
        return any(map(_shows_an_error, payload))
    return payload is not None and _worked(payload) is False
