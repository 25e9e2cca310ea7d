"""data/fixtures/ -> data/reports/audit.json, which exists only while the audit passes."""

from typing import Any, Literal

from benchpin.audit.findings import Audit, Coverage, Finding
from benchpin.audit.run import audit_built
from benchpin.disk import remove, write_file
from benchpin.formats.v2 import Issue
from benchpin.readers.json_format import read_json
from benchpin.readers.models import Model
from benchpin.release.assemble import Issues
from benchpin.runtime.places import value_at
from benchpin.workspace import Workspace
from benchpin.workspace.shipped import inherited_acceptances


class Passed(Model):
    format_version: Literal[2]
    fingerprint: str
    findings: list[Finding]
    rules: dict[str, Coverage]
    known_issues: list[Issue]
    warnings: list[Issue]
    accepted: dict[str, list[dict[str, Any]]]

    @property
    def issues(self) -> Issues:
        return Issues(self.known_issues, self.warnings, self.accepted)


def audit(workspace: Workspace) -> Audit:
    workspace.prune()
    built = workspace.built()
    result = audit_built(workspace.fixture_files(built), built, workspace.registry)
    result.accept(workspace.params.accepted)
    result.accept(inherited_acceptances(built), report_stale=False)
    if result.blocks:
        remove(workspace.findings)
        return result
    known, warnings, accepted = result.issues()
    passed = Passed(
        format_version=2,
        fingerprint="",
        findings=result.findings,
        rules=result.rules,
        known_issues=known,
        warnings=warnings,
        accepted=accepted,
    )
    passed.fingerprint = _fingerprint(workspace, passed.model_dump())
    write_file(workspace.findings, passed.to_json())
    return result


def passed_audit(workspace: Workspace) -> Passed:
    value = read_json(workspace.output(workspace.findings), str(workspace.findings))
    if value_at(value, "fingerprint") is None:
        raise workspace.stale(workspace.findings)
    return workspace.record(Passed, workspace.findings, _fingerprint(workspace, value))


def _fingerprint(workspace: Workspace, content: dict[str, Any]) -> str:
    return workspace.stamp(workspace.params.model_dump(include={"accepted"}), content | {"fingerprint": ""})
