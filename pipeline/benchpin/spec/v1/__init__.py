"""Format 1, which benchpin 0.1 wrote. Frozen."""

from benchpin.spec.v1.documents import documents, wheel_metadata
from benchpin.spec.v1.manifest import (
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
    "shards_of",
    "wheel_metadata",
]
