"""Renders the `dvc.yaml` that this benchpin writes, and reads a workspace's own."""

import re
from pathlib import Path
from typing import Any

from benchpin.formats.names import DEFAULT_NAME, package_of
from benchpin.readers.yaml_format import read_yaml
from benchpin.runtime.places import value_at

GRAPH = "dvc.yaml"
TEMPLATE = Path(__file__).parent / "template"
GRAPH_TEMPLATE = TEMPLATE / "graph.yaml"  # DVC would take a `dvc.yaml` for a pipeline of this checkout.
FINGERPRINT = "fingerprint"


def render_graph(name: str, template: Path = GRAPH_TEMPLATE) -> str:
    """Returns `dvc.yaml` with the release's name written out, since DVC cannot give a parameter a default."""
    return renamed(template.read_text(encoding="utf-8"), DEFAULT_NAME, name)


def renamed(text: str, old: str, new: str) -> str:
    """Returns a graph with another name in the paths and the artifacts of its release."""
    text = text.replace(f"data/dist/{package_of(old)}-${{version}}-", f"data/dist/{package_of(new)}-${{version}}-")
    text = text.replace(f"data/dist/{old}-${{version}}.", f"data/dist/{new}-${{version}}.")
    above, heading, artifacts = text.partition("\nartifacts:")
    keys = rf"""(?m)^( +["']?){re.escape(old)}(?=(-wheel|-sources)?["']?:)"""
    return above + heading + re.sub(keys, rf"\g<1>{new}", artifacts)


def read_graph(root: Path) -> Any:
    return read_yaml((root / GRAPH).read_bytes(), GRAPH) if (root / GRAPH).is_file() else None


def artifacts(root: Path) -> list[str]:
    return list(value_at(read_graph(root), "artifacts") or [])
