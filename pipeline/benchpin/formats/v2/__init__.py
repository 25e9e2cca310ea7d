"""Defines format 2, which benchpin 0.2 wrote: format 1, with all that an exact rebuild needs. It is frozen."""

from benchpin.formats.v2.documents import documents, wheel_metadata
from benchpin.formats.v2.manifest import Code, DomainRecord, Issue, Manifest, SourcesIndex, takes_dotfiles

__all__ = [
    "Code",
    "DomainRecord",
    "Issue",
    "Manifest",
    "SourcesIndex",
    "documents",
    "takes_dotfiles",
    "wheel_metadata",
]
