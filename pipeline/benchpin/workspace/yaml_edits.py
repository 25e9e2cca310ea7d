"""Edits `params.yaml` or `dvc.yaml` by parsing, assigning and writing. Every comment stays, and so does the order."""

import io
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from benchpin.disk import write_file
from benchpin.errors import BenchpinError, some
from benchpin.params import PARAMS_FILE
from benchpin.params.loading import Edit, parse_params, read_params
from benchpin.readers.layout import carried
from benchpin.readers.text import read_file, read_text
from benchpin.readers.yaml_format import compose, line_of, read_yaml
from benchpin.runtime.places import dotted, members
from benchpin.workspace import Workspace

Comments = Mapping[tuple[str, ...], str]
"""A comment to put above each of these keys."""
_NO_CONTENT = re.compile(r"\s*(#.*)?")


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
    """Returns the text after the edits. It is read back, to check that they changed nothing else."""
    wanted = current = read_yaml(text.encode(), file)
    changed: dict[str, Any] = {}
    for keys, value in edits:
        before, wanted = wanted, _with_value(wanted, keys, value)
        changed |= {dotted(keys): value} if wanted != before else {}
    if wanted == current:
        return text
    with suppress(BenchpinError, YAMLError, yaml.YAMLError, LookupError, ValueError):
        after = with_changes(text, current, wanted)
        if read_yaml(after.encode(), file) == wanted:
            return after
    cause = "it cannot be edited here without changing something else, as where an anchor is shared"
    fix = f"set it by hand to {some(changed.values())}"
    raise BenchpinError(cause, file=file, place=some(changed), fix=fix)


def with_changes(text: str, current: Any, wanted: Any) -> str:
    """Takes the text's own value, and the one that it is to have. The caller must read the result back."""
    writer = _in_the_style_of(text)
    bare = _without_comments(text)
    stream = io.StringIO()
    writer.dump(carried(_with_all_anchors(writer.load(bare)), current, wanted, lambda _, new: _styled(new)), stream)
    return _with_comments_of(text, bare, stream.getvalue())


def _with_value(mapping: Any, keys: tuple[str, ...], value: Any) -> dict[str, Any]:
    key = keys[0]
    changed = dict(mapping or {})
    changed[key] = _with_value(changed.get(key), keys[1:], value) if keys[1:] else value
    if changed[key] is None:
        del changed[key]
    return changed


def _in_the_style_of(text: str) -> YAML:
    writer = YAML()
    writer.preserve_quotes = True
    writer.width = 1000
    first_indent = re.search(r"(?m)^( +)[\w-]", text)
    step = len(first_indent[1]) if first_indent else 2
    offset = 0 if re.search(r"(?m)^- |^( *)\w+:\n\1- ", text) else step
    writer.indent(mapping=step, sequence=offset + len("- "), offset=offset)
    return writer


def _with_all_anchors(node: Any) -> Any:
    """ruamel.yaml would drop one to which nothing refers."""
    if getattr(node, "anchor", None):
        node.anchor.always_dump = True
    for _, member in members(node):
        _with_all_anchors(member)
    return node


def _styled(value: Any) -> Any:
    """As in the template, a short list of words is on one line, and what could be a number is in quotes."""
    if isinstance(value, dict):
        return {key: _styled(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        items = CommentedSeq(map(_styled, value))
        if all(isinstance(item, str) for item in value) and len(str(value)) < 90:
            items.fa.set_flow_style()
        return items
    could_be_a_number = isinstance(value, str) and re.fullmatch(r"[-+.0-9=].*|[0-9a-f]{40}", value)
    return DoubleQuotedScalarString(value) if could_be_a_number else value


def _without_comments(text: str) -> str:
    """Comments are what lies between the tokens. ruamel.yaml would lose one with the entry above it, or move it."""
    tokens = [(token.start_mark.index, token.end_mark.index) for token in yaml.scan(text)]
    return "".join(text[at:end] + re.sub(" *#.*", "", text[end:to]) for (at, end), (to, _) in pairwise(tokens))


def _with_comments_of(before: str, bare: str, after: str) -> str:
    """Gives each line that stays, or is changed in place, its comment again. Any other comment gets its own line."""
    old, new = bare.split("\n"), after.split("\n")
    whole = before.split("\n")
    lines: list[str] = []
    for change, first, last, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        comments = {at: whole[at].removeprefix(old[at]) for at in range(first, last)}
        if list(map(bool, old[first:last])) == list(map(bool, new[start:end])):
            lines += map(str.__add__, new[start:end], comments.values())
        elif change == "insert":  # The comments above it belong to the next entry.
            place = len(lines) - len(list(takewhile(_NO_CONTENT.fullmatch, reversed(lines))))
            lines[place:place] = new[start:end]
        else:
            kept = {at: _indent_of(whole[at]) + each.strip() for at, each in comments.items() if each or not old[at]}
            last_entry = max((at for at in comments if old[at]), default=-1)
            lines += [comment for at, comment in kept.items() if at <= last_entry]
            lines += [*new[start:end], *(comment for at, comment in kept.items() if at > last_entry)]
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


def params_as_written(root: Path) -> dict[str, Any]:
    """Returns `params.yaml` with no defaults filled in, so that an edit adds none."""
    return dict(read_yaml(read_params(root), PARAMS_FILE))


def with_edits(root: Path, edits: Iterable[Edit]) -> Workspace:
    """Tries edits in memory, so that nothing is written until they are known to build."""
    return Workspace(root, parse_params(edited_params(root, edits).encode()))
