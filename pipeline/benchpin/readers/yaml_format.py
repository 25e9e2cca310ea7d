"""YAML 1.2, as DVC reads it: `no` and `2025-01-01` are text. Keys are always text, and may not repeat."""

import re
from collections.abc import Iterable
from typing import Any

import yaml

from benchpin.errors import BenchpinError
from benchpin.readers import limits
from benchpin.readers.json_format import DuplicateKey
from benchpin.readers.text import read_text

_UNTAGGED = "untagged"


class _Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    DEFAULT_SCALAR_TAG = _UNTAGGED


_PLAIN: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(r"|~|null|Null|NULL"), lambda text: None),
    (re.compile(r"true|True|TRUE|false|False|FALSE"), lambda text: text[0] in "tT"),
    (re.compile(r"[-+]?[0-9]{1,4300}"), int),
    (re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+"), lambda text: int(text, 0)),
    (re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"), float),
    (re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"), lambda text: float(text.replace(".", ""))),
]


def read_yaml(data: bytes, file: str) -> Any:
    """Several documents give a list of them."""
    values = [_value(root, file) for root in _documents(read_text(data, file), file)]
    values = [value for value in values if value is not None]
    return values if len(values) > 1 else next(iter(values), None)


def compose(text: str, file: str) -> yaml.Node | None:
    """The first document's nodes, which know where they stand in the text."""
    return next(iter(_documents(text, file)), None)


def _documents(text: str, file: str) -> list[yaml.Node]:
    try:
        _check_limits(yaml.parse(text, _Loader), file)
        roots: list[yaml.Node] = list(yaml.compose_all(text, _Loader))
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # The parser looks ahead, and may meet a limit of its own first.
            raise limits.too_deep(file) from None
        mark = getattr(error, "problem_mark", None)
        raise BenchpinError(
            f"not valid YAML: {getattr(error, 'problem', None) or getattr(error, 'reason', '')}",
            file=file,
            place=f"line {mark.line + 1}, column {mark.column + 1}" if mark else "",
            fix="check the indentation and quotes there",
        ) from None
    return roots


def line_of(root: yaml.Node | None, place: Iterable[str | int]) -> int:
    """The line of a place, or of as much of it as there is."""
    node = root
    line = 0
    for step in place:
        if isinstance(node, yaml.MappingNode):
            key, node = next((pair for pair in node.value if pair[0].value == step), (None, node))
            line = key.start_mark.line if key else line
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line = node.start_mark.line if node else line
    return line + 1


def _check_limits(events: Iterable[Any], file: str) -> None:
    """Counts what aliases would expand to, before anything is built."""
    anchors: dict[str, tuple[int, int]] = {}  # nodes and height
    open_nodes: list[tuple[str, int, int]] = []  # anchor, nodes before it, deepest level before it
    nodes = expanded = deepest = 0
    for event in events:
        place = f"line {event.start_mark.line + 1}"
        tag = getattr(event, "tag", None)
        if tag and not tag.endswith(":str"):
            raise BenchpinError(f"the tag {tag} has no JSON form", file=file, place=place, fix="remove the tag")
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor or "", nodes, deepest))
            nodes = nodes + 1
            deepest = len(open_nodes)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, deepest_before = open_nodes.pop()
            anchors[anchor] = nodes - before, deepest - len(open_nodes)
            deepest = max(deepest, deepest_before)
        elif isinstance(event, yaml.ScalarEvent):
            weight = 1 + len(event.value) // 100
            anchors[event.anchor or ""] = weight, 0
            nodes += weight
        elif isinstance(event, yaml.AliasEvent):
            is_loop = any(anchor == event.anchor for anchor, _, _ in open_nodes)
            size, height = anchors.get(event.anchor or "", (0, 0))
            nodes = nodes + size
            expanded = expanded + size
            deepest = max(deepest, len(open_nodes) + height)
            if is_loop or expanded > limits.YAML_ALIAS_NODES:
                cause = f"aliases expand past the limit of {limits.YAML_ALIAS_NODES:,} values"
                raise BenchpinError(cause, file=file, place=place, fix="use fewer aliases, and none inside itself")
        if deepest > limits.DEPTH:
            raise limits.too_deep(file, place)


def _value(node: yaml.Node, file: str) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_value(child, file) for child in node.value]
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, file)
    if isinstance(node, yaml.ScalarNode) and not node.style and node.tag == _UNTAGGED:
        for pattern, convert in _PLAIN:
            if pattern.fullmatch(node.value):
                return convert(node.value)
    return node.value


def _mapping(node: yaml.MappingNode, file: str) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key, child in node.value:
        place = f"line {key.start_mark.line + 1}"
        value = _value(child, file)
        if not isinstance(key, yaml.ScalarNode):
            raise BenchpinError("a key must be text", file=file, place=place, fix="quote it")
        if key.value in own:
            raise DuplicateKey(f"duplicate key {key.value!r}", file=file, place=place, fix="keep one of the two")
        if key.value == "<<" and not key.style:
            for base in reversed(value if isinstance(value, list) else [value]):
                if not isinstance(base, dict):
                    raise BenchpinError("only mappings can be merged", file=file, place=place, fix="remove the <<")
                merged |= base
        else:
            own[key.value] = value
    return merged | own
