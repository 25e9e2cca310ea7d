"""data/fixtures/ and the audit -> data/reports/index.html"""

from benchpin.disk import write_file
from benchpin.review.findings import Audit
from benchpin.review.report import render_report
from benchpin.stages.audit import passed_audit
from benchpin.stages.document import documented
from benchpin.workspace import Workspace


def report(workspace: Workspace) -> None:
    tree, passed = documented(workspace).tree, passed_audit(workspace)
    audit = Audit(findings=passed.findings, rules=passed.rules)
    write_file(workspace.report, render_report(tree, audit, workspace.toolbox))
