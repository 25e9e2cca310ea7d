"""Finds what looks like calls or words where no known form has them. These are never scored, only refused."""

import re
from typing import Any

from ..places import Place
from .events import UnreadableLog
from .fields import all_fields, field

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
