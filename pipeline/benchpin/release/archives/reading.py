"""Reads a tarball, a wheel or a folder into memory. Nothing is unpacked, followed or run."""

import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

from benchpin.errors import BenchpinError
from benchpin.release.archives.member_checks import Member, MemberChecks
from benchpin.release.archives.tar_members import tar_members
from benchpin.release.archives.zip_members import zip_members


class Members(dict[str, bytes]):
    """The files of an archive, with their modes."""

    def __init__(self, members: Iterable[Member]) -> None:
        super().__init__()
        self.modes: dict[str, int] = {}
        for member in members:
            self[member.name] = member.data
            self.modes[member.name] = member.mode


def check_readable(members: Mapping[str, bytes], label: str) -> None:
    """The limits under which an archive is read, for one that is about to be written."""
    gate = MemberChecks(label, "leave files out with `leave_out`, lower `max_file_bytes`, or make several releases")
    for name, data in members.items():
        gate.admit(name, len(data), is_plain=True)


def read_members(path: Path) -> dict[str, bytes]:
    if path.is_dir():
        return _read_folder(path)
    with path.open("rb") as stream:
        return read_archive(stream, path.name)


def read_fixtures(path: Path) -> dict[str, bytes]:
    """For review, not for proof: a folder may be anyone's, with links to files, and hidden folders such as `.git`."""
    return _read_folder(path, lenient=True) if path.is_dir() else read_members(path)


def read_archive(stream: BinaryIO, name: str) -> dict[str, bytes]:
    magic = stream.read(2)
    stream.seek(0)
    is_zip = magic == b"PK" or (magic != b"\x1f\x8b" and name.endswith(".whl"))
    if not is_zip and magic != b"\x1f\x8b" and not name.endswith(".tar.gz"):
        raise BenchpinError("not a tarball, a wheel or a folder", file=name, fix="name a release, as in data/dist/")
    gate = MemberChecks(name)
    with gate.reading():
        return Members((zip_members if is_zip else tar_members)(stream, gate))


def _read_folder(root: Path, lenient: bool = False) -> dict[str, bytes]:
    def fail(error: OSError) -> None:
        raise error

    gate = MemberChecks(root)
    files = {}
    for parent, folders, names in os.walk(root, onerror=fail, followlinks=lenient):
        folders[:] = [name for name in folders if not (lenient and name.startswith((".", "__pycache__")))]
        for path in (Path(parent, name) for name in (*folders, *names) if not (lenient and name == ".git")):
            status = path.stat(follow_symlinks=lenient)
            name = os.fsencode(path.relative_to(root)).decode(errors="surrogateescape")
            if not stat.S_ISDIR(status.st_mode):
                files[gate.admit(name, status.st_size, stat.S_ISREG(status.st_mode))] = path
    return {name: files[name].read_bytes() for name in sorted(files)}
