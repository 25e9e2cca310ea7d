"""Runs a release's recipes again on proven inputs, as far as the code at hand allows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchpin.audit.making import Made, make_release
from benchpin.build.code_files import builder_digest
from benchpin.build.data_root import DataRoot
from benchpin.build.domain import pull_and_build
from benchpin.build.plan import make_plan
from benchpin.build.records import BuildRecord
from benchpin.build.registry import CodeFailed, CodeMissing, CodeNotAllowed, Registry
from benchpin.errors import BenchpinError, some
from benchpin.formats import FORMATS, v1, v2, v3
from benchpin.formats.early_builders import released_runtime
from benchpin.formats.names import NOTICES, PROVENANCE, README, package_of
from benchpin.formats.v2.documents import EXPORT_README
from benchpin.params import PARAMS_FILE, Params, Source, load_params
from benchpin.params.loading import checked_params
from benchpin.release.assemble import add_documents
from benchpin.release.model import Release
from benchpin.release.scaffolds.package import SCENARIOS, package_code, scenario_modules
from benchpin.runtime.places import dotted
from benchpin.runtime.store import MANIFEST, whole_name
from benchpin.verify.builtin_steps import made_by_builtin_steps, run_builtin_steps

_DOCUMENTS = {
    folder + name for folder in ("", f"{PROVENANCE}/") for name in (MANIFEST, NOTICES, README, EXPORT_README)
}


@dataclass
class Rebuilt:
    """What came out of a rebuild. A builder that a release carries hands this over, so its fields may only grow."""

    files: dict[str, bytes] = field(default_factory=dict)
    """Of the data root."""
    code: dict[str, bytes] = field(default_factory=dict)
    """Of the wheel's package."""
    by_shipped_steps: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """Why a part of the release was not built again."""
    has_failed: bool = False
    """Whether a gap is due to an error, and not to code that is missing or not allowed."""
    other_code: list[str] = field(default_factory=list)
    """The plugins and extensions that ran, and are not the code that the manifest names."""
    unlisted_errors: list[str] = field(default_factory=list)
    """What the audit finds, and the release does not own up to."""


def is_ours(manifest: v1.Manifest) -> bool:
    """Whether it names this very benchpin as its builder."""
    return isinstance(manifest, v3.Manifest) and manifest.builder_sha256 == builder_digest()


def rebuild_release(release: Release, archive: Path | None, registry: Registry) -> Rebuilt:
    """With no archive of sources, the inputs are pulled from upstream."""
    manifest = release.manifest()
    rebuilt = Rebuilt()
    params = _recorded_params(manifest, None if archive else registry.workspace)
    schemas = {path: schema for domain in manifest.domains.values() for path, schema in domain.schemas.items()}
    registry = replace(registry, schemas=schemas)
    built: dict[str, BuildRecord] = {}
    for domain in sorted(manifest.domains):
        if whole := _rebuild_domain(params, manifest, domain, archive, registry, rebuilt):
            built[domain], files = whole
            rebuilt.files |= files
            rebuilt.by_shipped_steps += made_by_builtin_steps([built[domain].record])
        if not whole or manifest.format_version == 1:  # Its families saved other files as UTF-8 than ours do.
            files = run_builtin_steps(params, manifest, domain, registry.workspace, archive)
            rebuilt.files |= files
            rebuilt.by_shipped_steps += files
    if rebuilt.gaps:
        modules = scenario_modules(package_of(params.name), DataRoot(rebuilt.files), built)
        rebuilt.code = package_code(modules)
        del rebuilt.code[f"{SCENARIOS}/__init__.py"]  # It speaks of every domain.
        return rebuilt
    export = manifest.export if isinstance(manifest, v2.Manifest) else None
    made = make_release(params, built, rebuilt.files, registry, export)
    rebuilt.unlisted_errors = [each.message for each in made.audit.findings if each.blocks]
    rebuilt.files, rebuilt.code = (made.files, made.code) if is_ours(manifest) else _under_its_builder(made, release)
    return rebuilt


def _rebuild_domain(
    params: Params, manifest: v1.Manifest, domain: str, archive: Path | None, registry: Registry, rebuilt: Rebuilt
) -> tuple[BuildRecord, dict[str, bytes]] | None:
    """None where that takes other code than is here. The reason is then noted in `rebuilt`."""
    record = manifest.domains[domain]
    recorded_code = record.code if isinstance(record, v2.DomainRecord) else []
    other_code: list[str] = []
    try:
        plan = replace(make_plan(params, domain, registry), format=FORMATS[manifest.format_version])
        other_code = _other_code(plan.code, recorded_code, manifest.format_version)
        rebuilt.other_code = list(dict.fromkeys([*rebuilt.other_code, *other_code]))
        built, files = pull_and_build(plan, archive, check_refs=False)
    except CodeNotAllowed as error:
        rebuilt.gaps.append(f"{error.cause}; {error.fix}")
        return None
    except CodeMissing as error:
        packages = some(dict.fromkeys(each.package for each in recorded_code)) or "the benchpin that built it"
        rebuilt.gaps.append(f"code is missing here ({error.cause}); it takes {packages}")
        return None
    except BenchpinError as error:
        # A step that fails here may lack a file or a library, which says nothing against the release.
        if is_ours(manifest) and not other_code and not isinstance(error, CodeFailed):
            raise
        rebuilt.has_failed = True
        rebuilt.gaps.append(f"the code here cannot build {domain} ({error.summary})")
        return None
    if plan.code:
        built.record.code = recorded_code
    return built, files


def _other_code(here: list[v2.Code], recorded: list[v2.Code], format_version: int) -> list[str]:
    """The packages in which the code that a recipe finds here differs from what the manifest names."""
    if not here:
        return []
    differing = [each for each in recorded if each not in here]
    if format_version >= 3:  # Before that, a manifest did not name what such code imports.
        differing += [each for each in here if each not in recorded]
    return [each.package for each in differing]


def _under_its_builder(made: Made, release: Release) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Our rebuild in the release's own format, and with its builder's name. All else must then be the same."""
    recorded = release.manifest()
    code = made.code
    if not isinstance(recorded, v2.Manifest) or not re.fullmatch(v3.BUILDER_NAME, recorded.builder):
        return made.files, code
    files = {name: data for name, data in made.files.items() if whole_name(name) not in _DOCUMENTS}
    fields = made.manifest.model_dump(include=set(type(recorded).model_fields))
    fields |= recorded.model_dump(include={"format_version", "builder", "builder_sha256", "builder_tree"})
    fields["files"] = {name: digest for name, digest in fields["files"].items() if name in files}
    if recorded.format_version == 2:
        for domain in fields["domains"].values():
            del domain["patches"]
    if code and (runtime := released_runtime(recorded)):
        code = {name: data for name, data in code.items() if name.startswith(f"{SCENARIOS}/")}
        digests = {name: v1.Digest.of(data) for name, data in code.items()}
        digests |= {name: file.digest for name, file in runtime.items()}
        fields["code"] = dict(sorted(digests.items()))
        # That runtime is known here by its digests alone, so the release's own files stand for it where they fit.
        code |= {
            name: data
            for name, data in release.code.items()
            if name in runtime and v1.Digest.of(data) == digests[name]
        }
    tree = DataRoot({**release.tree.files, **files})
    files |= add_documents(type(recorded).model_validate(fields), tree.read_or_empty)
    return files, code


def _recorded_params(manifest: v1.Manifest, root: Path | None) -> Params:
    local: Mapping[str, Source] = load_params(root).sources if root and (root / PARAMS_FILE).is_file() else {}
    sources = {name: pin.model_dump(exclude={"license_text"}) for name, pin in manifest.sources.items()}
    for name, source in sources.items():
        source["checkout"] = local[name].checkout if name in local and local[name].url == source["url"] else None
    recorded = manifest.model_dump(include={"name", "version", "max_file_bytes", "accepted"})
    domains = {name: domain.recipe for name, domain in manifest.domains.items()}
    return checked_params(recorded | {"format_version": 1, "sources": sources, "domains": domains}, MANIFEST, dotted)
