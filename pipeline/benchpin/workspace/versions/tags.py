"""The git tags of a workspace's releases."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

from benchpin.params import PARAMS_FILE
from benchpin.workspace.tools import git


class Tag(NamedTuple):
    name: str
    digest: str | None
    """That of the manifest which was released under it."""


def folder_in_repository(root: Path) -> str:
    """Empty at the top of a repository, or outside any."""
    return git(root, "rev-parse", "--show-prefix", ok_codes=(0, 128)).strip().removesuffix("/")


def tag_name(root: Path, artifact: str, version: str) -> str:
    """DVC finds the artifacts of a subfolder under tags that begin with its path."""
    folder = folder_in_repository(root)
    return f"{folder}={artifact}@v{version}" if folder else f"{artifact}@v{version}"


def released(root: Path, artifact: str) -> dict[str, Tag]:
    """By version."""
    if shutil.which("git") is None:
        return {}
    folder = folder_in_repository(root)
    form = "--format=%(refname:strip=2) %(objecttype) %(contents)%00"
    tags: dict[str, Tag] = {}
    for entry in git(root, "for-each-ref", form, "refs/tags", ok_codes=(0, 128)).split("\0"):
        found = re.match(rf"\s*((?:(\S+)=)?{re.escape(artifact)}@v(\d+\.\d+\.\d+)) (\w+)", entry)
        if found and ((found[2] or "") == folder or (not found[2] and _is_of_this_folder(root, found[1]))):
            digest = re.search(r"manifest-sha256: ([0-9a-f]{64})", entry) if found[4] == "tag" else None
            tags[found[3]] = Tag(found[1], digest[1] if digest else None)
    return tags


def _is_of_this_folder(root: Path, tag: str) -> bool:
    """benchpin 0.1 left a subfolder's path out of its tags."""
    here, on_top = (git(root, "ls-tree", *where, tag, PARAMS_FILE) for where in ([], ["--full-tree"]))
    return bool(here) and not on_top
