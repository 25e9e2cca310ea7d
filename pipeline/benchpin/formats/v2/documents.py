"""Renders the README, the notices and the wheel's metadata."""

from collections import Counter
from collections.abc import Callable

from benchpin.formats.names import NOTICES, README, package_of
from benchpin.formats.v1.documents import (
    PathWriter,
    domains_section,
    known_issues_section,
    notices,
    paths_as_in,
    sources_section,
)
from benchpin.formats.v1.markdown import escaped, table
from benchpin.formats.v2.manifest import Manifest

EXPORT_README = "PROVENANCE.md"
"""In a harness's folder, the README is the harness's own."""


def documents(manifest: Manifest, read: Callable[[str], bytes]) -> dict[str, bytes]:
    name = EXPORT_README if manifest.export else README
    return {name: readme(manifest, paths_as_in(name, read)), NOTICES: notices(manifest, read)}


def wheel_metadata(manifest: Manifest) -> bytes:
    return (
        f"Metadata-Version: 2.4\nName: {manifest.name}\nVersion: {manifest.version}\n"
        "Summary: Pinned, verifiable test data for evaluating agents.\n"
        f"License-File: {NOTICES}\nRequires-Python: >=3.11\nDescription-Content-Type: text/markdown\n\n"
        f"The sources of the data are listed in `{package_of(manifest.name)}/data/{README}`.\n"
    ).encode()


def readme(manifest: Manifest, as_code: PathWriter) -> bytes:
    blocks = [
        f"# {manifest.name} {manifest.version}",
        f"Built by {escaped(manifest.builder)}. Do not edit these files: `benchpin verify PATH` checks them.\n"
        f"No file is over {manifest.max_file_bytes:,} bytes. The licence texts are in {NOTICES}.",
        *sources_section(manifest),
        *known_issues_section(manifest),
        *recipe_sections(manifest),
        *domains_section(manifest, as_code),
        f"Rendered from a manifest whose claims have the digest {manifest.claims_digest()}.",
    ]
    return "\n\n".join(blocks).encode() + b"\n"


def recipe_sections(manifest: Manifest) -> list[str]:
    return [
        *section("Warnings", ["Domain", "Rule", "Findings"], _warnings(manifest)),
        *section("Left out", ["Domain", "What", "Reason"], _left_out(manifest)),
        *section("Plugins and extensions", ["Domain", "Name", "Package", "SHA-256"], _code(manifest)),
    ]


def section(title: str, header: list[str], rows: list[list[object]]) -> list[str]:
    return [f"## {title}", table(header, [[escaped(cell) for cell in row] for row in rows])] if rows else []


def _warnings(manifest: Manifest) -> list[list[object]]:
    counts = Counter((warning.domain, warning.rule) for warning in manifest.warnings)
    return [[domain, rule, count] for (domain, rule), count in counts.items()]


def _left_out(manifest: Manifest) -> list[list[object]]:
    rows: list[list[object]] = []
    for name, domain in manifest.domains.items():
        entries = domain.recipe.get("leave_out")
        if not isinstance(entries, list):
            continue
        for entry in entries:
            if isinstance(entry, dict):
                what = ", ".join(f"{key} {entry[key]}" for key in ("record", "file", "line") if entry.get(key))
                rows.append([name, what, entry.get("reason")])
    return rows


def _code(manifest: Manifest) -> list[list[object]]:
    rows: list[list[object]] = []
    for name, domain in manifest.domains.items():
        rows += [[name, code.name, code.package, code.sha256] for code in domain.code]
    return rows
