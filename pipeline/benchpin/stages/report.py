"""data/fixtures/ and the audit -> data/reports/index.html"""

from benchpin.disk import write_file
from benchpin.review.report import render_report
from benchpin.stages.audit import passed_audit
from benchpin.stages.document import documented
from benchpin.workspace import Workspace


def report(workspace: Workspace) -> None:
    findings = [finding.model_dump() for finding in passed_audit(workspace).findings]
    write_file(workspace.report, render_report(documented(workspace)[1], findings, workspace.toolbox))
