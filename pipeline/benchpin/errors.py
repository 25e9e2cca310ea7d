"""The errors that a user sees: the file, the place in it, the cause and the fix."""

import difflib
import os
import re
import sys
from collections.abc import Iterable


class BenchpinError(Exception):
    """Reports bad input or usage. `pointer` is the JSON pointer within `place`, where a reader knows one."""

    exit_code = 2

    def __init__(self, cause: str, *, file: object = "", place: str = "", fix: str = "", pointer: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = str(file)
        self.place = place
        self.fix = fix
        self.pointer = pointer

    @property
    def summary(self) -> str:
        return without_secrets(": ".join(part for part in (self.file, self.place, self.cause) if part))

    def __str__(self) -> str:
        return self.summary + (f"\nfix: {without_secrets(self.fix)}" if self.fix else "")


class BadData(BenchpinError):
    """A fault in upstream's data. A recipe can skip the file, line or record with `leave_out`."""

    FIX = "correct the file at its source, or pin a commit where it is whole"

    def __init__(self, cause: str, *, file: object, place: str = "", fix: str = FIX, pointer: str = "") -> None:
        super().__init__(cause, file=file, place=place, fix=fix, pointer=pointer)


class Mismatch(BenchpinError):
    """The input was understood, and is not what it has to be."""

    exit_code = 1


class Bug(BenchpinError):
    """A fault of ours, and not of the input. Only the command line makes one, from what nothing else caught."""

    exit_code = 3


class InvalidValue(ValueError):
    """A validator raises this to give a fix with its cause. Pydantic collects only ValueErrors."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause}; {fix}")
        self.cause = cause
        self.fix = fix


def without_secrets(text: str) -> str:
    """Masks the credentials in URLs, and the hub's token."""
    text = re.sub(r"(https?://)[^/\s]*@", r"\1***@", text)
    token = os.environ.get("HF_TOKEN", "").strip()
    return text.replace(token, "***") if token else text


def notify(text: str) -> None:
    """Prints a note or warning to stderr, apart from the result."""
    print(without_secrets(text), file=sys.stderr)


def debug(*words: object) -> None:
    if os.environ.get("BENCHPIN_DEBUG"):
        notify(" ".join(["debug:", *map(str, words)]))


def suggest(word: object, known: Iterable[str]) -> str:
    """Returns the fix for an unknown name: its near match, or else the choices."""
    choices = sorted(known)
    swapped = [choice for choice in choices if sorted(choice) == sorted(str(word))]  # difflib rates these low.
    if near := swapped or difflib.get_close_matches(str(word), choices, n=1):
        return f"did you mean '{near[0]}'?"
    return f"use one of: {some(choices, 20)}" if choices else "there are none to choose from"


def some(names: Iterable[object], most: int = 5) -> str:
    """Lists the first few names, and counts the rest."""
    listed = [str(name) for name in names]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


def counted(number: int, noun: str) -> str:
    ending = "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{'' if number == 1 else ending}"
