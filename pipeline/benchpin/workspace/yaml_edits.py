"""Edits `params.yaml` or `dvc.yaml` as text, so that every byte outside the edit stays: comments, order and layout."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from benchpin.disk import write_file
from benchpin.errors import BenchpinError
from benchpin.params import PARAMS_FILE
from benchpin.readers.text import read_file, read_text
from benchpin.readers.yaml_format import compose, line_of, read_yaml
from benchpin.runtime.places import dotted

Edit = tuple[tuple[str, ...], Any]
"""The keys that lead to a value, and the new value. None deletes it."""


Comments = Mapping[tuple[str, ...], str]
"""A comment to put above each of these keys."""


def edit_params(root: Path, edits: Iterable[Edit], comments: Comments | None = None) -> None:
    path = root / PARAMS_FILE
    data = read_file(path)
    before = read_text(data, PARAMS_FILE)
    ending = next(iter(re.findall(r"\r\n?|\n", before)), "\n")
    after = _commented(edited(re.sub(r"\r\n?", "\n", before), edits), comments or {}).replace("\n", ending)
    if after != before:
        write_file(path, after.encode())


def edited(text: str, edits: Iterable[Edit], file: str = PARAMS_FILE) -> str:
    for keys, value in edits:
        current = read_yaml(text.encode(), file)
        wanted = _with(current, keys, value)
        if wanted == current:
            continue
        before = text.removesuffix("\n") + "\n"
        try:
            text = _with_lost_comments(before, _splice(before, keys, wanted))
            is_right = read_yaml(text.encode(), PARAMS_FILE) == wanted
        except (BenchpinError, yaml.YAMLError):
            is_right = False
        if not is_right:
            cause = "it cannot be edited here without changing something else, as where an anchor is shared"
            raise BenchpinError(cause, file=file, place=dotted(keys), fix=f"set it by hand to {value}")
    return text


def _with(mapping: Any, keys: tuple[str, ...], value: Any) -> dict[str, Any]:
    key = keys[0]
    mapping = dict(mapping or {})
    mapping[key] = _with(mapping.get(key), keys[1:], value) if keys[1:] else value
    return {name: item for name, item in mapping.items() if name != key or item is not None}


def _splice(text: str, keys: tuple[str, ...], wanted: Any) -> str:
    """Goes down the mappings as far as the keys lead, and rewrites or adds one entry there."""
    lines = text.split("\n")
    node: Any = compose(text, PARAMS_FILE)
    for depth, name in enumerate(keys):
        entry = next((pair for pair in node.value if pair[0].value == name), None)
        if entry is None or depth == len(keys) - 1 or not (isinstance(entry[1], yaml.MappingNode) and entry[1].value):
            break
        node = entry[1]
        wanted = wanted[name]
    if node.flow_style:
        return _splice_in_flow(text, node, entry, name, wanted)
    indent = " " * node.value[0][0].start_mark.column
    new = [indent + line for line in _dump({name: wanted[name]})] if name in wanted else []
    if entry is None:
        first, last = (_end(node.value[at][1])[0] + 1 for at in (0, -1))
        is_spaced = len(node.value) > 1 and not lines[first].strip()
        lines[last:last] = [""] * is_spaced + new
    else:
        start = entry[0].start_mark.line
        (end, column) = _end(entry[1])
        comment = lines[end][column:]
        kept = [indent + comment.strip()] if comment.strip() else []
        lines[start : end + 1] = [new[0] + comment, *new[1:]] if new else kept
    return "\n".join(lines)


def _splice_in_flow(text: str, node: Any, entry: Any, name: str, wanted: dict[str, Any]) -> str:
    """JSON is YAML too, so a file that is JSON stays JSON."""

    def offset(mark: Any) -> int:
        return sum(len(line) + 1 for line in text.split("\n")[: mark.line]) + int(mark.column)

    value = json.dumps(wanted.get(name), ensure_ascii=False)
    if entry is None:
        end = offset(node.value[-1][1].end_mark)
        key = json.dumps(name) if node.value[0][0].style else name
        return f"{text[:end]}, {key}: {value}{text[end:]}"
    start = offset(entry[0].start_mark)
    end = offset(entry[1].end_mark)
    if name in wanted:
        return f"{text[: offset(entry[0].end_mark)]}: {value}{text[end:]}"
    rest, commas = re.subn(r"\A((?:\s|#.*)*), ?", r"\1", text[end:])
    return (text[:start] if commas else re.sub(r",(\s*)\Z", r"\1", text[:start])) + rest


def _comments(text: str) -> list[str]:
    """All that begins with a hash and lies in no token."""
    lines = [list(line) for line in text.split("\n")]
    for token in yaml.scan(text):
        start = token.start_mark
        end = token.end_mark
        for number in range(start.line, min(end.line + 1, len(lines))):
            first = start.column if number == start.line else 0
            last = end.column if number == end.line else None
            lines[number][first:last] = " " * len(lines[number][first:last])
    return [rest for line in lines if (rest := "".join(line).strip()).startswith("#")]


def _with_lost_comments(before: str, after: str) -> str:
    """Those inside a value that was replaced go above the first line that changed."""
    lost = (Counter(_comments(before)) - Counter(_comments(after))).elements()
    lines = after.split("\n")
    first = next((at for at, (old, new) in enumerate(zip(before.split("\n"), lines, strict=False)) if old != new), 0)
    lines[first:first] = [_indent_of(lines[first]) + comment for comment in lost]
    return "\n".join(lines)


def _commented(text: str, comments: Comments) -> str:
    lines = text.split("\n")
    root = compose(text, PARAMS_FILE)
    for number, comment in sorted(
        ((line_of(root, keys), comment) for keys, comment in comments.items()), reverse=True
    ):
        lines.insert(number - 1, f"{_indent_of(lines[number - 1])}# {' '.join(comment.split())}")
    return "\n".join(lines)


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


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
    could_be_number = re.fullmatch(r"[-+.0-9=].*|[0-9a-f]{40}", text)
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
