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
_UTF8_NAME = 0x800
_COMPRESSION_LEVEL = 0x6
_UNIX = 3
# Large sizes, times and owners. Another field may hold a second name, a mode or a link.
_HARMLESS_FIELDS = {0x0001, 0x000A, 0x5455, 0x5855, 0x7875}


def zip_members(stream: BinaryIO, gate: MemberChecks) -> Iterator[Member]:
    with zipfile.ZipFile(stream) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.header_offset)
        names = [_admit(member, gate) for member in members]
        gate.check_folders()
        _check_the_end(stream, len(members), gate)
        stream.seek(0)
        for name, member in zip(names, members, strict=True):
            _check_local_header(stream, member, gate)
            data = _content(stream.read(member.compress_size), member, gate)
            if name is not None:
                yield Member(name, stat.S_IMODE(_mode(member)), data)
        if stream.tell() != archive.start_dir:
            raise gate.refusal("there is data after the last member")


def _mode(member: zipfile.ZipInfo) -> int:
    return member.external_attr >> 16


def _admit(member: zipfile.ZipInfo, gate: MemberChecks) -> str | None:
    """Gives the name of a file, and None for a folder."""
    given = member.orig_filename
    kind = stat.S_IFMT(_mode(member))
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise gate.refusal("it is not compressed as a wheel is", given)
    if member.flag_bits & ~(_UTF8_NAME | _COMPRESSION_LEVEL):
        raise gate.refusal("it is encrypted, or its header does not give its size", given)
    if not given.isascii() and not member.flag_bits & _UTF8_NAME:
        raise gate.refusal("its name is not marked as UTF-8, so tools would read it differently", given)
    if member.create_system != _UNIX and _mode(member) & 0o111:
        raise gate.refusal("it has a mode that only some tools would set", given)
    _check_fields(member.extra, given, gate)
    if given.endswith("/") and kind in (0, stat.S_IFDIR):
        gate.admit_folder(given, member.file_size, stat.S_IMODE(_mode(member)))
        return None
    return gate.admit(given, member.file_size, is_plain=kind in (0, stat.S_IFREG) and not given.endswith("/"))


def _check_fields(extra: bytes, member: str, gate: MemberChecks) -> None:
    while extra:
        kind = int.from_bytes(extra[:2], "little")
        size = int.from_bytes(extra[2:4], "little")
        if kind not in _HARMLESS_FIELDS:
            raise gate.refusal(f"it carries the extra field {kind:#06x}, which may be a second name or mode", member)
        extra = extra[4 + size :]


def _check_the_end(stream: BinaryIO, members: int, gate: MemberChecks) -> None:
    """Some tools stop after as many members as the last record counts."""
    stream.seek(max(0, stream.seek(0, io.SEEK_END) - 98))
    tail = stream.read()
    end = tail[-22:]
    is_right = end.startswith(b"PK\5\6") and end[8:12] == struct.pack("<H", min(members, 0xFFFF)) * 2
    if tail[-42:].startswith(b"PK\6\7"):  # A large archive has a second such record.
        is_right = is_right and tail[24:40] == struct.pack("<Q", members) * 2
    if not is_right:
        raise gate.refusal("its last record miscounts the members, or there is data after it")


def _check_local_header(stream: BinaryIO, member: zipfile.ZipInfo, gate: MemberChecks) -> None:
    given = member.orig_filename
    if stream.tell() != member.header_offset:
        raise gate.refusal("there is data before it that is in no member", given)
    header = stream.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size)
    *facts, name_size, extra_size = _LOCAL_HEADER.unpack(header)
    listed = [b"PK\3\4", member.flag_bits, member.compress_type, member.CRC, member.compress_size, member.file_size]
    if facts != listed or stream.read(name_size) != given.encode():
        raise gate.refusal("its own header has another name or size than the archive's directory", given)
    _check_fields(stream.read(extra_size), given, gate)


def _content(stored: bytes, member: zipfile.ZipInfo, gate: MemberChecks) -> bytes:
    data = stored
    is_used_up = True
    if member.compress_type == zipfile.ZIP_DEFLATED:
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        data = inflater.decompress(stored, member.file_size + 1)  # A bound, in case the header lies.
        is_used_up = inflater.eof and not inflater.unused_data
    if not is_used_up or len(data) != member.file_size or zlib.crc32(data) != member.CRC:
        raise gate.refusal("it is damaged: its content is not what its header says", member.orig_filename)
    return data
