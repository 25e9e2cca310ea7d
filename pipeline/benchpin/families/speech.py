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


def lines(value: Any, label: str = "", *, spell: bool = False, in_words: bool = False) -> list[str]:
    """Returns a line for each leaf, under its path or `in_words`. Items of a plain list share its label."""
    if value in (None, "", [], {}):
        return []
    result = []
    for place, leaf in walk(value):
        leaf_label = _label(label, place)
        written = as_text(leaf)
        if spell and _is_code(leaf, leaf_label):
            written += f" (spoken as: {spelling(leaf)})"
        said = _in_words(label, place, value) if in_words else leaf_label
        result.append(": ".join(filter(None, [said, written])))
    return result


def spelling(code: str) -> str:
    """Returns a code as it is read out: `A-1` is `A, dash, one`."""
    spoken = (_DIGITS[int(char)] if char.isdigit() else char.replace("-", "dash") for char in code)
    return ", ".join(spoken)


def _is_code(value: Any, label: str) -> bool:
    if not (isinstance(value, str) and value.isascii() and _CODE.fullmatch(value)):
        return False
    is_labelled_date = _DATE_LABEL.search(label) and not re.search("[A-Z]", value)
    return not (is_labelled_date or _DATE.fullmatch(value))


def _label(label: str, place: Place) -> str:
    if len(place) == 1 and isinstance(place[0], int):
        return label
    keys = [key if isinstance(key, str) else str(key + 1) for key in place]
    return " / ".join(filter(None, [label, *keys]))


def _in_words(label: str, place: Place, value: Any) -> str:
    """An item of a list gets a number only where it has fields, and is one of several."""
    words = [label] if label else []
    for key in place:
        if isinstance(key, str):
            words.append(key)
        elif len(value) > 1 and isinstance(value[key], dict | list):
            words[-1:] = [" ".join([*words[-1:], f"({key + 1} of {len(value)})"])]
        value = value[key]
    # A key with capitals may be a code that the caller must give, so it stays as it is.
    said = ", ".join(word.replace("_", " ") if word.islower() else word for word in words)
    return said[:1].upper() + said[1:]
