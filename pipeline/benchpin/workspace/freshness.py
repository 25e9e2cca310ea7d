"""The one answer to "is this output up to date?": it is, if it records the inputs that its stage has now.

A fingerprint is a digest of a stage's inputs. DVC reruns a stage when it changes, and the next stage compares it with
the one that the output records, so both agree. Only a manifest that comes without this benchpin's build records, as
that of a git revision does, has no fingerprint to go by. The inputs that it lists are compared instead.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from benchpin.audit.findings import Audit, Coverage, Finding, Issues
from benchpin.build.code_files import EXTENSIONS, builder_digest, code_files
from benchpin.build.mapping import Reader
from benchpin.build.plan import BuildPlan, fingerprint
from benchpin.build.records import BuildRecord, PullRecord, digests_of
from benchpin.disk import under
from benchpin.errors import BenchpinError, Mismatch
from benchpin.formats.digests import code_digest
from benchpin.formats.manifest import Digest, Manifest, Scoring
from benchpin.params import PARAMS_FILE, Params, Recipe
from benchpin.patches.positions import is_led_by_a_mark, plain
from benchpin.readers.json_format import read_json, write_json
from benchpin.release.assemble import Built, Candidate, build_at_the_pins
from benchpin.release.model import Release, has_its_extensions
from benchpin.release.scaffolds import Scaffolds
from benchpin.runtime.places import value_at
from benchpin.runtime.store import MANIFEST
from benchpin.workspace import Workspace
from benchpin.workspace.builder_lock import Pins, unpinned_code
from benchpin.workspace.patch_files import read_patches

REPRO = "run `dvc repro`"


def fingerprints(workspace: Workspace, domains: Iterable[str] = ()) -> dict[str, str]:
    """Returns the fingerprints of `audit` and `scaffold`, and those of `pull` and `build` for these domains."""
    params = workspace.params
    # The manifest holds these too, and `document` follows the audit.
    vouches = {name: vouch.model_dump() for name in params.sources if (vouch := params.vouch_for(name))}
    by_stage = {
        "audit": fingerprint(builder_digest(), workspace.domains, params.model_dump(include={"accepted"}), vouches),
        "scaffold": fingerprint(builder_digest(), workspace.domains, params.name),
    }
    for plan in map(workspace.plan_to_run, domains):
        by_stage[f"pull/{plan.domain}"] = plan.pull_fingerprint
        by_stage[f"build/{plan.domain}"] = plan.build_fingerprint
    return by_stage


def output_fingerprint(workspace: Workspace, stage: str, content: object) -> str:
    """Returns what `audit` or `scaffold` records. It adds what DVC sees itself: the builds, and the output."""
    builds = [Digest.of(read_output(workspace.build_record(domain))).sha256 for domain in workspace.domains]
    return fingerprint(fingerprints(workspace)[stage], builds, content)


def require_fresh(path: Path, recorded: object, current: object) -> None:
    """Raises unless what the output at `path` records is what its stage would record now."""
    if recorded != current:
        inputs = f"{PARAMS_FILE}, patches/, extensions/, a plugin, benchpin or an earlier stage"
        fix = f"{REPRO}; if {EXTENSIONS}/ holds a link, which DVC does not follow, first run `benchpin upgrade`"
        raise BenchpinError(f"it was edited, or is out of date with {inputs}", file=path, fix=fix)


def read_output(path: Path) -> bytes:
    if not path.is_file():
        raise BenchpinError("it has not been built", file=path, fix=REPRO)
    return path.read_bytes()


def is_fresh(manifest: Manifest, params: Params, folder: Path, pins: Pins) -> bool:
    """Whether a manifest, of any benchpin's, lists these very pins, recipes and code, and the patches in a folder."""
    if manifest.domains.keys() != params.domains.keys() or manifest.max_file_bytes != params.max_file_bytes:
        return False
    commits = {name: manifest.pinned_commit(name) for name in manifest.sources}
    if any(manifest.pin(name).vouch != params.vouch_for(name) for name in commits.keys() & params.sources.keys()):
        return False
    for name, domain in manifest.domains.items():
        if any(commits.get(source) != pin.commit for source, pin in params.sources_of(name).items()):
            return False
        if Recipe.from_value(domain.recipe, MANIFEST, "upgrade benchpin") != params.recipe(name):
            return False
        # A manifest has no marks, so it cannot show that a patch which is led by one is the same.
        patches = {
            key: each if is_led_by_a_mark(each) else plain(each) for key, each in read_patches(folder, name).items()
        }
        if repr(domain.declared_patches) != repr(patches):
            return False
        if domain.code and not has_its_extensions(domain, code_files(folder / EXTENSIONS)):
            return False
    return not unpinned_code(manifest, pins, folder)


_STAMP = ".stamp"
_SCORING = ".scoring.json"


class AuditRecord(Issues):
    """`data/reports/audit.json`, which exists only while the audit passes."""

    format_version: Literal[2]
    fingerprint: str
    findings: list[Finding]
    rules: dict[str, Coverage]

    @property
    def audit(self) -> Audit:
        return Audit(findings=self.findings, rules=self.rules)


def read_pull(workspace: Workspace, plan: BuildPlan) -> PullRecord:
    path = workspace.pull_record(plan.domain)
    value = read_json(read_output(path), str(path))
    require_fresh(path, value_at(value, "fingerprint"), plan.pull_fingerprint)
    return PullRecord.from_value(value, str(path), REPRO)


def pulled_reader(workspace: Workspace, domain: str, pulled: PullRecord) -> Reader:
    """Returns a reader of the files that `pull` has stored."""
    inputs = pulled.stored_inputs()
    return lambda name: read_unedited(workspace.upstream / domain, name, inputs[name])


def read_builds(workspace: Workspace, domains: Iterable[str]) -> dict[str, BuildRecord]:
    built = {}
    for plan in map(workspace.pinned_plan, domains):
        path = workspace.build_record(plan.domain)
        value = read_json(read_output(path), str(path))
        require_fresh(path, value_at(value, "fingerprint"), plan.build_fingerprint)
        built[plan.domain] = BuildRecord.from_value(value, str(path), REPRO)
    return built


def read_unedited(folder: Path, name: str, digest: Digest) -> bytes:
    data = read_output(under(folder, name))
    if Digest.of(data).sha256 != digest.sha256:
        raise Mismatch("it was changed after it was built", file=folder / name, fix="run `dvc repro --force`")
    return data


def read_audit(workspace: Workspace) -> AuditRecord:
    path = workspace.audit_record
    value = read_json(read_output(path), str(path))
    content = value | {"fingerprint": ""} if isinstance(value, dict) else None
    require_fresh(path, value_at(value, "fingerprint"), output_fingerprint(workspace, "audit", content))
    return AuditRecord.from_value(value, str(path), REPRO)


def scaffold_files(workspace: Workspace, scaffolds: Scaffolds) -> dict[str, bytes]:
    """Returns what `scaffold` writes."""
    scoring = {name: each.model_dump() for name, each in scaffolds.scoring.items()}
    files = scaffolds.modules | {_SCORING: write_json(scoring)}
    return files | {_STAMP: _stamp(workspace, files)}


def _read_scaffolds(workspace: Workspace) -> Scaffolds:
    folder = workspace.scenarios
    modules = {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(folder.rglob("[!.]*.py"))}
    stamp = read_output(folder / _STAMP)
    scoring = read_output(folder / _SCORING)
    require_fresh(folder, stamp, _stamp(workspace, modules | {_SCORING: scoring}))
    return Scaffolds(modules, {name: Scoring(**each) for name, each in json.loads(scoring).items()})


def _stamp(workspace: Workspace, files: Mapping[str, bytes]) -> bytes:
    return output_fingerprint(workspace, "scaffold", code_digest(files)).encode()


def read_candidate(workspace: Workspace, built: Mapping[str, BuildRecord] | None = None) -> Candidate:
    """Returns these builds, or all, with their files."""
    built = built or read_builds(workspace, workspace.domains)
    files = {name: read_unedited(workspace.fixtures, name, digest) for name, digest in digests_of(built).items()}
    return Candidate(workspace.params, built, files, workspace.registry)


def stored_build(workspace: Workspace, plan: BuildPlan) -> Built | None:
    """Returns what `build` has stored, if that is whole, and is what this plan would give."""
    path = workspace.build_record(plan.domain)
    with suppress(BenchpinError):
        built = BuildRecord.from_json(read_output(path), str(path), REPRO)
        require_fresh(path, built.fingerprint, plan.build_fingerprint)
        return built, {name: read_unedited(workspace.fixtures, name, each) for name, each in built.files.items()}
    return None


def candidate_of(workspace: Workspace, plans: Iterable[BuildPlan]) -> Candidate:
    """Builds in memory those of these domains whose stored build is out of date."""

    def build(plan: BuildPlan) -> Built:
        return stored_build(workspace, plan) or build_at_the_pins(plan)

    return Candidate.at_pins(workspace.params, plans, workspace.registry, build)


def staged_release(workspace: Workspace, candidate: Candidate) -> Release:
    """Returns the release that these builds make with the outputs of `audit` and `scaffold`."""
    candidate.issues = Issues(**read_audit(workspace).model_dump(include=set(Issues.model_fields)))
    candidate.scaffolds = _read_scaffolds(workspace)
    return candidate.release(str(workspace.fixtures))


def read_release(workspace: Workspace, built: Mapping[str, BuildRecord] | None = None) -> Release:
    """Returns the release in `data/fixtures`. It is assembled again, to check every file that `document` wrote."""
    candidate = read_candidate(workspace, built)
    release = staged_release(workspace, candidate)
    path = workspace.fixtures / MANIFEST
    require_fresh(path, read_output(path), release.data.files[MANIFEST])
    for name in sorted(release.data.files.keys() - candidate.fixtures.keys()):
        read_unedited(workspace.fixtures, name, Digest.of(release.data.files[name]))
    return release
