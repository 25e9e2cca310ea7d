"""Runs a release's recipes again on proven inputs, as far as the code at hand allows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Any

from benchpin.build import cap
from benchpin.build.code_files import EXTENSIONS, builder_digest
from benchpin.build.data_root import DataRoot
from benchpin.build.domain import pull_and_build, run_mappings
from benchpin.build.mapping import files_in
from benchpin.build.patching import apply_patches
from benchpin.build.plan import BuildPlan, PlannedMapping, make_plan
from benchpin.build.pull import pull_domain
from benchpin.build.records import BuildRecord
from benchpin.build.registry import (
    BUILTIN_STEPS,
    CodeFailed,
    CodeMissing,
    CodeNotAllowed,
    Registry,
    foreign_steps,
    is_builtin_step,
)
from benchpin.errors import BenchpinError, some
from benchpin.families import FAMILIES, Family
from benchpin.formats.manifest import LOCAL, DomainRecord, Manifest
from benchpin.formats.packing import is_own_document, with_documents
from benchpin.params import PARAMS_FILE, Params, Recipe, Source, load_params
from benchpin.params.loading import checked_params
from benchpin.release.assemble import Candidate
from benchpin.release.exporting import export_of
from benchpin.release.model import Release, has_its_extensions
from benchpin.release.scaffolds import SCENARIOS, package_code
from benchpin.runtime.places import dotted
from benchpin.runtime.store import MANIFEST
from benchpin.sources.snapshot import published_url


@dataclass
class Rebuilt:
    """What came out of a rebuild. A builder that a release carries hands this over, so its fields may only grow."""

    files: dict[str, bytes] = field(default_factory=dict)
    """The data root."""
    code: dict[str, bytes] = field(default_factory=dict)
    """The wheel's package."""
    by_shipped_steps: list[str] = field(default_factory=list)
    """The files that built-in steps alone made from upstream's."""
    gaps: list[str] = field(default_factory=list)
    """The reasons why parts of the release were not built again."""
    has_failed: bool = False
    """Whether a gap is due to an error, and not to code that is missing or not allowed."""
    other_code: list[str] = field(default_factory=list)
    """The plugins and extensions that ran, and are not the code that the manifest names."""
    unlisted_errors: list[str] = field(default_factory=list)
    """The errors that the audit finds, and the release does not list."""


def is_by_this_benchpin(manifest: Manifest) -> bool:
    return manifest.builder_sha256 == builder_digest()


def names_other_code(manifest: Manifest) -> bool:
    """Whether building a release again could import a plugin or an extension. A recipe that is not valid could."""
    try:
        recipes = [Recipe.from_value(domain.recipe, MANIFEST, "") for domain in manifest.domains.values()]
    except BenchpinError:
        return True
    calls = [call for recipe in recipes for mapping in recipe.files for call in mapping.calls()]
    return any(recipe.family not in FAMILIES for recipe in recipes) or not all(starmap(is_builtin_step, calls))


def rebuild_release(release: Release, archive: Path | None, registry: Registry) -> Rebuilt:
    """Builds a release again from its archive of sources, or with none from upstream."""
    manifest = release.manifest
    params = _recorded_params(manifest, None if archive else registry.workspace)
    schemas = {path: schema for domain in manifest.domains.values() for path, schema in domain.schemas.items()}
    registry = replace(registry, schemas=schemas)
    rebuilt = Rebuilt()
    built: dict[str, BuildRecord] = {}
    for domain in sorted(manifest.domains):
        if record := _rebuild_domain(params, manifest, domain, archive, registry, rebuilt):
            built[domain] = record
            rebuilt.by_shipped_steps += made_by_builtin_steps([record.record])
        if record is None or not manifest.format.has_our_wording:
            files = run_builtin_steps(params, manifest, domain, registry.workspace, archive)
            rebuilt.files |= files
            rebuilt.by_shipped_steps += files

    candidate = Candidate(params, built, dict(rebuilt.files), registry, is_current=False)
    if rebuilt.gaps:
        rebuilt.code = package_code(candidate.scaffolds.modules)
        del rebuilt.code[f"{SCENARIOS}/__init__.py"]  # It speaks of every domain.
        return rebuilt

    rebuilt.unlisted_errors = [finding.message for finding in candidate.audit.findings if finding.blocks]
    ours = candidate.release()
    if release.export:  # One that names its release is rebuilt as that release, and never comes here.
        ours = export_of(ours, release.export, built, is_released=None)
    rebuilt.files = dict(ours.data.files)
    rebuilt.code = ours.code
    if manifest.format.is_current and not is_by_this_benchpin(manifest):
        rebuilt.files = _in_its_builders_name(ours, release)
    return rebuilt


def as_exported(rebuilt: Rebuilt, export: Release) -> Rebuilt:
    """Takes from the rebuild of a release what this export of it should hold."""
    manifest = export.manifest
    assert manifest.export and manifest.exported_from
    if MANIFEST not in rebuilt.files:  # Only a part was built again.
        return replace(rebuilt, files={name: data for name, data in rebuilt.files.items() if name in manifest.files})
    whole = Release(export.label, DataRoot(rebuilt.files))
    ours = export_of(whole, manifest.export, manifest.domains, is_released=manifest.exported_from.is_released)
    return replace(rebuilt, files=dict(ours.data.files))


def _rebuild_domain(
    params: Params, manifest: Manifest, domain: str, archive: Path | None, registry: Registry, rebuilt: Rebuilt
) -> BuildRecord | None:
    """Adds a domain's files to `rebuilt`. If that takes other code than is here, it adds the reason instead."""
    recorded = manifest.domains[domain].code
    other_code: list[str] = []
    try:
        plan = make_plan(params, domain, registry, manifest.domains[domain].declared_patches)
        plan = replace(plan, format=manifest.format)
        other_code = _other_code(plan, manifest.domains[domain])
        rebuilt.other_code = list(dict.fromkeys([*rebuilt.other_code, *other_code]))
        # Its tags and branches may have moved since, and that says nothing about its commits.
        built, files = pull_and_build(plan, archive, check_refs=False)
    except CodeNotAllowed as error:
        rebuilt.gaps.append(f"{error.cause}; {error.fix}")
        return None
    except CodeMissing as error:
        packages = some(dict.fromkeys(code.package for code in recorded)) or "the benchpin that built it"
        rebuilt.gaps.append(f"code is missing here ({error.cause}); it takes {packages}")
        return None
    except BenchpinError as error:
        # A plugin that fails here may lack a file or a library, which says nothing against the release.
        if is_by_this_benchpin(manifest) and not other_code and not isinstance(error, CodeFailed):
            raise
        rebuilt.has_failed = True
        rebuilt.gaps.append(f"the code here cannot build {domain} ({error.summary})")
        return None
    rebuilt.files |= files
    return built


def _other_code(plan: BuildPlan, domain: DomainRecord) -> list[str]:
    """Returns the packages in which the code that a recipe finds here differs from what the manifest names."""
    if not plan.code:
        return []
    recorded = domain.code
    differing = [code for code in (*recorded, *plan.code) if (code in recorded) != (code in plan.code)]
    packages = [code.package for code in differing if code.package != EXTENSIONS]
    return packages if has_its_extensions(domain, plan.registry.extensions.files) else [*packages, EXTENSIONS]


def _in_its_builders_name(ours: Release, theirs: Release) -> dict[str, bytes]:
    """Equal bytes are proof, whoever made them. So only the digests of the builder and its runtime are taken over.

    A wheel holds that runtime, and there each file of it is compared with ours.
    """
    builder = theirs.manifest.model_dump(include={"builder", "builder_sha256", "builder_tree"})
    generated = {name: digest for name, digest in ours.manifest.code.items() if name not in ours.manifest.library}
    code = {name: digest.model_dump() for name, digest in sorted((generated | theirs.manifest.library).items())}
    files = {name: data for name, data in ours.data.files.items() if not is_own_document(name)}
    return files | with_documents(ours.stored_manifest | builder | {"code": code}, DataRoot(files).read_or_empty)


def _recorded_params(manifest: Manifest, workspace: Path | None) -> Params:
    """Returns the params that a manifest records, with any local copies that a workspace has of its sources."""
    here: Mapping[str, Source] = {}
    if workspace and (workspace / PARAMS_FILE).is_file():
        here = load_params(workspace).sources
    sources = {}
    for name, source in manifest.sources.items():
        commit = manifest.pinned_commit(name)
        sources[name] = source.model_dump(exclude={"license_text"}) | {"commit": commit}
        if vouch := manifest.pin(name).vouch:
            sources[name]["compares"] = vouch.model_dump() | {"commit": commit}
        if name in here and source.url in (here[name].url, published_url(here[name].url)):
            sources[name] |= {"url": here[name].url, "checkout": here[name].checkout}
        elif workspace and source.url == LOCAL:
            cause = f"its source {name} lay on its publisher's machine, so there is no upstream to pull from"
            raise BenchpinError(cause, fix="name the release's archive of sources with --sources")
    settings = manifest.model_dump(include={"name", "version", "max_file_bytes", "accepted"})
    domains = {name: domain.recipe for name, domain in manifest.domains.items()}
    return checked_params(settings | {"format_version": 1, "sources": sources, "domains": domains}, MANIFEST, dotted)


def made_by_builtin_steps(domains: Iterable[DomainRecord]) -> set[str]:
    """Returns the stored files that, by their receipts, came from upstream through built-in steps alone."""
    files: set[str] = set()
    for domain in domains:
        for receipt, output in domain.outputs():
            if receipt.source and not foreign_steps(receipt):
                files.update(output.stored_as)
    return files


def run_builtin_steps(
    params: Params, manifest: Manifest, domain: str, root: Path, archive: Path | None
) -> dict[str, bytes]:
    """Runs those mappings of a recipe that name only built-in steps, and returns the files as they are stored."""
    recipe = params.recipe(domain)
    family = _AsRecorded(manifest.domains[domain])
    mappings = []
    for mapping in recipe.files:
        calls = mapping.calls()
        if all(is_builtin_step(name, options) for name, options in calls):
            steps = [(BUILTIN_STEPS[name], options) for name, options in calls]
            for step, options in steps:
                step.check_options(options)
            mappings.append(PlannedMapping(mapping, recipe.source_of(mapping), steps))
    registry = Registry(root, allow_code=False)
    plan = BuildPlan(
        domain, params, recipe, family, mappings, schemas={}, code=[], registry=registry, format=manifest.format
    )
    pulled, upstream = pull_domain(plan, archive, check_refs=False, check_leave_out=False)
    batches = run_mappings(plan, pulled, upstream.__getitem__)
    made = {file.name for file in files_in(batches)}
    patches = {name: patch for name, patch in manifest.domains[domain].declared_patches.items() if patch.file in made}
    apply_patches(replace(plan, patches=patches), batches)
    stored: dict[str, bytes] = {}
    for file in files_in(batches):
        path = f"{domain}/{file.name}"
        pieces, _ = cap.fit(path, file, params.max_file_bytes, is_db=path in family.sharded)
        stored |= pieces
    return stored


class _AsRecorded(Family):
    """Stands in for a domain's family, and makes the two choices that its receipts record. Neither alters a value."""

    def __init__(self, record: DomainRecord) -> None:
        self.sharded = {output.path for _, output in record.outputs() if output.is_sharded}
        self._saved_as_utf8 = {
            output.path.partition("/")[2]
            for receipt, output in record.outputs()
            if any(step.name == "utf-8" for step in receipt.steps)
        }

    def reads(self, options: dict[str, Any], file: str) -> bool:
        return file in self._saved_as_utf8
