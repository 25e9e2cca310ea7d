"""Writes values as Python source that `ruff format` leaves alone at a width of 119. Text always stays a literal."""

import re
from typing import Any, NamedTuple

from benchpin.formats.v3.text import is_visible

WIDTH = 119
INDENT = "    "


class Name(NamedTuple):
    """An identifier, as opposed to text."""

    name: str


class Call(NamedTuple):
    function: str
    arguments: dict[str, Any]


def expression(value: Any, depth: int, lead: str = "", tail: str = "") -> list[str]:
    """Containers take a line for each item, which their trailing commas keep so."""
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
        opening = "{"
        closing = "}"
        items = [(f"{quoted(key)}: ", item) for key, item in value.items()]
    else:
        opening = "["
        closing = "]"
        items = [("", item) for item in value]
    if not items:
        return [f"{pad}{lead}{opening}{closing}{tail}"]
    body = [line for label, item in items for line in expression(item, depth + 1, label, ",")]
    return [f"{pad}{lead}{opening}", *body, f"{pad}{closing}{tail}"]


def assignment(target: str, text: str, wrap: bool = False) -> list[str]:
    """A class attribute. It is kept to ASCII, since ruff's choice here hangs on the exact width of the line."""
    chunks = _chunks(text, 2, ascii_only=True) if wrap else [quoted(text, ascii_only=True)]
    line = f"{INDENT}{target} = {chunks[0]}"
    if len(chunks) == 1 and (len(line) <= WIDTH or len(2 * INDENT + chunks[0]) > WIDTH):
        return [line]
    return [f"{INDENT}{target} = (", *(2 * INDENT + chunk for chunk in chunks), f"{INDENT})"]


def class_line(name: str, base: str) -> list[str]:
    line = f"class {name}({base}):"
    return [line] if len(line) <= WIDTH else [f"class {name}(", INDENT + base, "):"]


def import_lines(module: str, names: list[str]) -> list[str]:
    line = f"from {module} import {', '.join(names)}"
    return [line] if len(line) <= WIDTH else [f"from {module} import (", *(f"{INDENT}{name}," for name in names), ")"]


def quoted(text: str, ascii_only: bool = False) -> str:
    quote = "'" if text.count('"') > text.count("'") else '"'
    plain = is_visible(text) and (text.isascii() or not ascii_only) and "\\" not in text
    body = text if plain else "".join(char if _is_plain(char, ascii_only) else ascii(char)[1:-1] for char in text)
    return quote + body.replace(quote, "\\" + quote) + quote


def _is_plain(char: str, ascii_only: bool) -> bool:
    return is_visible(char) and char != "\\" and (char.isascii() or not ascii_only)


def _chunks(text: str, depth: int, ascii_only: bool = False) -> list[str]:
    """Ruff joins pieces that would fit on one line, so text is cut only where it cannot fit, in any script."""
    room = WIDTH - len(INDENT) * depth
    if len(text.encode("ascii", "ignore")) + 2 <= room + len(INDENT):
        return [quoted(text, ascii_only)]
    pieces = [""]
    used = 2
    for word in re.findall(r"[^ \n]*[ \n]|[^ \n]+", text):
        width = len(quoted(word, ascii_only)) - 2
        if pieces[-1] and (used + width > room or pieces[-1].endswith("\n")):
            pieces = [*pieces, ""]
            used = 2
        pieces[-1] += word
        used += width
    return [quoted(piece, ascii_only) for piece in pieces]
