"""Defines what a step takes and returns."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from pydantic import BaseModel

from benchpin.errors import BenchpinError, suggest
from benchpin.readers import READERS, read_value, suffix_of
from benchpin.readers.json_format import read_json, write_json, write_json_lines
from benchpin.readers.values import as_json


class File:
    """Bytes or a value under a name. Each is made from the other only when it is asked for."""

    def __init__(self, name: str, data: bytes | None, origin: str) -> None:
        self.name = name
        self.origin = origin
        """What errors call it: `<source>:<upstream path>`."""
        self.schema: str | None = None
        self.executable = False
        self._data = data

    @classmethod
    def of(cls, name: str, value: Any, origin: str) -> "File":
        """Returns a file that holds a value. Its name says whether it is written as JSON or JSON Lines."""
        file = cls(name, None, origin)
        file.value = value
        return file

    @property
    def data(self) -> bytes:
        if self._data is None:
            write = write_json_lines if suffix_of(self.name) == ".jsonl" else write_json
            self._data = write(self.value)
        return self._data

    @cached_property
    def value(self) -> Any:
        return read_value(self.data, self.name, self.origin)

    def settle(self) -> None:
        """Makes the bytes agree with the value after a third party's step, so that what it returned is what ships."""
        cached = vars(self)
        if "value" not in cached:
            return
        value = cached.pop("value")  # From here on, `self.value` is parsed from the bytes again.
        if self._data is not None and repr(self.value) == repr(value):
            return
        cached.pop("value", None)
        cached.pop("native", None)
        if self._data is not None and suffix_of(self.name) not in READERS and isinstance(value, str):
            self._data = value.encode()
        elif self._data is None or suffix_of(self.name) in (".json", ".jsonl"):
            self._data = None
            self.value = read_json(write_json(as_json(value, self.origin)), self.origin)
        else:
            fix = "put the step `toml` or `yaml` before it, or return a new File"
            raise BenchpinError("a step changed its value, and only JSON is written back", file=self.origin, fix=fix)

    def rename(self, name: str) -> None:
        """Renames the file. A value is written in the format of its new name; bytes cannot change their format."""
        suffix = suffix_of(name)
        if self._data is None:
            fits = suffix == ".json" or (suffix == ".jsonl" and isinstance(self.value, list))
        else:
            old_reader = READERS.get(suffix_of(self.name))
            new_reader = READERS.get(suffix)
            fits = old_reader is new_reader or old_reader is None or new_reader is None
            if old_reader is not new_reader:
                vars(self).pop("value", None)
        if not fits:
            fix = "add the step `toml`, `yaml` or `collect`, or change `to`"
            raise BenchpinError(f"its format does not fit the target {name!r}", file=self.origin, fix=fix)
        self.name = name


class Result(NamedTuple):
    """What a step returns."""

    files: list[File]
    note: str
    """What the step changed, for the receipt."""


@dataclass(frozen=True)
class Context:
    """What a step may know besides its files: the domain, its language, and the files under `with`."""

    domain: str
    language: str | None
    find_model: Callable[[str], type[BaseModel]]
    extras: dict[str, list[File]] = field(default_factory=dict)

    def extra(self, name: str) -> list[File]:
        """Returns the files under one key of `with`, of which there must be some."""
        if not self.extras.get(name):
            raise BenchpinError(
                f"a step needs files under `with: {{{name}: ...}}`, and there are none",
                fix="give `with` a path or glob that matches them",
            )
        return self.extras[name]


@dataclass(frozen=True)
class Step:
    """A function that a recipe can name. The decorator `step` makes one."""

    name: str
    run: Callable[..., Result]
    gathers: bool

    def check_options(self, options: dict[str, Any]) -> None:
        """Checks a recipe's options against the parameters of the function."""
        known = list(inspect.signature(self.run).parameters.values())[2:]  # After the file and the context.
        if any(option.kind is option.VAR_KEYWORD for option in known):
            return
        if unknown := sorted(options.keys() - {option.name for option in known}):
            fix = suggest(unknown[0], [option.name for option in known])
            raise BenchpinError(f"the step {self.name!r} has no option {unknown[0]!r}", fix=fix)
        for option in known:
            value = options.get(option.name, option.default)
            if value is option.empty or (option.annotation is str and not isinstance(value, str)):
                fix = f"write `- {self.name}: {{{option.name}: ...}}`"
                raise BenchpinError(f"the step {self.name!r} needs text for its option {option.name!r}", fix=fix)


def step(name: str, *, gathers: bool = False) -> Callable[[Callable[..., Result]], Step]:
    """Declares `run(file, context, **options)`, or `run(files, context, **options)` for a step that gathers."""
    return lambda run: Step(name, run, gathers)


def as_step(name: str, found: Any) -> Step:
    """Wraps a `function(file, context, **options)`, which may return a Result, a File, or a value to write as JSON."""
    if isinstance(found, Step):
        return Step(name, found.run, found.gathers)
    if not callable(found):
        raise BenchpinError(f"{name!r} is not a function", fix="name a `function(file, context)` in extensions/")

    @wraps(found)
    def run(file: File, context: Context, **options: Any) -> Result:
        made = found(file, context, **options)
        if isinstance(made, Result):
            return made
        if made is None:
            raise TypeError("it returned nothing")
        if not isinstance(made, File):
            made = File.of(str(PurePosixPath(file.name).with_suffix(".json")), made, file.origin)
        return Result([made], "ran the function")

    return Step(name, run, gathers=False)
