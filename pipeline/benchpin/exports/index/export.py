"""Writes the index. It deletes no file, since a harness may have pinned any of them."""

import re
from pathlib import Path

from benchpin.disk.own_files import write_own_files, written_in
from benchpin.errors import BenchpinError, Mismatch, some
from benchpin.exports.index.pages import front_page, project_page
from benchpin.exports.index.versions import Version, read_versions
from benchpin.workspace import Workspace
from benchpin.workspace.versions import tags

_PAGE = "index.html"


def export_index(workspace: Workspace, folder: Path) -> list[Version]:
    """Returns the versions, the highest first."""
    name = workspace.params.name
    project = re.sub("-+", "-", name)  # As pip asks for it.
    tags.check_all_are_fetched(workspace.root, tags.artifacts_of(name))
    released = tags.released(workspace.root, name)
    if not released:
        raise BenchpinError(f"{name} has no release", fix="run `benchpin release`, or `git fetch --tags`")
    versions = list(read_versions(workspace, released, folder / project))[::-1]
    files = {f"{project}/{file}": data for version in versions for file, data in version.files.items()}
    written = written_in(folder)
    _check_no_wheel_changes(folder, [path for path in written if path.endswith(".whl")], files)
    files[f"{project}/{_PAGE}"] = project_page(project, versions)
    files[_PAGE] = front_page(project, versions)
    write_own_files(folder, files, keep=written)
    return versions


def _check_no_wheel_changes(folder: Path, published: list[str], files: dict[str, bytes]) -> None:
    """A clone that lacks some tags would unlist their versions, and another workspace's may have other bytes."""
    present = (name for name in published if (folder / name).is_file())
    if others := [name for name in present if (folder / name).read_bytes() != files.get(name)]:
        fix = "run `git fetch --tags`, or name another folder; if that file is damaged, delete it"
        raise Mismatch(f"it has {some(others, 3)}, which no tag here names", file=folder, fix=fix)
