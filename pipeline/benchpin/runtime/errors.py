"""Defines the errors that the library raises. Every error pickles, so that it can cross a process pool."""

import difflib
from collections.abc import Iterable
from typing import Any


class FixtureError(ValueError):
    """The data is damaged, incomplete or not what its manifest lists. The message names the file."""


class MissingFileError(FixtureError, FileNotFoundError):
    """A file is not under the data root. It is both a `FixtureError` and a `FileNotFoundError`."""


class BadRun(ValueError):
    """A file of runs is empty, or has something that cannot be scored. Its arguments are the place, cause and fix."""

    def __str__(self) -> str:
        where, cause, fix = self.args
        return f"{where}: {cause}\nfix: {fix}"


class UnknownNameError(KeyError):
    """There is no `kind` (scenario, domain, split, document or template) of this `name` among the `known`."""

    def __init__(self, kind: str, name: str, known: Iterable[str]) -> None:
        suggestions = difflib.get_close_matches(name, list(known), n=3, cutoff=0.5)
        super().__init__(
            f"unknown {kind} {name!r}" + (f"; did you mean {', '.join(suggestions)}?" if suggestions else "")
        )
        self._arguments = kind, name, suggestions

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments, vars(self)
