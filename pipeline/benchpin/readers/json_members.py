"""Splits large JSON into its members without decoding them, so that a filter pays only for what it keeps."""

from typing import Any

import msgspec

from benchpin.errors import BadData, BenchpinError
from benchpin.readers.json_format import DuplicateKey, read_json
from benchpin.readers.values import pointer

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
