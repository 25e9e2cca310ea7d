"""Renders the README and the notices."""

from collections.abc import Callable

from benchpin.formats.names import NOTICES, README
from benchpin.formats.v1.documents import notices
from benchpin.formats.v1.markdown import escaped
from benchpin.formats.v2.documents import EXPORT_README, readme, section
from benchpin.formats.v3.manifest import Manifest
from benchpin.formats.v3.text import is_visible


def documents(manifest: Manifest, read: Callable[[str], bytes]) -> dict[str, bytes]:
    patches: list[list[object]] = [
        [name, patch.file, patch.record or "", patch.reason]
        for name, domain in manifest.domains.items()
        for patch in domain.patches
    ]
    more_sections = [
        *section("Patches", ["Domain", "File", "Record", "Reason"], patches),
        "## Builder",
        f"{escaped(manifest.builder)}, whose code has the SHA-256 {manifest.builder_sha256} and the git tree id "
        f"{manifest.builder_tree}. The release's archive of sources holds that code.",
    ]
    name = EXPORT_README if manifest.export else README
    return {name: readme(manifest, _as_code, more_sections), NOTICES: notices(manifest, read)}


def _as_code(path: str) -> str:
    return f"`{path}`" if is_visible(path) and not set(path) & set("`|<") else escaped(path)
