"""Edits an unpacked release, and covers the traces as a careful forger would."""

from contextlib import contextmanager

from benchpin.formats import CURRENT, read_manifest
from benchpin.formats.v1 import Digest
from benchpin.sources.git_objects import object_id


@contextmanager
def forged_manifest(root):
    """Afterwards every rendering and digest agrees with the manifest and with the files that are there."""
    manifest = read_manifest((root / "manifest.json").read_bytes())
    yield manifest
    documents = CURRENT.documents(manifest, lambda name: (root / name).read_bytes() if (root / name).exists() else b"")
    for name, text in documents.items():
        (root / name).write_bytes(text)
    manifest.files = {name: Digest.of((root / name).read_bytes()) for name in manifest.files if (root / name).exists()}
    (root / "manifest.json").write_bytes(manifest.to_json())


def forge(root, name, data):
    """Replaces a file, or with None removes it. A name that begins with `../` is of the wheel's code."""
    path = root / name
    old = Digest.of(path.read_bytes()) if path.exists() else None
    with forged_manifest(root) as manifest:
        inputs = [item for domain in manifest.domains.values() for each in domain.receipts for item in each.inputs]
        for item in [*inputs, *(source.license_text for source in manifest.sources.values())]:
            if item and old and data is not None and item.sha256 == old.sha256:
                item.oid, item.sha256, item.size = object_id("blob", data), Digest.of(data).sha256, len(data)
        path.unlink() if data is None else path.write_bytes(data)
        listed = manifest.code if name.startswith("../") else manifest.files
        listed[name.removeprefix("../")] = Digest.of(data or b"")
    if data is not None and path.read_bytes() != data:  # A document, which was just rendered again.
        path.write_bytes(data)
        manifest.files[name] = Digest.of(data)
        (root / "manifest.json").write_bytes(manifest.to_json())


def receipt_of(manifest, path):
    return next(
        receipt for receipt, output in manifest.domains[path.partition("/")[0]].outputs() if output.path == path
    )
