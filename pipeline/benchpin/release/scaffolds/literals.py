"""Writes values as Python source that `ruff format` leaves alone at a width of 119. Text always stays a literal."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from benchpin.formats.v3.text import is_visible

WIDTH = 119
INDENT = "    "
_QUOTES = len('""')
_MAY_NEED_AN_ESCAPE = re.compile(r"[^ -~]|\\")


class Name(NamedTuple):
    """Marks an identifier, as opposed to text."""

    name: str


class Call(NamedTuple):
    function: str
    arguments: dict[str, Any]


def expression(value: Any, depth: int, lead: str = "", tail: str = "") -> list[str]:
    """Returns a value's lines between `lead` and `tail`. Trailing commas keep each item on a line of its own."""
    pad = INDENT * depth
    if isinstance(value, Name):
        return [f"{pad}{lead}{value.name}{tail}"]
    if isinstance(value, str):
        chunks = _chunks(value, depth + 1)
        if len(chunks) == 1:
            return [f"{pad}{lead}{chunks[0]}{tail}"]
        return [f"{pad}{lead}(", *(pad + INDENT + chunk for chunk in chunks), f"{pad}){tail}"]
    if isinstance(value, Call):
        opening = f"{value.function}("
        closing = ")"
        items = [(f"{key}=", item) for key, item in value.arguments.items()]
    elif isinstance(value, dict):
        opening, closing = "{", "}"
        items = [(f"{quoted(key)}: ", item) for key, item in value.items()]
    else:
        opening, closing = "[", "]"
        items = [("", item) for item in value]
    if not items:
        return [f"{pad}{lead}{opening}{closing}{tail}"]
    body = [line for label, item in items for line in expression(item, depth + 1, label, ",")]
    return [f"{pad}{lead}{opening}", *body, f"{pad}{closing}{tail}"]


def assignment(target: str, text: str, *, wrap: bool = False) -> list[str]:
    """Returns the lines of a class attribute, in ASCII, since ruff's choice here depends on their exact width."""
    chunks = _chunks(text, 2, ascii_only=True) if wrap else [quoted(text, ascii_only=True)]
    line = f"{INDENT}{target} = {chunks[0]}"
    brackets_would_help = len(line) > WIDTH and len(2 * INDENT + chunks[0]) <= WIDTH
    if len(chunks) == 1 and not brackets_would_help:
        return [line]
    return [f"{INDENT}{target} = (", *(2 * INDENT + chunk for chunk in chunks), f"{INDENT})"]


def class_line(name: str, base: str) -> list[str]:
    line = f"class {name}({base}):"
    return [line] if len(line) <= WIDTH else [f"class {name}(", INDENT + base, "):"]


def import_lines(module: str, names: list[str]) -> list[str]:
    line = f"from {module} import {', '.join(names)}"
    return [line] if len(line) <= WIDTH else [f"from {module} import (", *(f"{INDENT}{name}," for name in names), ")"]


def quoted(text: str, *, ascii_only: bool = False) -> str:
    """Returns a string literal, in the quotes that need fewer escapes."""
    quote = "'" if text.count('"') > text.count("'") else '"'
    text = _MAY_NEED_AN_ESCAPE.sub(lambda found: _escaped(found[0], ascii_only=ascii_only), text)
    return quote + text.replace(quote, "\\" + quote) + quote


def _escaped(char: str, *, ascii_only: bool) -> str:
    is_plain = is_visible(char) and char != "\\" and not ascii_only
    return char if is_plain else char.encode("unicode_escape").decode()


@lru_cache(maxsize=50_000)  # Prompts use the same words again and again.
def _width(word: str, *, ascii_only: bool) -> int:
    return len(quoted(word, ascii_only=ascii_only)) - _QUOTES


@lru_cache(maxsize=1000)  # And the same sentences.
def _chunks(text: str, depth: int, *, ascii_only: bool = False) -> list[str]:
    """Cuts text into literals of a line each. Ruff rejoins any that fit on one, so it cuts only what cannot."""
    room = WIDTH - len(INDENT) * depth
    least_width = len(text.encode("ascii", "ignore")) + _QUOTES  # Other characters may have no width.
    if least_width <= room + len(INDENT):
        return [quoted(text, ascii_only=ascii_only)]
    pieces = [""]
    used = _QUOTES
    for word in re.findall(r"[^ \n]*[ \n]|[^ \n]+", text):
        width = _width(word, ascii_only=ascii_only)
        is_full = used + width > room or pieces[-1].endswith("\n")
        if pieces[-1] and is_full:
            pieces.append("")
            used = _QUOTES
        pieces[-1] += word
        used += width
    return [quoted(piece, ascii_only=ascii_only) for piece in pieces]
