"""Reads a tarball, a wheel or a folder into memory. Nothing is unpacked or run."""

import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

from benchpin.disk import name_in
from benchpin.errors import BenchpinError
from benchpin.release.archives.member_checks import Member, MemberChecks
from benchpin.release.archives.tar_members import tar_members
from benchpin.release.archives.zip_members import zip_members

_ZIP_MAGIC = b"PK"
_GZIP_MAGIC = b"\x1f\x8b"


class Members(dict[str, bytes]):
    """The files of an archive, with their modes."""

    def __init__(self, members: Iterable[Member]) -> None:
        super().__init__()
        self.modes: dict[str, int] = {}
        for member in members:
            self[member.name] = member.data
            self.modes[member.name] = member.mode


def check_readable(members: Mapping[str, bytes], label: str) -> None:
    """Checks that an archive which is about to be written keeps to the limits under which one is read."""
    checks = MemberChecks(label, "leave files out with `leave_out`, lower `max_file_bytes`, or make several releases")
    for name, data in members.items():
        checks.admit(name, len(data), is_plain=True)


def read_members(path: Path, *, lenient: bool = False) -> dict[str, bytes]:
    """Reads an archive or a folder. Only with `lenient` are links followed, and hidden folders skipped."""
    if path.is_dir():
        return _read_folder(path, lenient=lenient)
    with path.open("rb") as stream:
        return read_archive(stream, path.name)


def read_archive(stream: BinaryIO, name: str) -> dict[str, bytes]:
    """Tells a wheel from a tarball by its first bytes, or by its name where those are damaged."""
    magic = stream.read(2)
    stream.seek(0)
    if magic in (_ZIP_MAGIC, _GZIP_MAGIC):
        is_zip = magic == _ZIP_MAGIC
    elif name.endswith((".whl", ".tar.gz")):
        is_zip = name.endswith(".whl")
    else:
        raise BenchpinError("not a tarball, a wheel or a folder", file=name, fix="name a release, as in data/dist/")
    checks = MemberChecks(name)
    with checks.reading():
        return Members(zip_members(stream, checks) if is_zip else tar_members(stream, checks))


def _read_folder(root: Path, *, lenient: bool) -> dict[str, bytes]:
    def fail(error: OSError) -> None:
        raise error

    checks = MemberChecks(root)
    paths = {}
    for parent, folders, files in os.walk(root, onerror=fail, followlinks=lenient):
        if lenient:
            folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
            files = [name for name in files if name != ".git"]
        for path in (Path(parent, name) for name in (*folders, *files)):
            status = path.stat(follow_symlinks=lenient)
            if not stat.S_ISDIR(status.st_mode):
                name = name_in(root, path)
                paths[checks.admit(name, status.st_size, is_plain=stat.S_ISREG(status.st_mode))] = path
    return {name: paths[name].read_bytes() for name in sorted(paths)}
