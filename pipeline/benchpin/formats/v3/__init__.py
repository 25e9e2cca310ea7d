"""Defines format 3, which benchpin writes now: format 2, with the builder as one more pinned source."""

from benchpin.formats.v3.code import BUILDER_FOLDER, EXTENSIONS_FOLDER, code_digest, git_tree_id
from benchpin.formats.v3.documents import documents
from benchpin.formats.v3.manifest import (
    BUILDER_NAME,
    PATCH_STEP,
    AppliedPatch,
    DomainRecord,
    Manifest,
    Patch,
    patches_of,
)
from benchpin.formats.v3.meaning import meaning_of

__all__ = [
    "BUILDER_FOLDER",
    "BUILDER_NAME",
    "EXTENSIONS_FOLDER",
    "PATCH_STEP",
    "AppliedPatch",
    "DomainRecord",
    "Manifest",
    "Patch",
    "code_digest",
    "documents",
    "git_tree_id",
    "meaning_of",
    "patches_of",
]
