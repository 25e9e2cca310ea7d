"""data/fixtures/ -> data/reports/audit.json, which exists only while the audit passes."""

from benchpin.audit.findings import Audit
from benchpin.build.routes import route_offer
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


def route_offers(workspace: Workspace, result: Audit) -> list[str]:
    """Returns the other routes of the domains with errors, whose files may be sound, if each of them has one."""
    domains = dict.fromkeys(finding.domain for finding in result.findings if finding.blocks)
    offers = [route_offer(workspace.params, domain) for domain in domains if domain in workspace.params.domains]
    return [] if None in offers else list(dict.fromkeys(filter(None, offers)))
