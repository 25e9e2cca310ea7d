"""Reads a zip file, and refuses one that two tools could unpack differently.

A zip file lists its members twice. `zipfile` goes by the directory at the end, and a tool that streams goes by the
header before each member. So the two must agree, and no byte may lie outside them.
"""

import io
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from benchpin.release.archives.member_checks import Member, MemberChecks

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
