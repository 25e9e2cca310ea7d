"""Holds what the user asks of `benchpin add URL`, and the questions that it asks in return."""

import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from benchpin.errors import BenchpinError, some

NONE = "none"


class FieldFlags(NamedTuple):
    """Holds the command-line flags with which the user picks fields."""

    id: str | None = None
    input: Sequence[str] = ()
    choices: Sequence[str] = ()
    expected: str | None = None
    answer_is: str | None = None
    tools: str | None = None
    attachments: Sequence[str] = ()
    at: str | None = None


class Request(NamedTuple):
    """Holds the arguments of `benchpin add URL`."""

    url: str
    name: str
    ref: str
    paths: list[str]
    configs: list[str]
    answers: list[str]
    columns: list[str]
    delimiter: str | None
    license: str | None
    field_flags: FieldFlags
    left_out: dict[str, str]
    """Maps a record's id, an upstream FILE or FILE:LINE to the reason."""


class Fork(NamedTuple):
    """Holds the arguments that name a fork of tau2."""

    url: str
    ref: str | None
    license: str | None
    repository: str
    """The name of its source, and the start of its domains' names."""


class NoDataNamed(BenchpinError):
    """Neither a flag nor a card says which files are the data."""


class OpenChoice(BenchpinError):
    """The data leaves a choice open, so the user must make it. The fix ends in flags that can be added as they are."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause}; nothing was written", fix=fix)


def typed(flag: str, values: Iterable[str]) -> str:
    """Returns the flag with each value, as a shell takes it."""
    return "`" + " ".join(f"{flag} {shlex.quote(value)}" for value in values) + "`"


def the_only(what: str, flag: str, names: Sequence[str]) -> str | None:
    """Returns the one name, if there is any. If there are several, it asks the user to pick."""
    if len(names) > 1:
        raise OpenChoice(f"{what} could be any of: {some(names, 30)}", f"pick one, as with {typed(flag, names[:1])}")
    return next(iter(names), None)
