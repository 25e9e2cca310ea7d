"""Reads the calls and the agent's words from a log, in the forms of the usual model APIs and harnesses.

What is in no known form raises `UnreadableLog`. To skip it would pass an agent whose forbidden call it hides.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .events import Call, Event, ToolResult, UnreadableLog, Words
from .fields import is_list
from .forms import read

__all__ = ["Call", "Log", "UnreadableLog", "read_log"]


class Log(NamedTuple):
    calls: list[Call]
    said: list[str]


def read_log(tool_calls: Any = None, said: Any = None, messages: Any = None) -> Log:
    """Returns the calls that these arguments of `score` agree on, and the words of the first that has any."""
    given = {"said": said, "messages": messages, "tool_calls": tool_calls}
    events = {argument: _events(argument, value) for argument, value in given.items() if value is not None}
    calls = _agreed_calls(events)
    for argument, own in events.items():
        _check_that_each_result_has_a_call(argument, own, calls)
    return Log(calls, next(filter(None, map(_utterances, events.values())), []))


def _events(argument: str, value: Any) -> list[Event]:
    try:
        return list(_read_said(value) if argument == "said" else read(value, (argument,)))
    except RecursionError:
        raise UnreadableLog((argument,), "is nested too deeply", type(value)) from None


def _read_said(said: Any) -> Iterator[Event]:
    for position, utterance in enumerate(said if is_list(said) else [said]):
        if isinstance(utterance, str):
            yield Words(utterance)
        elif utterance is not None:
            yield from read(utterance, ("said", position))


def _agreed_calls(events: dict[str, list[Event]]) -> list[Call]:
    found = {argument: [event for event in own if isinstance(event, Call)] for argument, own in events.items()}
    with_calls = {argument: calls for argument, calls in found.items() if calls}
    first = next(iter(with_calls.values()), [])
    if any(calls != first for calls in with_calls.values()):
        names = {argument: [call.name for call in calls] for argument, calls in with_calls.items()}
        raise UnreadableLog((" and ".join(with_calls),), "hold different calls, so give only one of them", names)
    return first


def _check_that_each_result_has_a_call(argument: str, events: list[Event], calls: list[Call]) -> None:
    """A result too many shows that a call was lost, or is in a form that was taken for something else."""
    results = [event for event in events if isinstance(event, ToolResult)]
    answered = {result.call_id or position for position, result in enumerate(results)}
    if len(answered) > len(calls):
        cause = f"has tool results for {len(answered)} calls, but {len(calls)} were found; the last result"
        raise UnreadableLog((argument,), cause, results[-1].item)


def _utterances(events: list[Event]) -> list[str]:
    """Pieces of speech in a row that share an id are one utterance."""
    said: list[str] = []
    ids: list[Any] = []
    for piece in (event for event in events if isinstance(event, Words)):
        if any(each in ids for each in piece.utterance_ids):
            said[-1] += piece.text
            ids += [each for each in piece.utterance_ids if each not in ids]
        else:
            said.append(piece.text)
            ids = list(piece.utterance_ids)
    return [text for text in said if text]
