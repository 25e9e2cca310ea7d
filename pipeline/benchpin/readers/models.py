"""The base of our Pydantic models, and their faults in the form of our errors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from benchpin.errors import BadData, BenchpinError, InvalidValue, suggest
from benchpin.readers.json_format import read_json, write_json
from benchpin.readers.values import pointer
from benchpin.runtime.places import Place
from benchpin.runtime.shapes import ShapeError, conformed
from benchpin.runtime.store import FORMAT_VERSIONS

M = TypeVar("M", bound=BaseModel)


class Model(BaseModel):
    """Models a file of our own, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", defer_build=True, serialize_by_alias=True)

    @classmethod
    def from_json(cls, data: bytes, file: str, fix: str) -> Self:
        return cls.from_value(read_json(data, file), file, fix)

    @classmethod
    def from_value(cls, value: Any, file: str, fix: str) -> Self:
        return parsed(cls, value, file, fix)

    def to_json(self) -> bytes:
        return write_json(self.model_dump())


class OpenModel(BaseModel):
    """Models a record of upstream's: it checks the keys that are read, and lets the rest through."""

    model_config = ConfigDict(extra="allow", defer_build=True)


def parsed(model: type[M], value: Any, file: str, fix: str) -> M:
    """Validates a value against a model, and raises our error where it fails."""
    check_format_version(value, model, file)
    with explained(model, file, fix):
        return model.model_validate(value)


def check_format_version(value: Any, model: type[BaseModel], file: str, newest: int = FORMAT_VERSIONS[-1]) -> None:
    """Refuses a file that a newer benchpin wrote, before its unknown keys are blamed."""
    version = value.get("format_version") if isinstance(value, dict) else None
    if "format_version" in model.model_fields and isinstance(version, int) and version > newest:
        raise BenchpinError(f"format_version {version} is newer than this benchpin", file=file, fix="upgrade benchpin")


def require_shape(value: Any, hint: Any, file: str) -> None:
    """Checks upstream's data against a type hint, for what code reads beyond the keys that its schema covers."""
    try:
        conformed(value, hint)
    except ShapeError as error:
        raise BadData(str(error), file=file) from None


@contextmanager
def explained(
    model: type[BaseModel], file: str, fix: str, describe: Callable[[Place], str] = pointer
) -> Iterator[None]:
    """Turns a ValidationError into one short error. It never echoes a value, which may be a secret."""
    try:
        yield
    except ValidationError as invalid:
        # A misspelt key also shows as a missing one, and the spelling is the cause.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        place = tuple(key for key in error["loc"] if key != "[key]")
        raised = error.get("ctx", {}).get("error")
        if error["type"] == "extra_forbidden":
            cause = f"unknown key {place[-1]!r}"
            fix = suggest(place[-1], _keys_at(model, place[:-1]))
        elif error["type"] == "missing":
            cause = f"the key {place[-1]!r} is missing"
        elif isinstance(raised, InvalidValue):
            cause = raised.cause
            fix = raised.fix
        else:
            cause = error["msg"].removeprefix("Value error, ")  # Pydantic puts this before a validator's own text.
        raise BenchpinError(cause, file=file, place=describe(place), fix=fix) from None


def _keys_at(model: type[BaseModel], place: Place) -> list[str]:
    """Returns the keys of the innermost model that a place leads to."""
    fields: dict[str | int, Any] = {field.alias or name: field for name, field in model.model_fields.items()}
    for position, key in enumerate(place):
        inner = _model_in(fields[key].annotation) if key in fields else None
        if inner:
            return _keys_at(inner, place[position + 1 :])
    return [str(key) for key in fields]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
