"""Runs a release's recipes again on proven inputs, as far as the code at hand allows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchpin.audit.as_of_0_2 import as_of_0_2
from benchpin.audit.run import audit_build
from benchpin.build.code_files import builder_digest
from benchpin.build.data_root import DataRoot
from benchpin.build.domain import pull_and_build
from benchpin.build.plan import make_plan
from benchpin.build.records import BuildRecord
from benchpin.build.registry import CodeFailed, CodeMissing, CodeNotAllowed, Registry
from benchpin.errors import BenchpinError, some
from benchpin.formats import FORMATS, v1, v2, v3
from benchpin.formats.early_builders import released_runtime
from benchpin.formats.names import package_of
from benchpin.params import PARAMS_FILE, Params, Source, load_params
from benchpin.params.loading import checked_params
from benchpin.release.assemble import add_documents, assemble, is_document
from benchpin.release.exporting import export_of
from benchpin.release.model import Release, declared_patches, recorded_code
from benchpin.release.scaffolds.package import SCENARIOS, package_code, scenario_modules
from benchpin.runtime.places import dotted
from benchpin.runtime.store import MANIFEST, whole_name
from benchpin.verify.builtin_steps import made_by_builtin_steps, run_builtin_steps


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


def is_by_this_benchpin(manifest: v1.Manifest) -> bool:
    return isinstance(manifest, v3.Manifest) and manifest.builder_sha256 == builder_digest()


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
        if record is None or manifest.format_version == 1:  # Its families saved other files as UTF-8 than ours do.
            files = run_builtin_steps(params, manifest, domain, registry.workspace, archive)
            rebuilt.files |= files
            rebuilt.by_shipped_steps += files

    if rebuilt.gaps:
        rebuilt.code = package_code(scenario_modules(package_of(params.name), DataRoot(rebuilt.files), built))
        del rebuilt.code[f"{SCENARIOS}/__init__.py"]  # It speaks of every domain.
        return rebuilt
    audit = audit_build(rebuilt.files, built, registry)
    is_early = manifest.format_version < 3
    if is_early:
        audit = as_of_0_2(audit)
    audit.accept(params.accepted)
    rebuilt.unlisted_errors = [finding.message for finding in audit.findings if finding.blocks]
    ours = assemble(params, built, rebuilt.files, audit.issues(sum_up=not is_early), has_code=not release.export)
    if release.export:  # One that names its release is rebuilt as that release, and never comes here.
        ours = export_of(ours, release.export, built, is_released=None)
    rebuilt.files = dict(ours.data.files)
    rebuilt.code = ours.code
    if not is_by_this_benchpin(manifest):
        _rewrite_with_its_builders_name(rebuilt, ours.manifest, release)
    return rebuilt


def _rebuild_domain(
    params: Params, manifest: v1.Manifest, domain: str, archive: Path | None, registry: Registry, rebuilt: Rebuilt
) -> BuildRecord | None:
    """Adds a domain's files to `rebuilt`. If that takes other code than is here, it adds the reason instead."""
    recorded = recorded_code(manifest.domains[domain])
    other_code: list[str] = []
    try:
        plan = make_plan(params, domain, registry, declared_patches(manifest.domains[domain]))
        plan = replace(plan, format=FORMATS[manifest.format_version])
        other_code = _other_code(plan.code, recorded, manifest.format_version)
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
    if plan.code:
        built.record.code = recorded
    rebuilt.files |= files
    return built


def _other_code(here: list[v2.Code], recorded: list[v2.Code], format_version: int) -> list[str]:
    """Returns the packages in which the code that a recipe finds here differs from what the manifest names."""
    if not here:
        return []
    differing = [code for code in recorded if code not in here]
    if format_version >= 3:  # Before that, a manifest did not name what such code imports.
        differing += [code for code in here if code not in recorded]
    return [code.package for code in differing]


def _rewrite_with_its_builders_name(rebuilt: Rebuilt, ours: v1.Manifest, release: Release) -> None:
    """Writes our manifest and documents in the release's format, with its builder's name. All else must be equal."""
    theirs = release.manifest
    if not isinstance(theirs, v2.Manifest) or not re.fullmatch(v3.BUILDER_NAME, theirs.builder):
        return
    rebuilt.files = {
        _as_named_in(theirs, ours, name): data for name, data in rebuilt.files.items() if not is_document(name)
    }
    fields = ours.model_dump(include=set(type(theirs).model_fields))
    fields |= theirs.model_dump(include={"format_version", "builder", "builder_sha256", "builder_tree"})
    fields["files"] = {
        _as_named_in(theirs, ours, name): digest for name, digest in ours.files.items() if not is_document(name)
    }
    if theirs.format_version == 2:
        for domain in fields["domains"].values():
            del domain["patches"], domain["own_steps"]
    runtime = {name: file.digest for name, file in released_runtime(theirs).items()}
    if runtime and not release.export:
        modules = {name: data for name, data in rebuilt.code.items() if name.startswith(f"{SCENARIOS}/")}
        digests = {name: v1.Digest.of(data) for name, data in modules.items()} | runtime
        fields["code"] = dict(sorted(digests.items()))
        # That runtime is known here by its digests alone, so the release's own files stand for it where they match.
        matching = {name: data for name, data in release.code.items() if runtime.get(name) == v1.Digest.of(data)}
        rebuilt.code = modules | matching
    data_root = DataRoot({**release.data.files, **rebuilt.files})
    rebuilt.files |= add_documents(type(theirs).model_validate(fields), data_root.read_or_empty)


def _as_named_in(theirs: v1.Manifest, ours: v1.Manifest, name: str) -> str:
    """An export of format 2 has other names for its licence texts."""
    for source in ours.sources:
        if whole_name(name) == v3.stored_license(ours, source):
            return name.replace(whole_name(name), v3.stored_license(theirs, source))
    return name


def _recorded_params(manifest: v1.Manifest, workspace: Path | None) -> Params:
    """Returns the params that a manifest records, with any local checkouts that a workspace has of its sources."""
    local: Mapping[str, Source] = {}
    if workspace and (workspace / PARAMS_FILE).is_file():
        local = load_params(workspace).sources
    sources = {}
    for name, source in manifest.sources.items():
        checkout = local[name].checkout if name in local and local[name].url == source.url else None
        sources[name] = source.model_dump(exclude={"license_text"}) | {"checkout": checkout}
    settings = manifest.model_dump(include={"name", "version", "max_file_bytes", "accepted"})
    domains = {name: domain.recipe for name, domain in manifest.domains.items()}
    return checked_params(settings | {"format_version": 1, "sources": sources, "domains": domains}, MANIFEST, dotted)
