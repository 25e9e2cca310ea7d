"""Writes the tarball and the wheel. Nothing of the machine, the clock or the umask gets in."""

import base64
import csv
import gzip
import hashlib
import io
import tarfile
import zipfile
from collections.abc import Mapping

from benchpin.provenance.manifest import NOTICES, README

PACKAGE = "eval_fixtures"
_TIME = (1980, 1, 1, 0, 0, 0)  # The earliest that a zip file can hold.
_TIMESTAMP = 315532800


def tarball_name(version: str) -> str:
    return f"eval-fixtures-{version}.tar.gz"


def wheel_name(version: str) -> str:
    return f"{PACKAGE}-{version}-py3-none-any.whl"


def pack_tarball(version: str, data: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with (
        gzip.GzipFile(filename="", mode="wb", fileobj=buffer, compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT, encoding="utf-8") as archive,
    ):
        for name in sorted(data):
            member = tarfile.TarInfo(f"eval-fixtures-{version}/{name}")
            member.size, member.mode, member.mtime = len(data[name]), 0o644, _TIMESTAMP
            archive.addfile(member, io.BytesIO(data[name]))
    return buffer.getvalue()


def pack_wheel(version: str, data: Mapping[str, bytes], code: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in wheel_members(version, data, code).items():
            member = zipfile.ZipInfo(name, _TIME)
            member.create_system, member.external_attr = 3, 0o100644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, 6)
    return buffer.getvalue()


def wheel_members(version: str, data: Mapping[str, bytes], code: Mapping[str, bytes]) -> dict[str, bytes]:
    """`verify` renders the metadata again and compares, so its text is part of manifest format 1."""
    info = f"{PACKAGE}-{version}.dist-info"
    members = {f"{PACKAGE}/{name}": code[name] for name in sorted(code)}
    members |= {f"{PACKAGE}/data/{name}": data[name] for name in sorted(data)}
    members[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.4\nName: eval-fixtures\nVersion: {version}\n"
        "Summary: Pinned, verifiable fixtures for voice-agent evaluation.\n"
        f"License-File: {NOTICES}\nRequires-Python: >=3.11\n\n"
        f"The sources of the data are listed in {PACKAGE}/data/{README}.\n"
    ).encode()
    members[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: benchpin\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    members[f"{info}/licenses/{NOTICES}"] = data.get(NOTICES, b"")
    record = io.StringIO()
    rows = [(name, f"sha256={_record_digest(content)}", len(content)) for name, content in members.items()]
    csv.writer(record, lineterminator="\n").writerows([*rows, (f"{info}/RECORD", "", "")])
    return members | {f"{info}/RECORD": record.getvalue().encode()}


def _record_digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
