"""An export to a harness is some domains of a release, less all that benchpin generates for them."""

from collections.abc import Collection

from benchpin.build.data_root import DataRoot
from benchpin.errors import Mismatch
from benchpin.formats.earlier import Stored, as_an_export
from benchpin.formats.manifest import digests, shards_of
from benchpin.formats.names import RELEASE_MANIFEST, license_file, proof_file
from benchpin.formats.packing import in_parts, is_own_document, manifest_files, with_documents
from benchpin.readers.json_format import write_json
from benchpin.release.model import Release
from benchpin.runtime.store import MANIFEST, whole_name


def export_of(release: Release, harness: str, domains: Collection[str], *, is_released: bool | None) -> Release:
    """Returns the data root that a harness gets. With None for `is_released`, it names no release."""
    stored, taken = export_manifest(release, harness, domains, is_released=is_released)
    files = {ours: release.data.files[theirs] for ours, theirs in taken.items()}
    files |= {} if is_released is None else _carried_manifest(release)
    files |= with_documents(stored, DataRoot(dict(files)).read_or_empty)
    return Release(release.label, DataRoot(files, release.label))


def export_manifest(
    release: Release, harness: str, domains: Collection[str], *, is_released: bool | None
) -> tuple[Stored, dict[str, str]]:
    """Returns an export's manifest, less its documents; and its name for each file that it takes from the release."""
    whole = release.manifest
    records = {name: record for name, record in whole.domains.items() if name in domains}
    used = {name for record in records.values() for name in (*record.sources_read, record.recipe.get("source"))}
    used |= {source.license_from for name, source in whole.sources.items() if name in used}
    fixtures = {name for record in records.values() for name in record.files_from_upstream}
    taken = {name: name for name in whole.files if name in fixtures}
    for source in filter(used.__contains__, whole.sources):
        pairs = {proof_file(source): proof_file(source), license_file(source, ".md"): license_file(source)}
        for ours, theirs in pairs.items():
            taken |= {ours + name.removeprefix(theirs): name for name in whole.files if whole_name(name) == theirs}

    stored = as_an_export(release.stored_manifest)
    for key, kept in {
        "sources": used,
        "pins": used,
        "domains": records,
        "accepted": records,
        "unsound": records,
    }.items():
        if key in stored:
            stored[key] = {name: value for name, value in stored[key].items() if name in kept}
    for key in ("known_issues", "warnings"):
        stored[key] = [issue for issue in stored[key] if issue["domain"] in records]
    for domain in stored["domains"].values():
        domain["receipts"] = [receipt for receipt in domain["receipts"] if receipt["source"]]
    files = {ours: whole.files[theirs] for ours, theirs in taken.items()}
    if is_released is not None:
        files |= digests(_carried_manifest(release))
        stored["exported_from"] = {"manifest_sha256": release.digest, "is_released": is_released}
    stored |= {
        "export": harness,
        "shards": shards_of(records.values()),
        "executables": [name for name in whole.executables if name in fixtures],
        "files": {name: digest.model_dump() for name, digest in files.items()},
        "code": {},
    }
    return stored, taken


def checked_origin(export: Release) -> Release | None:
    """Returns the release whose manifest an export carries, provided that it claims just what that gives."""
    manifest = export.manifest
    if not manifest.exported_from:
        return None
    carried = DataRoot({MANIFEST: export.data.read(RELEASE_MANIFEST)})
    whole = Release(export.label, carried).stored_manifest
    origin = Release(export.label, DataRoot(manifest_files(whole), export.label))
    if not (manifest.export and origin.manifest.format.has_sources and not origin.export):
        raise Mismatch("it names a release as its origin, and is no export of one")
    is_released = manifest.exported_from.is_released
    expected, _ = export_manifest(origin, manifest.export, manifest.domains, is_released=is_released)
    expected["files"] |= {
        name: each for name, each in export.stored_manifest["files"].items() if is_own_document(name)
    }
    if expected != export.stored_manifest:
        raise Mismatch(f"is not that of an export of the release whose manifest is in {RELEASE_MANIFEST}")
    return origin


def _carried_manifest(release: Release) -> dict[str, bytes]:
    """Over the cap it first loses its indents, since NeMo's wheel packs no parts."""
    data = write_json(release.stored_manifest)
    if len(data) > release.manifest.max_file_bytes:
        data = b"".join(line.lstrip(b" ") for line in data.splitlines(keepends=True))
    return in_parts(RELEASE_MANIFEST, data, release.manifest.max_file_bytes)
