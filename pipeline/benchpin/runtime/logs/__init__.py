"""Reads the calls and the agent's words from a log, in the forms of the usual model APIs and harnesses.

What is in no known form raises `UnreadableLog`. To skip it would pass an agent whose forbidden call it hides.
"""

from collections.abc import Iterator
from itertools import filterfalse
from typing import Any, NamedTuple

from .events import Call, Event, OthersTurn, Summary, ToolResult, UnreadableLog, Words, calls_with_outcomes, is_list
from .forms import read

VERSION = 4
"""Raise it with any change to how a log is read, or a file of runs is added up."""
__all__ = ["Call", "Log", "UnreadableLog", "read_log"]


class Log(NamedTuple):
    """The calls and the words are each None where the log does not tell."""

    calls: list[Call] | None
    said: list[str] | None
    beside_summary: list[Call] | None
    """If `calls` are NeMo's summary, these are the calls of any conversation that came with it."""


def read_log(tool_calls: Any = None, said: Any = None, messages: Any = None, nemo_response: Any = None) -> Log:
    """Returns the calls that these arguments of `score` agree on, and the words of the first that has any."""
    given = {"said": said, "messages": messages, "tool_calls": tool_calls, "nemo_response": nemo_response}
    events = {argument: _events(argument, value) for argument, value in given.items() if value is not None}
    if nemo_response is not None:  # NeMo writes `[]` in place of a response or a context that it has lost.
        events = {argument: own for argument, own in events.items() if own or argument in ("said", "tool_calls")}
    summaries = {argument: found for argument, own in events.items() if (found := list(filter(_is_nemos, own)))}
    rest = {argument: list(filterfalse(_is_nemos, own)) for argument, own in events.items()}
    calls = _agreed_calls(rest)
    for argument, own in rest.items():
        _check_that_each_result_has_a_call(argument, own, calls)
    kinds = {type(event) for own in rest.values() for event in own}
    if OthersTurn in kinds and kinds.isdisjoint({Words, Call}):  # A model that never answered leaves such a log.
        raise UnreadableLog(("messages",), "has no turn of the agent's", messages)
    has_conversation = "messages" in rest and bool(rest["messages"] or "messages" not in summaries)
    words = next(filter(None, map(_utterances, rest.values())), [] if has_conversation or "said" in rest else None)
    if summaries:
        return Log(_agreed_calls(summaries), words, calls)
    return Log(calls if calls or has_conversation or "tool_calls" in rest else None, words, None)


def _is_nemos(event: Event) -> bool:
    return isinstance(event, Summary) or (isinstance(event, Call) and event.is_nemos)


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
    found = {argument: calls for argument, own in events.items() if (calls := calls_with_outcomes(own))}
    made = [[(call.name, call.arguments) for call in calls] for calls in found.values()]
    if any(each != made[0] for each in made):
        names = {argument: [call.name for call in calls] for argument, calls in found.items()}
        raise UnreadableLog((" and ".join(found),), "hold different calls, so give only one of them", names)
    calls = max(found.values(), key=lambda each: sum(call.outcome is not None for call in each), default=[])
    for others in found.values():  # Only one of the arguments may tell who made a call.
        calls = [
            call._replace(requestor="user") if other.requestor == "user" else call
            for call, other in zip(calls, others, strict=True)
        ]
    results_apart = [event for argument, own in events.items() if argument not in found for event in own]
    return calls_with_outcomes([*calls, *results_apart])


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
