"""Brings a workspace's `dvc.yaml` up to date. It makes only the changes between our templates, so all else stays."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchpin.errors import BenchpinError
from benchpin.formats.names import DEFAULT_NAME
from benchpin.readers.yaml_format import read_yaml
from benchpin.runtime.places import value_at
from benchpin.workspace.builder_lock import BUILDER_LOCK
from benchpin.workspace.graph import FINGERPRINT, GRAPH, GRAPH_TEMPLATE, TEMPLATE, renamed, render_graph
from benchpin.workspace.yaml_edits import Edit, edited

_EARLIER = TEMPLATE.parent / "earlier"
_OUR_COMMENT = re.compile(rf"(?m)(?:^ *#.*\n)+(?= *(?:{FINGERPRINT}:|- code:))")


def merged_graph(text: str, name: str) -> str:
    """Returns the maintainer's graph with the changes from the template it began as (`base`) to today's (`ours`)."""
    ours = render_graph(name)
    theirs = _parsed(text)
    if theirs is None:
        return text + ours
    if not isinstance(theirs, dict):
        raise BenchpinError("it is no mapping of stages", file=GRAPH, fix="correct it, or delete it to get a new one")
    base = render_graph(name, _template_behind(theirs))
    text = renamed(text, _release_name(theirs), name)
    if text == base:
        return ours
    edits = list(_edits((), _parsed(base), _parsed(ours), _parsed(text)))
    is_outdated = base != ours
    if is_outdated:
        for comment in _OUR_COMMENT.findall(base):
            text = text.replace(comment, "")
    # Benchpin 0.1 had a variable, which a stage of the maintainer's may use too.
    text = edited(text, [(keys, value) for keys, value in edits if keys != ("vars",)], GRAPH)
    if "${code}" not in text:
        text = edited(text, [(keys, value) for keys, value in edits if keys == ("vars",)], GRAPH)
    if is_outdated:
        text = re.sub(rf"(?m)^(?=  {FINGERPRINT}:)", _OUR_COMMENT.findall(ours)[0], text, count=1)
    return text


def _parsed(text: str) -> Any:
    return read_yaml(text.encode(), GRAPH)


def _template_behind(graph: dict[str, Any]) -> Path:
    """Returns the template that a workspace's graph began as."""
    if BUILDER_LOCK in str(value_at(graph, f"stages.{FINGERPRINT}.deps")):
        return GRAPH_TEMPLATE
    return _EARLIER / ("dvc-0.2.yaml" if value_at(graph, f"stages.{FINGERPRINT}") else "dvc-0.1.yaml")


def _release_name(graph: dict[str, Any]) -> str:
    found = re.search(r"data/dist/([a-z0-9-]+)-\$\{version\}\.intoto\.json", str(value_at(graph, "stages.publish")))
    return found[1] if found else DEFAULT_NAME


def _edits(keys: tuple[str, ...], base: Any, ours: Any, theirs: Any) -> Iterator[Edit]:
    """Yields the edits of a three-way merge into `theirs`, in which None is an absent key."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        base = base if isinstance(base, dict) else {}
        # Additions come first, so that no mapping is empty on the way.
        for key in {**ours, **base}:
            yield from _edits((*keys, key), base.get(key), ours.get(key), theirs.get(key))
    elif isinstance(theirs, list) and isinstance(ours or base, list):
        ours = ours or []
        base = base or []
        kept = [item for item in theirs if item in ours or item not in base]
        paths = [_path_of(item) for item in kept]
        merged = kept + [item for item in ours if _path_of(item) not in paths]
        if merged != theirs:
            yield keys, merged or None
    elif theirs in (None, base) and theirs != ours:
        yield keys, ours


def _path_of(item: Any) -> Any:
    """Returns the path of an output, which is written as a path or as a path with its options."""
    return next(iter(item), None) if isinstance(item, dict) else item
