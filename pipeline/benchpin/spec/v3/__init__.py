"""Format 3, which benchpin writes now: format 2, with the builder as one more pinned source."""

from benchpin.spec.v3.code import BUILDER_FOLDER, EXTENSIONS_FOLDER, code_digest, git_tree_id
from benchpin.spec.v3.documents import documents
from benchpin.spec.v3.manifest import BUILDER_NAME, DomainRecord, Manifest, Patch
from benchpin.spec.v3.meaning import meaning_of

__all__ = [
    "BUILDER_FOLDER",
    "BUILDER_NAME",
    "EXTENSIONS_FOLDER",
    "DomainRecord",
    "Manifest",
    "Patch",
    "code_digest",
    "documents",
    "git_tree_id",
    "meaning_of",
]
