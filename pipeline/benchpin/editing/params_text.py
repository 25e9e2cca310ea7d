"""Edits `params.yaml` as text, so that every byte outside the edit stays: comments, order and layout."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from benchpin.disk import write_file
from benchpin.errors import BenchpinError
from benchpin.formats.text import read_file, read_text
from benchpin.formats.yaml_format import compose, read_yaml
from benchpin.params import PARAMS_FILE
from benchpin.values import dotted

Edit = tuple[tuple[str, ...], Any]
"""The keys that lead to a value, and the new value. None deletes it."""


def edit_params(root: Path, edits: Iterable[Edit]) -> None:
    path = root / PARAMS_FILE
    before = read_text(read_file(path), PARAMS_FILE)
    after = edited(before.replace("\r\n", "\n"), edits)
    after = after.replace("\n", "\r\n") if "\r\n" in before else after
    if after != before:
        write_file(path, after.encode())


def edited(text: str, edits: Iterable[Edit]) -> str:
    for keys, value in edits:
        current = read_yaml(text.encode(), PARAMS_FILE)
        wanted = _with(current, keys, value)
        if wanted == current:
            continue
        text = _splice(text.removesuffix("\n") + "\n", keys, wanted)
        try:
            is_right = read_yaml(text.encode(), PARAMS_FILE) == wanted
        except BenchpinError:
            is_right = False
        if not is_right:
            cause = "it cannot be edited here without changing something else, as where an anchor is shared"
            raise BenchpinError(cause, file=PARAMS_FILE, place=dotted(keys), fix=f"set it by hand to {value}")
    return text


def _with(mapping: Any, keys: tuple[str, ...], value: Any) -> dict[str, Any]:
    key, mapping = keys[0], dict(mapping or {})
    mapping[key] = _with(mapping.get(key), keys[1:], value) if keys[1:] else value
    return {name: item for name, item in mapping.items() if name != key or item is not None}


def _splice(text: str, keys: tuple[str, ...], wanted: Any) -> str:
    """Goes down the block mappings as far as the keys lead, and rewrites or adds one entry there."""
    lines = text.split("\n")
    node: Any = compose(text, PARAMS_FILE)
    for depth, name in enumerate(keys):
        entry = next((pair for pair in node.value if pair[0].value == name), None)
        if entry is None or depth == len(keys) - 1 or not _is_block(entry[1], yaml.MappingNode):
            break
        node, wanted = entry[1], wanted[name]
    indent = " " * node.value[0][0].start_mark.column
    new = [indent + line for line in _dump({name: wanted[name]})] if name in wanted else []
    if entry is None:
        first, last = (_end(node.value[at][1])[0] + 1 for at in (0, -1))
        is_spaced = len(node.value) > 1 and not lines[first].strip()
        lines[last:last] = [""] * is_spaced + new
    else:
        start, (end, column) = entry[0].start_mark.line, _end(entry[1])
        comment = lines[end][column:]
        kept = [indent + comment.strip()] if comment.strip() else []
        lines[start : end + 1] = [new[0] + comment, *new[1:]] if new else kept
    return "\n".join(lines)


def _is_block(node: Any, kind: type[yaml.CollectionNode]) -> bool:
    return isinstance(node, kind) and not node.flow_style


def _end(node: Any) -> tuple[int, int]:
    """The line and column after a node's last character. A block's own mark lies past the comments below it."""
    while _is_block(node, yaml.CollectionNode):
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return (node.end_mark.line, node.end_mark.column) if node.end_mark.column else (node.end_mark.line - 1, 10**9)


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _quote_numbers(dumper: _Dumper, text: str) -> yaml.Node:
    could_be_number = re.fullmatch(r"[-+.0-9]\S*|[0-9a-f]{40}", text)
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, '"' if could_be_number else None)


_Dumper.add_representer(str, _quote_numbers)
_Dumper.add_representer(
    list,
    lambda dumper, items: dumper.represent_sequence(
        "tag:yaml.org,2002:seq",
        items,
        flow_style=all(isinstance(item, str) for item in items) and len(str(items)) < 90,
    ),
)


def _dump(value: Any) -> list[str]:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000).splitlines()
