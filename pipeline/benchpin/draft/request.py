"""Holds what the user asks of `benchpin add URL`, and the questions that it asks in return."""

import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from benchpin.errors import BenchpinError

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
    unused: Sequence[str] = ()
    turns: str | None = None
    shuffle: bool | None = None
    split_by: str | None = None
    splits: Sequence[tuple[str, str]] = ()


class Request(NamedTuple):
    """Holds the arguments of `benchpin add URL`."""

    url: str
    name: str
    ref: str
    license: str | None
    field_flags: FieldFlags
    paths: Sequence[str]
    configs: Sequence[str]
    answers: Sequence[str]
    columns: str | None
    delimiter: str | None
    multiline: bool
    leave_out: Sequence[tuple[str, str]]
    """Each has a record's id, an upstream FILE or FILE:LINE, and the reason."""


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
    """The data leaves a choice open, so the user must make it."""

    def __init__(self, cause: str, fix: str) -> None:
        first, *more = cause.split("\n")
        super().__init__("\n".join([f"{first}; nothing was written", *more]), fix=fix)


def typed(flag: str, values: Iterable[str]) -> str:
    """Returns the flag with each value, as a shell takes it."""
    return "`" + " ".join(f"{flag} {shlex.quote(value)}" for value in values) + "`"
