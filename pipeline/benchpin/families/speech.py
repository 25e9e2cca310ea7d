"""Puts upstream's values into a caller's prompt, word for word, with codes spelt out for speech."""

import json
import re
from typing import Any

from benchpin.values import Place, walk

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_CODE = re.compile(r"(?!\d{4}-\d\d-\d\d)(?=.*[A-Z]|(?:\D*\d){4})[A-Z0-9][A-Z0-9-]{2,}")


def lines(value: Any, label: str = "", spell: bool = False) -> list[str]:
    """A line for each leaf, whatever its key is called. Items of a plain list share its label."""
    return [
        ": ".join(filter(None, [_label(label, place), _with_spelling(leaf) if spell else text(leaf)]))
        for place, leaf in walk(value)
        if place or leaf not in (None, "", [], {})
    ]


def text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def spelling(code: str) -> str:
    return ", ".join(_DIGITS[int(char)] if char.isdigit() else "dash" if char == "-" else char for char in code)


def _with_spelling(value: Any) -> str:
    is_code = isinstance(value, str) and value.isascii() and _CODE.fullmatch(value)
    return f"{value} (spoken as: {spelling(value)})" if is_code else text(value)


def _label(label: str, place: Place) -> str:
    if len(place) == 1 and isinstance(place[0], int):
        return label
    return " / ".join(filter(None, [label, *(key if isinstance(key, str) else str(key + 1) for key in place)]))
