"""Places in a JSON value: reading what stands at a path, and finding where two values differ."""

import json
import marshal
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Place = tuple[str | int, ...]


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


ABSENT: Any = _Absent()


def dotted(place: Iterable[str | int]) -> str:
    return ".".join(map(str, place))


def child(parent: Any, key: str | int) -> Any:
    """An object's member or a list's item, or ABSENT."""
    if isinstance(parent, dict):
        return parent.get(key, ABSENT)
    if isinstance(parent, list) and str(key).isdecimal() and int(key) < len(parent):
        return parent[int(key)]
    return ABSENT


def value_at(value: Any, path: str) -> Any:
    """The value under a dotted path such as `turns.0.text`, or None. A key that holds dots itself is found too."""
    while path:
        key, _, rest = (path, "", "") if isinstance(value, dict) and path in value else path.partition(".")
        value = child(value, key)
        path = rest
    return None if value is ABSENT else value


def select(value: Any, path: str) -> list[tuple[Place, Any]]:
    """The values under a dotted path. `*` is each value of a container, and `@` each of its keys."""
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


def members(value: Any) -> Iterable[tuple[Any, Any]]:
    """The keys or positions of a container with their values, and nothing for any other value."""
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, list) else ()


def copied(value: Any) -> Any:
    """A deep copy of a JSON value, many times faster than `copy.deepcopy`."""
    return marshal.loads(marshal.dumps(value, 2))  # Later versions keep a repeated object as one.


def with_numbers(value: Any, convert: Callable[[float], float]) -> Any:
    if isinstance(value, dict):
        return {key: with_numbers(member, convert) for key, member in value.items()}
    if isinstance(value, list):
        return [with_numbers(item, convert) for item in value]
    return convert(value) if type(value) in (int, float) else value


def int_if_whole(number: float) -> float:
    return int(number) if number % 1 == 0 else number


def same(old: Any, new: Any) -> bool:
    """Equal in meaning: key order and `1` against `1.0` do not count, `true` against `1` does."""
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
    """Each field that differs, with both values. A list is one field, unless `into_lists` pairs items by position."""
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
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def shown(value: Any, most: int = 80) -> str:
    """A value for a message, with its middle cut out if it is long."""
    text = "(absent)" if value is ABSENT else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= most else f"{text[: most // 2]} ... {text[-most // 2 :]}"
