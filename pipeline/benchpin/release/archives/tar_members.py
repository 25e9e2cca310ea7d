"""Reads a tarball, and refuses one that two tools could unpack differently."""

import gzip
import tarfile
from collections.abc import Iterator
from typing import BinaryIO

from benchpin.release.archives.member_checks import Member, MemberChecks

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
