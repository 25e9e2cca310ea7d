"""A workspace's `data/fixtures` as one side of a diff: what of it is built and fresh."""

from pathlib import Path

from benchpin.audit.making import make_release
from benchpin.build.code_files import builder_digest
from benchpin.build.data_root import DataRoot
from benchpin.build.records import BuildRecord, digests_of
from benchpin.build.registry import Registry
from benchpin.diff.sides import Edition
from benchpin.errors import BenchpinError
from benchpin.formats import v1, v2
from benchpin.params import Params, Recipe
from benchpin.runtime.store import MANIFEST
from benchpin.workspace import REPRO, Workspace
from benchpin.workspace.shipped import all_acceptances


def fresh_part(workspace: Workspace, edition: Edition) -> Edition:
    manifest = edition.manifest
    if manifest and _is_the_last_build(workspace, manifest):
        if _is_by_the_code_here(workspace, manifest):
            return edition
        if not workspace.builder_lock.read():  # It pins no code, so nothing says which would be the right one.
            edition.doubts.append(
                f"{edition.label} was built by other code than is here, which may build it otherwise"
            )
            return edition
    built: dict[str, BuildRecord] = {}
    faults: dict[str, BenchpinError] = {}
    for domain in workspace.domains:
        try:
            built |= workspace.built([domain])
        except BenchpinError as error:
            faults[domain] = error
    if not built:
        raise next(iter(faults.values()))
    files = {name: data for name, data in edition.tree.files.items() if name.partition("/")[0] in built}
    is_unedited = digests_of(built) == {name: v1.Digest.of(data) for name, data in files.items()}
    documents = completed(workspace.params, built, files, workspace.registry) if is_unedited else {}
    stale = faults.keys() & edition.domains.keys()
    unbuilt = {name: "it is out of date" if name in stale else "it has not been built" for name in faults}
    return Edition(edition.label, DataRoot(documents | files, edition.label), unbuilt=unbuilt, stale=stale)


def _is_the_last_build(workspace: Workspace, manifest: v1.Manifest) -> bool:
    """It is not, for one, while the audit stops a newer one."""
    receipts = (workspace.receipt(domain) for domain in manifest.domains)
    is_older = isinstance(manifest, v2.Manifest) and any(_is_newer_than(manifest, path) for path in receipts)
    return not is_older and is_built_from(manifest, workspace.params, workspace.registry)


def _is_by_the_code_here(workspace: Workspace, manifest: v1.Manifest) -> bool:
    if not isinstance(manifest, v2.Manifest) or manifest.builder_sha256 != builder_digest():
        return False
    try:
        workspace.built(name for name, domain in manifest.domains.items() if domain.code)
        return all(workspace.pinned_plan(name).code == domain.code for name, domain in manifest.domains.items())
    except BenchpinError:
        return False


def _is_newer_than(manifest: v2.Manifest, receipt: Path) -> bool:
    if not receipt.is_file():
        return False
    try:
        built = BuildRecord.from_json(receipt.read_bytes(), str(receipt), REPRO)
    except BenchpinError:
        return True
    return any(manifest.files.get(name) != digest for name, digest in built.files.items())


def is_built_from(manifest: v1.Manifest, params: Params, registry: Registry) -> bool:
    if manifest.domains.keys() != params.domains.keys() or manifest.max_file_bytes != params.max_file_bytes:
        return False
    for name, domain in manifest.domains.items():
        pins = params.sources_of(name).items()
        if any(key not in manifest.sources or manifest.sources[key].commit != pin.commit for key, pin in pins):
            return False
        if Recipe.from_value(domain.recipe, MANIFEST, "upgrade benchpin") != params.recipe(name):
            return False
        if isinstance(domain, v2.DomainRecord) and domain.code and registry.extensions() not in domain.code:
            return False
    return True


def completed(
    params: Params, built: dict[str, BuildRecord], files: dict[str, bytes], registry: Registry
) -> dict[str, bytes]:
    return make_release(params, built, files, registry, accepted=all_acceptances(params, built)).files
