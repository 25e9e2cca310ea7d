"""JSON and JSON Lines. Reading refuses what other readers would silently change: duplicate keys, NaN, overflow."""

import io
import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec

from benchpin.errors import BadData, BenchpinError
from benchpin.readers.limits import check_depth, is_too_deep, too_deep
from benchpin.readers.text import as_utf8
from benchpin.readers.values import pointer, walk

_ESCAPED_COLON = re.compile(rb"\\u003[aA]")
_REPEATED = object()


class DuplicateKey(BadData):
    """An object repeats a key. Most readers keep the last value, so one of the two is lost unseen."""


class NotFinite(BadData):
    """A number is one that JSON cannot hold."""


def read_json(data: bytes, file: str) -> Any:
    return _parse(as_utf8(data, file), file, line=None)


def read_json_lines(data: bytes, file: str) -> list[Any]:
    data = as_utf8(data, file)
    lines = data.splitlines()
    with suppress(msgspec.DecodeError, RecursionError):
        records = list(map(msgspec.json.decode, filter(bytes.strip, lines)))
        if _is_sure(records, data):
            return records
    return [_parse(text, file, line) for line, text in enumerate(lines, 1) if text.strip()]


def write_json(value: Any) -> bytes:
    """Returns exactly `json.dumps(value, indent=2)` and a newline, several times faster."""
    try:
        return msgspec.json.format(json.dumps(value, allow_nan=False, check_circular=False).encode(), indent=2) + b"\n"
    except msgspec.DecodeError:  # It refuses half of a surrogate pair, which JSON allows.
        return json.dumps(value, indent=2).encode() + b"\n"


def write_json_with_list(head: dict[str, Any], key: str, items: Iterable[Any]) -> bytes:
    """Returns `write_json(head | {key: list(items)})`, without holding all the items at once."""
    opening = write_json({key: [0]}).partition(b"[\n")[0] + b"[\n"
    closing = b"\n  ]\n}\n"
    stream = io.BytesIO()
    before_chunk = write_json(head | {key: [0]}).removesuffix(b"    0" + closing)
    items = iter(items)
    while chunk := list(islice(items, 1000)):
        stream.write(before_chunk)
        stream.write(write_json({key: chunk}).removeprefix(opening).removesuffix(closing))
        before_chunk = b",\n"
    stream.write(closing if stream.tell() else write_json(head | {key: []}))
    return stream.getvalue()


def write_json_lines(records: Iterable[Any]) -> bytes:
    return "".join(json.dumps(record, allow_nan=False) + "\n" for record in records).encode()


def _parse(data: bytes, file: str, line: int | None) -> Any:
    with suppress(msgspec.DecodeError, RecursionError):
        value = msgspec.json.decode(data)
        if _is_sure([value], data):
            return value
    return _parse_slowly(data.decode(), file, line)


def _is_sure(values: list[Any], data: bytes) -> bool:
    """msgspec is three times as fast as `json`, but keeps the last of two equal keys without a word."""
    if is_too_deep(values):
        return False
    # A duplicate key takes its colon with it. A colon that was written as an escape would upset the count.
    if b"\\" in data and _ESCAPED_COLON.search(data):
        return False
    return data.count(b":") == msgspec.json.encode(values).count(b":")


def _parse_slowly(text: str, file: str, line: int | None) -> Any:
    """Says where a fault is, or returns the value of valid JSON that the fast reader was unsure of."""
    place = f"line {line}" if line else ""
    try:
        value = json.loads(text, object_pairs_hook=_marking_repeats)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg}" if text.strip() else "the file is empty"
        place = f"line {line or error.lineno}, column {error.colno}"
        raise BadData(cause, file=file, place=place) from None
    except RecursionError:
        raise too_deep(file, place) from None
    except ValueError:
        raise BenchpinError("an integer has over 4,300 digits", file=file, place=place, fix="quote it") from None
    check_depth(value, file, place)
    for path, leaf in walk(value):
        is_not_finite = isinstance(leaf, float) and not math.isfinite(leaf)
        if leaf is _REPEATED or is_not_finite:
            at = pointer(path)
            place = ", ".join(filter(None, [place, at]))
            if is_not_finite:
                cause = "NaN, Infinity and numbers past 1e308 are not JSON"
                fix = f"for NaN and Infinity, add the step `nan-to-null`; else {BadData.FIX}"
                raise NotFinite(cause, file=file, place=place, fix=fix, pointer=at)
            raise DuplicateKey(f"duplicate key {path[-1]!r}", file=file, place=place, pointer=at)
    return value


def _marking_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        members[key] = _REPEATED if key in members else value
    return members


Undecoded = msgspec.Raw


class _Key:
    """Compares by identity, so that a repeated key is kept and can be seen."""

    def __init__(self, text: str) -> None:
        self.text = text


class _Identified(msgspec.Struct):
    id: str | int


def two_levels(data: bytes, file: str) -> dict[str, Any]:
    """Reads an object in one pass, and leaves the members of its objects and lists undecoded."""

    def by_text(members: dict[_Key, Any]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, member in members.items():
            if key.text in found:
                raise DuplicateKey(f"duplicate key {key.text!r}", file=file)
            found[key.text] = by_text(member) if isinstance(member, dict) else member
        return found

    member = dict[_Key, Undecoded] | list[Undecoded] | str | int | float | bool | None
    return by_text(_decode(data, dict[_Key, member], file))


def records_by_id(data: bytes, file: str) -> dict[str, Undecoded]:
    """Splits a list of records, and decodes only their ids."""
    records: dict[str, Undecoded] = {}
    for position, record in enumerate(_decode(data, list[Undecoded], file)):
        record_id = str(_decode(record, _Identified, file, f"/{position}").id)
        if record_id in records:
            raise BadData(f"duplicate id {record_id!r}", file=file, place=f"/{position}")
        records[record_id] = record
    return records


def decoded(member: Any, file: str, place: str) -> Any:
    """Decodes what was left undecoded in a member. Errors name their place below `place`."""
    if isinstance(member, dict):
        return {key: decoded(child, file, place + pointer([key])) for key, child in member.items()}
    if isinstance(member, list):
        return [decoded(child, file, f"{place}/{position}") for position, child in enumerate(member)]
    if not isinstance(member, Undecoded):
        return member
    try:
        return read_json(bytes(member), file)
    except BenchpinError as error:
        error.place = place + error.place
        error.pointer = ""  # It starts at the member, not at the top of the file.
        raise


def _decode(data: bytes | Undecoded, shape: Any, file: str, place: str = "") -> Any:
    try:
        return msgspec.json.decode(data, type=shape, dec_hook=lambda _, text: _Key(text))
    except (msgspec.DecodeError, RecursionError) as error:
        read_json(bytes(data), file)  # It names the line, where the fault is one of syntax.
        raise BadData(str(error), file=file, place=place) from None
