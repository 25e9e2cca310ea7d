"""Accepts a value that plainly fits a JSON Schema, ten times as fast as jsonschema and without importing it.

It never refuses anything. Where a value does not fit, or a schema has a keyword that is not here, jsonschema decides.
"""

import re
from collections.abc import Callable
from typing import Any

_TYPE_NAMES: dict[type, set[str]] = {
    dict: {"object"},
    list: {"array"},
    str: {"string"},
    int: {"integer", "number"},
    float: {"number"},
    bool: {"boolean"},
    type(None): {"null"},
}


def plainly_fits(value: Any, schema: Any) -> bool:
    if not isinstance(schema, dict) or type(value) not in _TYPE_NAMES:
        return schema is True
    for keyword, argument in schema.items():
        if keyword not in _KEYWORDS:
            return False
        applies_to, holds = _KEYWORDS[keyword]
        if isinstance(value, applies_to) and not holds(value, argument, schema):
            return False
    return True


def _has_type(value: Any, allowed: str | list[str], schema: Any) -> bool:
    names = _TYPE_NAMES[type(value)]
    return allowed in names if isinstance(allowed, str) else not names.isdisjoint(allowed)


def _is_one_of(value: Any, choices: list[Any], schema: Any) -> bool:
    return isinstance(value, str | int) and any(type(choice) is type(value) and choice == value for choice in choices)


def _named_members_fit(value: dict[str, Any], properties: dict[str, Any], schema: Any) -> bool:
    return all(plainly_fits(member, properties[key]) for key, member in value.items() if key in properties)


def _other_members_fit(value: dict[str, Any], other: Any, schema: Any) -> bool:
    named = schema.get("properties", ())
    return all(plainly_fits(member, other) for key, member in value.items() if key not in named)


def _all_fit(items: Any, each: Any, schema: Any) -> bool:
    return all(plainly_fits(item, each) for item in items)


# For each keyword: the values that it applies to, and its test of a value, its own argument and the whole schema.
_KEYWORDS: dict[str, tuple[type, Callable[[Any, Any, Any], bool]]] = {
    "type": (object, _has_type),
    "enum": (object, _is_one_of),
    "const": (object, lambda value, only, schema: _is_one_of(value, [only], schema)),
    "anyOf": (object, lambda value, choices, _: any(plainly_fits(value, choice) for choice in choices)),
    "format": (object, lambda *_: True),  # To jsonschema too, it is only a remark.
    "required": (dict, lambda value, keys, _: all(key in value for key in keys)),
    "properties": (dict, _named_members_fit),
    "additionalProperties": (dict, _other_members_fit),
    "propertyNames": (dict, _all_fit),
    "items": (list, _all_fit),
    "minLength": (str, lambda value, least, _: len(value) >= least),
    "pattern": (str, lambda value, pattern, _: re.search(pattern, value) is not None),
}
