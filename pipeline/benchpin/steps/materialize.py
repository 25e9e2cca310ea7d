"""Passes a file through a Pydantic model, so that every default is written out."""

from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel, RootModel

from benchpin.errors import BenchpinError, counted
from benchpin.readers import suffix_of
from benchpin.readers.models import explained
from benchpin.readers.values import as_json, pointer
from benchpin.runtime.places import Place
from benchpin.steps.base import Context, File, Result, step


@step("materialize")
def materialize(file: File, context: Context, model: str) -> Result:
    """Writes out the model's defaults. A list is validated record by record."""
    model_class = context.find_model(model)
    source = getattr(file, "native", file.value)
    value: Any
    if isinstance(source, list) and not issubclass(model_class, RootModel):
        value = [_validated(model_class, record, file.origin, (at,)) for at, record in enumerate(source)]
    else:
        value = _validated(model_class, source, file.origin, ())
    name = file.name if suffix_of(file.name) == ".jsonl" else str(PurePosixPath(file.name).with_suffix(".json"))
    output = File.of(name, value, file.origin)
    output.schema = None if ":" in model else model
    return Result([output], f"filled in {counted(_count_added(source, value, file.origin, ()), 'default')}")


def _validated(model: type[BaseModel], value: Any, file: str, place: Place) -> Any:
    with explained(model, file, "correct the data at its source, or the model", lambda at: pointer((*place, *at))):
        instance = model.model_validate(value)
    return as_json(instance.model_dump(mode="json", by_alias=True, warnings=False), file, place)


def _count_added(source: Any, output: Any, file: str, place: Place) -> int:
    """Counts the keys that the model added. A key that it dropped is an error, as Pydantic drops them silently."""
    if isinstance(source, list) and isinstance(output, list):
        pairs = enumerate(zip(source, output, strict=False))
        return sum(_count_added(before, after, file, (*place, at)) for at, (before, after) in pairs)
    if not isinstance(source, dict) or not isinstance(output, dict):
        return 0
    for key in source:
        if key not in output:
            fix = "add the field to the model, or set extra='allow' on it"
            raise BenchpinError(f"the model drops the key {key!r}", file=file, place=pointer((*place, key)), fix=fix)
    added_below = sum(_count_added(source[key], output[key], file, (*place, key)) for key in source)
    return len(output) - len(source) + added_below
