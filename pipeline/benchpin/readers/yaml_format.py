"""YAML 1.2, as DVC reads it: `no` and `2025-01-01` are text. Keys are always text, and may not repeat."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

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


class _Extent(NamedTuple):
    nodes: int
    depth: int


class RespeltNumber(BenchpinError):
    """A number would read otherwise as text, as `04120` and `1.10` do."""


def read_yaml(data: bytes, file: str, *, numbers_as_written: bool = False) -> Any:
    """Returns the value of the one document, or a list where there are several."""
    roots = _documents(read_text(data, file), file)
    for node in _respelt(roots) if numbers_as_written else []:
        node.style = '"'
    values = [value for root in roots if (value := _value(root, file)) is not None]
    return values if len(values) > 1 else next(iter(values), None)


def respelt_number(data: bytes, file: str) -> RespeltNumber | None:
    """Returns an error for the first such number, if there is one."""
    for node in _respelt(_documents(read_text(data, file), file)):
        return RespeltNumber(
            f"the number {node.value} would become {_value(node, file)}",
            file=file,
            place=f"line {node.start_mark.line + 1}",
            fix="make the first step `yaml: {numbers: as-written}`, which keeps such a one as text, or `as-numbers`",
        )
    return None


def _respelt(nodes: Iterable[yaml.Node]) -> Iterator[Any]:
    for node in nodes:
        if isinstance(node, yaml.SequenceNode):
            yield from _respelt(node.value)
        elif isinstance(node, yaml.MappingNode):
            yield from _respelt(child for _, child in node.value)
        elif type(value := _value(node, "")) in (int, float) and repr(value) != node.value:
            yield node


def compose(text: str, file: str) -> yaml.Node | None:
    """Returns the first document's nodes, which know where they stand in the text."""
    return next(iter(_documents(text, file)), None)


def _documents(text: str, file: str) -> list[yaml.Node]:
    try:
        _check_limits(yaml.parse(text, _Loader), file)
        return list(yaml.compose_all(text, _Loader))
    except yaml.YAMLError as error:
        # The parser looks ahead, and may meet a limit of its own first. Only its text tells that error from others.
        if "nesting depth" in str(error):
            raise limits.too_deep(file) from None
        if conflict := re.search(r"(?m)^<{7} ", text):
            line = text.count("\n", 0, conflict.start()) + 1
            cause = "not valid YAML: it has the markers of a merge conflict"
            raise BenchpinError(cause, file=file, place=f"line {line}", fix="keep one side, and delete them") from None
        mark = getattr(error, "problem_mark", None)
        raise BenchpinError(
            f"not valid YAML: {getattr(error, 'problem', None) or getattr(error, 'reason', '')}",
            file=file,
            place=f"line {mark.line + 1}, column {mark.column + 1}" if mark else "",
            fix="check the indentation and quotes there",
        ) from None


def entry_of(mapping: yaml.MappingNode, name: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    """Returns the nodes of a key and its value."""
    return next(((key, value) for key, value in mapping.value if key.value == name), None)


def line_of(root: yaml.Node | None, place: Iterable[str | int]) -> int:
    """Returns the line of a place, or of as much of it as there is."""
    node = root
    line = 0
    for step in place:
        if isinstance(node, yaml.MappingNode):
            if entry := entry_of(node, step):
                key, node = entry
                line = key.start_mark.line
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            line = node.value[step].start_mark.line
            node = node.value[step]
    return line + 1


def _check_limits(events: Iterable[Any], file: str) -> None:
    """Counts what aliases would expand to, before anything is built."""
    anchors: dict[str | None, _Extent] = {}
    open_collections: list[tuple[str | None, _Extent]] = []  # Each has its anchor, and the counts at its start.
    nodes = expanded = deepest = 0
    for event in events:
        place = f"line {event.start_mark.line + 1}"
        tag = getattr(event, "tag", None)
        if tag and not tag.endswith(":str"):
            raise BenchpinError(f"the tag {tag} has no JSON form", file=file, place=place, fix="remove the tag")
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, _Extent(nodes, deepest)))
            nodes += 1
            deepest = len(open_collections)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_collections.pop()
            anchors[anchor] = _Extent(nodes - before.nodes, deepest - len(open_collections))
            deepest = max(deepest, before.depth)
        elif isinstance(event, yaml.ScalarEvent):
            weight = 1 + len(event.value) // 100  # A long text counts as several values.
            anchors[event.anchor] = _Extent(weight, 0)
            nodes += weight
        elif isinstance(event, yaml.AliasEvent):
            is_loop = any(anchor == event.anchor for anchor, _ in open_collections)
            aliased = anchors.get(event.anchor, _Extent(0, 0))
            nodes += aliased.nodes
            expanded += aliased.nodes
            deepest = max(deepest, len(open_collections) + aliased.depth)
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
            bases = value if isinstance(value, list) else [value]
            for base in reversed(bases):
                if not isinstance(base, dict):
                    raise BenchpinError("only mappings can be merged", file=file, place=place, fix="remove the <<")
                merged |= base
        else:
            own[key.value] = value
    return merged | own
