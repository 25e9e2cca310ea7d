"""A hub data set's card, as far as it names a configuration's files outright. That much needs no `datasets`."""

import re
from collections.abc import Collection
from typing import Any

from benchpin.errors import BenchpinError
from benchpin.readers.paths import matching
from benchpin.readers.yaml_format import read_yaml
from benchpin.runtime.places import select

CARD = "README.md"


def front_matter(card: bytes) -> dict[str, Any]:
    found = re.match(rb"(?s)\s*---[\r\n]+(.*?)[\r\n]+---", card)
    try:
        value = read_yaml(found[1], CARD) if found else None
    except BenchpinError:
        return {}
    return value if isinstance(value, dict) else {}


def files_in_card(card: bytes, config: str, split: str, paths: Collection[str]) -> list[str] | None:
    """None where it takes `datasets` to say."""
    patterns: list[Any] = []
    for _, each in select(front_matter(card), "configs.*"):
        if isinstance(each, dict) and each.get("config_name") == config and not each.get("data_dir"):
            for _, files in select(each, "data_files.*"):
                if isinstance(files, dict) and files.get("split") == split:
                    patterns += files["path"] if isinstance(files.get("path"), list) else [files.get("path")]
    groups = [matching(pattern, paths) if isinstance(pattern, str) else [] for pattern in patterns]
    is_plain = all(groups) and not any(re.search(r"\[|\*\*|(^|/)\*$", pattern) for pattern in patterns)
    return [path for group in groups for path in group] if groups and is_plain else None
