"""Reads a tarball, a wheel or a folder into memory. Nothing is unpacked, followed or run."""

import gzip
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from benchpin import limits
from benchpin.errors import BenchpinError, Mismatch
from benchpin.paths import path_fault

_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error),
    *(EOFError, OSError, ValueError, RuntimeError, OverflowError, IndexError),
)
_FIX = "do not use this copy; get the release again"


class Members(dict[str, bytes]):
    executables: set[str] | None = None
    """Known only of an archive."""


def check_readable(members: Mapping[str, bytes], label: str) -> None:
    """The limits under which an archive is read, for one that is about to be written."""
    gate = _Gate(label, "leave files out with `leave_out`, lower `max_file_bytes`, or make several releases")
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
    try:
        return (_read_zip if is_zip else _read_tar)(stream, _Gate(name))
    except _DAMAGE as error:
        raise Mismatch(f"the archive is damaged: {error}", file=name, fix=_FIX) from None


class _Gate:
    """Sees every member's header before any member is read."""

    def __init__(self, archive: object, fix: str = _FIX) -> None:
        self._archive, self._fix = archive, fix
        self._seen: set[str] = set()
        self._bytes = 0

    def admit(self, member: str, size: int, is_plain: bool) -> str:
        name = member.removeprefix("./").removesuffix("/")
        self._bytes += size
        if fault := (name not in ("", ".") and path_fault(name)) or (member.startswith("/") and "is absolute"):
            raise self.refusal(f"its path {fault}", member)
        if not is_plain:
            raise self.refusal("it is a link or a special file", member)
        if name in self._seen:
            raise self.refusal("it is a duplicate member", member)
        self._seen.add(name)
        for amount, limit, unit in [
            (size, limits.MEMBER_BYTES, "bytes in a file"),
            (self._bytes, limits.RELEASE_BYTES, "bytes in a release"),
            (len(self._seen), limits.MEMBERS, "members"),
        ]:
            if not 0 <= amount <= limit:
                raise self.refusal(f"it is over the limit of {limit:,} {unit}", member)
        return name

    def refusal(self, cause: str, member: str = "") -> Mismatch:
        return Mismatch(
            f"refused: {cause}", file=self._archive, place=ascii(member[:200]) if member else "", fix=self._fix
        )


class _Metered(gzip.GzipFile):
    """`tarfile` reads a long-name header whole, however large it claims to be."""

    allowance: int | None = None

    def read(self, size: int | None = -1) -> bytes:
        if self.allowance is not None:
            self.allowance -= size if size is not None and size >= 0 else self.allowance + 1
            if self.allowance < 0:
                raise tarfile.ReadError("a header is over the limit of 64 kB")
        return super().read(size)


def _read_tar(stream: BinaryIO, gate: _Gate) -> dict[str, bytes]:
    with _Metered(fileobj=stream, mode="rb") as plain:
        plain.allowance = 64_000
        with tarfile.open(fileobj=plain, mode="r:", encoding="utf-8") as archive:
            files: dict[str, tarfile.TarInfo] = {}
            for member in archive:
                name = gate.admit(
                    member.name, member.size, member.isdir() or (member.isreg() and not member.issparse())
                )
                if member.isreg():
                    files[name] = member
                plain.allowance = 64_000
            plain.allowance = None
            # `tarfile` stops quietly at a bad header, where other tools go on. Reading to the end checks the CRC too.
            plain.seek(archive.offset)
            if plain.read(1 << 20).strip(b"\0") or plain.read(1):
                raise gate.refusal("there is data after the last member")
        contents = Members()
        contents.executables = {name for name, member in files.items() if member.mode & 0o100}
        for name, member in files.items():
            plain.seek(member.offset_data)
            contents[name] = plain.read(member.size)
        return contents


def _read_zip(stream: BinaryIO, gate: _Gate) -> dict[str, bytes]:
    with zipfile.ZipFile(stream) as archive:
        files: dict[str, zipfile.ZipInfo] = {}
        for member in archive.infolist():
            is_plain = stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG, stat.S_IFDIR)
            name = gate.admit(member.orig_filename, member.file_size, is_plain)
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise gate.refusal("it is not compressed as a wheel is", name)
            if not member.is_dir():
                files[name] = member
        contents = Members()
        contents.executables = {name for name, member in files.items() if member.external_attr >> 16 & 0o100}
        for name, member in files.items():
            with archive.open(member) as content:
                contents[name] = content.read(member.file_size + 1)  # A bound, in case the header lies.
        return contents


def _read_folder(root: Path, lenient: bool = False) -> dict[str, bytes]:
    def fail(error: OSError) -> None:
        raise error

    gate, files = _Gate(root), {}
    for parent, folders, names in os.walk(root, onerror=fail, followlinks=lenient):
        folders[:] = [name for name in folders if not (lenient and name.startswith((".", "__pycache__")))]
        for path in (Path(parent, name) for name in (*folders, *names) if not (lenient and name == ".git")):
            status, name = (
                path.stat(follow_symlinks=lenient),
                os.fsencode(path.relative_to(root)).decode(errors="surrogateescape"),
            )
            if not stat.S_ISDIR(status.st_mode):
                files[gate.admit(name, status.st_size, stat.S_ISREG(status.st_mode))] = path
    return {name: files[name].read_bytes() for name in sorted(files)}
