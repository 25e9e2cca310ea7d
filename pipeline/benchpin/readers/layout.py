"""Writes changed content in the layout of the text that it came from, so that a small change is a small diff."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

_SPACE = re.compile(r"[ \t\r\n]*")
_LAST_BREAK_WITH_INDENT = r"\r?\n[ \t]*\Z"
_LINE_ENDS = ("\n", "\r")
_DECODER = json.JSONDecoder()
_BYTE_ORDER_MARK = "\ufeff"


def lines_of(text: str) -> list[str]:
    """Returns the lines without their ends. The byte order mark and the last line's end are layout too."""
    return [line.rstrip("\r\n") for line in _lines_with_ends(text)]


def with_lines(text: str, lines: list[str]) -> str:
    """Returns the text with these lines. One that stays keeps its end, and a new one gets that of the first."""
    as_written = _lines_with_ends(text)
    old = lines_of(text)
    written = []
    for old_at, new_at in _pairs(old, lines):
        if new_at is not None:
            end = "" if old_at is None else as_written[old_at].removeprefix(old[old_at])
            written.append(lines[new_at] + end)
    return _joined(written, like=text)


def with_value(text: str, old: Any, new: Any) -> str:
    """Returns JSON text that holds `new` where it held `old`. All that is the same in both keeps its spelling."""
    start = _past_space(text, len(_mark_of(text)))
    end = len(text.rstrip(" \t\r\n"))
    return text[:start] + _Writer(text).rewritten(start, end, old, new, _line_break_in(text.strip())) + text[end:]


def with_records(text: str, old: list[Any], new: list[Any]) -> str:
    """Does the same for JSON Lines. Blank lines stay where they are."""
    lines = _lines_with_ends(text)
    positions = [at for at, line in enumerate(lines) if line.strip()]
    writer = _Writer(text)
    written: list[str] = []
    done = 0
    for old_at, new_at in _pairs(_spellings(old), _spellings(new)):
        if old_at is None:
            written += [] if new_at is None else [writer.fresh(new[new_at], None)]
            continue
        written += lines[done : positions[old_at]]
        done = positions[old_at] + 1
        if new_at is not None:
            line = lines[positions[old_at]]
            is_unchanged = _is_unchanged(old[old_at], new[new_at])
            written.append(line if is_unchanged else with_value(line, old[old_at], new[new_at]))
    return _joined([*written, *lines[done:]], like=text)


class _Member(NamedTuple):
    """Where an object's member or a list's item is in the text."""

    start: int
    value_start: int
    end: int


class _Writer:
    def __init__(self, text: str) -> None:
        self._text = text
        indented = re.search(r"\n([ \t]+)\S", text)
        self._indent = indented[1] if indented else ""
        self._colon = ": " if '": ' in text or '":' not in text else ":"
        self._comma = ", " if self._colon == ": " else ","
        self._is_ascii = text.isascii()

    def rewritten(self, start: int, end: int, old: Any, new: Any, line_break: str | None) -> str:
        """Returns the text for the value between two offsets. `line_break` starts its line, if it has its own."""
        text = self._text
        if _is_unchanged(old, new):
            return text[start:end]
        if not (old and new and type(old) is type(new) and isinstance(old, dict | list)):
            return self.fresh(new, line_break)

        members = list(self._members(start, len(old), has_keys=isinstance(old, dict)))
        opening = text[start : members[0].start]
        inner_break = _line_break_in(opening, _LAST_BREAK_WITH_INDENT)
        gaps = [text[before.end : after.start] for before, after in pairwise(members)]
        usual_gap = next(iter(gaps), f",{inner_break}" if inner_break else self._comma)
        old_values = list(old.values()) if isinstance(old, dict) else old
        new_values = list(new.values()) if isinstance(new, dict) else new
        keys = list(new) if isinstance(new, dict) else None
        pieces: list[str] = []
        for old_at, new_at in _member_pairs(old, new):
            if new_at is None:
                continue
            if pieces:
                pieces.append(gaps[old_at - 1] if old_at else usual_gap)
            if old_at is None:
                key = self.fresh(keys[new_at], None) + self._colon if keys else ""
                pieces.append(key + self.fresh(new_values[new_at], inner_break))
            else:
                member = members[old_at]
                value = self.rewritten(
                    member.value_start, member.end, old_values[old_at], new_values[new_at], inner_break
                )
                pieces.append(text[member.start : member.value_start] + value)
        return opening + "".join(pieces) + text[members[-1].end : end]

    def fresh(self, value: Any, line_break: str | None) -> str:
        """Returns a value that the text does not have, in the style of the rest."""
        indent = None if line_break is None else self._indent
        separators = (self._comma if line_break is None else ",", self._colon)
        written = json.dumps(value, indent=indent, separators=separators, ensure_ascii=self._is_ascii)
        # UTF-8 cannot hold half of a surrogate pair, and its escape is JSON's too.
        return written.replace("\n", line_break or "").encode(errors="backslashreplace").decode()

    def _members(self, start: int, count: int, *, has_keys: bool) -> Iterator[_Member]:
        text = self._text
        before = start  # The opening bracket, and later each comma.
        for _ in range(count):
            member_start = value_start = _past_space(text, before + 1)
            if has_keys:
                _, key_end = _DECODER.raw_decode(text, member_start)
                value_start = _past_space(text, _past_space(text, key_end) + len(":"))
            _, end = _DECODER.raw_decode(text, value_start)
            yield _Member(member_start, value_start, end)
            before = _past_space(text, end)


def _member_pairs(old: Any, new: Any) -> Iterator[tuple[int | None, int | None]]:
    if isinstance(new, list):
        return _pairs(_spellings(old), _spellings(new))
    positions = {key: at for at, key in enumerate(old)}
    return ((positions.get(key), at) for at, key in enumerate(new))


def _pairs(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int | None, int | None]]:
    """Yields the positions of all items, in order, with None on the side that lacks one."""
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        yield from zip_longest(range(old_start, old_end), range(new_start, new_end))


def _spellings(values: list[Any]) -> list[str]:
    return [repr(value) for value in values]


def _is_unchanged(old: Any, new: Any) -> bool:
    return bool(old == new) and repr(old) == repr(new)  # To `==`, 1, 1.0 and True are the same.


def _past_space(text: str, offset: int) -> int:
    space = _SPACE.match(text, offset)
    return space.end() if space else offset


def _line_break_in(text: str, pattern: str = r"\r?\n") -> str | None:
    found = re.search(pattern, text)
    return found[0] if found else None


def _mark_of(text: str) -> str:
    return _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""


def _lines_with_ends(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text.removeprefix(_BYTE_ORDER_MARK))


def _joined(lines: list[str], like: str) -> str:
    """Gives every line an end, but for the last if the original's has none."""
    line_break = _line_break_in(like) or "\n"
    text = "".join(line if line.endswith(_LINE_ENDS) else line + line_break for line in lines)
    if not like.endswith(_LINE_ENDS) and lines and lines[-1].strip("\r\n"):
        text = text.removesuffix("\n").removesuffix("\r")
    return _mark_of(like) + text
