"""Renders the notices, with the licence texts that lie beside a domain's data."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchpin.formats import v1
from benchpin.formats.names import license_file
from benchpin.formats.v1.documents import notices as notices_of_sources
from benchpin.formats.v1.markdown import escaped, fenced
from benchpin.formats.v3.export import stored_license

LICENSES_FOLDER = "licenses/"
"""The folder of a domain that holds licence texts besides its sources' own."""
_NO_FILE = "Upstream has no licence file. "


class ShippedLicence(NamedTuple):
    source: str
    upstream_path: str
    path: str


def shipped_licences(name: str, domain: v1.DomainRecord) -> Iterator[ShippedLicence]:
    for receipt, output in domain.outputs():
        if receipt.source and output.path.startswith(f"{name}/{LICENSES_FOLDER}") and receipt.is_verbatim(output):
            yield ShippedLicence(receipt.source, receipt.inputs[0].path, output.path)


def notices(manifest: v1.Manifest, read: Callable[[str], bytes]) -> bytes:
    stored = {license_file(source): stored_license(manifest, source) for source in manifest.sources}
    text = notices_of_sources(manifest, lambda name: read(stored[name])).decode()
    others = {
        (shipped.source, shipped.upstream_path): shipped.path
        for name, domain in manifest.domains.items()
        for shipped in shipped_licences(name, domain)
    }
    if others:
        text = text.replace(_NO_FILE, "")
    for (source, upstream_path), path in others.items():
        quoted = fenced(read(path).decode("utf-8-sig", "replace"))
        text += (
            f"\n## {source}: {escaped(upstream_path)}\n\nThis text lies beside the data, or above it.\n\n{quoted}\n"
        )
    return text.encode()
