"""Knows the forms in which OpenAI, Anthropic, Gemini, LangChain, Inspect AI, NeMo and tau2 log a conversation."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..places import Place
from .events import (
    Call,
    Event,
    OthersTurn,
    Summary,
    ToolResult,
    UnreadableLog,
    Words,
    all_fields,
    field,
    has,
    in_snake_case,
    is_list,
    outcome_within,
)

_AGENT_ROLES = ("assistant", "model", "ai")
_CALLER_ROLES = ("user", "human")
_SYSTEM_ROLES = ("system", "developer")
_TOOL_ROLES = ("tool", "function")
_LANGCHAIN_TYPES = ("ai", "human", "system", "tool")
_CONTENT = ("content", "parts", "audio", "refusal")
_WORDS = ("text", "transcript", "refusal")
_WORDS_TYPES = ("text", "output_text", "audio", "output_audio", "refusal")
# These neither speak nor call a domain's tool. A call that awaits approval is logged again when it is made.
_IDLE_TYPES = {
    *("thinking", "redacted_thinking", "reasoning", "compaction", "data", "image", "image_generation_call"),
    *("mcp_list_tools", "mcp_tool_listing", "mcp_approval_request", "mcp_approval_response", "additional_tools"),
    *("file_search_call", "web_search_call", "code_interpreter_call", "tool_search_call", "tool_search_output"),
    *("server_tool_use", "container_upload", "web_search_tool_result", "web_fetch_tool_result"),
    *("tool_search_tool_result", "advisor_tool_result", "code_execution_tool_result"),
    *("bash_code_execution_tool_result", "text_editor_code_execution_tool_result"),
}
_IDLE_TOOL_TYPES = ("web_search", "code_execution")  # Inspect AI's, for tools that the provider runs.
_IDLE_PARTS = {"thought", "thought_signature", "executable_code", "code_execution_result"}  # Gemini's.
_ARGUMENTS = ("arguments", "input", "args")
_ABOUT_A_CALL = {"name", "id", "call_id", "type", "index", "status", "requestor", "action_id", "info", "compare_args"}


def read(item: Any, place: Place, in_message: bool = False) -> Iterator[Event]:
    """Reads a message, a tick, a call, a part of a message, or a list of any of them.

    Only inside a message is it known whose words a bare text holds.
    """
    kind = str(field(item, "type"))
    role = _role_of(item, kind)
    is_named = field(item, "function", "name") is not None
    if isinstance(item, str) and in_message:
        yield Words(item)
    elif _is_idle(item, kind):
        return
    elif kind == "invalid_tool_call":  # LangChain could not parse what the model wrote.
        yield Call(str(field(item, "name")), None, str(field(item, "id") or ""))
    elif place[0] == "tool_calls" and is_named and field(item, *_ARGUMENTS) is not None:  # Whatever else it has.
        yield _read_call(item, place)
    elif has(item, "lc") or (kind in _LANGCHAIN_TYPES and has(item, "data")):  # As LangChain stores it.
        yield from read(field(item, "kwargs", "data"), place)
    elif role in _TOOL_ROLES or kind.endswith(("_result", "_output")) or field(item, "function_response") is not None:
        yield _read_result(item, role)
    elif role is not None:
        yield from _read_message(item, role, place)
    elif has(item, "agent_chunk", "user_chunk", "agent_tool_calls", "user_tool_calls"):
        yield from _read_tick(item, place)
    elif is_named:
        yield _read_call(item, place)
    elif (inner := field(item, "function_call")) is not None:  # A part of Gemini's.
        yield from read(inner, place)
    elif is_list(actions := field(item, "actions")):
        yield Summary()
        for position, action in enumerate(actions):
            yield _read_call(action, (*place, "actions", position))._replace(outcome="worked", is_nemos=True)
    elif (in_message or kind in _WORDS_TYPES) and isinstance(words := field(item, *_WORDS), str):
        yield Words("" if field(item, "thought") else words)
    elif is_list(item):
        for position, member in enumerate(item):
            yield from read(member, (*place, position), in_message)
    else:
        raise UnreadableLog(place, "is no call, message or words in a form that is known", item)


def _is_idle(item: Any, kind: str) -> bool:
    if kind in _IDLE_TYPES or field(item, "tool_type") in _IDLE_TOOL_TYPES:
        return True
    if field(item, *_IDLE_PARTS) is None:
        return False
    return all(in_snake_case(str(key)) in _IDLE_PARTS for key, value in all_fields(item).items() if value is not None)


def _read_result(item: Any, role: str | None) -> ToolResult:
    if (response := field(item, "function_response")) is not None:
        return ToolResult(str(field(response, "id") or ""), response)
    # tau2 gives the result its call's `id`. Others use that key for the message's own.
    keys = ("id",) if role in _TOOL_ROLES and has(item, "requestor") else ("tool_call_id", "tool_use_id", "call_id")
    return ToolResult(str(field(item, *keys) or ""), item)


def _role_of(item: Any, kind: str) -> str | None:
    role = field(item, "role")
    if role is not None:
        return role.lower() if isinstance(role, str) else ""
    if kind == "AIMessageChunk" and field(item, "chunk_position") == "last":  # The sum of a stream has this too.
        return "ai"
    return kind if kind in _LANGCHAIN_TYPES else None


def _read_message(message: Any, role: str, place: Place) -> Iterator[Event]:
    if role in _AGENT_ROLES:
        parts = _agents_parts(message, place)
    elif role in _CALLER_ROLES:
        parts = [OthersTurn(), *_callers_parts(message, place)]
    elif role in _SYSTEM_ROLES:
        yield OthersTurn()
        return
    else:
        raise UnreadableLog(place, "has a role that is not known", message)
    calls: list[Event] = []
    for listed in (field(message, "tool_calls", "function_call"), field(message, "invalid_tool_calls")):
        calls += [] if listed is None else read(listed, (*place, "tool_calls"))
    # LangChain lists a call under `tool_calls`, and keeps the provider's block for it in the content too.
    calls = calls or [part for part in parts if isinstance(part, Call)]
    if not calls:
        refuse_stray_calls(message, _CONTENT, place)
    if role in _AGENT_ROLES and not calls and not has(message, *_CONTENT) and len(all_fields(message)) > 1:
        raise UnreadableLog(place, "is a message with neither `content` nor `tool_calls`", message)
    yield from _made_by_the_caller(calls) if role in _CALLER_ROLES else calls
    yield from (part for part in parts if not isinstance(part, Call))


def _made_by_the_caller(events: Iterable[Event]) -> Iterator[Event]:
    return (event._replace(requestor="user") if isinstance(event, Call) else event for event in events)


def _agents_parts(message: Any, place: Place) -> list[Event]:
    """Returns the calls in its content, and its words as one utterance."""
    parts: list[Event] = []
    for key in _CONTENT:
        if (content := field(message, key)) is not None:
            parts += read(content, (*place, key), in_message=True)
    text = "".join(part.text for part in parts if isinstance(part, Words))
    if not text:
        refuse_stray_words(message, place)
    return [*(part for part in parts if isinstance(part, Call)), Words(text)]


def _callers_parts(message: Any, place: Place) -> Iterator[Event]:
    """Yields its calls and tool results. Its words and files are not scored, so they may be in any form."""
    content = field(message, *_CONTENT)
    if isinstance(content, str) and content.lstrip().startswith("<tool_response>"):  # Its call is then text too.
        yield ToolResult("", content)
    for part in content if is_list(content) else []:
        with suppress(UnreadableLog):
            yield from (event for event in read(part, place) if not isinstance(event, Words))


def _read_tick(tick: Any, place: Place) -> Iterator[Event]:
    """Reads one moment of a voice run of tau2's."""
    for key in ("user_tool_calls", "user_tool_results", "agent_tool_calls", "agent_tool_results"):
        if (listed := field(tick, key)) is not None:
            events = read(listed, (*place, key))
            yield from _made_by_the_caller(events) if key == "user_tool_calls" else events
    chunk = field(tick, "agent_chunk")
    if chunk is not None:
        text = field(chunk, "content")
        ids = field(chunk, "utterance_ids")
        if not (has(chunk, "role", "content") and isinstance(text, str | None) and isinstance(ids, list | None)):
            raise UnreadableLog((*place, "agent_chunk"), "is no piece of speech", chunk)
        yield Words(text or "", ids or ())


def _read_call(item: Any, place: Place) -> Call:
    function = field(item, "function")
    call = item if function is None or isinstance(function, str) else function
    name = function if isinstance(function, str) else field(call, "name")
    is_bare = isinstance(call, Mapping) and call.keys() <= {"function", *_ABOUT_A_CALL}
    if not isinstance(name, str) or not (is_bare or has(call, *_ARGUMENTS)):
        raise UnreadableLog(place, "is no call in a form that is known", item)
    given = field(call, *_ARGUMENTS)
    arguments = {} if given is None else _as_json(given, place)
    if field(call, "parse_error"):  # Inspect AI then gives empty arguments.
        arguments = None
    is_nemos = has(item, "action_type") and has(item, "side", "result")
    return Call(
        name,
        arguments if isinstance(arguments, dict) else None,
        id=str(field(item, "call_id", "id") or ""),
        requestor=field(item, "requestor"),
        outcome="worked" if is_nemos else outcome_within(item),
        result=field(item, "result"),
        is_encoded_twice=isinstance(arguments, str) and isinstance(_as_json(arguments, place), dict),
        is_nemos=is_nemos,
    )


def _as_json(arguments: Any, place: Place) -> Any:
    """A model can write broken JSON, which gives None. Only a harness can give a value that is not JSON."""
    try:
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=_as_container)
    except (TypeError, ValueError):
        raise UnreadableLog(place, "has arguments that are not JSON's values", arguments) from None
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _as_container(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and is_list(value):
        return list(value)
    raise TypeError(value)


_CALLS_KEY = re.compile(r"(?i)(tool|function)_?(call|use|invocation)s?")
_NAME_KEY = re.compile(r"(?i)name|action|(tool|function)(_?name)?")
_ARGUMENTS_KEY = re.compile(r"(?i)((tool|function|action)_?)?(arguments|args|kwargs|input|parameters|params)")
_WORDS_KEYS = ("text", "transcript", "message", "utterance", "value")
_DEPTH = 6


def holds_calls(value: Any, depth: int = _DEPTH) -> bool:
    """Returns whether a name stands beside arguments anywhere in the value. A tool's description is no call."""
    if isinstance(value, list | tuple):
        return depth > 0 and any(holds_calls(item, depth - 1) for item in value)
    fields = {str(key): member for key, member in all_fields(value).items() if _is_filled(member)}
    has_name = any(_NAME_KEY.fullmatch(key) and isinstance(member, str) for key, member in fields.items())
    arguments = (member for key, member in fields.items() if _ARGUMENTS_KEY.fullmatch(key))
    if has_name and any(map(_could_be_arguments, arguments)):
        return True
    return depth > 0 and any(holds_calls(member, depth - 1) for member in fields.values())


def refuse_stray_calls(message: Any, read: tuple[str, ...], place: Place) -> None:
    """Raises if a message has calls outside the fields that were `read`."""
    rest = {str(key): value for key, value in all_fields(message).items() if key not in read and _is_filled(value)}
    rest.pop("raw_data", None)  # tau2 keeps the provider's reply there, and acts on the message alone.
    is_named_so = any(
        _CALLS_KEY.fullmatch(key) and isinstance(value, str | list | dict) for key, value in rest.items()
    )
    if is_named_so or holds_calls(rest):
        raise UnreadableLog(place, "seems to have calls where no known form has them", rest)


def refuse_stray_words(message: Any, place: Place) -> None:
    for key in _WORDS_KEYS:
        if isinstance(words := all_fields(message).get(key), str) and words:
            raise UnreadableLog((*place, key), "seems to hold the words, which belong in `content`", words)


def _could_be_arguments(value: Any) -> bool:
    if isinstance(value, str):
        return value.lstrip().startswith("{")
    return isinstance(value, dict) and field(value, "properties") is None


def _is_filled(value: Any) -> bool:
    return len(value) > 0 if isinstance(value, str | list | dict) else value is not None
