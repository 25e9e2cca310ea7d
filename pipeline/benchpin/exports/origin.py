"""Finds the release that an export is taken from, and tells whether that has been released."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchpin.build.records import BuildRecord
from benchpin.errors import BenchpinError, Mismatch, some
from benchpin.formats.manifest import Digest, DomainRecord
from benchpin.params import PARAMS_FILE
from benchpin.release.model import Release, open_release
from benchpin.verify.contents import check_contents
from benchpin.workspace import Workspace
from benchpin.workspace.freshness import read_builds, read_candidate, staged_release
from benchpin.workspace.versions import tags
from benchpin.workspace.versions.numbering import numbers
from benchpin.workspace.versions.revisions import tagged_release

IsThere = Callable[[DomainRecord, Mapping[str, Digest]], bool]
"""Tells whether the checkout has a domain's files already, with these digests."""


class Origin(NamedTuple):
    release: Release
    is_released: bool | None
    """None where only a part of a workspace was assembled, which is no release's manifest."""

    def expecting(self, digest: str | None) -> "Origin":
        """A digest from the release's tag stands for that tag."""
        if digest and digest != self.release.digest:
            cause = f"its manifest has the SHA-256 {self.release.digest}, and {digest} was expected"
            fix = "get the release again, and take the digest from its git tag"
            raise Mismatch(cause, file=self.release.label, fix=fix)
        return self._replace(is_released=True) if digest else self


def built_here(workspace: Workspace, chosen: Collection[str], is_there: IsThere | None = None) -> Origin:
    """Takes the whole build if there is one, and else the chosen domains and those that the checkout has already."""
    built = read_builds(workspace, chosen)
    for name in workspace.params.domains.keys() - built.keys():
        with suppress(BenchpinError):
            built |= read_builds(workspace, [name])
    if built.keys() == workspace.params.domains.keys():
        with suppress(BenchpinError):  # The fault may be in a domain that is not exported.
            whole = _assembled(workspace, built)
            return Origin(whole, is_released=_tagged_digest(workspace.root, whole) == whole.digest)
    part = {
        name: each
        for name, each in built.items()
        if name in chosen or (is_there and is_there(each.record, each.files))
    }
    return Origin(_assembled(workspace, part), is_released=None)


def named(name: str, root: Path) -> Origin:
    """Takes a tarball, a wheel or a folder; or else a version that the workspace at `root` has released."""
    origin = _at_path(Path(name), root) if Path(name).exists() else Origin(_of_version(name, root), is_released=True)
    manifest = origin.release.manifest
    if not manifest.format.has_sources:
        fix = "build its workspace with this benchpin, and export that"
        raise BenchpinError("a release of format 1 records too little to be exported", file=name, fix=fix)
    if origin.release.export:
        raise BenchpinError("it is an export itself", file=name, fix="name the release that it was taken from")
    return origin


def _assembled(workspace: Workspace, built: Mapping[str, BuildRecord]) -> Release:
    candidate = read_candidate(workspace, built)
    if built.keys() == workspace.params.domains.keys():
        with suppress(BenchpinError):  # Where the later stages are fresh, they need not run again.
            return staged_release(workspace, candidate)
    if candidate.audit.blocks:
        raise Mismatch("the audit finds errors that are not accepted", fix="run `benchpin audit` to see them")
    return candidate.release()


def _at_path(path: Path, root: Path) -> Origin:
    """Only a tag says that it is released: one here, or one of the workspace that the file lies in."""
    if (path / PARAMS_FILE).is_file():
        raise BenchpinError("this is a workspace", file=path, fix="name one of its releases, as in data/dist/")
    release = open_release(path)
    if problems := check_contents(release).problems:
        file, message = problems[0]
        raise Mismatch(
            message, file=path, place=file, fix=f"get the release again; `benchpin verify {path}` says more"
        )
    homes = [root, *(folder for folder in path.resolve().parents if (folder / PARAMS_FILE).is_file())]
    return Origin(release, is_released=any(_tagged_digest(home, release) == release.digest for home in homes))


def _of_version(name: str, root: Path) -> Release:
    version = re.fullmatch(r"(?:.+@)?v?(\d+\.\d+\.\d+)", name)
    if not version or not (root / PARAMS_FILE).is_file():
        fix = "name a release's tarball or wheel; or, in its workspace, a released version such as v1.0.0"
        raise BenchpinError("there is no such file", file=name, fix=fix)
    workspace = Workspace(root)
    released = tags.released(root, workspace.params.name)
    if version[1] not in released:
        known = some(sorted(released, key=numbers, reverse=True), 10) or "none"
        fix = f"run `git fetch --tags`, or name one that is: {known}"
        raise BenchpinError(f"{version[1]} is not a released version", place="--release", fix=fix)
    tag = released[version[1]]
    release = tagged_release(workspace, tag, version[1])
    if release.digest != tag.digest:
        cause = "DVC has no sound copy of it, and a rebuild from its tag does not give the digest that was tagged"
        raise Mismatch(cause, file=tag.name, fix="check the DVC remote, or name the release's tarball")
    return release


def _tagged_digest(root: Path, release: Release) -> str | None:
    tag = tags.released(root, release.manifest.name).get(release.manifest.version)
    return tag.digest if tag else None
