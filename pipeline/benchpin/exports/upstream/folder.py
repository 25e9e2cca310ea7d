"""Knows the folder that an export goes into: whether it may, and what earlier exports and runs left there."""

from pathlib import Path
from typing import Any

from benchpin.disk import under
from benchpin.errors import BenchpinError, Mismatch, some
from benchpin.exports import OR_FORCE
from benchpin.families import FAMILIES
from benchpin.formats.manifest import Manifest
from benchpin.runtime.errors import BadRun
from benchpin.runtime.runs.exported import ExportedFolder
from benchpin.sources.git_objects import is_object
from benchpin.workspace.builder_lock import BUILDER_LOCK


def check_is_no_workspace(folder: Path) -> None:
    path = folder.resolve()
    for home in (path, *(parent.parent for parent in (path, *path.parents) if parent.name == "data")):
        if (home / BUILDER_LOCK).is_file():
            raise BenchpinError("this is a workspace, or its data", file=folder, fix="name a folder of its own")


def check_is_at_the_pin(folder: Path, manifest: Manifest, source: str) -> None:
    """A folder that has most of upstream's scoring code is a checkout, and other code there gives other scores."""
    domains = [domain for domain in manifest.domains.values() if domain.recipe["source"] == source]
    # The prompts' files are watched too, and an export may have patched them.
    taken = {item.path for domain in domains for receipt in domain.receipts for item in receipt.inputs}
    watched = {path: oid for domain in domains for path, oid in domain.watched.items() if path not in taken}
    present = {path: under(folder, path).read_bytes() for path in watched if under(folder, path).is_file()}

    def is_the_pins(path: str) -> bool:
        forms = (present[path], present[path].replace(b"\r\n", b"\n"))
        return any(is_object("blob", watched[path], data) for data in forms)

    if len(present) > len(watched) / 2 and (others := [path for path in present if not is_the_pins(path)]):
        cause = f"its scoring code is not that of the pinned commit: {some(others, 3)}"
        raise Mismatch(cause, file=folder, fix=f"check out {manifest.pinned_commit(source)} there{OR_FORCE}")


def last_export(folder: Path, source: str, *, force: bool) -> ExportedFolder:
    try:
        last = ExportedFolder(folder)
    except BadRun as error:
        if not force:
            raise Mismatch(error.args[1], file=error.args[0], fix=f"restore it{OR_FORCE}") from None
        return ExportedFolder(folder, {})
    if last.source not in (None, source) and not force:
        cause = f"it holds an export of the source {last.source}, which this one would delete"
        raise Mismatch(cause, file=folder, fix=f"name another folder{OR_FORCE}")
    return last


def with_what_stays(record: dict[str, Any], last: ExportedFolder, folder: Path) -> dict[str, Any]:
    """Adds to a record the other domains of the last export, and what the runs in the folder were made on."""
    whole = {domain: since for domain in last.domains if (since := last.whole_since(domain)) is not None}
    files = record["files"]
    domains = record["domains"]
    if last.source == record["source"]["name"]:
        if last.release == record["release"]:
            domains = sorted({*domains, *(domain for domain in whole if domain not in files)})
        files = dict(sorted((last.files | files).items()))
    earlier = last.earlier_runs
    # Results name no version, so that is written down before the data changes.
    if (last.release, list(whole)) != (record["release"], domains):
        known = {run for group in earlier for run in group["runs"]}
        if runs := sorted({run for family in FAMILIES.values() for run in family.runs_in(folder)} - known):
            earlier = [*earlier, {"release": last.release, "whole_since": whole, "runs": runs}]
    return record | {"files": files, "domains": domains, "earlier_runs": earlier}
