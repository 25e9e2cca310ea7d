"""Finds the files that a release would publish from `extensions/`, though git keeps them out of the repository."""

import shutil
from pathlib import Path, PurePosixPath

from benchpin.build.code_files import EXTENSIONS, extension_files
from benchpin.errors import Mismatch, some
from benchpin.formats import v2
from benchpin.workspace.tools import git


def check_none_is_ignored(root: Path, manifest: v2.Manifest) -> None:
    """Raises if git ignores one. Such a file may be private, and a clone that lacks it builds another release."""
    if not any(domain.code for domain in manifest.domains.values()) or shutil.which("git") is None:
        return
    listing = git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", EXTENSIONS, ok_codes=(0, 128))
    ignored = {name.removesuffix("/") for name in listing.split("\0")}
    paths = (PurePosixPath(EXTENSIONS, name) for name in sorted(extension_files(root / EXTENSIONS)))
    if found := [path for path in paths if _is_ignored(root, path, ignored)]:
        raise Mismatch(
            f"git ignores {some(found)}, which the archive of sources publishes",
            fix=f"move each out of {EXTENSIONS}/ and run `dvc repro`, or add it with `git add --force`",
        )


def _is_ignored(root: Path, path: PurePosixPath, ignored: set[str]) -> bool:
    """What DVC tracks is ignored by git, and a clone gets it all the same."""
    places = [str(place) for place in (path, *path.parents)]
    return any(place in ignored for place in places) and not any((root / f"{place}.dvc").is_file() for place in places)
