"""Reads what a hub data set says of itself, in its card and in its Parquet files."""

import re
from contextlib import suppress
from typing import Any

from benchpin.errors import BenchpinError
from benchpin.readers.json_format import read_json
from benchpin.readers.yaml_format import read_yaml
from benchpin.runtime.places import as_text, members, select, value_at

CARD = "README.md"
DEFAULT_CONFIG = "default"


def front_matter(card: bytes, *, strict: bool = False) -> dict[str, Any]:
    """Returns the YAML at the top of a card, or nothing where it is missing or, unless `strict`, unreadable."""
    found = re.match(rb"(?s)\s*---[\r\n]+(.*?)[\r\n]+---", card)
    try:
        value = read_yaml(found[1], CARD) if found else None
    except BenchpinError:
        if strict:
            raise
        return {}
    return value if isinstance(value, dict) else {}


def classes_in_card(card: bytes, config: str) -> dict[str, list[str]]:
    """Returns the names of the classes in each column of a configuration. A card's only one needs no name."""
    given = front_matter(card).get("dataset_info")
    infos = [info for info in (given if isinstance(given, list) else [given]) if isinstance(info, dict)]
    if len(infos) > 1 or config:
        infos = [info for info in infos if info.get("config_name", config or None) == config]
    classes = {}
    for _, feature in select(infos[:1], "0.features.*"):
        if names := select(feature, "*.class_label.names.*"):
            by_number = {str(place[-1]): as_text(name) for place, name in names}
            classes[str(value_at(feature, "name"))] = [by_number.get(str(at), str(at)) for at in range(len(names))]
    return classes


def classes_in_parquet(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """Returns the names of the classes in each column, which `datasets` writes into a file's schema."""
    features = None
    with suppress(BenchpinError):
        features = value_at(read_json(metadata.get(b"huggingface", b"{}"), "schema"), "info.features")
    classes = {}
    for column, feature in members(features):
        if names := select(feature, "names.*") or select(feature, "feature.names.*"):
            classes[column] = [as_text(name) for _, name in names]
    return classes
