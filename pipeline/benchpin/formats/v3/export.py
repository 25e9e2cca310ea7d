"""Says what an export to a harness is: some domains of a release, less all that benchpin generates for them."""

import hashlib
from collections.abc import Collection
from typing import Any

from benchpin.formats import v1, v2
from benchpin.formats.names import MANIFEST, license_file, proof_file
from benchpin.formats.v3.manifest import DomainRecord, ExportedRelease, Manifest

RELEASE_MANIFEST = "provenance/release-manifest.json"
"""Holds the manifest of the release that an export was taken from, which ties it to that release's digest."""


def stored_license(manifest: v1.Manifest, source: str) -> str:
    """An export's licence texts end in `.md`, since NeMo's wheel packs no `.txt`."""
    is_export = isinstance(manifest, Manifest) and manifest.export
    return license_file(source).removesuffix(".txt") + ".md" if is_export else license_file(source)


def export_manifest(
    whole: v2.Manifest, harness: str, domains: Collection[str], *, is_released: bool | None
) -> Manifest:
    """Returns the manifest of an export, with no file listed yet.

    `is_released` is None where `whole` was assembled only for this export, and so is no release's.
    """
    records = {name: _exported(record) for name, record in whole.domains.items() if name in domains}
    used = {receipt.source for record in records.values() for receipt in record.receipts}
    used |= {record.recipe.get("source") for record in records.values()}
    used |= {source.license_from for name, source in whole.sources.items() if name in used}
    stored = {name for record in records.values() for name in exported_files(record)}
    fields: dict[str, Any] = {"builder_tree": None, **dict(whole)}
    fields |= {
        "format_version": 3,
        "export": harness,
        "exported_from": None,
        "sources": {name: source for name, source in whole.sources.items() if name in used},
        "domains": records,
        "accepted": {name: entries for name, entries in whole.accepted.items() if name in records},
        "known_issues": [issue for issue in whole.known_issues if issue.domain in records],
        "warnings": [issue for issue in whole.warnings if issue.domain in records],
        "shards": v1.shards_of(records.values()),
        "executables": [name for name in whole.executables if name in stored],
        "files": {},
        "code": {},
        "runtime": {},
    }
    if is_released is not None:
        digest = hashlib.sha256(v1.manifest_files(whole)[MANIFEST]).hexdigest()
        fields["exported_from"] = ExportedRelease(manifest_sha256=digest, is_released=is_released)
    return Manifest(**fields)


def exported_files(domain: v1.DomainRecord) -> list[str]:
    return [name for receipt, output in domain.outputs() if receipt.source for name in output.stored_as]


def taken_over(whole: v2.Manifest, export: Manifest) -> dict[str, str]:
    """Maps each file that an export takes from its release to the name that it has there."""
    in_domains = {name for record in export.domains.values() for name in exported_files(record)}
    names = {name: name for name in whole.files if name in in_domains}
    for source in export.sources:
        pairs = {proof_file(source): proof_file(source), stored_license(export, source): license_file(source)}
        for ours, theirs in pairs.items():
            stored = [name for name in whole.files if name == theirs or name.startswith(f"{theirs}.parts/")]
            names |= {ours + name.removeprefix(theirs): name for name in stored}
    return names


def carried_manifest(whole: v2.Manifest, export: Manifest) -> dict[str, bytes]:
    """Over the cap it first loses its indents, since NeMo's wheel packs no parts."""
    if export.exported_from is None:
        return {}
    data = whole.to_json()
    if len(data) > whole.max_file_bytes:
        data = b"".join(line.lstrip(b" ") for line in data.splitlines(keepends=True))
    return v1.in_parts(RELEASE_MANIFEST, data, whole.max_file_bytes)


def _exported(record: v2.DomainRecord) -> DomainRecord:
    return DomainRecord(**{**dict(record), "receipts": [receipt for receipt in record.receipts if receipt.source]})
