"""Puts upstream's values into a caller's prompt, word for word, with codes spelt out for speech."""

import re
from typing import Any

from benchpin.readers.values import walk
from benchpin.runtime.places import Place, as_text

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_CODE = re.compile(r"(?=.*[A-Z]|(?:\D*\d){4})[A-Z0-9][A-Z0-9-]{2,}")
_MONTH = r"(0?[1-9]|1[0-2]|JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)"
_DAY = r"(0?[1-9]|[12]\d|3[01])"
_YEAR = r"(19|20)\d\d"
_DATE = re.compile(
    rf"\d{{4}}-\d\d-\d\d.*|{_YEAR}-{_MONTH}|({_MONTH}-{_DAY}|{_DAY}-{_MONTH})(-{_YEAR})?|{_MONTH}-{_YEAR}"
)
_DATE_LABEL = re.compile(r"(?i)(?<![a-z])(dates?|dob|birthday|year)$|date.of")

END_THE_CALL = "When the call is over, say goodbye and end the call yourself."


def lines(value: Any, label: str = "", spell: bool = False) -> list[str]:
    """A line for each leaf, whatever its key is called. Items of a plain list share its label."""
    labelled = ((_label(label, place), leaf) for place, leaf in walk(value) if place or leaf not in (None, "", [], {}))
    return [
        ": ".join(filter(None, [own, _with_spelling(leaf, own) if spell else text(leaf)])) for own, leaf in labelled
    ]


text = as_text


def spelling(code: str) -> str:
    return ", ".join(_DIGITS[int(char)] if char.isdigit() else "dash" if char == "-" else char for char in code)


def _with_spelling(value: Any, label: str) -> str:
    if not (isinstance(value, str) and value.isascii() and _CODE.fullmatch(value)):
        return text(value)
    is_date = _DATE.fullmatch(value) or (_DATE_LABEL.search(label) and not re.search("[A-Z]", value))
    return value if is_date else f"{value} (spoken as: {spelling(value)})"


def _label(label: str, place: Place) -> str:
    if len(place) == 1 and isinstance(place[0], int):
        return label
    return " / ".join(filter(None, [label, *(key if isinstance(key, str) else str(key + 1) for key in place)]))
