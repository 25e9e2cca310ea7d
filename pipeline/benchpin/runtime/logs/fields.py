"""Reads plain data and an SDK's objects alike, by the names of their fields."""

import re
from collections.abc import Iterable, Mapping
from typing import Any


def in_snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


_OF_GEMINI = ("functionCall", "functionResponse", "thoughtSignature", "executableCode", "codeExecutionResult")
_IN_CAMEL_CASE = {in_snake_case(name): name for name in _OF_GEMINI}


def field(owner: Any, *names: str) -> Any:
    """Returns the first of these keys or attributes that is not None."""
    for name in names:
        if isinstance(owner, Mapping):
            value = owner.get(name, owner.get(_IN_CAMEL_CASE.get(name)))
        else:
            value = getattr(owner, name, None)
        if value is not None:
            return value
    return None


def has(owner: Any, *names: str) -> bool:
    return any(name in owner if isinstance(owner, Mapping) else hasattr(owner, name) for name in names)


def all_fields(owner: Any) -> Mapping[Any, Any]:
    return owner if isinstance(owner, Mapping) else getattr(owner, "__dict__", {})


def is_list(value: Any) -> bool:
    is_pydantic_model = hasattr(type(value), "model_fields")  # It iterates over its fields.
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) and not is_pydantic_model
