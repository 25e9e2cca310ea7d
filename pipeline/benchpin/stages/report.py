"""data/fixtures/ and the audit -> data/reports/index.html"""

from benchpin.audit.findings import Audit
from benchpin.disk import write_file
from benchpin.report.render import render_report
from benchpin.stages.document import documented
from benchpin.workspace import Workspace


def report(workspace: Workspace) -> None:
    current = documented(workspace)
    audit = Audit(findings=current.audit.findings, rules=current.audit.rules)
    write_file(workspace.report, render_report(current.tree, audit, workspace.registry))
