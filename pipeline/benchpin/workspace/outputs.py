"""Reads what each stage has left in `data/`, provided that it is up to date and that no one edited it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from benchpin.audit.findings import Audit, Coverage, Finding
from benchpin.build.plan import BuildPlan
from benchpin.build.records import BuildRecord, PullRecord, digests_of
from benchpin.disk import under
from benchpin.errors import Mismatch
from benchpin.formats.v1 import Digest
from benchpin.formats.v2 import Issue
from benchpin.readers.json_format import read_json
from benchpin.readers.models import Model
from benchpin.release.assemble import Issues, assemble
from benchpin.release.model import Release
from benchpin.runtime.places import value_at
from benchpin.runtime.store import MANIFEST
from benchpin.workspace.freshness import REPRO, output_fingerprint, read_output, require_fresh
from benchpin.workspace.model import Workspace

SCAFFOLD_STAMP = ".stamp"


class AuditRecord(Model):
    """`data/reports/audit.json`, which exists only while the audit passes."""

    format_version: Literal[2]
    fingerprint: str
    findings: list[Finding]
    rules: dict[str, Coverage]
    known_issues: list[Issue]
    warnings: list[Issue]
    accepted: dict[str, list[dict[str, Any]]]

    @property
    def audit(self) -> Audit:
        return Audit(findings=self.findings, rules=self.rules)


def read_pull(workspace: Workspace, plan: BuildPlan) -> PullRecord:
    path = workspace.pull_record(plan.domain)
    value = read_json(read_output(path), str(path))
    require_fresh(workspace, path, value_at(value, "fingerprint"), plan.pull_fingerprint)
    return PullRecord.from_value(value, str(path), REPRO)


def read_builds(workspace: Workspace, domains: Iterable[str]) -> dict[str, BuildRecord]:
    built = {}
    for plan in map(workspace.pinned_plan, domains):
        path = workspace.build_record(plan.domain)
        value = read_json(read_output(path), str(path))
        require_fresh(workspace, path, value_at(value, "fingerprint"), plan.build_fingerprint)
        built[plan.domain] = BuildRecord.from_value(value, str(path), REPRO)
    return built


def read_fixtures(workspace: Workspace, built: Mapping[str, BuildRecord]) -> dict[str, bytes]:
    return {name: read_unedited(workspace.fixtures, name, digest) for name, digest in digests_of(built).items()}


def read_unedited(folder: Path, name: str, digest: Digest) -> bytes:
    data = read_output(under(folder, name))
    _require_unedited(folder / name, data, digest)
    return data


def _require_unedited(path: Path, data: bytes, digest: Digest) -> None:
    if Digest.of(data).sha256 != digest.sha256:
        raise Mismatch("it was changed after it was built", file=path, fix="run `dvc repro --force`")


def read_audit(workspace: Workspace) -> AuditRecord:
    path = workspace.audit_record
    value = read_json(read_output(path), str(path))
    content = value | {"fingerprint": ""} if isinstance(value, dict) else None
    require_fresh(workspace, path, value_at(value, "fingerprint"), output_fingerprint(workspace, "audit", content))
    return AuditRecord.from_value(value, str(path), REPRO)


def read_scenario_modules(workspace: Workspace) -> dict[str, bytes]:
    folder = workspace.scenarios
    modules = {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(folder.rglob("[!.]*.py"))}
    require_fresh(workspace, folder, read_output(folder / SCAFFOLD_STAMP), scaffold_stamp(workspace, modules))
    return modules


def scaffold_stamp(workspace: Workspace, modules: Mapping[str, bytes]) -> bytes:
    digests = {name: Digest.of(source).sha256 for name, source in modules.items()}
    return output_fingerprint(workspace, "scaffold", digests).encode()


def assemble_outputs(workspace: Workspace, built: Mapping[str, BuildRecord], fixtures: Mapping[str, bytes]) -> Release:
    """Returns the release that these builds make with the outputs of `audit` and `scaffold`."""
    audit = read_audit(workspace)
    issues = Issues(audit.known_issues, audit.warnings, audit.accepted)
    modules = read_scenario_modules(workspace)
    return assemble(workspace.params, built, fixtures, issues, modules=modules, label=str(workspace.fixtures))


def documented_release(
    workspace: Workspace, built: Mapping[str, BuildRecord], fixtures: Mapping[str, bytes]
) -> Release:
    """Assembles the release again, to check the manifest that `document` wrote. Its other files go unchecked."""
    release = assemble_outputs(workspace, built, fixtures)
    path = workspace.fixtures / MANIFEST
    require_fresh(workspace, path, read_output(path), release.data.files[MANIFEST])
    return release


def read_release(workspace: Workspace, built: Mapping[str, BuildRecord] | None = None) -> Release:
    """Returns the release in `data/fixtures`, with every file checked."""
    built = built or read_builds(workspace, workspace.domains)
    digests = digests_of(built)
    fixtures = {name: read_output(under(workspace.fixtures, name)) for name in digests}
    release = documented_release(workspace, built, fixtures)
    for name, data in release.data.files.items():
        if name in digests:
            _require_unedited(workspace.fixtures / name, data, digests[name])
        else:  # `assemble` has just made it, so the copy on disk is still unread.
            read_unedited(workspace.fixtures, name, Digest.of(data))
    return release
