"""Validation with jsonschema, which is imported late: that takes a third of a small build."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from benchpin.errors import BadData, BenchpinError
from benchpin.readers.values import pointer

SUFFIX = ".schema.json"
_ANNOTATIONS = ("$schema", "$defs", "title", "description", "default")


def _properties(validator: Any, properties: dict[str, Any], instance: Any, schema: Any) -> Iterator[Any]:
    """Descending makes a new validator for each property. For one that has only a type, and has it, that is waste."""
    for name in properties if isinstance(instance, dict) else []:
        if name in instance:
            own = properties[name]
            types = own.get("type", []) if isinstance(own, dict) and len(own) == 1 else []
            if not any(validator.is_type(instance[name], each) for each in ([types] if type(types) is str else types)):
                yield from validator.descend(instance[name], own, path=name, schema_path=name)


@cache
def _validator_class() -> Any:
    from jsonschema import Draft202012Validator, validators

    return validators.extend(Draft202012Validator, {"properties": _properties})  # type: ignore[no-untyped-call]


@cache
def fast_schema(path: Path) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(path.read_bytes())
    return dict(_inlined(schema, schema.get("$defs", {})))


def check_schema(schema: Any, file: str) -> None:
    from jsonschema import exceptions, validators

    try:
        validators.validator_for(schema if isinstance(schema, dict) else {}).check_schema(schema)
    except exceptions.SchemaError as error:
        cause = f"not a JSON Schema: {error.message}"
        raise BenchpinError(cause, file=file, place=pointer(error.path), fix="correct the schema") from None


def schema_fault(schema: dict[str, Any]) -> str | None:
    """Why this is no JSON Schema, if it is none."""
    plain = {key: value for key, value in schema.items() if key != "description" or not isinstance(value, str)}
    return _schema_fault(json.dumps(plain))


@cache
def _schema_fault(text: str) -> str | None:
    try:
        check_schema(json.loads(text), "")
    except BenchpinError as error:
        return error.cause.partition(": ")[2]
    return None


def fits(value: Any, schema: dict[str, Any]) -> bool:
    try:
        validate(value, schema, "", "")
    except BenchpinError:
        return False
    return True


def validate(value: Any, schema: dict[str, Any], file: str, schema_name: str) -> None:
    from jsonschema import exceptions, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # The empty registry keeps a `$ref` from reaching for the network.
    validator = validators.validator_for(schema, _validator_class())(schema, registry=Registry())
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
    """One of our schemas in the form that is checked fastest: no `$ref`, no notes, "or null" as a list of types."""
    if "$ref" in schema:
        return _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    lean = {key: value for key, value in schema.items() if key not in _ANNOTATIONS and value is not True}
    for key, value in lean.items():
        if key in ("items", "additionalProperties", "propertyNames") and isinstance(value, dict):
            lean[key] = _inlined(value, definitions)
        elif key == "anyOf":
            lean[key] = [_inlined(choice, definitions) for choice in value]
        elif key in ("properties", "patternProperties"):
            inner = {name: _inlined(own, definitions) for name, own in value.items()}
            lean[key] = {name: own for name, own in inner.items() if own or "additionalProperties" in lean}
    first, *others = lean.get("anyOf", [{}])
    if len(lean) == 1 and others == [{"type": "null"}] and first.keys().isdisjoint({"enum", "const"}):
        return dict(first) | {"type": [first["type"], "null"]}
    return lean
