"""Stores a file that is over the size cap in parts."""

import hashlib

from benchpin.formats.names import MANIFEST, PROVENANCE
from benchpin.formats.v1.manifest import Manifest, ManifestInParts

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
    return {f"{path}.parts/{number:04}-of-{len(slices):04}": part for number, part in enumerate(slices, 1)}


def fitted(name: str, data: bytes, cap: int) -> dict[str, bytes]:
    """Works like `in_parts`, but a top-level document's parts go under `provenance/`, and a note takes its place."""
    if "/" in name or len(data) <= cap:
        return in_parts(name, data, cap)
    note = f"This file is over the size cap. Join the parts in {PROVENANCE}/{name}.parts/ to read it.\n"
    return {name: note.encode(), **in_parts(f"{PROVENANCE}/{name}", data, cap)}


def manifest_files(manifest: Manifest) -> dict[str, bytes]:
    data = manifest.to_json()
    if len(data) <= manifest.max_file_bytes:
        return {MANIFEST: data}
    parts = in_parts(f"{PROVENANCE}/{MANIFEST}", data, manifest.max_file_bytes)
    digest = hashlib.sha256(data).hexdigest()
    head = ManifestInParts(format_version=manifest.format_version, sha256=digest, parts=list(parts))
    return {MANIFEST: head.to_json(), **parts}
