"""Edits an unpacked release, and covers the traces as a careful forger would."""

import io
import json
import shutil
import tarfile
import zipfile
from contextlib import contextmanager

from benchpin.build.code_files import builder_files
from benchpin.build.data_root import DataRoot
from benchpin.disk import write_file, write_folder
from benchpin.formats.digests import code_digest
from benchpin.formats.earlier import _ADDED
from benchpin.formats.manifest import Digest
from benchpin.formats.names import BUILDER_FOLDER
from benchpin.formats.packing import wheel_members, with_documents
from benchpin.readers.json_format import write_json
from benchpin.release.exporting import export_of
from benchpin.release.model import open_release
from benchpin.runtime.places import select
from benchpin.sources.folder import git_tree_id
from benchpin.sources.git_objects import object_id

from support.workspace import snapshot


@contextmanager
def forged_manifest(root):
    """Afterwards every rendering and digest agrees with the manifest and with the files that are there."""
    release = open_release(root)
    manifest = release.manifest
    yield manifest
    _write_manifest(root, as_stored(manifest, release.stored_manifest))


@contextmanager
def forged_json_of_the_manifest(root):
    stored = open_release(root).stored_manifest
    yield stored
    _write_manifest(root, stored)


def as_stored(manifest, before):
    """Returns the JSON of a manifest in its own format, which has no key of a later one."""
    stored = manifest.model_dump()
    for version in range(manifest.format_version + 1, 5):
        for path, added in _ADDED[version].items():
            for holder in [value for _, value in select(stored, path)] if path else [stored]:
                for key in added:
                    holder.pop(key, None)
    if manifest.format.is_current:
        return stored
    stored |= {key: before.get(key, "0" * 64) for key in ("prompt_layout", "runtime") if key in before}
    return {key: stored[key] for key in [*before, *stored] if key in stored}


def _write_manifest(root, stored):
    for parts in root.glob("provenance/*.parts"):
        shutil.rmtree(parts)
    files = snapshot(root)
    stored["files"] = {name: Digest.of(files[name]).model_dump() for name in stored["files"] if name in files}
    del files["manifest.json"]
    for name, data in with_documents(stored, DataRoot(files).read_or_empty).items():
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
        stored = json.loads((root / "manifest.json").read_bytes())
        stored["files"][name] = Digest.of(data).model_dump()
        (root / "manifest.json").write_bytes(write_json(stored))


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
    manifest.format_version, manifest.builder, manifest.builder_sha256 = version, builder, "0" * 64
    for path in root.glob("provenance/licenses/*.md"):
        name = path.relative_to(root).as_posix()
        manifest.files[name.replace(".md", ".txt")] = manifest.files.pop(name)
        path.rename(path.with_suffix(".txt"))
    _write_manifest(root, as_stored(manifest, {}))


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
    runtime = {name: data for name, data in builder_files().items() if name.startswith("runtime/")}
    builder = {name: data for name, data in (runtime | builder).items() if builder and data is not None}
    with forged_manifest(root) as manifest:
        manifest.builder = "benchpin 9.0.0"
        manifest.builder_sha256 = code_digest(builder)
        manifest.builder_tree = git_tree_id(builder)
    members = {name: data for name, data in members_of(sources).items() if not name.startswith(BUILDER_FOLDER)}
    return pack(root.parent / sources.name, members | {BUILDER_FOLDER + name: builder[name] for name in builder})
