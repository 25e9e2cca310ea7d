"""Takes a workspace's `data/fixtures` as one side of a diff: as much of it as is built and up to date."""

from dataclasses import replace

from benchpin.build.data_root import DataRoot
from benchpin.build.records import BuildRecord, digests_of
from benchpin.errors import BenchpinError
from benchpin.formats import v1
from benchpin.release.assemble import assemble
from benchpin.release.model import Release, recorded_code
from benchpin.verify.rebuild import is_by_this_benchpin
from benchpin.workspace import Workspace
from benchpin.workspace.acceptances import audit_with_params
from benchpin.workspace.freshness import is_built_from
from benchpin.workspace.outputs import documented_release, read_builds


def fresh_part(workspace: Workspace, on_disk: Release) -> Release:
    """Returns the folder as it is if the next stage would take its manifest, and else its fresh domains alone."""
    built: dict[str, BuildRecord] = {}
    errors: dict[str, BenchpinError] = {}
    for domain in workspace.domains:
        try:
            built |= read_builds(workspace, [domain])
        except BenchpinError as error:
            errors[domain] = error
    if not built:
        return _by_its_manifest_alone(workspace, on_disk, otherwise=next(iter(errors.values())))
    if not errors and _is_documented(workspace, built, on_disk):
        return on_disk

    fixtures = {name: data for domain in built for name, data in on_disk.files_of(domain).items()}
    if digests_of(built) == {name: v1.Digest.of(data) for name, data in fixtures.items()}:
        audit = audit_with_params(workspace.params, built, fixtures, workspace.registry)
        release = assemble(workspace.params, built, fixtures, audit.issues(), label=on_disk.label)
    else:  # Edited files get no manifest.
        release = Release(on_disk.label, DataRoot(fixtures, on_disk.label))
    return replace(release, stale=errors.keys() & on_disk.domains, unbuilt=errors.keys() - on_disk.domains)


def _is_documented(workspace: Workspace, built: dict[str, BuildRecord], on_disk: Release) -> bool:
    fixtures = {name: on_disk.data.files.get(name, b"") for name in digests_of(built)}  # The diff shows a lost one.
    try:
        documented_release(workspace, built, fixtures)
    except BenchpinError:
        return False
    return True


def _by_its_manifest_alone(workspace: Workspace, on_disk: Release, otherwise: BenchpinError) -> Release:
    """Accepts a folder with no fresh build records if it was fetched without them, or an older benchpin built it."""
    manifest = on_disk.optional_manifest
    if manifest is None or not is_built_from(manifest, workspace.params, workspace.registry, workspace.root):
        raise otherwise
    if is_by_this_benchpin(manifest) and not recorded_code(*manifest.domains.values()):
        if any(workspace.build_record(domain).exists() for domain in manifest.domains):
            raise otherwise
        workspace.builder_lock.check([])
        return on_disk
    if workspace.builder_lock.read():
        raise otherwise
    # The workspace pins no code, so nothing says which would be the right one.
    caveat = f"{on_disk.label} was built by other code than is here, which may build it otherwise"
    return replace(on_disk, caveats=[caveat])
