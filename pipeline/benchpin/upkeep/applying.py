"""Writes a bump into the workspace and builds it, or else puts the workspace back as it was."""

from contextlib import suppress
from pathlib import Path

from benchpin.disk import remove, under, write_file
from benchpin.errors import BenchpinError, notify, some
from benchpin.params import PARAMS_FILE
from benchpin.readers.yaml_format import read_yaml
from benchpin.workspace import Workspace, check
from benchpin.workspace.builder_lock import BUILDER_LOCK
from benchpin.workspace.fixtures_lock import LOCK
from benchpin.workspace.graph import GRAPH
from benchpin.workspace.tools import dvc
from benchpin.workspace.versions.dvc_storage import DVC_LOCK, stages_missing_from_lock
from benchpin.workspace.yaml_edits import Edit, edit_params

_FILES = (PARAMS_FILE, DVC_LOCK, LOCK, BUILDER_LOCK)


def apply_and_build(root: Path, edits: list[Edit], patches_to_drop: list[str], *, is_finished: bool) -> None:
    saved = {
        name: under(root, name).read_bytes() for name in (*_FILES, *patches_to_drop) if under(root, name).exists()
    }
    edit_params(root, edits)
    written = (root / PARAMS_FILE).read_bytes()
    try:
        for name in patches_to_drop:
            remove(under(root, name))
        _build(root, is_finished=is_finished)
    except BaseException:
        if (root / PARAMS_FILE).read_bytes() == written:
            _undo(root, saved)
        else:
            notify(f"the bump failed, and stays, since {PARAMS_FILE} was edited meanwhile; run it again to finish")
        raise


def _build(root: Path, *, is_finished: bool) -> None:
    _remove_broken_dvc_lock(root)
    notify("running `dvc repro`")
    if not is_finished:
        dvc(root, "repro", "build")  # So that the findings can be looked up.
        return
    dvc(root, "repro")
    workspace = Workspace(root)
    check.record(workspace, workspace.domains)


def _remove_broken_dvc_lock(root: Path) -> None:
    """A kill or a merge can leave one that DVC cannot read. Its stages then all run again."""
    try:
        is_whole = not (root / DVC_LOCK).exists() or "stages" in read_yaml((root / DVC_LOCK).read_bytes(), DVC_LOCK)
    except (BenchpinError, TypeError):
        is_whole = False
    if not is_whole:
        remove(root / DVC_LOCK)


def _undo(root: Path, saved: dict[str, bytes]) -> None:
    for name in {*_FILES, *saved}:
        if name in saved:
            write_file(under(root, name), saved[name])
        else:
            remove(root / name)
    with suppress(BenchpinError):
        dvc(root, "checkout", "--force", GRAPH)
    notify("the bump failed, and was undone")
    with suppress(BenchpinError):
        if stale := stages_missing_from_lock(root):
            notify(f"note: DVC's cache could not restore the outputs of {some(stale)}; `dvc repro` builds them again")
