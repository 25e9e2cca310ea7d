"""data/fixtures/ and the audit -> data/reports/index.html"""

from benchpin.disk import write_file
from benchpin.report.render import render_report
from benchpin.workspace import Workspace
from benchpin.workspace.outputs import read_audit, read_release


def report(workspace: Workspace) -> None:
    page = render_report(read_release(workspace), read_audit(workspace).audit, workspace.registry)
    write_file(workspace.report, page)
