"""Walking and comparing parsed values."""

import datetime
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from benchpin.errors import BenchpinError

Place = tuple[str | int, ...]


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


ABSENT: Any = _Absent()


class UnexpectedShape(BenchpinError):
    pass


@contextmanager
def expecting_shape(file: str, reader: str) -> Iterator[None]:
    """Schemas cover only the keys that must be there. Code that meets any other surprise fails through this."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        cause = f"{reader} met data of a shape that it does not know: {' '.join(repr(error).split())[:200]}"
        raise UnexpectedShape(cause, file=file, fix="compare it with a commit that works") from None


def walk(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Every leaf with its place, in order. An empty container is a leaf."""
    if value and isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(child, (*place, key))
    else:
        yield place, value


def strings(value: Any, place: Place = ()) -> Iterator[tuple[Place, str]]:
    return ((at, leaf) for at, leaf in walk(value, place) if isinstance(leaf, str))


def pointer(place: Iterable[str | int]) -> str:
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in place)


def dotted(place: Iterable[str | int]) -> str:
    return ".".join(map(str, place))


def same(old: Any, new: Any) -> bool:
    """Equal in meaning: key order and `1` against `1.0` do not count, `true` against `1` does."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(same(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(same, old, new))
    return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)


def changes(old: Any, new: Any, place: Place = ()) -> Iterator[tuple[Place, Any, Any]]:
    """Each field that differs, with both values. A list is one field."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from changes(old.get(key, ABSENT), new.get(key, ABSENT), (*place, key))
    elif not same(old, new):
        yield place, old, new


def as_json(value: Any, file: str, place: Place = ()) -> Any:
    """A value from TOML, YAML, Parquet or a model, in JSON's types. Dates become ISO 8601 text."""
    if isinstance(value, dict):
        return {key: as_json(child, file, (*place, key)) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(child, file, (*place, position)) for position, child in enumerate(value)]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    what = repr(value) if isinstance(value, float) else f"a value of type {type(value).__name__}"
    raise BenchpinError(f"JSON cannot hold {what}", file=file, place=pointer(place), fix="store it as text")
