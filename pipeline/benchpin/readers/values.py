"""Walking and converting parsed values."""

import datetime
import marshal
import math
from collections.abc import Iterable, Iterator
from typing import Any

from benchpin.errors import BenchpinError
from benchpin.runtime.places import Place


def walk(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Yields every leaf with its place, in order. An empty container is a leaf."""
    if value and isinstance(value, dict | list):
        children = value.items() if isinstance(value, dict) else enumerate(value)
        for key, child in children:
            yield from walk(child, (*place, key))
    else:
        yield place, value


def strings(value: Any, place: Place = ()) -> Iterator[tuple[Place, str]]:
    """Yields every string with its place."""
    return ((at, leaf) for at, leaf in walk(value, place) if isinstance(leaf, str))


def texts_in(value: Any) -> list[str]:
    """Returns every string, in order."""
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return [value] if isinstance(value, str) else []
    texts = []
    for child in value:
        texts += [child] if isinstance(child, str) else texts_in(child)
    return texts


def pointer(place: Iterable[str | int]) -> str:
    """Returns a place as a JSON pointer."""
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in place)


def identity_of(value: Any) -> bytes:
    """Returns bytes that tell apart what `==` does not: 1, 1.0 and True, and the order of keys."""
    try:
        return marshal.dumps(value, 2)  # Later formats also say which objects are shared.
    except ValueError:  # It holds a type that is not JSON's.
        return repr(value).encode()


def identical(old: Any, new: Any) -> bool:
    return bool(old == new) and identity_of(old) == identity_of(new)


def sorted_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: sorted_keys(value[key]) for key in sorted(value)}
    return [sorted_keys(item) for item in value] if isinstance(value, list) else value


def as_json(value: Any, file: str, place: Place = ()) -> Any:
    """Converts a value from TOML, YAML, Parquet or a model to JSON's types. Dates become ISO 8601 text."""
    if isinstance(value, dict):
        return {key: as_json(child, file, (*place, key)) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(child, file, (*place, position)) for position, child in enumerate(value)]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    what = repr(value) if isinstance(value, float) else f"a value of type {type(value).__name__}"
    fix = "store it as text; or copy the file with no steps, or convert it with a step of your own in extensions/"
    raise BenchpinError(f"JSON cannot hold {what}", file=file, place=pointer(place), fix=fix)
