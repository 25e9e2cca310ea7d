"""Reads `params.yaml`, and checks that DVC reads it alike, and that what it names is there."""

import codecs
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from benchpin.errors import BenchpinError, suggest
from benchpin.params.model import PARAMS_FILE, Params
from benchpin.readers.models import check_format_version, explained
from benchpin.readers.text import read_file, read_text
from benchpin.readers.yaml_format import compose, line_of, read_yaml
from benchpin.runtime.places import Place, dotted

_READ_AS = {
    "a date": re.compile(r"\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?([Tt]|\s+)\d\d?:\d\d:\d\d(\.\d*)?\s*(Z|[-+][\d:]+)?"),
    "a number": re.compile(r"[-+]?(0b[01_]+|0o[0-7_]*_[0-7_]*|0x\w*_\w*|(?=.*_)\d[\d_]*(\.[\d_]*)?([eE][-+]?\d+)?)"),
    "a mark of YAML's own": re.compile(r"=|[-+]?\.(inf|Inf|INF|nan|NaN|NAN)"),
}
_NOT_TEXT = re.compile(r"~|null|Null|NULL|true|True|TRUE|false|False|FALSE|[-+]?\d+(\.\d*)?")

Edit = tuple[tuple[str, ...], Any]
"""The keys that lead to a value, and the new value. None deletes it."""


def check_dvc_reads_alike(data: bytes, file: str) -> None:
    """Checks that DVC can read the file, and takes no unquoted text for another type."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise BenchpinError("it is saved as UTF-16, which DVC cannot read", file=file, fix="save it as UTF-8")
    for node, is_key in _scalars(compose(read_text(data, file), file)):
        kinds = [kind for kind, pattern in _READ_AS.items() if pattern.fullmatch(node.value)]
        if is_key and _NOT_TEXT.fullmatch(node.value):
            kinds.append("a key that is not text")
        if kinds and not node.style:
            place = f"line {node.start_mark.line + 1}"
            fix = f'put it in quotes: "{node.value}"'
            raise BenchpinError(f"DVC reads {node.value} as {kinds[0]}", file=file, place=place, fix=fix)


def _scalars(node: yaml.Node | None, *, is_key: bool = False) -> Iterator[tuple[yaml.ScalarNode, bool]]:
    if isinstance(node, yaml.ScalarNode):
        yield node, is_key
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _scalars(item)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from _scalars(key, is_key=True)
            if key.value != "max_file_bytes":  # Both read 5_000_000 as the same size.
                yield from _scalars(value)


def load_params(folder: Path) -> Params:
    return parse_params(read_params(folder))


def read_params(folder: Path) -> bytes:
    if not (folder / PARAMS_FILE).is_file():
        raise BenchpinError(
            f"there is no {PARAMS_FILE} here",
            file=folder.absolute(),
            fix="change to a workspace, or make one with `benchpin init DIR`",
        )
    return read_file(folder / PARAMS_FILE)


def parse_params(data: bytes, file: str = PARAMS_FILE) -> Params:
    def describe(place: Place) -> str:
        return f"line {line_of(compose(read_text(data, file), file), place)}, {dotted(place) or 'top level'}"

    value = read_yaml(data, file)
    check_dvc_reads_alike(data, file)
    return checked_params(value, file, describe)


def checked_params(value: object, file: str, describe: Callable[[Place], str]) -> Params:
    """Validates parsed params, and the names by which they refer to each other. `describe` words a place."""
    check_format_version(value, Params, file, newest=1)
    with explained(Params, file, "see schemas/params.schema.json, or the reference in the manual", describe):
        params = Params.model_validate(value)
    for place, cause, fix in _broken_references(params):
        raise BenchpinError(cause, file=file, place=describe(place), fix=fix)
    return params


def _broken_references(params: Params) -> Iterator[tuple[Place, str, str]]:
    """Yields the place, cause and fix of each name that refers to nothing usable."""

    def check_source(name: str | None, *place: str | int) -> Iterator[tuple[Place, str, str]]:
        if name is not None and name not in params.sources:
            yield place, f"unknown source {name!r}", suggest(name, params.sources)

    for name, pin in params.sources.items():
        yield from check_source(pin.license_from, "sources", name, "license_from")
        if pin.license_from and params.sources[pin.license_from].license_from:
            yield ("sources", name, "license_from"), "that source has no text of its own", "name the one that has"
    for domain, recipe in params.domains.items():
        yield from check_source(recipe.source, "domains", domain, "source")
        for position, mapping in enumerate(recipe.files):
            place = ("domains", domain, "files", position)
            yield from check_source(mapping.source, *place, "source")
            if mapping.config and params.sources[recipe.source_of(mapping)].type != "hub":
                yield (*place, "config"), "only a hub source has configurations", "use `from`, or set `type: hub`"
            if not mapping.route:
                continue
            chosen = params.routes.get(mapping.route)
            offered = {recipe.source_of(other) for other in recipe.files if other.route == mapping.route}
            if chosen is None:
                yield (*place, "route"), f"unknown route {mapping.route!r}", suggest(mapping.route, params.routes)
            elif chosen not in offered:
                yield ("routes", mapping.route), f"{domain} has no files from {chosen!r}", suggest(chosen, offered)
