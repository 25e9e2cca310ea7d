"""Finds the release that an export is taken from, and tells whether that has been released."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchpin.build.records import BuildRecord
from benchpin.errors import BenchpinError, Mismatch
from benchpin.formats.manifest import Digest, DomainRecord
from benchpin.params import PARAMS_FILE
from benchpin.release.model import Release, open_release
from benchpin.verify.contents import check_contents
from benchpin.workspace import Workspace
from benchpin.workspace.freshness import read_builds, read_candidate, staged_release
from benchpin.workspace.versions.revisions import tagged_release
from benchpin.workspace.versions.withdrawals import Withdrawal, released_version, tag_of, version_in, withdrawal_of

IsThere = Callable[[DomainRecord, Mapping[str, Digest]], bool]
"""Tells whether the checkout has a domain's files already, with these digests."""


class Origin(NamedTuple):
    release: Release
    is_released: bool | None
    """None where only a part of a workspace was assembled, which is no release's manifest."""
    withdrawal: Withdrawal | None = None

    def checked(self, digest: str | None, *, allow_withdrawn: bool) -> "Origin":
        """A digest from the release's tag stands for that tag."""
        if self.withdrawal and not allow_withdrawn:
            raise self.withdrawal.refusal("export a release that stands, or pass --allow-withdrawn")
        if self.withdrawal:
            self.withdrawal.warn()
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
            return as_tagged(_assembled(workspace, built), workspace.root)
    part = {
        name: each
        for name, each in built.items()
        if name in chosen or (is_there and is_there(each.record, each.files))
    }
    return Origin(_assembled(workspace, part), is_released=None, withdrawal=withdrawal_of(workspace))


def named(name: str, root: Path) -> Origin:
    """Takes a tarball, a wheel or a folder; or else a version that the workspace at `root` has released."""
    origin = _at_path(Path(name), root) if Path(name).exists() else _of_version(name, root)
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
    return as_tagged(release, root, path)


def _of_version(name: str, root: Path) -> Origin:
    if not version_in(name) or not (root / PARAMS_FILE).is_file():
        fix = "name a release's tarball or wheel; or, in its workspace, a released version such as v1.0.0"
        raise BenchpinError("there is no such file", file=name, fix=fix)
    workspace = Workspace(root)
    version, tag = released_version(workspace, name)
    release = tagged_release(workspace, tag, version)
    if release.digest != tag.digest:
        cause = "DVC has no sound copy of it, and a rebuild from its tag does not give the digest that was tagged"
        raise Mismatch(cause, file=tag.name, fix="check the DVC remote, or name the release's tarball")
    return as_tagged(release, root)


def as_tagged(release: Release, *places: Path) -> Origin:
    tag = tag_of(release.manifest, [release.digest], *places)
    return Origin(release, is_released=tag is not None, withdrawal=Withdrawal.of(release.manifest.version, tag))
