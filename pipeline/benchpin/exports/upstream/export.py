"""Writes what a release took from one source into a folder, with a record of which release that is."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchpin.disk import under
from benchpin.disk.own_files import write_own_files
from benchpin.errors import BenchpinError, Mismatch, notify, some
from benchpin.exports import OR_FORCE
from benchpin.exports.upstream.files import Files, patched_inputs, patches_of
from benchpin.exports.upstream.folder import (
    check_is_at_the_pin,
    check_is_no_workspace,
    last_export,
    with_what_stays,
)
from benchpin.exports.upstream.origin import Taken, documents_of
from benchpin.families import FAMILIES, Family
from benchpin.formats.documents import export_line
from benchpin.readers.json_format import write_json
from benchpin.readers.paths import path_fault
from benchpin.release.model import Release
from benchpin.runtime.runs.exported import RECORD


def export_upstream(taken: Taken, folder: Path, *, force: bool) -> dict[str, Any]:
    """Returns the release, the source, and which files were written and patched."""
    release = taken.origin.release
    check_is_no_workspace(folder)
    last = last_export(folder, taken.source, force=force)
    if not force:
        check_is_at_the_pin(folder, release.manifest, taken.source)
    upstream = documents_of(release, taken.source)
    for own in taken.files.values():
        upstream |= own
    by_domain = {domain: _files_of(taken, domain) for domain in taken.files}
    files = {**upstream, **_joined(taken, by_domain)}
    for path in files:
        if fault := path_fault(path) or (path == RECORD and "is the name of the export's own record"):
            raise BenchpinError(f"its path {fault}", file=f"{taken.source}:{path}", fix="leave it out of the recipe")

    def read(path: str) -> bytes | None:
        if path in files or not under(folder, path).is_file():
            return files.get(path)
        return under(folder, path).read_bytes()

    for domain, own_files in by_domain.items():
        paths = [path for path, data in own_files.items() if data is not None]
        _family_of(release, domain).check_export(release.domains[domain], paths, read)
    whole = [domain for domain in by_domain if _has_all_patches(taken, domain, folder, force=force)]
    record = with_what_stays(_record(taken, by_domain, whole), last, folder)
    keep = [path for domain, own in record["files"].items() if domain not in by_domain for path in own]
    new_executables = [path for path in _executables(taken) if not under(folder, path).exists()]
    try:
        changed = write_own_files(
            folder, files | {RECORD: write_json(record)}, force=force, replaceable=upstream, keep=keep
        )
    except Mismatch as error:
        error.fix = f"move those files away{OR_FORCE}"
        raise
    for path in filter(files.get, new_executables):
        under(folder, path).chmod(0o755)
    return {key: record[key] for key in ("about", "release", "source", "domains", "patches")} | {
        "files": len(files),
        "patched": sorted(path for path, data in files.items() if data not in (None, upstream.get(path))),
        "changed": changed,
        "removed": [path for path in changed if files.get(path) is None and path != RECORD],
        "left_over": [domain for domain in record["files"] if domain not in (*record["domains"], *by_domain)],
    }


def _files_of(taken: Taken, domain: str) -> Files:
    """Where a recipe takes a file twice, the copy that is patched stands for both."""
    release = taken.origin.release
    patched: Files = {}
    for receipt in release.manifest.domains[domain].receipts:
        if receipt.source == taken.source and patches_of(release, domain, receipt):
            for path, data in patched_inputs(release, domain, receipt, taken.files[domain]).items():
                if patched.setdefault(path, data) != data:
                    cause = f"{domain} takes it twice, and its patches make the two copies differ"
                    raise BenchpinError(cause, file=f"{taken.source}:{path}", fix="patch only one, or both alike")
    return {**taken.files[domain], **patched}


def _joined(taken: Taken, by_domain: dict[str, Files]) -> Files:
    files: Files = {}
    for path, data in (pair for own in by_domain.values() for pair in own.items()):
        if files.setdefault(path, data) != data:
            readers = [domain for domain, own in by_domain.items() if path in own]
            patches = [name for domain in readers for name in _patches(taken, domain, path)]
            cause = f"upstream has one file for {some(readers, 20)}, and {some(patches, 20)} make theirs differ"
            fix = "give each of them the same patch; or name domains that agree, to export only those"
            raise BenchpinError(cause, file=f"{taken.source}:{path}", fix=fix)
    return files


def _patches(taken: Taken, domain: str, path: str | None = None) -> Iterator[str]:
    """Yields the names of a domain's patches to this source's files, or to one of them."""
    release = taken.origin.release
    for receipt in release.manifest.domains[domain].receipts:
        if receipt.source == taken.source and path in (None, *(item.path for item in receipt.inputs)):
            yield from patches_of(release, domain, receipt)


def _has_all_patches(taken: Taken, domain: str, folder: Path, *, force: bool) -> bool:
    """A checkout may have its own copy of what a domain takes from another source, and its harness would run that."""
    record = taken.origin.release.manifest.domains[domain]
    here = set(_patches(taken, domain))
    if not (elsewhere := [patch.name for patch in record.patches if patch.name not in here]):
        return True
    others = some(name for name in record.sources_read if name != taken.source)
    cause = f"{domain} takes some files from {others}, so this export lacks {some(elsewhere)}"
    ours = {path.partition("/")[0] for files in taken.files.values() for path in files}
    is_checkout = any(path.is_dir() and path.name not in ours for path in folder.glob("*"))
    if is_checkout and record.recipe["source"] == taken.source and not force:
        fix = f"take those files from {taken.source} with `benchpin route`, name the other domains, or use --force"
        raise BenchpinError(f"{cause}, and a harness here would run without them", file=folder, fix=fix)
    notify(f"note: {cause}")
    return False


def _record(taken: Taken, by_domain: dict[str, Files], whole: list[str]) -> dict[str, Any]:
    release, is_released, _ = taken.origin
    manifest = release.manifest
    digest = None if is_released is None else release.digest
    pin = {"url": manifest.sources[taken.source].url, "commit": manifest.pinned_commit(taken.source)}
    return {
        "format_version": 1,
        "about": export_line(f"{manifest.name} {manifest.version}", digest, is_released=bool(is_released)),
        "release": {"name": manifest.name, "version": manifest.version, "manifest_sha256": digest},
        "source": {"name": taken.source, **pin},
        "patches": [name for domain in manifest.domains for name in _patches(taken, domain)],
        "domains": whole,
        "files": {
            domain: {path: None if data is None else hashlib.sha256(data).hexdigest() for path, data in files.items()}
            for domain, files in by_domain.items()
        },
    }


def _executables(taken: Taken) -> Iterator[str]:
    release = taken.origin.release
    for domain in taken.files:
        for receipt, output in release.manifest.domains[domain].outputs():
            if receipt.source == taken.source and output.stored_as[0] in release.executables:
                yield receipt.inputs[0].path


def _family_of(release: Release, domain: str) -> Family:
    return FAMILIES.get(release.manifest.domains[domain].recipe["family"], Family())
