"""The errors that a user sees: the file, the place in it, the cause and the fix."""

import os
import re
import sys
from collections.abc import Iterable


class BenchpinError(Exception):
    """Bad input or usage."""

    exit_code = 2

    def __init__(self, cause: str, *, file: object = "", place: str = "", fix: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = str(file)
        self.place = place
        self.fix = fix

    @property
    def summary(self) -> str:
        return without_secrets(": ".join(part for part in (self.file, self.place, self.cause) if part))

    def __str__(self) -> str:
        return self.summary + (f"\nfix: {without_secrets(self.fix)}" if self.fix else "")


class BadData(BenchpinError):
    """A fault in upstream's data. A recipe can skip the file, line or record with `leave_out`."""

    FIX = "correct the file at its source, or pin a commit where it is whole"

    def __init__(self, cause: str, *, file: object, place: str = "", fix: str = FIX) -> None:
        super().__init__(cause, file=file, place=place, fix=fix)


class Mismatch(BenchpinError):
    """The input was understood, and is not what it has to be."""

    exit_code = 1


class Bug(BenchpinError):
    """A fault of ours, and not of the input. Only the command line makes one, from what nothing else caught."""

    exit_code = 3


def without_secrets(text: str) -> str:
    text = re.sub(r"(https?://)[^/\s]*@", r"\1***@", text)
    token = os.environ.get("HF_TOKEN", "").strip()
    return text.replace(token, "***") if token else text


def notify(text: str) -> None:
    """Tells the user of something that is no error, apart from the result."""
    print(without_secrets(text), file=sys.stderr)


def debug(*words: object) -> None:
    if os.environ.get("BENCHPIN_DEBUG"):
        notify(" ".join(["debug:", *map(str, words)]))


def suggest(word: object, known: Iterable[str]) -> str:
    """The fix for an unknown name: its near match, or else the choices."""
    import difflib

    choices = sorted(known)
    swapped = [choice for choice in choices if sorted(choice) == sorted(str(word))]  # difflib rates these low.
    if near := swapped or difflib.get_close_matches(str(word), choices, n=1):
        return f"did you mean '{near[0]}'?"
    return f"use one of: {some(choices, 20)}" if choices else "there are none to choose from"


def some(names: Iterable[object], most: int = 5) -> str:
    listed = [str(name) for name in names]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
