"""Reads a tarball, a wheel or a folder into memory, and refuses an archive that two tools could unpack differently.

Nothing is unpacked or run. A zip file lists its members twice: `zipfile` goes by the directory at the end, and a tool
that streams goes by the header before each member. So the two must agree, and no byte may lie outside them.
"""

import gzip
import io
import os
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from benchpin.disk import name_in
from benchpin.errors import BenchpinError, Mismatch
from benchpin.readers import limits
from benchpin.readers.paths import path_fault

_FIX = "do not use this copy; get the release again"
_ROOT = ("", ".")
_HARMLESS_FOLDER_BITS = stat.S_ISGID | 0o775
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error),
    *(EOFError, OSError, ValueError, RuntimeError, OverflowError, IndexError),
)


class Member(NamedTuple):
    name: str
    mode: int
    data: bytes


class MemberChecks:
    """Checks every member's header before any member is read."""

    def __init__(self, archive: object, fix: str = _FIX, limit_factor: int = 1) -> None:
        self._archive = archive
        self._fix = fix
        self._limit_factor = limit_factor
        self._seen: set[str] = set()
        self._folders: set[str] = set()
        self._bytes = 0

    def admit(self, member: str, size: int, *, is_plain: bool) -> str:
        """Checks a member, and returns its name. `is_plain` is false for a link or a special file."""
        name = member.removeprefix("./").removesuffix("/")
        self._bytes += size
        fault = None if name in _ROOT else path_fault(name)
        if fault or member.startswith("/"):
            raise self.refusal(f"its path {fault or 'is absolute'}", member)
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
            if not 0 <= amount <= limit * self._limit_factor:
                raise self.refusal(f"it is over the limit of {limit * self._limit_factor:,} {unit}", member)
        return name

    def admit_folder(self, member: str, size: int, mode: int) -> None:
        """Checks a folder's entry. benchpin packs none, but other packers do."""
        self._folders.add(self.admit(member, size, is_plain=True))
        if size:
            raise self.refusal("it is a folder with content of its own", member)
        owner_has_access = mode & stat.S_IRWXU == stat.S_IRWXU
        if mode & ~_HARMLESS_FOLDER_BITS or not owner_has_access:
            raise self.refusal(f"it is a folder with the mode {mode:o}", member)

    def check_folders(self) -> None:
        """Refuses an empty folder, after the last header: it is in no manifest, and Python would import it."""
        holding_files = set(_ROOT)
        for name in self._seen - self._folders:
            while name := name.rpartition("/")[0]:
                holding_files.add(name)
        if empty := sorted(self._folders - holding_files):
            raise self.refusal("it is a folder that holds no file", empty[0])

    def refusal(self, cause: str, member: str = "") -> Mismatch:
        place = ascii(member[:200]) if member else ""
        return Mismatch(f"refused: {cause}", file=self._archive, place=place, fix=self._fix)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Reports any error of the archive libraries as damage to the archive."""
        try:
            yield
        except _DAMAGE as error:
            raise Mismatch(f"the archive is damaged: {error}", file=self._archive, fix=self._fix) from None


_BLOCK = tarfile.BLOCKSIZE
_MAGIC = slice(257, 263)  # These two are places in a header.
_NAME_PREFIX = 345
_MOST_HEADER_BYTES = 64_000
_HARMLESS_PAX_KEYS = {"path", "atime", "ctime", "mtime", "gid", "gname", "uid", "uname"}


class _LimitedGzip(gzip.GzipFile):
    """Limits what may be read, since `tarfile` reads a long-name header whole, however large it claims to be."""

    allowance: int | None = None

    def read(self, size: int | None = -1) -> bytes:
        if self.allowance is not None:
            if size is None or not 0 <= size <= self.allowance:
                raise tarfile.ReadError("a header is over the limit of 64 kB")
            self.allowance -= size
        return super().read(size)


def tar_members(stream: BinaryIO, checks: MemberChecks) -> Iterator[Member]:
    with _LimitedGzip(fileobj=stream, mode="rb") as unzipped:
        members = _admitted(unzipped, checks)
        start = 0
        for name, member in members:
            unzipped.seek(start)
            if fault := _header_fault(member, unzipped.read(member.offset_data - start)):
                raise checks.refusal(fault, member.name)
            if member.isreg():
                yield Member(name, member.mode, unzipped.read(member.size))
            start = member.offset_data + _padded(member.size)


def _admitted(unzipped: _LimitedGzip, checks: MemberChecks) -> list[tuple[str, tarfile.TarInfo]]:
    members = []
    unzipped.allowance = _MOST_HEADER_BYTES
    with tarfile.open(fileobj=unzipped, mode="r:", encoding="utf-8") as archive:
        for member in archive:
            if member.isdir():
                checks.admit_folder(member.name, member.size, member.mode)
                members.append(("", member))
            else:
                is_regular = member.type in (tarfile.REGTYPE, tarfile.AREGTYPE)
                is_plain = is_regular and not member.name.endswith("/") and not member.issparse()
                members.append((checks.admit(member.name, member.size, is_plain=is_plain), member))
            unzipped.allowance = _MOST_HEADER_BYTES
        unzipped.allowance = None
        # `tarfile` stops quietly at a bad header, where other tools go on. Reading to the end checks the CRC too.
        unzipped.seek(archive.offset)
        if unzipped.read(1 << 20).strip(b"\0") or unzipped.read(1):
            raise checks.refusal("there is data after the last member")
    checks.check_folders()
    return members


def _header_fault(member: tarfile.TarInfo, headers: bytes) -> str | None:
    """Returns why a member is ambiguous, if it is. `headers` are all the bytes since the previous member."""
    if unknown := sorted(member.pax_headers.keys() - _HARMLESS_PAX_KEYS):
        return f"it carries the attribute {unknown[0]!r}"
    own = headers[-_BLOCK:]
    if own[_NAME_PREFIX] and own[_MAGIC] != b"ustar\0":  # Only some tools would put this prefix before the name.
        return "it carries a second name"
    if len(headers) == _BLOCK:
        return None
    extension = tarfile.TarInfo.frombuf(headers[:_BLOCK], "utf-8", "surrogateescape")
    is_alone = len(headers) == 2 * _BLOCK + _padded(extension.size)
    if extension.type not in (tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME) or not is_alone:
        return "it has a global header, or several extended ones"
    short_name = tarfile.TarInfo.frombuf(own, "utf-8", "surrogateescape").name.encode(errors="surrogateescape")
    spellings = (member.name.encode(), member.name.encode("ascii", "replace"))
    if not any(short_name.rstrip(b"/") in (whole, whole[: tarfile.LENGTH_NAME].rstrip(b"/")) for whole in spellings):
        return "it carries a second name"
    return None


def _padded(size: int) -> int:
    return size + -size % _BLOCK


_LOCAL_HEADER = struct.Struct("<4s2xHH4xLLLHH")
# The Zip64 end record's two counts, its locator's signature, and the end record's signature and two counts.
_TAIL = struct.Struct("<24xQQ16x4s16x4s4xHH10x")
_UTF8_NAME = 0x800
_COMPRESSION_LEVEL = 0x6
_UNIX = 3
# Large sizes, times and owners. Another field may hold a second name, a mode or a link.
_HARMLESS_FIELDS = {0x0001, 0x000A, 0x5455, 0x5855, 0x7875}


def zip_members(stream: BinaryIO, checks: MemberChecks) -> Iterator[Member]:
    with zipfile.ZipFile(stream) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.header_offset)
        names = [_admit(member, checks) for member in members]
        checks.check_folders()
        _check_the_end(stream, len(members), checks)
        stream.seek(0)
        for name, member in zip(names, members, strict=True):
            _check_local_header(stream, member, checks)
            data = _content(stream.read(member.compress_size), member, checks)
            if name is not None:
                yield Member(name, stat.S_IMODE(_mode(member)), data)
        if stream.tell() != archive.start_dir:
            raise checks.refusal("there is data after the last member")


def _mode(member: zipfile.ZipInfo) -> int:
    return member.external_attr >> 16


def _admit(member: zipfile.ZipInfo, checks: MemberChecks) -> str | None:
    """Checks a member's entry in the directory. Returns the name of a file, and None for a folder."""
    given = member.orig_filename
    kind = stat.S_IFMT(_mode(member))
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise checks.refusal("it is not compressed as a wheel is", given)
    if member.flag_bits & ~(_UTF8_NAME | _COMPRESSION_LEVEL):
        raise checks.refusal("it is encrypted, or its header does not give its size", given)
    if not given.isascii() and not member.flag_bits & _UTF8_NAME:
        raise checks.refusal("its name is not marked as UTF-8, so tools would read it differently", given)
    if member.create_system != _UNIX and _mode(member) & 0o111:
        raise checks.refusal("it has a mode that only some tools would set", given)
    _check_fields(member.extra, given, checks)
    if given.endswith("/") and kind in (0, stat.S_IFDIR):
        checks.admit_folder(given, member.file_size, stat.S_IMODE(_mode(member)))
        return None
    return checks.admit(given, member.file_size, is_plain=kind in (0, stat.S_IFREG) and not given.endswith("/"))


def _check_fields(extra: bytes, member: str, checks: MemberChecks) -> None:
    while extra:
        kind = int.from_bytes(extra[:2], "little")
        size = int.from_bytes(extra[2:4], "little")
        if kind not in _HARMLESS_FIELDS:
            raise checks.refusal(f"it carries the extra field {kind:#06x}, which may be a second name or mode", member)
        extra = extra[4 + size :]


def _check_the_end(stream: BinaryIO, members: int, checks: MemberChecks) -> None:
    """Checks the count of members in the end record, since some tools stop after that many."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(max(0, size - _TAIL.size))
    *counts_64, locator, signature, on_disk, in_all = _TAIL.unpack(stream.read().rjust(_TAIL.size, b"\0"))
    is_right = signature == b"PK\5\6" and on_disk == in_all == min(members, 0xFFFF)
    if locator == b"PK\6\7":  # A large archive has a second such record.
        is_right = is_right and counts_64 == [members, members]
    if not is_right:
        raise checks.refusal("its last record miscounts the members, or there is data after it")


def _check_local_header(stream: BinaryIO, member: zipfile.ZipInfo, checks: MemberChecks) -> None:
    given = member.orig_filename
    if stream.tell() != member.header_offset:
        raise checks.refusal("there is data before it that is in no member", given)
    header = stream.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size)
    *facts, name_size, extra_size = _LOCAL_HEADER.unpack(header)
    listed = [b"PK\3\4", member.flag_bits, member.compress_type, member.CRC, member.compress_size, member.file_size]
    if facts != listed or stream.read(name_size) != given.encode():
        raise checks.refusal("its own header has another name or size than the archive's directory", given)
    _check_fields(stream.read(extra_size), given, checks)


def _content(stored: bytes, member: zipfile.ZipInfo, checks: MemberChecks) -> bytes:
    data = stored
    is_used_up = True
    if member.compress_type == zipfile.ZIP_DEFLATED:
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        data = inflater.decompress(stored, member.file_size + 1)  # A bound, in case the header lies.
        is_used_up = inflater.eof and not inflater.unused_data
    if not is_used_up or len(data) != member.file_size or zlib.crc32(data) != member.CRC:
        raise checks.refusal("it is damaged: its content is not what its header says", member.orig_filename)
    return data


_ZIP_MAGIC = b"PK"
_GZIP_MAGIC = b"\x1f\x8b"
_IN_DVCS_CACHE = re.compile(r"/files/md5/[0-9a-f]{2}/[0-9a-f]{30}$")
"""With `cache.type symlink`, DVC puts a link to such a path in the place of each file."""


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
            is_dvcs = path.is_symlink() and path.is_file() and _IN_DVCS_CACHE.search(path.readlink().as_posix())
            status = path.stat(follow_symlinks=lenient or bool(is_dvcs))
            if not stat.S_ISDIR(status.st_mode):
                name = name_in(root, path)
                paths[checks.admit(name, status.st_size, is_plain=stat.S_ISREG(status.st_mode))] = path
    return {name: paths[name].read_bytes() for name in sorted(paths)}
