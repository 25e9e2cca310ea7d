"""Withdraws a release with GTO's tags, and tells whether a version or a file is a withdrawn release."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from benchpin.errors import BenchpinError, Mismatch, notify, some
from benchpin.formats.manifest import Manifest
from benchpin.params import PARAMS_FILE
from benchpin.params.model import require_reason
from benchpin.workspace import Workspace
from benchpin.workspace.tools import git
from benchpin.workspace.versions import tags


class Withdrawal(NamedTuple):
    version: str
    reason: str

    @classmethod
    def of(cls, version: str, tag: tags.Tag | None) -> "Withdrawal | None":
        return cls(version, tag.withdrawn) if tag and tag.withdrawn else None

    def __str__(self) -> str:
        return f"the release {self.version} was withdrawn: {self.reason}"

    def warn(self) -> None:
        notify(f"warning: {''.join(filter(str.isprintable, str(self)))}")

    def refusal(self, fix: str) -> Mismatch:
        return Mismatch(str(self), fix=fix)


def withdraw(workspace: Workspace, name: str, reason: str) -> tuple[Withdrawal, dict[str, bool]]:
    """Returns whether each tag is new. A second run finishes a failed one, and keeps the first reason."""
    require_reason(reason, "--reason")
    root = workspace.root
    version, tag = released_version(workspace, name)
    withdrawal = Withdrawal(version, tag.withdrawn or " ".join(reason.split()))
    existing = git(root, "tag", "--list").splitlines()
    is_new = {}
    for artifact in tags.artifacts_of(workspace.params.name):
        if released := tags.released(root, artifact).get(version):
            earlier = next((each for each in existing if each.startswith(f"{released.name}!")), None)
            if not earlier:
                tags.create(root, f"{released.name}!", f"refs/tags/{released.name}^{{commit}}", withdrawal.reason)
            is_new[earlier or f"{released.name}!"] = not earlier
    return withdrawal, is_new


def later_in_its_line(workspace: Workspace, version: str) -> list[str]:
    """Returns the standing releases whose number says that they compare with this one, so they may share its fault."""
    major, *_ = own = tags.numbers(version)
    standing = tags.standing(tags.released(workspace.root, workspace.params.name))
    return [each for each in standing if own < tags.numbers(each) < (major + 1,)]


def version_in(name: str) -> str | None:
    """Reads `1.0.0`, `v1.0.0` or a release's tag."""
    found = re.fullmatch(r"(?:.+@)?v?(\d+\.\d+\.\d+)", name)
    return found[1] if found else None


def released_version(workspace: Workspace, name: str) -> tuple[str, tags.Tag]:
    version = version_in(name) or name
    released = tags.released(workspace.root, workspace.params.name)
    if version not in released:
        known = some(sorted(released, key=tags.numbers, reverse=True), 10) or "none"
        fix = f"run `git fetch --tags`, or name one that is: {known}"
        raise BenchpinError(f"{version} is not a released version", fix=fix)
    return version, released[version]


def withdrawal_of(workspace: Workspace) -> Withdrawal | None:
    """Returns that of the version in `params.yaml`."""
    version = workspace.params.version
    return Withdrawal.of(version, tags.released(workspace.root, workspace.params.name).get(version))


def tag_of(manifest: Manifest, digests: Collection[str], *places: Path) -> tags.Tag | None:
    """Returns the tag with one of these digests, from any workspace that one of the places lies in."""
    folders = dict.fromkeys(folder for place in map(Path.resolve, places) for folder in (place, *place.parents))
    homes = (folder for folder in folders if (folder / PARAMS_FILE).is_file())
    found = (tags.released(home, manifest.name).get(manifest.version) for home in homes)
    matching = [tag for tag in found if tag and tag.digest in digests]
    return max(matching, key=lambda tag: bool(tag.withdrawn), default=None)


def warn_if_withdrawn(manifest: Manifest, digests: Collection[str], path: Path) -> str | None:
    """Returns the reason, where a workspace here or around the path knows of one."""
    withdrawal = Withdrawal.of(manifest.version, tag_of(manifest, digests, Path(), path))
    if withdrawal is None:
        return None
    withdrawal.warn()
    return withdrawal.reason
