"""Renders the README and the notices."""

from collections.abc import Callable

from benchpin.formats.names import NOTICES, README
from benchpin.formats.v1.documents import domains_section, known_issues_section, sources_section
from benchpin.formats.v1.markdown import escaped
from benchpin.formats.v2.documents import EXPORT_README, recipe_sections, section
from benchpin.formats.v3.manifest import AppliedPatch, Manifest
from benchpin.formats.v3.notices import notices
from benchpin.formats.v3.text import is_visible

_NAMES_SHOWN = 3


def documents(manifest: Manifest, read: Callable[[str], bytes]) -> dict[str, bytes]:
    return {
        EXPORT_README if manifest.export else README: _readme(manifest),
        NOTICES: notices(manifest, read),
    }


def _readme(manifest: Manifest) -> bytes:
    tree = f" and the git tree id {manifest.builder_tree}. The release's archive of sources holds that code"
    blocks = [
        f"# {manifest.name} {manifest.version}{', unreleased build' if manifest.is_unreleased_export else ''}",
        *([origin_line(manifest)] if manifest.export else []),
        f"Built by {escaped(manifest.builder)}. Do not edit these files: `benchpin verify PATH` checks them.\n"
        f"No file is over {manifest.max_file_bytes:,} bytes. The licence texts are in {NOTICES}.",
        *data_sections(manifest),
        *recipe_sections(manifest),
        "## Builder",
        f"{escaped(manifest.builder)}, whose code has the SHA-256 {manifest.builder_sha256}"
        f"{tree if manifest.builder_tree else ''}.",
        *domains_section(manifest, _as_code),
        f"Rendered from a manifest whose claims have the digest {manifest.claims_digest()}.",
    ]
    return "\n\n".join(blocks).encode() + b"\n"


def origin_line(export: Manifest) -> str:
    """Says what an export was taken from."""
    release = f"{export.name} {export.version}"
    what = f"the release {release}"
    if export.is_unreleased_export:
        what = f"an unreleased build, which may differ from any release {release}"
    if export.exported_from is None:
        return f"This is an export of a part of {what}."
    return f"This is an export of {what} (manifest SHA-256 {export.exported_from.manifest_sha256})."


def data_sections(manifest: Manifest) -> list[str]:
    """Says whose data this is, how it differs from theirs, and which of its faults are known."""
    heading, never_repaired, issues = known_issues_section(manifest)
    alterations = manifest.alterations()
    if not alterations:
        return [*sources_section(manifest), heading, never_repaired, issues]
    patches: list[list[object]] = [
        [name, patch.name, patch.file, patch.record or "", reach_of(patch), patch.reason]
        for name, domain in manifest.domains.items()
        for patch in domain.patches
    ]
    return [
        "**This is not upstream's data as it stands, so its scores may not compare with upstream's.**",
        "\n".join(f"- {escaped(line)}" for line in alterations),
        *sources_section(manifest),
        *section("Patches", ["Domain", "Patch", "File", "Record", "Touches", "Reason"], patches),
        heading,
        "These faults were found and accepted.",
        issues,
    ]


def reach_of(patch: AppliedPatch) -> str:
    """Names the scenarios that a patch touches."""
    if patch.scenarios is None:
        return "every scenario of its domain"
    more = len(patch.scenarios) - _NAMES_SHOWN
    return ", ".join(patch.scenarios[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "") or "no scenario"


def _as_code(path: str) -> str:
    return f"`{path}`" if is_visible(path) and not set(path) & set("`|<") else escaped(path)
