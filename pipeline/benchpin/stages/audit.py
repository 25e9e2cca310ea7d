"""data/fixtures/ -> data/reports/audit.json, which exists only while the audit passes."""

from benchpin.audit.findings import Audit
from benchpin.disk import remove, write_file
from benchpin.workspace import Workspace
from benchpin.workspace.acceptances import audit_with_params
from benchpin.workspace.freshness import output_fingerprint
from benchpin.workspace.outputs import AuditRecord, read_builds, read_fixtures


def audit(workspace: Workspace) -> Audit:
    workspace.prune()
    built = read_builds(workspace, workspace.domains)
    result = audit_with_params(workspace.params, built, read_fixtures(workspace, built), workspace.registry)
    if result.blocks:
        remove(workspace.audit_record)
        return result
    issues = result.issues()
    record = AuditRecord(
        format_version=2,
        fingerprint="",
        findings=result.findings,
        rules=result.rules,
        known_issues=issues.known,
        warnings=issues.warnings,
        accepted=issues.accepted,
    )
    record.fingerprint = output_fingerprint(workspace, "audit", record.model_dump())
    write_file(workspace.audit_record, record.to_json())
    return result
