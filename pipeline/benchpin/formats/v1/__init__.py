"""Defines format 1, which benchpin 0.1 wrote. It is frozen."""

from benchpin.formats.v1.documents import documents, wheel_metadata
from benchpin.formats.v1.manifest import (
    Digest,
    DomainRecord,
    Input,
    KnownIssue,
    Manifest,
    ManifestInParts,
    Output,
    Proof,
    Receipt,
    SourceRecord,
    StepRecord,
    shards_of,
)
from benchpin.formats.v1.parts import fitted, in_parts, manifest_files
from benchpin.formats.v1.wheel import wheel_members

__all__ = [
    "Digest",
    "DomainRecord",
    "Input",
    "KnownIssue",
    "Manifest",
    "ManifestInParts",
    "Output",
    "Proof",
    "Receipt",
    "SourceRecord",
    "StepRecord",
    "documents",
    "fitted",
    "in_parts",
    "manifest_files",
    "shards_of",
    "wheel_members",
    "wheel_metadata",
]
