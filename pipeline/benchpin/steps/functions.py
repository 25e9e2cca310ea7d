"""Turns a function in `extensions/` into a step."""

from functools import wraps
from pathlib import PurePosixPath
from typing import Any

from benchpin.errors import BenchpinError
from benchpin.steps.base import Context, File, Result, Step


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
