"""Digests a folder of code, and the contents of a commit.

The digest of a commit is a sum, so the files that a release takes can be subtracted from it. The rest shows whether
two commits differ in more than documents and those files, and it names no other file.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping

from benchpin.formats.manifest import Manifest

_MODULUS = 2**256
# A prompt or a rubric may be Markdown too, so a file is a document only by its usual name or its folder.
_DOCUMENT = re.compile(
    r"(?i)(.*/)?(readme|changelog|licen[cs]e|copying)(\.(md|rst|txt))?"
    r"|(.*/)?readme[._-][a-z]{2}([_-][a-z]{2,4})?\.md"
    r"|(changes|history|news|release[_-]notes|contributing|authors|code[_-]of[_-]conduct|security)\.(md|rst)"
    r"|citation\.(cff|bib|md)"
    r"|(docs?|\.github)/.*\.(md|mdx|rst|png|jpe?g|gif|svg|pdf)"
)


def code_digest(files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(name.encode(errors="surrogateescape") + b"\0" + hashlib.sha256(files[name]).digest())
    return digest.hexdigest()


def is_document(path: str) -> bool:
    return _DOCUMENT.fullmatch(path) is not None


def contents_digest(files: Iterable[tuple[str, str]]) -> str:
    """Takes each file's path and blob id."""
    return f"{_sum(files):064x}"


def untaken_contents(manifest: Manifest, source: str) -> int | None:
    """Returns a digest of what a source has besides the files that `diff` sees, or None if that is not recorded."""
    contents = manifest.pin(source).contents
    if contents is None:
        return None
    receipts = (each for domain in manifest.domains.values() for each in domain.receipts if each.source == source)
    inputs = [item for receipt in receipts for item in receipt.inputs]
    if licence := manifest.sources[source].license_text:
        inputs.append(licence)
    return (int(contents, 16) - _sum({(item.path, item.oid) for item in inputs})) % _MODULUS


def _sum(files: Iterable[tuple[str, str]]) -> int:
    lines = (f"{oid} {path}".encode(errors="surrogateescape") for path, oid in files if not is_document(path))
    return sum(int.from_bytes(hashlib.sha256(line).digest()) for line in lines) % _MODULUS
