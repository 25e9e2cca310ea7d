"""Defines the base of the formats' models, and the JSON that they are written as."""

import json
from typing import Any

import msgspec
from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, serialize_by_alias=True)

    def to_json(self) -> bytes:
        return write_json(self.model_dump())


def write_json(value: Any) -> bytes:
    """Returns exactly `json.dumps(value, indent=2)` and a newline, several times faster."""
    try:
        return msgspec.json.format(json.dumps(value, allow_nan=False).encode(), indent=2) + b"\n"
    except msgspec.DecodeError:  # It refuses half of a surrogate pair, which JSON allows.
        return json.dumps(value, indent=2).encode() + b"\n"
