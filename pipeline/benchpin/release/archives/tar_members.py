"""Reads a tarball, and refuses one that two tools could unpack differently."""

import gzip
import tarfile
from collections.abc import Iterator
from typing import BinaryIO

from benchpin.release.archives.member_checks import Member, MemberChecks

_BLOCK = tarfile.BLOCKSIZE
_HARMLESS_PAX_KEYS = {"path", "atime", "ctime", "mtime", "gid", "gname", "uid", "uname"}


class _Metered(gzip.GzipFile):
    """`tarfile` reads a long-name header whole, however large it claims to be."""

    allowance: int | None = None

    def read(self, size: int | None = -1) -> bytes:
        if self.allowance is not None:
            self.allowance -= size if size is not None and size >= 0 else self.allowance + 1
            if self.allowance < 0:
                raise tarfile.ReadError("a header is over the limit of 64 kB")
        return super().read(size)


def tar_members(stream: BinaryIO, gate: MemberChecks) -> Iterator[Member]:
    with _Metered(fileobj=stream, mode="rb") as plain:
        members = _admitted(plain, gate)
        start = 0
        for name, member in members:
            plain.seek(start)
            if fault := _header_fault(member, plain.read(member.offset_data - start)):
                raise gate.refusal(fault, member.name)
            if member.isreg():
                yield Member(name, member.mode, plain.read(member.size))
            start = member.offset_data + _padded(member.size)


def _admitted(plain: _Metered, gate: MemberChecks) -> list[tuple[str, tarfile.TarInfo]]:
    members = []
    plain.allowance = 64_000
    with tarfile.open(fileobj=plain, mode="r:", encoding="utf-8") as archive:
        for member in archive:
            if member.isdir():
                gate.admit_folder(member.name, member.size, member.mode)
                members.append(("", member))
            else:
                is_plain = member.type in (tarfile.REGTYPE, tarfile.AREGTYPE) and not member.name.endswith("/")
                members.append((gate.admit(member.name, member.size, is_plain and not member.issparse()), member))
            plain.allowance = 64_000
        plain.allowance = None
        # `tarfile` stops quietly at a bad header, where other tools go on. Reading to the end checks the CRC too.
        plain.seek(archive.offset)
        if plain.read(1 << 20).strip(b"\0") or plain.read(1):
            raise gate.refusal("there is data after the last member")
    gate.check_folders()
    return members


def _header_fault(member: tarfile.TarInfo, headers: bytes) -> str | None:
    """`headers` are all that stands between the member before this one and this one's content."""
    if unknown := sorted(member.pax_headers.keys() - _HARMLESS_PAX_KEYS):
        return f"it carries the attribute {unknown[0]!r}"
    own = headers[-_BLOCK:]
    if own[345] and own[257:263] != b"ustar\0":  # Only some tools would put this prefix before the name.
        return "it carries a second name"
    if len(headers) == _BLOCK:
        return None
    extension = tarfile.TarInfo.frombuf(headers[:_BLOCK], "utf-8", "surrogateescape")
    is_alone = len(headers) == 2 * _BLOCK + _padded(extension.size)
    if extension.type not in (tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME) or not is_alone:
        return "it has a global header, or several extended ones"
    short_name = tarfile.TarInfo.frombuf(own, "utf-8", "surrogateescape").name.encode(errors="surrogateescape")
    spellings = (member.name.encode(), member.name.encode("ascii", "replace"))
    if not any(short_name.rstrip(b"/") in (whole, whole[:100].rstrip(b"/")) for whole in spellings):
        return "it carries a second name"
    return None


def _padded(size: int) -> int:
    return size + -size % _BLOCK
