"""Strict readers and exact writers. All outside bytes are parsed here, so each fault is caught in one place."""

from pathlib import PurePosixPath
from typing import Any

from benchpin.readers.json_format import read_json, read_json_lines
from benchpin.readers.text import read_text
from benchpin.readers.toml_format import read_toml
from benchpin.readers.yaml_format import read_yaml

READERS = {".json": read_json, ".jsonl": read_json_lines, ".toml": read_toml, ".yaml": read_yaml, ".yml": read_yaml}
TEXT_SUFFIXES = (*READERS, ".md", ".txt")


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def read_value(data: bytes, name: str, file: str = "") -> Any:
    """Parses data by its name's suffix, or else as text. `file` is what errors call it."""
    return READERS.get(suffix_of(name), read_text)(data, file or name)
