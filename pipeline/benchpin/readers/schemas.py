"""Validates with jsonschema, which is imported only for a value that does not plainly fit.

`plainly_fits` is several times as fast, and never refuses anything. Where it is not sure, jsonschema decides.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from benchpin.errors import BadData, BenchpinError
from benchpin.readers.values import pointer

SUFFIX = ".schema.json"
_ANNOTATIONS = ("$schema", "$defs", "title", "description", "default")


def fast_schema(path: Path) -> dict[str, Any]:
    """Loads one of our own schemas without its references and annotations, which `plainly_fits` does not know."""
    schema = json.loads(path.read_bytes())
    return _inlined(schema, schema.get("$defs", {}))


def check_schema(schema: Any, file: str) -> None:
    """Checks that a value is a JSON Schema."""
    if error := _schema_error(schema):
        cause = f"not a JSON Schema: {error.message}"
        raise BenchpinError(cause, file=file, place=pointer(error.path), fix="correct the schema")


def schema_fault(schema: dict[str, Any]) -> str | None:
    """Returns why this is not a JSON Schema, or None if it is one."""
    # Many schemas differ only in their descriptions. Without those, they share one cached answer.
    plain = {key: value for key, value in schema.items() if key != "description" or not isinstance(value, str)}
    return _cached_fault(json.dumps(plain))


@cache
def _cached_fault(text: str) -> str | None:
    error = _schema_error(json.loads(text))
    return error.message if error else None


def _schema_error(schema: Any) -> Any:
    from jsonschema import exceptions, validators

    try:
        validators.validator_for(schema if isinstance(schema, dict) else {}).check_schema(schema)
    except exceptions.SchemaError as error:
        return error
    return None


def fits(value: Any, schema: dict[str, Any]) -> bool:
    try:
        validate(value, schema, "", "")
    except BenchpinError:
        return False
    return True


def validate(value: Any, schema: dict[str, Any], file: str, schema_name: str) -> None:
    """Checks a value against a schema, and raises the most telling of its faults."""
    if plainly_fits(value, schema):
        return
    from jsonschema import Draft202012Validator, exceptions, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # The empty registry keeps a `$ref` from reaching for the network.
    validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        error = exceptions.best_match(validator.iter_errors(value))
    except (Unresolvable, RecursionError) as unresolved:
        cause = f"a $ref loops or leads outside the schema: {str(unresolved)[:200]}"
        raise BenchpinError(cause, file=schema_name, fix="move what it names into $defs") from None
    if error is not None:
        message = error.message if len(error.message) < 200 else f"{error.message[:60]} ... {error.message[-120:]}"
        cause = f"{message} (schema {schema_name})"
        raise BadData(cause, file=file, place=pointer(error.absolute_path))


def _inlined(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Replaces each `$ref` by its definition, drops the annotations, and writes "or null" as a list of types."""
    if "$ref" in schema:
        return _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    lean = {key: value for key, value in schema.items() if key not in _ANNOTATIONS and value is not True}
    for key, value in lean.items():
        if key in ("items", "additionalProperties", "propertyNames") and isinstance(value, dict):
            lean[key] = _inlined(value, definitions)
        elif key == "anyOf":
            lean[key] = [_inlined(choice, definitions) for choice in value]
        elif key in ("properties", "patternProperties"):
            lean[key] = {name: _inlined(member, definitions) for name, member in value.items()}
    match lean:
        case {"anyOf": [choice, other], **rest} if other == {"type": "null"} and not rest:
            if choice.keys().isdisjoint({"enum", "const"}):
                return {**choice, "type": [choice["type"], "null"]}
    return lean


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
