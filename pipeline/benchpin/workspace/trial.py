"""Tries edits of `params.yaml` in memory, so that nothing is written until they are known to build."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchpin.build.domain import build_at_pins
from benchpin.build.records import BuildRecord
from benchpin.params import PARAMS_FILE, parse_params
from benchpin.params.loading import read_params
from benchpin.readers.yaml_format import read_yaml
from benchpin.workspace import Workspace
from benchpin.workspace.yaml_edits import Edit, edited_params


def params_as_written(root: Path) -> dict[str, Any]:
    """Returns `params.yaml` with no defaults filled in, so that an edit adds none."""
    return dict(read_yaml(read_params(root), PARAMS_FILE))


def with_edits(root: Path, edits: Iterable[Edit]) -> Workspace:
    return Workspace(root, parse_params(edited_params(root, edits).encode()))


def build_in_memory(workspace: Workspace, domains: Iterable[str]) -> tuple[dict[str, BuildRecord], dict[str, bytes]]:
    return build_at_pins(map(workspace.pinned_plan, domains))
