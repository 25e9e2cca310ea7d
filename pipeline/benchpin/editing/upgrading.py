"""`benchpin upgrade`: brings a workspace's `dvc.yaml` up to date."""

import difflib
from pathlib import Path

from benchpin.disk import write_file
from benchpin.editing.params_text import Edit, edited
from benchpin.formats.text import read_file, read_text
from benchpin.formats.yaml_format import read_yaml
from benchpin.params import load_params
from benchpin.runtime.places import members, value_at
from benchpin.workspace.graph import GRAPH, read_graph, render_graph


def upgrade(root: Path) -> list[str]:
    """Gives the change as the lines of a unified diff. Stages and sections of the maintainer's own are kept."""
    text, old = render_graph(load_params(root).name), read_graph(root)
    new = read_yaml(text.encode(), GRAPH)
    edits: list[Edit] = [((key,), section) for key, section in members(old) if key not in new]
    edits += [(("stages", key), stage) for key, stage in members(value_at(old, "stages")) if key not in new["stages"]]
    for key, artifact in members(value_at(old, "artifacts")):
        if not str(value_at(artifact, "path")).startswith("data/dist/"):
            edits.append((("artifacts", key), artifact))
    if [keys for keys, _ in edits] == [("vars",)]:
        edits = []  # Only our own stages of 0.1 used them.
    text = edited(text, edits)
    if read_yaml(text.encode(), GRAPH) == old:
        return []
    before = read_text(read_file(root / GRAPH), GRAPH) if old else ""
    write_file(root / GRAPH, text.encode())
    return list(difflib.unified_diff(before.splitlines(), text.splitlines(), GRAPH, GRAPH, lineterm=""))
