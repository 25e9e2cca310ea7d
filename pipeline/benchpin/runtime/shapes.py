"""Validates a JSON value against a type hint, with the standard library alone."""

from contextlib import suppress
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, get_args, get_origin, get_type_hints, is_typeddict

from .places import Place, dotted, shown

_NUMBER_LIMIT = 2**63
_TYPE_NAMES = {str: "text", int: "a whole number", float: "a number", bool: "true or false", list: "a list"}


class ShapeError(Exception):
    """The value at `place` does not fit its type hint."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(f"{dotted(place)} {cause}".strip())
        self.place = place


@cache
def hints_of(owner: Any) -> dict[str, Any]:
    return get_type_hints(owner, include_extras=True)


def conformed(value: Any, hint: Any, place: Place = ()) -> Any:
    """Returns a copy that fits the hint, or raises ShapeError. Unlisted fields go, and `2.0` becomes an int's `2`.

    `Annotated[TYPE, convert]` leaves it to that function, which raises ValueError for a value that it does not take.
    """
    kind = get_origin(hint) or hint
    arguments = get_args(hint)
    is_number = type(value) in (int, float) and abs(value) < _NUMBER_LIMIT
    if hint is Any or (kind is float and is_number) or (kind in (str, bool) and type(value) is kind):
        return value
    if kind is NotRequired:
        return conformed(value, arguments[0], place)
    if kind is Annotated:
        with suppress(ValueError, OverflowError):
            return arguments[1](value)
    if kind is UnionType and arguments[1:] == (NoneType,):
        return None if value is None else conformed(value, arguments[0], place)
    if kind is UnionType:
        for choice in arguments:
            with suppress(ShapeError):
                return conformed(value, choice, place)
    if kind is NoneType and value is None:
        return None
    if kind is int and is_number and value == int(value):
        return int(value)
    if kind is Literal and value in arguments:
        return arguments[arguments.index(value)]
    if kind is list and isinstance(value, list | tuple):
        return [conformed(item, arguments[0], (*place, at)) for at, item in enumerate(value)]
    if kind is dict and isinstance(value, dict):
        return {key: conformed(member, arguments[1], (*place, key)) for key, member in value.items()}
    if is_typeddict(hint) and isinstance(value, dict):
        if missing := sorted(hint.__required_keys__ - value.keys()):
            raise ShapeError((*place, missing[0]), "is missing")
        return {key: conformed(value[key], own, (*place, key)) for key, own in hints_of(hint).items() if key in value}
    wanted = (
        f"one of {', '.join(arguments)}"
        if kind is Literal
        else _TYPE_NAMES.get(arguments[0] if kind in (UnionType, Annotated) else kind, "an object")
    )
    found = shown(value) if isinstance(value, str | bool) or is_number else type(value).__name__
    raise ShapeError(place, f"must be {wanted}, not {found}")
