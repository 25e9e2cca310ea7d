"""Defines what a log is read into, whatever its form."""

from collections.abc import Sequence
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
