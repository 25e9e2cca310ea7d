"""Writes changed content in the layout of the text that it came from, so that a small change is a small diff."""

import io
import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import pairwise
from typing import Any

from benchpin.errors import BenchpinError
from benchpin.readers.alignment import Alignment
from benchpin.readers.values import identity_of

_LINE_ENDS = ("\n", "\r")
_Write = Callable[[Any, Any], Any]
_BYTE_ORDER_MARK = "\ufeff"
_STRING_OR_NUMBER = re.compile(r'"(?:[^"\\]|\\.)*"|[-+.0-9e]+')


def lines_of(text: str) -> list[str]:
    """Returns the lines without their ends. The byte order mark and the last line's end are layout too."""
    return [line.rstrip("\r\n") for line in _lines_with_ends(text)]


def trimmed_lines(text: str) -> list[str]:
    return [line.rstrip(" \t") for line in lines_of(text)]


def with_lines(text: str, lines: list[str], old: list[str] | None = None) -> str:
    """Returns the text with these lines. One that stays keeps its end, and a new one gets that of the first.

    `old` has the text's lines as they were before that change, if a step had made them into others.
    """
    as_written = _lines_with_ends(text)
    old = old or lines_of(text)
    written: list[str] = []
    for change, old_start, old_end, new_start, new_end in Alignment(old, lines, autojunk=True).get_opcodes():
        written += as_written[old_start:old_end] if change == "equal" else lines[new_start:new_end]
    return _joined(written, like=text)


def with_value(text: str, new: Any, file: str = "") -> str:
    """Returns JSON for a new value, with the indent, separators, escapes, numbers and line ends of this text."""
    body = text.removeprefix(_BYTE_ORDER_MARK).strip()
    return text.replace(body, _with_old_numbers(_in_the_style_of(body, new), [body], file), 1)


def with_records(text: str, old: list[Any], new: list[Any], file: str = "") -> str:
    """Does the same for JSON Lines, where the line of a record that is unchanged stays as it is."""
    lines = [line for line in lines_of(text) if line.strip()]
    kept = _kept(old, lines, new)
    style = next((line for line in lines if not line.isascii()), lines[0] if lines else "{}")
    others = "\n".join(_in_the_style_of(style, record) for line, record in zip(kept, new, strict=True) if not line)
    written = iter(
        _with_old_numbers(others, (Counter(lines) - Counter(filter(None, kept))).elements(), file).split("\n")
    )
    return _joined([line or next(written) for line in kept], like=text)


def with_rows(text: str, starts: list[int], old: list[Any], new: list[Any], write: Callable[[Any], str]) -> str:
    """Does the same for a table, whose old records begin on these lines."""
    lines = _lines_with_ends(text)
    head, *rows = ("".join(lines[start - 1 : end - 1]) for start, end in pairwise([1, *starts, len(lines) + 1]))
    kept = _kept(old, rows, new)
    return _joined(
        list(filter(None, [head, *(row or write(each) for row, each in zip(kept, new, strict=True))])), text
    )


def _kept(old: list[Any], texts: list[str], new: list[Any]) -> list[str | None]:
    """Returns the text of each new record that was there before, and None for any other."""
    as_written: dict[bytes, list[str]] = {}
    for record, text in zip(reversed(old), reversed(texts), strict=True):
        as_written.setdefault(identity_of(record), []).append(text)
    return [same.pop() if (same := as_written.get(identity_of(record))) else None for record in new]


def carried(node: Any, before: Any, after: Any, write: _Write = lambda old, new: new) -> Any:
    """Makes the change from `before` to `after` in a node that stands for `before`, and returns the node.

    It assigns only what differs, since the rest has its own style or types. `write` makes a node in place of another.
    """
    if repr(before) == repr(after):
        return node
    if all(isinstance(each, dict) for each in (node, before, after)) and before:
        _carry_members(node, before, after, write)
    elif all(isinstance(each, list) for each in (node, before, after)) and before and len(node) == len(before):
        _carry_items(node, before, after, write)
    else:
        return write(node, after)
    return node


def _carry_members(node: Any, before: dict[str, Any], after: dict[str, Any], write: _Write) -> None:
    for key in before.keys() - after.keys():
        node.pop(key, None)
    for key, value in after.items():
        if key not in before:
            node[key] = write(None, value)
            continue
        old = node.get(key)
        new = carried(old, before[key], value, write)
        is_a_new_null = key not in node and value is None and before[key] is not None
        if new is not old or is_a_new_null:
            node[key] = new


def _carry_items(node: Any, before: list[Any], after: list[Any], write: _Write) -> None:
    matcher = Alignment(list(map(repr, before)), list(map(repr, after)))
    for _, first, last, start, end in reversed(matcher.get_opcodes()):
        if last - first == end - start:
            for at, value in enumerate(after[start:end], first):
                old = node[at]
                if (new := carried(old, before[at], value, write)) is not old:
                    node[at] = new
        else:
            for at in reversed(range(first, last)):
                del node[at]
            for value in reversed(after[start:end]):
                node.insert(first, write(None, value))


def _with_old_numbers(written: str, texts: Iterable[str], file: str) -> str:
    """`json.dumps` would shorten 1.10, or a long decimal. So equal numbers take their old spellings in turn."""
    spellings: dict[str, deque[str]] = defaultdict(deque)
    for text in texts:
        json.loads(text, parse_float=lambda number: spellings[repr(float(number))].append(number))
    odd = {number: old for number, old in spellings.items() if set(old) != {number}}
    if not odd:
        return written
    counts = Counter(_STRING_OR_NUMBER.findall(written))
    for number, old in odd.items():
        candidates = [*old, number] if counts[number] > len(old) else old
        if counts[number] not in (0, len(old)) and len(set(map(Decimal, candidates))) > 1:
            cause = f"a patch adds or removes {number}, and so could swap it with {max(old, key=len)}, an equal float"
            raise BenchpinError(cause, file=file, fix="write this file's patches as a `diff` of its text")
    return _STRING_OR_NUMBER.sub(lambda it: odd[it[0]].popleft() if odd.get(it[0]) else it[0], written)


def _in_the_style_of(body: str, new: Any) -> str:
    indent = re.search(r"\n([ \t]*)\S", body)
    colon = ": " if '": ' in body or '":' not in body else ":"
    separators = (", " if colon == ": " and not indent else ",", colon)
    written = json.dumps(new, indent=indent and indent[1], separators=separators, ensure_ascii=body.isascii())
    # UTF-8 cannot hold half of a surrogate pair, and its escape is JSON's too.
    return written.replace("\n", _line_break_in(body)).encode(errors="backslashreplace").decode()


def _line_break_in(text: str) -> str:
    found = re.search(r"\r\n?|\n", text)
    return found[0] if found else "\n"


def _lines_with_ends(text: str) -> list[str]:
    return io.StringIO(text.removeprefix(_BYTE_ORDER_MARK), newline="").readlines()


def _joined(lines: list[str], like: str) -> str:
    """Gives every line an end, but for the last if the original's has none."""
    line_break = _line_break_in(like)
    text = "".join(line if line.endswith(_LINE_ENDS) else line + line_break for line in lines)
    if not like.endswith(_LINE_ENDS) and lines and lines[-1].strip("\r\n"):
        text = text.removesuffix("\n").removesuffix("\r")
    return (_BYTE_ORDER_MARK if like.startswith(_BYTE_ORDER_MARK) else "") + text
