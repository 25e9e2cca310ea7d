"""Takes a workspace's `data/fixtures` as one side of a diff: as much of it as is built and up to date."""

from dataclasses import replace

from benchpin.build.code_files import builder_digest
from benchpin.build.data_root import DataRoot
from benchpin.build.records import BuildRecord, digests_of
from benchpin.errors import BenchpinError
from benchpin.formats import v1, v2
from benchpin.release.assemble import assemble
from benchpin.release.model import Release
from benchpin.workspace import Workspace
from benchpin.workspace.acceptances import audit_with_params
from benchpin.workspace.freshness import REPRO, is_built_from
from benchpin.workspace.outputs import read_builds


def fresh_part(workspace: Workspace, on_disk: Release) -> Release:
    """Returns the folder as it is if its manifest is current, and else its fresh domains alone."""
    manifest = on_disk.optional_manifest
    if manifest and _is_of_the_last_build(workspace, manifest):
        if _is_by_the_code_here(workspace, manifest):
            return on_disk
        if not workspace.builder_lock.read():  # It pins no code, so nothing says which would be the right one.
            caveat = f"{on_disk.label} was built by other code than is here, which may build it otherwise"
            return replace(on_disk, caveats=[caveat])

    built: dict[str, BuildRecord] = {}
    errors: dict[str, BenchpinError] = {}
    for domain in workspace.domains:
        try:
            built |= read_builds(workspace, [domain])
        except BenchpinError as error:
            errors[domain] = error
    if not built:
        raise next(iter(errors.values()))
    fixtures = {name: data for domain in built for name, data in on_disk.files_of(domain).items()}
    if digests_of(built) == {name: v1.Digest.of(data) for name, data in fixtures.items()}:
        audit = audit_with_params(workspace.params, built, fixtures, workspace.registry)
        release = assemble(workspace.params, built, fixtures, audit.issues(), label=on_disk.label)
    else:  # Edited files get no manifest.
        release = Release(on_disk.label, DataRoot(fixtures, on_disk.label))
    return replace(release, stale=errors.keys() & on_disk.domains, unbuilt=errors.keys() - on_disk.domains)


def _is_of_the_last_build(workspace: Workspace, manifest: v1.Manifest) -> bool:
    """A manifest is older than the build while, for one, the audit stops a newer one from being written."""
    if manifest.format_version > 1:  # The build records of 0.1 cannot be read.
        for path in map(workspace.build_record, manifest.domains):
            if path.is_file() and not _lists_the_files_of(manifest, path.read_bytes()):
                return False
    return is_built_from(manifest, workspace.params, workspace.registry)


def _lists_the_files_of(manifest: v1.Manifest, build_record: bytes) -> bool:
    try:
        built = BuildRecord.from_json(build_record, "the build's record", REPRO)
    except BenchpinError:
        return False
    return all(manifest.files.get(name) == digest for name, digest in built.files.items())


def _is_by_the_code_here(workspace: Workspace, manifest: v1.Manifest) -> bool:
    if not isinstance(manifest, v2.Manifest) or manifest.builder_sha256 != builder_digest():
        return False
    try:
        # Only the fingerprint covers the files in `extensions/` that a release does not name.
        read_builds(workspace, [name for name, domain in manifest.domains.items() if domain.code])
        return all(workspace.pinned_plan(name).code == domain.code for name, domain in manifest.domains.items())
    except BenchpinError:
        return False
