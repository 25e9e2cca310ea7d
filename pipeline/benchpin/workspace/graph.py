"""`dvc.yaml`: the one that this benchpin writes, and the one that a workspace has."""

from pathlib import Path
from typing import Any

from benchpin.formats.yaml_format import read_yaml
from benchpin.runtime.places import value_at
from benchpin.spec.layout import DEFAULT_NAME, package_of

GRAPH = "dvc.yaml"
TEMPLATE = Path(__file__).parent / "template"
FINGERPRINT = "fingerprint"


def render_graph(name: str) -> str:
    """DVC cannot give a key of `params.yaml` a default, so the release's name is written out."""
    text = (TEMPLATE / GRAPH).read_text(encoding="utf-8")
    return text.replace(f"{package_of(DEFAULT_NAME)}-", f"{package_of(name)}-").replace(DEFAULT_NAME, name)


def read_graph(root: Path) -> Any:
    return read_yaml((root / GRAPH).read_bytes(), GRAPH) if (root / GRAPH).is_file() else None


def has_fingerprints(root: Path) -> bool:
    return value_at(read_graph(root), f"stages.{FINGERPRINT}") is not None


def artifacts(root: Path) -> list[str]:
    return list(value_at(read_graph(root), "artifacts") or [])
