"""Writes pinned objects as a bare repository in the layout of `BENCHPIN_MIRROR`."""

import hashlib
import zlib
from collections.abc import Iterable
from pathlib import Path

from benchpin.disk import write_file
from benchpin.errors import BenchpinError
from benchpin.readers.json_format import write_json
from benchpin.sources.git_objects import lfs_path, lfs_pointer, object_id
from benchpin.sources.snapshot import Snapshot

_CONFIG = b"""\
[core]
\trepositoryformatversion = 0
\tbare = true
[uploadpack]
\tallowFilter = true
\tallowAnySHA1InWant = true
"""


def write_mirror(snapshot: Snapshot, paths: Iterable[str], repository: Path) -> None:
    """Adds one pin to a repository, beside any that it holds."""
    _claim(repository)
    source = snapshot.source
    card = snapshot.settings() if source.type == "hub" else {}
    blobs = snapshot.read([*paths, *card]).values()
    if not snapshot.origin.has_git:
        for blob in blobs:
            write_file(repository / "files" / blob.oid, blob.data)
        write_file(repository / "listings" / f"{source.commit}.json", write_json(snapshot.origin.listing))
        return
    snapshot.trees.walk("")  # A server needs every tree of a commit to serve a blobless fetch of it.
    for kind, data in snapshot.trees.used.values():
        _write_object(repository, kind, data)
    for oid, data in blobs:
        in_lfs = object_id("blob", data) != oid
        if in_lfs:
            write_file(repository / lfs_path(hashlib.sha256(data).hexdigest()), data)
        _write_object(repository, "blob", lfs_pointer(data) if in_lfs else data)
    _write_refs(repository, source.commit, source.ref)


def _claim(repository: Path) -> None:
    """A mirror's refs and its list of shallow commits would damage any other repository."""
    config = repository / "config"
    is_ours = config.is_file() and config.read_bytes() == _CONFIG
    if not is_ours and {path.name for path in repository.glob("[!.]*")} - {"files", "listings"}:
        raise BenchpinError("`benchpin mirror` did not write it", file=repository, fix="name another folder")
    write_file(config, _CONFIG)


def _write_refs(repository: Path, commit: str, ref: str | None) -> None:
    """Makes the objects a shallow repository, with a branch for the pin and the source's own ref."""
    shallow = repository / "shallow"
    earlier = shallow.read_text().split() if shallow.exists() else []
    write_file(shallow, "".join(f"{oid}\n" for oid in sorted({commit, *earlier})).encode())
    branch = f"refs/heads/pin-{commit}"
    write_file(repository / branch, f"{commit}\n".encode())
    if ref:
        full_name = ref if ref.startswith("refs/") else f"refs/tags/{ref}"
        write_file(repository / full_name, f"{commit}\n".encode())
    if not (repository / "HEAD").exists():
        write_file(repository / "HEAD", f"ref: {branch}\n".encode())


def _write_object(repository: Path, kind: str, data: bytes) -> None:
    oid = object_id(kind, data)
    write_file(repository / "objects" / oid[:2] / oid[2:], zlib.compress(f"{kind} {len(data)}\0".encode() + data))
