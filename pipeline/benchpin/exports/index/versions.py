"""Fetches the files of each released version, checks them against its tag, and compares it with the one before."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchpin.diff.compare import compare
from benchpin.diff.result import Diff
from benchpin.errors import BenchpinError, Mismatch, notify
from benchpin.formats.manifest import Digest, Manifest
from benchpin.formats.names import Names
from benchpin.release.archives.reading import read_archive
from benchpin.release.model import Release, open_release
from benchpin.verify.contents import check_contents
from benchpin.workspace import Workspace
from benchpin.workspace.tools import git_blob
from benchpin.workspace.versions import envelopes
from benchpin.workspace.versions.dvc_storage import DVC_LOCK, Storage, dvc_id, outputs_in, storage
from benchpin.workspace.versions.notes import passed_over
from benchpin.workspace.versions.numbering import Released
from benchpin.workspace.versions.tags import Tag, numbers


@dataclass
class Version:
    names: Names
    tag: Tag
    files: dict[str, bytes] = field(default_factory=dict)
    """It has none, and no manifest, only if it was withdrawn and its files are lost."""
    manifest: Manifest | None = None
    requires_python: str | None = None
    diff: Diff | None = None
    """The change since the last release before it that stands."""
    passed_over: list[str] = field(default_factory=list)

    @property
    def version(self) -> str:
        return self.names.version

    @property
    def wheel_sha256(self) -> str:
        return Digest.of(self.files[self.names.wheel]).sha256

    def as_json(self) -> dict[str, Any]:
        return {
            "digest": self.tag.digest,
            "withdrawn": self.tag.withdrawn,
            "files": sorted(self.files),
            "wheel_sha256": self.wheel_sha256 if self.files else None,
            "since": self.diff.old if self.diff else None,
            "scores_compare": self.diff.scores_compare if self.diff else None,
        }


def read_versions(workspace: Workspace, released: Released, published: Path) -> Iterator[Version]:
    """Yields them from the lowest up. What an earlier export left in the folder `published` need not be fetched."""
    last: Release | None = None
    with storage(workspace.root) as stored:
        for number in sorted(released, key=numbers):
            version = Version(Names(workspace.params.name, number), released[number])
            try:
                version.files = _files(workspace, stored, version, published)
                release = _checked(version)
            except Mismatch as error:
                if not version.tag.withdrawn:
                    raise
                notify(f"warning: the withdrawn {number} is listed without its files: {error.summary}")
                yield Version(version.names, version.tag)
                continue
            version.manifest = release.manifest
            version.diff = compare(last, release, workspace.registry) if last else None
            version.passed_over = passed_over(released, number, version.diff)
            if not version.tag.withdrawn:
                last = release
            yield version


def _files(workspace: Workspace, stored: Storage, version: Version, published: Path) -> dict[str, bytes]:
    """The `dvc.lock` of the tag's commit has the id of each. A release of benchpin 0.1 has no archive of sources."""
    names = version.names
    lock = git_blob(workspace.root, f"refs/tags/{version.tag.name}:./{DVC_LOCK}", ok_codes=(0, 128))
    ids = {out["path"].removeprefix("data/dist/"): out.get("md5", "") for out in outputs_in(lock)}
    files = {}
    for name in names.published:
        if name == names.sources and name not in ids:
            continue
        if not ids.get(name):
            raise _unusable(version, f"its {DVC_LOCK} does not list {name}")
        data = (published / name).read_bytes() if (published / name).is_file() else None
        if data is None or dvc_id(data) != ids[name]:
            data = stored.object(ids[name])
        if data is not None:
            files[name] = data
        elif name in names.archives:  # `verify` does not need the statement.
            raise _unusable(version, f"DVC has no sound copy of {name}")
    beside = (folder / names.envelope for folder in (workspace.dist, published))
    if envelope := envelopes.gathered(workspace, stored, ids[names.statement], *beside):
        files[names.envelope] = envelope
    return files


def _checked(version: Version) -> Release:
    """Returns the wheel's release, once the wheel and the tarball are both seen to be what the tag names."""
    for name in (version.names.tarball, version.names.wheel):
        try:
            release = open_release(read_archive(io.BytesIO(version.files[name]), name), name)
            problems = [f"{file} {message}" for file, message in check_contents(release, check_schemas=False).problems]
        except BenchpinError as error:
            problems = [error.summary]
        if problems or release.digest != version.tag.digest:
            why = problems[0] if problems else "its manifest has another digest"
            raise _unusable(version, f"{name} is not what the tag names: {why}")
    metadata = b"".join(data for name, data in release.other_members.items() if name.endswith(".dist-info/METADATA"))
    if found := re.search(r"(?m)^Requires-Python: (.+)$", metadata.decode()):
        version.requires_python = found[1]
    return replace(release, label=version.version)


def _unusable(version: Version, cause: str) -> Mismatch:
    fix = (
        "check the DVC remote; run `dvc push --all-tags` in a clone that has the release; "
        f"or give it up with `benchpin withdraw {version.version} --reason TEXT`"
    )
    return Mismatch(cause, file=version.tag.name, fix=fix)
