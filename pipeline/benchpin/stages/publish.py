"""data/fixtures/, data/scenarios/ and data/upstream/ -> data/dist/"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchpin.build.code_files import builder_files
from benchpin.build.data_root import DataRoot
from benchpin.disk import remove, write_file
from benchpin.errors import Mismatch
from benchpin.formats.manifest import Input, Manifest
from benchpin.formats.names import BUILDER_FOLDER, CHECKSUMS, CROISSANT, EXTENSIONS_FOLDER
from benchpin.formats.packing import wheel_members
from benchpin.params import PARAMS_FILE
from benchpin.release.archives.reading import check_readable
from benchpin.release.archives.writing import pack_sources, pack_tarball, pack_wheel
from benchpin.release.attestation import library_versions, render_checksums, render_croissant, render_statement
from benchpin.release.model import open_release
from benchpin.release.scaffolds import UNUSABLE, unusable
from benchpin.runtime import Scenario
from benchpin.runtime.catalog import domains_of, make_scenario, names_of
from benchpin.runtime.listing import Listing
from benchpin.runtime.loading import patched
from benchpin.verify.contents import check_contents
from benchpin.workspace import Workspace
from benchpin.workspace.dist_folder import keep_only_this_version
from benchpin.workspace.freshness import read_builds, read_pull, read_release, read_unedited
from benchpin.workspace.versions import tags
from benchpin.workspace.versions.dvc_storage import make_pulls_verify
from benchpin.workspace.versions.fresh_clone import check_none_is_ignored


def publish(workspace: Workspace) -> list[Path]:
    """Returns the archives. None is written unless it passes `verify`, and a harness can use every scenario."""
    names = workspace.names
    built = read_builds(workspace, workspace.domains)
    release = read_release(workspace, built)
    manifest = release.manifest
    members = wheel_members(manifest, release.data.files, release.code)
    check_readable(members, names.wheel)
    build_code = _build_code(workspace, manifest)
    check_readable(build_code, names.sources)
    check_none_is_ignored(workspace.root, manifest)
    _check_the_version_is_free(workspace, release.digest)
    make_pulls_verify(workspace.root)
    pulls = {domain: read_pull(workspace, workspace.plan(domain)) for domain in built}

    def read_input(domain: str, source: str, item: Input) -> bytes:
        return read_unedited(workspace.upstream / domain, pulls[domain].stored_name(source, item.path), item)

    with ThreadPoolExecutor(3) as pool:  # zlib lets other threads run, so the checks go on beside it.
        packing = {
            names.tarball: pool.submit(pack_tarball, manifest, release.data.files),
            names.wheel: pool.submit(pack_wheel, manifest, members),
            names.sources: pool.submit(pack_sources, built, read_input, build_code),
        }
        verdict = check_contents(open_release(members, "the new release"), check_schemas=False)
        if verdict.problems:
            file, message = verdict.problems[0]
            raise Mismatch(message, file=file, fix="run `dvc repro --force`")
        smoke_test(release.data.files)
    archives = {name: packed.result() for name, packed in packing.items()}
    files = {
        **archives,
        names.statement: render_statement(manifest, release.digest, archives, library_versions()),
        CROISSANT: render_croissant(manifest, built, archives[names.tarball]),
    }
    for name, data in (files | {CHECKSUMS: render_checksums(files)}).items():
        write_file(workspace.dist / name, data)
    keep_only_this_version(workspace)
    return [workspace.dist / name for name in archives]


def _build_code(workspace: Workspace, manifest: Manifest) -> dict[str, bytes]:
    """Returns the code that the archive of sources carries, by its names there."""
    code = {BUILDER_FOLDER + name: data for name, data in builder_files().items()}
    for name in manifest.published_extensions:
        code[EXTENSIONS_FOLDER + name] = workspace.registry.extensions.files[name]
    return code


def _check_the_version_is_free(workspace: Workspace, digest: str) -> None:
    version = workspace.params.version
    tag = tags.released(workspace.root, workspace.params.name).get(version)
    if tag and tag.digest not in (None, digest):
        for name in workspace.names.published:
            remove(workspace.dist / name)  # As DVC does before the stage. They may have the other bytes too.
        cause = f"version {version} was already released with other bytes, as {tag.name}"
        raise Mismatch(
            cause, file=PARAMS_FILE, fix="run `benchpin bump`, which sets the version that the change demands"
        )


def smoke_test(files: Mapping[str, bytes]) -> None:
    """Raises a Mismatch if a harness could not use one of the scenarios in these files."""
    store = DataRoot(files, "of the new release", strict=True)
    names_of(store)
    for domain in domains_of(store):
        seeded: set[str] = set()
        for name, entry in Listing.of(store, domain).entries.items():
            try:
                scenario = make_scenario(store, domain, name)
                _use(scenario)
                seeds = entry["seeds"]
                has_own_patch = any("patch" in seed for seed in seeds.values())
                if has_own_patch or repr(seeds) not in seeded:
                    seeded.add(repr(seeds))
                    _seed(scenario, store)
            except UNUSABLE as error:
                raise unusable(domain, name, error) from error


def _use(scenario: Scenario) -> None:
    """`scaffold` has rendered its prompts already, for their digest."""
    for attribute in (
        "record",
        "input",
        "expected",
        "messages",
        "right_choices",
        "tool_schemas",
        "splits",
        "files",
        "voice",
    ):
        getattr(scenario, attribute)
    scenario.score()


def _seed(scenario: Scenario, store: DataRoot) -> None:
    for side in ("agent", "user"):
        state: dict[str, Any] = {}
        scenario.setup_shared_state(state, side)
        if "db_path" in state:
            patched(store.shared_db(state["db_path"]), state.get("db_patch") or {})
