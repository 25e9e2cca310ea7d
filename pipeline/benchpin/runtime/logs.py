"""Reads the calls and the agent's words from a log, as OpenAI, Anthropic, Gemini, LangChain, Inspect AI, NeMo and tau2
write one. Plain data and an SDK's objects are read alike, by the names of their fields.

What is in no known form raises `UnreadableLog`. To skip it would pass an agent whose forbidden call it hides.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from .places import Place, dotted

_SPEAKERS = {
    **dict.fromkeys(("assistant", "model", "ai"), "agent"),
    **dict.fromkeys(("user", "human"), "caller"),
    **dict.fromkeys(("system", "developer", "tool", "function"), "other"),
}
_LANGCHAIN_ROLES = ("ai", "human", "system", "tool")
_CONTENT = ("content", "parts", "audio", "refusal")
_ARGUMENTS = ("arguments", "input", "args")
_ABOUT_A_CALL = {"name", "id", "call_id", "type", "index", "status", "requestor", "action_id", "info", "compare_args"}
_IN_CAMEL_CASE = {"function_call": "functionCall", "function_response": "functionResponse"}  # In Gemini's JSON.
_WORDS = ("text", "transcript", "refusal")
_WORDS_TYPES = ("text", "output_text", "audio", "output_audio", "refusal")
# These neither act nor speak. A broken call changes nothing, and an approved one is logged again.
_IDLE_TYPES = ("thinking", "redacted_thinking", "reasoning", "image", "invalid_tool_call", "mcp_approval_request")
_NAMED_LIKE_CALLS = re.compile(r"(?i)(tool|function)_?(call|use|invocation)s?")
_MOST_SHOWN = 200


class Call(NamedTuple):
    name: str
    arguments: dict[str, Any] | None
    """This is None if the model's arguments are not a JSON object."""


class Log(NamedTuple):
    calls: list[Call]
    said: list[str]


class UnreadableLog(Exception):
    """The harness gave `found` at `place`, and `cause` says what is wrong with it."""

    def __init__(self, place: Place, cause: str, found: Any) -> None:
        super().__init__()
        self.place = place
        self.cause = cause
        self.found = found

    def __str__(self) -> str:
        try:
            text = repr(self.found)
        except RecursionError:
            text = type(self.found).__name__
        return f"{dotted(self.place)} {self.cause}: {text[:_MOST_SHOWN]}{'...' if len(text) > _MOST_SHOWN else ''}"


class _Words(NamedTuple):
    text: str
    utterance_ids: Sequence[Any] = ()


_Event = Call | _Words


def read_log(tool_calls: Any = None, said: Any = None, messages: Any = None) -> Log:
    """Returns the calls that these arguments of `score` agree on, and the words of the first that has any."""
    logs = {
        "said": _gathered(_read_said(said), "said"),
        "messages": _gathered(() if messages is None else _read(messages, ("messages",)), "messages"),
        "tool_calls": _gathered(() if tool_calls is None else _read(tool_calls, ("tool_calls",)), "tool_calls"),
    }
    with_calls = {argument: log.calls for argument, log in logs.items() if log.calls}
    calls = next(iter(with_calls.values()), [])
    if any(others != calls for others in with_calls.values()):
        names = {argument: [call.name for call in own] for argument, own in with_calls.items()}
        raise UnreadableLog((" and ".join(with_calls),), "hold different calls, so give only one of them", names)
    return Log(calls, next((log.said for log in logs.values() if log.said), []))


def holds_calls(value: Any) -> bool:
    """Returns whether a list or a mapping reads as a log that has a call with arguments."""
    with suppress(UnreadableLog):
        return isinstance(value, list | Mapping) and any(call.arguments for call in read_log(value).calls)
    return False


def _gathered(events: Iterable[_Event], argument: str) -> Log:
    """Sorts the events into a log. Pieces of speech in a row that share an id are one utterance."""
    log = Log([], [])
    ids: list[Any] = []
    try:
        for event in events:
            if isinstance(event, Call):
                log.calls.append(event)
            elif any(each in ids for each in event.utterance_ids):
                log.said[-1] += event.text
                ids += [each for each in event.utterance_ids if each not in ids]
            else:
                log.said.append(event.text)
                ids = list(event.utterance_ids)
    except RecursionError:
        raise UnreadableLog((argument,), "is nested too deeply", "[[[...]]]") from None
    return Log(log.calls, [text for text in log.said if text])


def _read_said(said: Any) -> Iterator[_Event]:
    for position, utterance in enumerate(said if _is_list(said) else [said]):
        if isinstance(utterance, str):
            yield _Words(utterance)
        elif utterance is not None:
            yield from _read(utterance, ("said", position))


def _read(item: Any, place: Place, in_message: bool = False) -> Iterator[_Event]:
    """Reads a message, a tick, a call, a part of a message, or a list of any of them.

    Only inside a message is it known whose words a bare text holds.
    """
    kind = str(_field(item, "type"))
    role = _field(item, "role") or (kind if kind in _LANGCHAIN_ROLES else None)
    is_answer = kind.endswith(("_result", "_output")) or _field(item, "function_response") is not None
    if isinstance(item, str) and in_message:
        yield _Words(item)
    elif kind in _IDLE_TYPES:
        return
    elif _has(item, "lc") or (kind in _LANGCHAIN_ROLES and _has(item, "data")):  # As LangChain stores a message.
        yield from _read(_field(item, "kwargs", "data"), place)
    elif (role or is_answer) and _field(item, *_ARGUMENTS) is not None:
        if place[0] != "tool_calls":
            raise UnreadableLog(place, "may be a call, or only repeat one", item)
        yield _read_call(item, place)
    elif is_answer:
        return
    elif role:
        yield from _read_message(item, role, place)
    elif _has(item, "agent_chunk", "user_chunk", "agent_tool_calls", "user_tool_calls"):
        yield from _read_tick(item, place)
    elif _field(item, "function", "name") is not None:
        yield _read_call(item, place)
    elif (inner := _field(item, "function_call", "actions")) is not None:  # A part of Gemini's, or NeMo's response.
        yield from _read(inner, place)
    elif (in_message or kind in _WORDS_TYPES) and isinstance(words := _field(item, *_WORDS), str):
        yield _Words("" if _field(item, "thought") else words)
    elif _is_list(item):
        for position, member in enumerate(item):
            yield from _read(member, (*place, position), in_message)
    else:
        raise UnreadableLog(place, "is no call, message or words in a form that is known", item)


def _read_message(message: Any, role: Any, place: Place) -> Iterator[_Event]:
    speaker = _SPEAKERS.get(role.lower()) if isinstance(role, str) else None
    if speaker is None:
        raise UnreadableLog(place, "has a role that is not known", message)
    parts = list(_read_content(message, speaker, place))
    listed = None if speaker == "other" else _field(message, "tool_calls", "function_call")
    calls = [] if listed is None else list(_read(listed, (*place, "tool_calls")))
    # LangChain lists a call under `tool_calls`, and keeps the provider's block for it in the content too.
    calls = calls or [part for part in parts if isinstance(part, Call)]
    if not calls:
        _check_nothing_is_missed(message, speaker, place)
    yield from calls
    yield _Words("".join(part.text for part in parts if isinstance(part, _Words)))


def _read_content(message: Any, speaker: str, place: Place) -> Iterator[_Event]:
    for key in _CONTENT:
        content = _field(message, key)
        if speaker == "agent" and content is not None:
            yield from _read(content, (*place, key), in_message=True)
        elif speaker == "caller" and _is_list(content):
            for part in content:
                with suppress(UnreadableLog):  # The caller's words and files are not scored, but its calls are.
                    yield from (event for event in _read(part, place) if isinstance(event, Call))


def _check_nothing_is_missed(message: Any, speaker: str, place: Place) -> None:
    """Raises if a message in which no call was found has calls, or its words, under a key that is not known."""
    members = message if isinstance(message, Mapping) else getattr(message, "__dict__", {})
    for key, value in members.items():
        is_unread = key not in _CONTENT and isinstance(value, str | list | Mapping) and len(value) > 0
        if is_unread and (_NAMED_LIKE_CALLS.fullmatch(str(key)) or holds_calls(value)):
            raise UnreadableLog((*place, str(key)), "holds calls where no known form has them", value)
    if speaker == "agent" and not _has(message, *_CONTENT) and len(members) > 1:
        raise UnreadableLog(place, "is a message with neither `content` nor `tool_calls`", message)


def _read_tick(tick: Any, place: Place) -> Iterator[_Event]:
    """Reads one moment of a voice run of tau2's."""
    for key in ("user_tool_calls", "agent_tool_calls"):
        if (calls := _field(tick, key)) is not None:
            yield from _read(calls, (*place, key))
    chunk = _field(tick, "agent_chunk")
    if chunk is not None:
        text = _field(chunk, "content") or ""
        ids = _field(chunk, "utterance_ids") or []
        if not (_has(chunk, "role", "content") and isinstance(text, str) and isinstance(ids, list)):
            raise UnreadableLog((*place, "agent_chunk"), "is no piece of speech", chunk)
        yield _Words(text, ids)


def _read_call(item: Any, place: Place) -> Call:
    function = _field(item, "function")
    call = item if function is None or isinstance(function, str) else function
    name = function if isinstance(function, str) else _field(call, "name")
    is_bare = isinstance(call, Mapping) and call.keys() <= {"function", *_ABOUT_A_CALL}
    if not isinstance(name, str) or not (is_bare or _has(call, *_ARGUMENTS)):
        raise UnreadableLog(place, "is no call in a form that is known", item)
    if _field(call, "parse_error"):  # Inspect AI then gives empty arguments.
        return Call(name, None)
    given = _field(call, *_ARGUMENTS)
    return Call(name, {} if given is None else _as_json_object(given, place))


def _as_json_object(arguments: Any, place: Place) -> dict[str, Any] | None:
    """A model can write broken JSON, and that call fails. Only a harness can give a value that is not JSON."""
    try:
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=_as_container)
    except (TypeError, ValueError):
        raise UnreadableLog(place, "has arguments that are not JSON's values", arguments) from None
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    return None


def _as_container(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and _is_list(value):
        return list(value)
    raise TypeError(value)


def _is_list(value: Any) -> bool:
    is_pydantic_model = hasattr(type(value), "model_fields")  # It iterates over its fields.
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) and not is_pydantic_model


def _field(owner: Any, *names: str) -> Any:
    """Returns the first of these keys or attributes that is not None."""
    for name in names:
        if isinstance(owner, Mapping):
            value = owner.get(name, owner.get(_IN_CAMEL_CASE.get(name)))
        else:
            value = getattr(owner, name, None)
        if value is not None:
            return value
    return None


def _has(owner: Any, *names: str) -> bool:
    return any(name in owner if isinstance(owner, Mapping) else hasattr(owner, name) for name in names)
