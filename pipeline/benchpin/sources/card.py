"""A hub data set's card, as far as it names a configuration's files outright. That much needs no `datasets`."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from benchpin.errors import BenchpinError
from benchpin.readers.paths import matching
from benchpin.readers.yaml_format import read_yaml
from benchpin.runtime.places import select

CARD = "README.md"
STANDALONE_SETTINGS = ".huggingface.yaml"
_GLOB_THAT_NEEDS_DATASETS = re.compile(r"\[|\*\*|(^|/)\*$")


def front_matter(card: bytes) -> dict[str, Any]:
    """Returns the YAML at the top of a card, or nothing where it is missing or unreadable."""
    found = re.match(rb"(?s)\s*---[\r\n]+(.*?)[\r\n]+---", card)
    try:
        value = read_yaml(found[1], CARD) if found else None
    except BenchpinError:
        return {}
    return value if isinstance(value, dict) else {}


def files_in_card(card: bytes, config: str, split: str, paths: Collection[str]) -> list[str] | None:
    """Returns the files of a configuration's split, or None where only `datasets` can say."""
    files: list[str] = []
    for pattern in _patterns(card, config, split):
        is_plain = isinstance(pattern, str) and not _GLOB_THAT_NEEDS_DATASETS.search(pattern)
        matches = matching(pattern, paths) if is_plain else []
        if not matches:
            return None
        files += matches
    return files or None


def _patterns(card: bytes, config: str, split: str) -> Iterator[Any]:
    for _, entry in select(front_matter(card), "configs.*"):
        if isinstance(entry, dict) and entry.get("config_name") == config and not entry.get("data_dir"):
            for _, files in select(entry, "data_files.*"):
                if isinstance(files, dict) and files.get("split") == split:
                    path = files.get("path")
                    yield from path if isinstance(path, list) else [path]
