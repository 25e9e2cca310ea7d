"""A hub data set's card, as far as it names a configuration's files outright. That much needs no `datasets`."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from benchpin.readers.cards import front_matter
from benchpin.readers.paths import matching
from benchpin.runtime.places import select

STANDALONE_SETTINGS = ".huggingface.yaml"
_GLOB_THAT_NEEDS_DATASETS = re.compile(r"\[|\*\*|(^|/)\*$")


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


def splits_in_card(card: bytes, config: str) -> list[str]:
    """Returns the splits that a configuration lists by name."""
    return list(dict.fromkeys(str(files.get("split")) for files in _data_files(card, config)))


def _patterns(card: bytes, config: str, split: str) -> Iterator[Any]:
    for files in _data_files(card, config):
        if files.get("split") == split:
            path = files.get("path")
            yield from path if isinstance(path, list) else [path]


def _data_files(card: bytes, config: str) -> Iterator[dict[str, Any]]:
    for _, entry in select(front_matter(card), "configs.*"):
        if isinstance(entry, dict) and entry.get("config_name") == config and not entry.get("data_dir"):
            yield from (files for _, files in select(entry, "data_files.*") if isinstance(files, dict))
