"""Turns a release's files into the rows that the page's script reads."""

from collections.abc import Iterator
from typing import Any

from benchpin.release.explain import chain_of
from benchpin.release.model import Release
from benchpin.report.room import size_of

_NO_DOMAIN = "no domain"
_URLS_SHOWN = 3


def domain_of(file: str, release: Release) -> str:
    folder, _, _ = file.partition("/")
    return folder if folder in release.domains else _NO_DOMAIN


def file_rows(release: Release) -> Iterator[tuple[dict[str, Any], int]]:
    """Yields each stored file with the size of its row, so that the list counts as the totals do."""
    manifest = release.optional_manifest
    records = manifest.domains.values() if manifest else []
    outputs = [pair for record in records for pair in record.outputs()]
    receipts = {name: (receipt, output) for receipt, output in outputs for name in output.stored_as}
    for name in sorted(release.data.files, key=lambda name: (name not in receipts, name)):
        row: dict[str, Any] = {"file": name, "domain": domain_of(name, release)}
        if manifest and name in receipts:
            row |= _origin(chain_of(manifest, *receipts[name]))
        elif manifest and row["domain"] == _NO_DOMAIN:
            row["note"] = "It documents or proves the release as a whole"
        else:
            row["note"] = "No manifest says where it is from"
        yield row, size_of(row)


def _origin(chain: dict[str, Any]) -> dict[str, Any]:
    return {
        "whole": chain["file"],
        "source": chain["source"],
        "note": None if chain["source"] else "Made here, from the domain's other files",
        "license": chain["license"],
        "urls": chain["urls"][:_URLS_SHOWN],
        "inputs": len(chain["urls"]),
        "steps": [f"{step['name']}: {step['note']}" for step in chain["steps"]] or ["copy, verbatim"],
    }
