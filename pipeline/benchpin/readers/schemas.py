"""Validation with jsonschema, which is imported only for a value that does not plainly fit."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from benchpin.errors import BadData, BenchpinError
from benchpin.readers.plain_schemas import plainly_fits
from benchpin.readers.values import pointer

SUFFIX = ".schema.json"
_ANNOTATIONS = ("$schema", "$defs", "title", "description", "default")


@cache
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
