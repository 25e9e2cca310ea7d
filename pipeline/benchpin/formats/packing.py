"""Lays out a release's own files: those that are over the cap in parts, the manifest with its documents, the wheel."""

import base64
import csv
import hashlib
import io
from collections.abc import Callable, Mapping

from benchpin.formats.documents import notices, readme
from benchpin.formats.earlier import WHEEL_METADATA_OF_FORMAT_1, Stored, claims_digest
from benchpin.formats.manifest import Digest, Manifest, parse_manifest
from benchpin.formats.names import EXPORT_README, NOTICES, PROVENANCE, README, package_of
from benchpin.readers.json_format import write_json
from benchpin.runtime.store import MANIFEST, part_names, whole_name

MOST_PARTS = 9999
"""A part's name has four digits for its number."""


def in_parts(path: str, data: bytes, cap: int) -> dict[str, bytes]:
    """Cuts the bytes at line ends. Joined, the parts are the file; alone, no loader takes one for the data.

    A file that would need too many parts stays whole, and so over the cap.
    """
    if len(data) <= cap:
        return {path: data}
    slices = []
    start = 0
    while start < len(data):
        end = start + cap
        if end < len(data):
            end = data.rfind(b"\n", start, end) + 1 or end
        slices.append(data[start:end])
        start = end
        if len(slices) > MOST_PARTS:
            return {path: data}
    return dict(zip(part_names(path, len(slices)), slices, strict=True))


def manifest_files(stored: Stored) -> dict[str, bytes]:
    """Over the cap, `manifest.json` only lists its parts."""
    data = write_json(stored)
    if len(data) <= stored["max_file_bytes"]:
        return {MANIFEST: data}
    parts = in_parts(f"{PROVENANCE}/{MANIFEST}", data, stored["max_file_bytes"])
    head = {"format_version": stored["format_version"], "sha256": Digest.of(data).sha256, "parts": list(parts)}
    return {MANIFEST: write_json(head), **parts}


def documents(manifest: Manifest, stored: Stored, read: Callable[[str], bytes]) -> dict[str, bytes]:
    """Renders the README and the notices. Over the cap, a note stands for one, and its parts are elsewhere."""
    texts = {EXPORT_README if manifest.export else README: readme(manifest, claims_digest(stored))}
    files: dict[str, bytes] = {}
    for name, text in (texts | {NOTICES: notices(manifest, read)}).items():
        if len(text) > manifest.max_file_bytes:
            files |= in_parts(f"{PROVENANCE}/{name}", text, manifest.max_file_bytes)
            text = (
                f"This file is over the size cap. Join the parts in {PROVENANCE}/{name}.parts/ to read it.\n".encode()
            )
        files[name] = text
    return files


def with_documents(stored: Stored, read: Callable[[str], bytes]) -> dict[str, bytes]:
    """Returns the files of the README and the notices, and of this manifest with those listed in it."""
    files = documents(parse_manifest(stored), stored, read)
    listed = {name: digest for name, digest in stored["files"].items() if not is_own_document(name)}
    listed |= {name: Digest.of(data).model_dump() for name, data in files.items()}
    return files | manifest_files(stored | {"files": dict(sorted(listed.items()))})


def is_own_document(name: str) -> bool:
    """Whether a stored file is the manifest, the README or the notices, or a part of one."""
    return whole_name(name).removeprefix(f"{PROVENANCE}/") in (MANIFEST, NOTICES, README, EXPORT_README)


def wheel_members(manifest: Manifest, data: Mapping[str, bytes], code: Mapping[str, bytes]) -> dict[str, bytes]:
    package = package_of(manifest.name)
    info = f"{package}-{manifest.version}.dist-info"
    members = {f"{package}/{name}": code[name] for name in sorted(code)}
    members |= {f"{package}/data/{name}": data[name] for name in sorted(data)}
    members[f"{info}/METADATA"] = _metadata(manifest).encode()
    members[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: benchpin\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    members[f"{info}/licenses/{NOTICES}"] = data.get(NOTICES, b"")
    record = io.StringIO()
    rows = [(name, f"sha256={_record_digest(content)}", len(content)) for name, content in members.items()]
    csv.writer(record, lineterminator="\n").writerows([*rows, (f"{info}/RECORD", "", "")])
    return members | {f"{info}/RECORD": record.getvalue().encode()}


def _record_digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def _metadata(manifest: Manifest) -> str:
    if not manifest.format.has_sources:
        return WHEEL_METADATA_OF_FORMAT_1.format(version=manifest.version)
    return (
        f"Metadata-Version: 2.4\nName: {manifest.name}\nVersion: {manifest.version}\n"
        "Summary: Pinned, verifiable test data for evaluating agents.\n"
        f"License-File: {NOTICES}\nRequires-Python: >=3.11\nDescription-Content-Type: text/markdown\n\n"
        f"The sources of the data are listed in `{package_of(manifest.name)}/data/{README}`.\n"
    )
