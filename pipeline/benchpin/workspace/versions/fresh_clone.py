"""Makes sure that a fresh clone, which has nothing that git does not have, builds the release that is tagged."""

import json
import shutil
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from benchpin.build.code_files import EXTENSIONS
from benchpin.disk import name_in, under
from benchpin.errors import BenchpinError, Mismatch, notify, some
from benchpin.formats.manifest import Manifest
from benchpin.params import PARAMS_FILE
from benchpin.release.model import Release
from benchpin.runtime.store import MANIFEST
from benchpin.sources.git_objects import SUBMODULE
from benchpin.workspace import Workspace
from benchpin.workspace.builder_lock import BUILDER_LOCK
from benchpin.workspace.fixtures_lock import LOCK, RELEASE, file_entry, read_lock
from benchpin.workspace.graph import GRAPH
from benchpin.workspace.tools import benchpin, git
from benchpin.workspace.versions.dvc_storage import DVC_LOCK
from benchpin.workspace.versions.tags import folder_in_repository

_COMMIT_ALL = "commit all that the build reads; `git status --ignored` lists what git leaves out"


def check_fresh_clone(workspace: Workspace, release: Release, commit: str) -> None:
    """Raises unless a clone builds this very release from the archive of sources, and `check` passes there."""
    with TemporaryDirectory(prefix="benchpin-") as folder:
        top = Path(folder).resolve() / "clone"
        clone = _clone(workspace.root, top, commit)
        _check_nothing_is_missing(workspace.root, clone)
        _check_links_stay_inside(clone, top, release.manifest.published_extensions)
        env = {"BENCHPIN_MIRROR": str((workspace.dist / workspace.names.sources).absolute())}
        committed = read_lock(clone) if (clone / LOCK).exists() else None
        try:
            benchpin(clone, "check", "--record", env=env)
        except BenchpinError as error:
            raise Mismatch(f"a fresh clone of this commit does not build: {error.cause}", fix=_COMMIT_ALL) from None
        built = read_lock(clone)
        if built.get(f"{RELEASE}/{MANIFEST}") != file_entry(release.data.files[MANIFEST]):
            raise Mismatch("a fresh clone of this commit builds another release", fix=_COMMIT_ALL)
        if committed is None:
            notify(f"note: there is no {LOCK}, so `benchpin check` fails at this tag; `check --record` writes one")
        elif committed != built:
            _check_the_lock_still_passes(clone, env)


def _check_the_lock_still_passes(clone: Path, env: dict[str, str]) -> None:
    """It may, if it was recorded under another version, or in format 1."""
    git(clone, "checkout", "--quiet", "--", LOCK)
    outcome = json.loads(benchpin(clone, "check", "--json", env=env, ok_codes=(0, 1)))
    if not outcome["ok"]:
        stale = some([problem["file"] for problem in outcome["problems"]], 3)
        fix = "run `benchpin check --record`, and commit the lock"
        raise Mismatch(f"it is stale, so `benchpin check` would fail: {stale}", file=LOCK, fix=fix)


def _clone(root: Path, top: Path, commit: str) -> Path:
    """Clones the repository, and returns the workspace's folder in the clone."""
    origin = Path(git(root, "rev-parse", "--show-toplevel").removesuffix("\n"))
    git(root, "clone", "--quiet", "--shared", "--no-checkout", "--template=", str(origin), str(top))
    git(top, "checkout", "--quiet", "--detach", commit)
    # `dvc pull` and `git submodule update` would bring these, and may need the network for that.
    clone = under(top, folder_in_repository(root))
    for name in _fetched_apart(clone):
        path = under(root, name)
        if path.is_dir():
            shutil.copytree(path, under(clone, name), symlinks=True, dirs_exist_ok=True)
        elif path.is_file():
            shutil.copy(path, under(clone, name))
    return clone


def _fetched_apart(clone: Path) -> list[str]:
    """Returns the workspace's submodules, and the files and folders that `dvc add` tracks in it."""
    names = []
    for entry in filter(None, git(clone, "ls-files", "-z", "--stage").split("\0")):
        description, _, name = entry.partition("\t")
        if description.startswith(SUBMODULE):
            names.append(name)
        elif name.endswith(".dvc"):
            names.append(name.removesuffix(".dvc"))
    return names


def _check_nothing_is_missing(root: Path, clone: Path) -> None:
    for name in (PARAMS_FILE, GRAPH, DVC_LOCK, BUILDER_LOCK, LOCK, ".dvc/config"):
        if (root / name).exists() and not (clone / name).exists():
            raise Mismatch("git ignores it, so a clone lacks it", file=name, fix="add it with `git add --force`")


def _check_links_stay_inside(clone: Path, top: Path, extensions: list[str]) -> None:
    """A link out of the repository may well work on this machine, even in the clone."""
    for path in (under(clone / EXTENSIONS, name) for name in extensions):
        if not path.resolve().is_relative_to(top):
            cause = "it is a link to this machine's files, which a clone elsewhere lacks"
            raise Mismatch(
                cause, file=name_in(clone, path), fix="commit the files, or a relative link to committed ones"
            )


def check_none_is_ignored(root: Path, manifest: Manifest) -> None:
    """Raises if git ignores one. Such a file may be private, and a clone that lacks it builds another release."""
    if not manifest.published_extensions or shutil.which("git") is None:
        return
    listing = git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", EXTENSIONS, ok_codes=(0, 128))
    ignored = {name.removesuffix("/") for name in listing.split("\0")}
    paths = (PurePosixPath(EXTENSIONS, name) for name in manifest.published_extensions)
    if found := [path for path in paths if _is_ignored(root, path, ignored)]:
        raise Mismatch(
            f"git ignores {some(found)}, and a step reads it, so the archive of sources would publish it",
            fix="if it is private, let no step read it; otherwise add it with `git add --force`",
        )


def _is_ignored(root: Path, path: PurePosixPath, ignored: set[str]) -> bool:
    """What DVC tracks is ignored by git, and a clone gets it all the same."""
    places = [str(place) for place in (path, *path.parents)]
    return any(place in ignored for place in places) and not any((root / f"{place}.dvc").is_file() for place in places)
