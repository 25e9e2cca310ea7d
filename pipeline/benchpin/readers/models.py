"""The base of our Pydantic models, and their faults in the form of our errors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from benchpin.errors import BadData, BenchpinError, suggest
from benchpin.readers.json_format import read_json, write_json
from benchpin.readers.values import pointer
from benchpin.runtime.places import Place
from benchpin.runtime.shapes import ShapeError, conformed
from benchpin.runtime.store import FORMAT_VERSIONS

M = TypeVar("M", bound=BaseModel)


class Model(BaseModel):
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
    """Upstream's records: we check the keys that are read, and let the rest through."""

    model_config = ConfigDict(extra="allow", defer_build=True)


def parsed(model: type[M], value: Any, file: str, fix: str) -> M:
    check_format_version(value, model, file)
    with explained(model, file, fix):
        return model.model_validate(value)


def check_format_version(value: Any, model: type[BaseModel], file: str, newest: int = FORMAT_VERSIONS[-1]) -> None:
    version = value.get("format_version") if isinstance(value, dict) else None
    if "format_version" in model.model_fields and isinstance(version, int) and version > newest:
        raise BenchpinError(f"format_version {version} is newer than this benchpin", file=file, fix="upgrade benchpin")


def require_shape(value: Any, hint: Any, file: str) -> None:
    """For what code reads of upstream's data beyond the keys that its schema covers."""
    try:
        conformed(value, hint)
    except ShapeError as misfit:
        raise BadData(str(misfit), file=file) from None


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
        if error["type"] == "extra_forbidden":
            cause = f"unknown key {place[-1]!r}"
            fix = suggest(place[-1], _keys_at(model, place[:-1]))
        elif error["type"] == "missing":
            cause = f"the key {place[-1]!r} is missing"
        else:
            cause, _, own_fix = error["msg"].removeprefix("Value error, ").partition("; ")
            fix = own_fix or fix
        raise BenchpinError(cause, file=file, place=describe(place), fix=fix) from None


def _keys_at(model: type[BaseModel], place: Place) -> list[str]:
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    for position, key in enumerate(place):
        if isinstance(key, str) and key in fields and (inner := _model_in(fields[key].annotation)):
            return _keys_at(inner, place[position + 1 :])
    return list(fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
