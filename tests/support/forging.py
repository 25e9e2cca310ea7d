"""Edits an unpacked release, and covers the traces as a careful forger would."""

import io
import json
import shutil
import tarfile
import zipfile
from contextlib import contextmanager

from benchpin.build.data_root import DataRoot
from benchpin.disk import write_file, write_folder
from benchpin.formats import FORMATS, v1, v3, wheel_members
from benchpin.formats.v1 import Digest
from benchpin.release.assemble import add_documents
from benchpin.release.exporting import export_of
from benchpin.release.opening import open_release
from benchpin.sources.git_objects import object_id

from support.workspace import snapshot


@contextmanager
def forged_manifest(root):
    """Afterwards every rendering and digest agrees with the manifest and with the files that are there."""
    manifest = open_release(root).manifest
    yield manifest
    _write_manifest(root, manifest)


def _write_manifest(root, manifest):
    for parts in root.glob("provenance/*.parts"):
        shutil.rmtree(parts)
    files = snapshot(root)
    manifest.files = {name: Digest.of(files[name]) for name in manifest.files if name in files}
    del files["manifest.json"]
    for name, data in add_documents(manifest, DataRoot(files).read_or_empty).items():
        write_file(root / name, data)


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


def add_file(root, manifest, name, data=b"Planted."):
    write_file(root / name, data)
    manifest.files[name] = Digest.of(data)


def add_a_line(root, name):
    with forged_manifest(root):
        (root / name).write_bytes((root / name).read_bytes() + b"\n")


def remove_file(root, manifest, name):
    """Takes a file out with its receipt."""
    manifest.domains[name.partition("/")[0]].receipts.remove(receipt_of(manifest, name))
    (root / name).unlink()


def forge_json(root, name, change):
    value = json.loads((root / name).read_bytes())
    change(value)
    forge(root, name, json.dumps(value).encode())


def forge_code(wheel, name):
    """Adds a line to a module of an unpacked wheel, and makes the wheel's metadata agree."""
    root = wheel / "eval_fixtures/data"
    with forged_manifest(root) as manifest:
        path = root.parent / name
        path.write_bytes(path.read_bytes() + b"FORGED = True\n")
        manifest.code[name] = Digest.of(path.read_bytes())
    renew_metadata(wheel)


def renew_metadata(wheel):
    release = open_release(wheel)
    for name, data in wheel_members(release.manifest, release.data.files, release.code).items():
        if ".dist-info/" in name:
            write_file(wheel / name, data)


def as_export(root):
    """Makes a release what its export to a harness would be."""
    release = open_release(root)
    write_folder(root, export_of(release, "nemo", release.manifest.domains, is_released=None).data.files)


def as_format(root, version, builder="benchpin 0.0.1"):
    """Makes a release one of an earlier format, by dropping what that format does not record."""
    manifest = open_release(root).manifest
    kind = FORMATS[version].manifest
    fields = manifest.model_dump(include=set(kind.model_fields)) | {"format_version": version, "builder": builder}
    for path in root.glob("provenance/licenses/*.md"):
        name = path.relative_to(root).as_posix()
        fields["files"][name.replace(".md", ".txt")] = fields["files"].pop(name)
        path.rename(path.with_suffix(".txt"))
    for domain in fields["domains"].values():
        del domain["patches"], domain["own_steps"], domain["extensions"], domain["has_all_watched"]
        if kind is v1.Manifest:
            del domain["watched"], domain["code"]
        for receipt in domain["receipts"]:
            if receipt["source"] is None:
                receipt["outputs"][0]["schema"] = None  # Today's index does not fit an earlier schema.
    _write_manifest(root, kind.model_validate(fields))


def members_of(archive):
    with zipfile.ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def pack(path, members, modes=None):
    """Writes a tarball or a zip file, by the name."""
    modes = modes or {}
    if path.name.endswith(".tar.gz"):
        with tarfile.open(path, "w:gz", compresslevel=1) as archive:
            for name, data in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                member.mode = modes.get(name, 0o644)
                archive.addfile(member, io.BytesIO(data))
    else:
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in members.items():
                member = zipfile.ZipInfo(name)
                member.external_attr = (0o100000 | modes.get(name, 0o644)) << 16
                archive.writestr(member, data)
    return path


def carry_builder(root, sources, builder):
    """Makes a release name these files as its builder. Writes an archive of sources with them beside it."""
    with forged_manifest(root) as manifest:
        manifest.builder = "benchpin 9.0.0"
        manifest.builder_sha256 = v3.code_digest(builder)
        manifest.builder_tree = v3.git_tree_id(builder)
    members = {name: data for name, data in members_of(sources).items() if not name.startswith(v3.BUILDER_FOLDER)}
    return pack(root.parent / sources.name, members | {v3.BUILDER_FOLDER + name: builder[name] for name in builder})
