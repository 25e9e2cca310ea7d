"""Lays out the members of a release's wheel."""

import base64
import csv
import hashlib
import io
from collections.abc import Mapping

from benchpin.formats.names import NOTICES, package_of
from benchpin.formats.v1.manifest import Manifest


def wheel_members(
    manifest: Manifest, data: Mapping[str, bytes], code: Mapping[str, bytes], metadata: bytes
) -> dict[str, bytes]:
    package = package_of(manifest.name)
    info = f"{package}-{manifest.version}.dist-info"
    members = {f"{package}/{name}": code[name] for name in sorted(code)}
    members |= {f"{package}/data/{name}": data[name] for name in sorted(data)}
    members[f"{info}/METADATA"] = metadata
    members[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: benchpin\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    members[f"{info}/licenses/{NOTICES}"] = data.get(NOTICES, b"")
    record = io.StringIO()
    rows = [(name, f"sha256={_record_digest(content)}", len(content)) for name, content in members.items()]
    csv.writer(record, lineterminator="\n").writerows([*rows, (f"{info}/RECORD", "", "")])
    return members | {f"{info}/RECORD": record.getvalue().encode()}


def _record_digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
