"""Checks each member of an archive of sources against the release that it comes with."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from benchpin.errors import BenchpinError
from benchpin.formats.digests import code_digest
from benchpin.formats.manifest import Manifest, SourcesIndex, digests
from benchpin.formats.names import BUILDER_FOLDER, EXTENSIONS_FOLDER, README, proof_file
from benchpin.release.archives.reading import MemberChecks, zip_members
from benchpin.release.model import Release, has_its_extensions
from benchpin.release.scaffolds import package_code
from benchpin.runtime import FixtureError
from benchpin.sources.archive import SOURCES_INDEX, decoded, read_index
from benchpin.sources.folder import git_tree_id
from benchpin.sources.git_objects import is_object

# Upstream's files may be many times the size of what is made from them. Only one is in memory at a time.
_LIMIT_FACTOR = 8


@dataclass
class SourcesCheck:
    damage: list[str] = field(default_factory=list)
    """The faults that would be faults beside any release."""
    mismatches: list[str] = field(default_factory=list)
    """The faults that a sound archive of another release could show too."""
    builder: dict[str, bytes] = field(default_factory=dict)
    extensions: dict[str, bytes] = field(default_factory=dict)
    """The builder and the extensions are each empty, unless they are the code that the manifest names."""


def check_sources(path: Path, release: Release) -> SourcesCheck:
    found = SourcesCheck()
    manifest = release.manifest
    try:
        index = read_index(path)
        found.damage += _member_faults(path, index, found)
    except BenchpinError as error:
        return SourcesCheck(damage=[": ".join(filter(None, [error.place, error.cause]))])
    for oid, text in index.objects.items():
        if not any(is_object(kind, oid, decoded(text)) for kind in ("tree", "commit", "blob")):
            found.damage.append(f"the object {oid} in {SOURCES_INDEX} does not hash to its id")
    found.mismatches += _input_faults(index, manifest)
    found.mismatches += _object_faults(index, release)
    if not _is_its_builder(found.builder, manifest):
        found.mismatches.append(f"{BUILDER_FOLDER} is not the builder that the manifest names")
        found.builder = {}
    if not _are_its_extensions(found.extensions, manifest):
        found.mismatches.append(f"{EXTENSIONS_FOLDER} is not the code that the manifest names")
        found.extensions = {}
    return found


def _member_faults(path: Path, index: SourcesIndex, found: SourcesCheck) -> Iterator[str]:
    """Reads every member, and puts the code among them into `found`."""
    unseen = {name: oid for oid, name in index.files.items()}
    if len(unseen) < len(index.files):
        yield f"{SOURCES_INDEX} gives one member for two files"
    checks = MemberChecks(path, limit_factor=_LIMIT_FACTOR)
    with checks.reading(), path.open("rb") as stream:
        for name, mode, data in zip_members(stream, checks):
            if mode & ~0o664:
                yield f"{name} has the mode {mode:o}"
            if name.startswith(BUILDER_FOLDER):
                found.builder[name.removeprefix(BUILDER_FOLDER)] = data
            elif name.startswith(EXTENSIONS_FOLDER):
                found.extensions[name.removeprefix(EXTENSIONS_FOLDER)] = data
            elif name in unseen:
                oid = unseen.pop(name)
                if not is_object("blob", oid, data):
                    yield f"{name} is not the blob {oid}, as which {SOURCES_INDEX} lists it"
            elif name != SOURCES_INDEX:
                yield f"{name} is not listed in {SOURCES_INDEX}"
    yield from (f"{name} is missing" for name in unseen)


def _input_faults(index: SourcesIndex, manifest: Manifest) -> Iterator[str]:
    """A file that upstream has at two paths is held once, at either."""
    receipts = (receipt for domain in manifest.domains.values() for receipt in domain.receipts)
    inputs = {f"{receipt.source}/{item.path}": item.oid for receipt in receipts for item in receipt.inputs}
    for name, source in manifest.sources.items():
        if source.license_text:
            inputs[f"{name}/{source.license_text.path}"] = source.license_text.oid
    yield from (f"{name} is no input of this release" for oid, name in index.files.items() if inputs.get(name) != oid)
    yield from (f"it does not hold {name}" for name, oid in inputs.items() if oid not in index.files)


def _object_faults(index: SourcesIndex, release: Release) -> Iterator[str]:
    sources = release.manifest.sources
    from_listings = {source.commit for source in sources.values() if source.proof == "listing"}
    yield from (f"the listing of {commit} is not this release's" for commit in index.listings.keys() - from_listings)
    if from_listings:  # Such a source has no proof, which would name its objects.
        return
    with suppress(FixtureError, LookupError, TypeError):  # `verify` reports a broken proof.
        in_proofs = {oid for name in sources for oid in release.data.load(proof_file(name))["objects"]}
        yield from (f"the object {oid} is not this release's" for oid in sorted(index.objects.keys() - in_proofs))


def _is_its_builder(files: dict[str, bytes], manifest: Manifest) -> bool:
    if not manifest.format.carries_its_builder:
        return not files
    has_its_version = manifest.builder.partition(" ")[2].encode() in files.get("__init__.py", b"")
    has_its_ids = (code_digest(files), git_tree_id(files)) == (manifest.builder_sha256, manifest.builder_tree)
    has_its_runtime = bool(manifest.export) or digests(package_code({}, files)) == manifest.library
    return has_its_version and has_its_ids and has_its_runtime


def _are_its_extensions(files: dict[str, bytes], manifest: Manifest) -> bool:
    if not (manifest.builder_tree and manifest.other_code):
        return not files
    named = manifest.published_extensions if manifest.format.is_current else files.keys() - {README}
    return files.keys() == set(named) and all(has_its_extensions(each, files) for each in manifest.domains.values())
