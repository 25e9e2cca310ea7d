from benchpin.provenance.documents import render_readme
from benchpin.provenance.manifest import Manifest
from benchpin.provenance.receipts import Digest
from benchpin.sources.git_objects import object_id


def forge(root, name, data):
    """Replaces a file, or with None removes it, and covers the traces as a careful forger would."""
    path, text = root / name, (root / "manifest.json").read_text()
    if data is not None and path.exists():
        old, new = path.read_bytes(), Digest.of(data)
        text = text.replace(object_id("blob", old), object_id("blob", data)).replace(Digest.of(old).sha256, new.sha256)
    manifest = Manifest.from_json(text.encode(), "", "")
    inputs = [item for domain in manifest.domains.values() for receipt in domain.receipts for item in receipt.inputs]
    for item in [*inputs, *(source.license_text for source in manifest.sources.values())]:
        if item and data is not None and item.sha256 == Digest.of(data).sha256:
            item.size = len(data)
    for file, content in {"README.md": render_readme(manifest), name: data}.items():
        if content is None:
            (root / file).unlink()
            del manifest.files[file]
        else:
            (root / file).write_bytes(content)
            manifest.files[file] = Digest.of(content)
    (root / "manifest.json").write_bytes(manifest.to_json())
