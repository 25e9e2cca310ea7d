"""Reads the value at a path in a JSON value, and finds the places where two JSON values differ."""

import json
import marshal
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Place = tuple[str | int, ...]


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


ABSENT: Any = _Absent()
_ENCODER = json.JSONEncoder(ensure_ascii=False)  # `json.dumps` would make one for each call.


def dotted(place: Iterable[str | int]) -> str:
    return ".".join(map(str, place))


def child(parent: Any, key: str | int) -> Any:
    """Returns an object's member or a list's item, or ABSENT."""
    if isinstance(parent, dict):
        return parent.get(key, ABSENT)
    if isinstance(parent, list) and str(key).isdecimal() and int(key) < len(parent):
        return parent[int(key)]
    return ABSENT


def value_at(value: Any, path: str) -> Any:
    """Returns the value at a dotted path such as `turns.0.text`, or None. The last key may itself contain dots."""
    while path:
        if isinstance(value, dict) and path in value:
            return value[path]
        key, _, path = path.partition(".")
        value = child(value, key)
    return None if value is ABSENT else value


def select(value: Any, path: str) -> list[tuple[Place, Any]]:
    """Returns the places and values at a dotted path. `*` is each value of a container, and `@` each of its keys."""
    found: list[tuple[Place, Any]] = [((), value)]
    for step in path.split("."):
        if step in ("*", "@"):
            found = [
                ((*place, key), key if step == "@" else member)
                for place, parent in found
                for key, member in members(parent)
            ]
        else:
            found = [((*place, step), own) for place, parent in found if (own := child(parent, step)) is not ABSENT]
    return found


def without(value: Any, path: str) -> Any:
    """Returns the value without what is at a dotted path, where `*` is any member. The rest is shared, not copied."""
    step, _, rest = path.partition(".")
    if isinstance(value, dict) and path in value:
        return {key: member for key, member in value.items() if key != path}
    if not rest:
        return None if step == "*" and isinstance(value, dict | list) else value
    if isinstance(value, dict):
        return {key: without(member, rest) if step in ("*", key) else member for key, member in value.items()}
    if isinstance(value, list):
        return [without(item, rest) if step in ("*", str(at)) else item for at, item in enumerate(value)]
    return value


def members(value: Any) -> Iterable[tuple[Any, Any]]:
    """Returns the keys or positions of a container with their values, and nothing for any other value."""
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, list) else ()


def copied(value: Any) -> Any:
    """Returns a deep copy of a JSON value, many times faster than `copy.deepcopy`."""
    return marshal.loads(marshal.dumps(value, 2))  # Later marshal formats keep a repeated object as one.


def with_numbers(value: Any, convert: Callable[[float], float]) -> Any:
    """Returns a copy with `convert` applied to every number. Booleans are left alone."""
    if isinstance(value, dict):
        return {key: with_numbers(member, convert) for key, member in value.items()}
    if isinstance(value, list):
        return [with_numbers(item, convert) for item in value]
    return convert(value) if type(value) in (int, float) else value


def int_if_whole(number: float) -> float:
    return int(number) if number % 1 == 0 else number


def same(old: Any, new: Any) -> bool:
    """Returns whether two JSON values are equal, in any key order. `1` equals `1.0`, but not `true`."""
    if old is new:
        return True
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(same(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(same, old, new))
    return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)


def changes(
    old: Any, new: Any, place: Place = (), alike: Callable[[Any, Any], bool] = same, into_lists: bool = False
) -> Iterator[tuple[Place, Any, Any]]:
    """Yields each field that differs, with both values. A list is one field, unless `into_lists` pairs its items."""
    if old is new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        keys: Iterable[str | int] = {**old, **new}
    elif into_lists and isinstance(old, list) and isinstance(new, list):
        keys = range(max(len(old), len(new)))
    else:
        if not alike(old, new):
            yield place, old, new
        return
    for key in keys:
        yield from changes(child(old, key), child(new, key), (*place, key), alike, into_lists)


def as_text(value: Any) -> str:
    """Returns text as it is, and any other value as JSON."""
    if isinstance(value, str):
        return value
    return str(value) if type(value) is int else _ENCODER.encode(value)


def shown(value: Any, most: int = 80) -> str:
    """Formats a value for a message, with its middle cut out if it is long."""
    text = "(absent)" if value is ABSENT else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= most else f"{text[: most // 2]} ... {text[-most // 2 :]}"
