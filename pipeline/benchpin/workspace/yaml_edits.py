"""Edits `params.yaml` or `dvc.yaml` as text, so that every byte outside the edit stays: comments, order and layout."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import yaml

from benchpin.disk import write_file
from benchpin.errors import BenchpinError
from benchpin.params import PARAMS_FILE
from benchpin.readers.text import read_file, read_text
from benchpin.readers.yaml_format import compose, entry_of, line_of, read_yaml
from benchpin.runtime.places import dotted

Edit = tuple[tuple[str, ...], Any]
"""The keys that lead to a value, and the new value. None deletes it."""

Comments = Mapping[tuple[str, ...], str]
"""A comment to put above each of these keys."""


def edit_params(root: Path, edits: Iterable[Edit], comments: Comments | None = None) -> None:
    after = edited_params(root, edits, comments)
    if after != read_text(read_file(root / PARAMS_FILE), PARAMS_FILE):
        write_file(root / PARAMS_FILE, after.encode())


def edited_params(root: Path, edits: Iterable[Edit], comments: Comments | None = None) -> str:
    """Returns a workspace's `params.yaml` after the edits, with its own line endings."""
    before = read_text(read_file(root / PARAMS_FILE), PARAMS_FILE)
    ending = next(iter(re.findall(r"\r\n?|\n", before)), "\n")
    text = edited(re.sub(r"\r\n?", "\n", before), edits)
    return _commented(text, comments or {}).replace("\n", ending)


def edited(text: str, edits: Iterable[Edit], file: str = PARAMS_FILE) -> str:
    """Returns the text after the edits. Each is read back, to check that it changed nothing else."""
    for keys, value in edits:
        before = text.removesuffix("\n") + "\n"
        current = read_yaml(before.encode(), file)
        wanted = _with_value(current, keys, value)
        if wanted == current:
            continue
        try:
            text = _with_lost_comments(before, _splice(before, keys, current, wanted))
            is_right = read_yaml(text.encode(), PARAMS_FILE) == wanted
        except (BenchpinError, yaml.YAMLError):
            is_right = False
        if not is_right:
            cause = "it cannot be edited here without changing something else, as where an anchor is shared"
            raise BenchpinError(cause, file=file, place=dotted(keys), fix=f"set it by hand to {value}")
    return text


def _with_value(mapping: Any, keys: tuple[str, ...], value: Any) -> dict[str, Any]:
    key = keys[0]
    changed = dict(mapping or {})
    changed[key] = _with_value(changed.get(key), keys[1:], value) if keys[1:] else value
    if changed[key] is None:
        del changed[key]
    return changed


def _splice(text: str, keys: tuple[str, ...], current: Any, wanted: Any) -> str:
    """Goes down the mappings as far as the keys lead, and rewrites or adds one entry there."""
    node: Any = compose(text, PARAMS_FILE)
    for depth, name in enumerate(keys, 1):
        _, child = entry_of(node, name) or (None, None)
        if depth == len(keys) and _is_block_list(child) and isinstance(wanted.get(name), list) and wanted[name]:
            return _splice_items(text, child, current[name], wanted[name])
        if depth == len(keys) or not isinstance(child, yaml.MappingNode) or not child.value or not wanted[name]:
            break
        node = child
        current = current[name]
        wanted = wanted[name]
    splice = _splice_in_flow if node.flow_style else _splice_in_block
    return splice(text, node, name, wanted)


def _is_block_list(node: Any) -> bool:
    return isinstance(node, yaml.SequenceNode) and not node.flow_style


def _splice_items(text: str, node: Any, current: list[Any], wanted: list[Any]) -> str:
    """Rewrites only the items of a list that differ, so that the others keep their layout and their comments."""
    lines = text.split("\n")
    starts = [item.start_mark.line for item in node.value]
    indent = _indent_of(lines[starts[0]])
    ends = [_end(item)[0] + 1 for item in node.value]
    matcher = SequenceMatcher(None, list(map(repr, current)), list(map(repr, wanted)), autojunk=False)
    for change, first, last, new_first, new_last in reversed(matcher.get_opcodes()):
        if change != "equal":
            new = [indent + line for item in wanted[new_first:new_last] for line in _dump_item(item)]
            end = ends[last - 1] if last else starts[0]
            lines[starts[first] if first < last else end : end] = new
    return "\n".join(lines)


def _splice_in_block(text: str, node: Any, name: str, wanted: dict[str, Any]) -> str:
    lines = text.split("\n")
    first_key, first_value = node.value[0]
    indent = " " * first_key.start_mark.column
    new = [indent + line for line in _dump({name: wanted[name]})] if name in wanted else []
    entry = entry_of(node, name)
    if entry is None:
        end_of_first, _ = _end(first_value)
        end, _ = _end(node)
        has_blank_lines_between = len(node.value) > 1 and not lines[end_of_first + 1].strip()
        if has_blank_lines_between:
            new.insert(0, "")
        return "\n".join(lines[: end + 1] + new + lines[end + 1 :])
    key, value = entry
    end, column = _end(value)
    comment = lines[end][column:]
    if new:
        new[0] += comment
    elif comment.strip():
        new = [indent + comment.strip()]
    lines[key.start_mark.line : end + 1] = new
    return "\n".join(lines)


def _splice_in_flow(text: str, node: Any, name: str, wanted: dict[str, Any]) -> str:
    """Writes the value as JSON, which is YAML too, so that a file that is JSON stays JSON."""

    def offset(mark: Any) -> int:
        return sum(len(line) + 1 for line in text.split("\n")[: mark.line]) + int(mark.column)

    new = json.dumps(wanted.get(name), ensure_ascii=False)
    entry = entry_of(node, name)
    if entry is None:
        first_key, _ = node.value[0]
        _, last_value = node.value[-1]
        end = offset(last_value.end_mark)
        new_key = json.dumps(name) if first_key.style else name
        return f"{text[:end]}, {new_key}: {new}{text[end:]}"
    key, value = entry
    after = text[offset(value.end_mark) :]
    if name in wanted:
        return f"{text[: offset(key.end_mark)]}: {new}{after}"
    # A deleted entry takes one comma with it: the one after it, or else the one before.
    before = text[: offset(key.start_mark)]
    after, commas = re.subn(r"\A((?:\s|#.*)*), ?", r"\1", after)
    if not commas:
        before = re.sub(r",(\s*)\Z", r"\1", before)
    return before + after


def _comments(text: str) -> list[str]:
    """Returns the comments, which are what remains when every token is blanked out."""
    lines = [list(line) for line in text.split("\n")]
    for token in yaml.scan(text):
        start = token.start_mark
        end = token.end_mark
        for number in range(start.line, min(end.line + 1, len(lines))):
            first = start.column if number == start.line else 0
            last = end.column if number == end.line else None
            lines[number][first:last] = " " * len(lines[number][first:last])
    remains = ("".join(line).strip() for line in lines)
    return [rest for rest in remains if rest.startswith("#")]


def _with_lost_comments(before: str, after: str) -> str:
    """Puts the comments from inside a replaced value above the first line that changed."""
    lost = (Counter(_comments(before)) - Counter(_comments(after))).elements()
    lines = after.split("\n")
    pairs = zip(before.split("\n"), lines, strict=False)
    first = next((number for number, (old, new) in enumerate(pairs) if old != new), 0)
    indent = _indent_of(before.split("\n")[first])
    lines[first:first] = [indent + comment for comment in lost]
    return "\n".join(lines)


def _commented(text: str, comments: Comments) -> str:
    lines = text.split("\n")
    root = compose(text, PARAMS_FILE)
    numbered = [(line_of(root, keys), comment) for keys, comment in comments.items()]
    for number, comment in sorted(numbered, reverse=True):
        lines.insert(number - 1, f"{_indent_of(lines[number - 1])}# {' '.join(comment.split())}")
    return "\n".join(lines)


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _end(node: Any) -> tuple[int, int]:
    """Returns the line and column at which a node ends. A block's own mark is past the comments below it."""
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        _, last_value = node.value[-1]
        return _end(last_value)
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return _end(node.value[-1])
    if node.end_mark.column == 0:  # A block scalar ends with its last line break.
        return node.end_mark.line - 1, sys.maxsize
    return node.end_mark.line, node.end_mark.column


class _Dumper(yaml.SafeDumper):
    """Writes in the style of the template: lists are indented, and nothing is an alias."""

    def increase_indent(self, *, flow: bool = False, indentless: bool = False) -> None:  # type: ignore[override]
        super().increase_indent(flow=flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _quote_numbers(dumper: _Dumper, text: str) -> yaml.Node:
    could_be_number = re.fullmatch(r"[-+.0-9=].*|[0-9a-f]{40}", text)
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, '"' if could_be_number else None)


def _inline_short_lists(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    fits_on_a_line = all(isinstance(item, str) for item in items) and len(str(items)) < 90
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=fits_on_a_line)


_Dumper.add_representer(str, _quote_numbers)
_Dumper.add_representer(list, _inline_short_lists)


def _dump(value: Any) -> list[str]:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000).splitlines()


def _dump_item(item: Any) -> list[str]:
    first, *rest = _dump(item)
    return [f"- {first}", *(f"  {line}" for line in rest if line != "...")]
