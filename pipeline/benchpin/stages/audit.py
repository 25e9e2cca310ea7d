"""data/fixtures/ -> data/reports/audit.json, which exists only while the audit passes."""

from typing import Literal

from benchpin.disk import remove, write_file
from benchpin.provenance.manifest import KnownIssue
from benchpin.provenance.tree import Tree
from benchpin.review import audit as review
from benchpin.validation.models import Model
from benchpin.workspace import REPRO, Workspace


class Passed(Model):
    format_version: Literal[1]
    stamp: str
    findings: list[review.Finding]
    known_issues: list[KnownIssue]


def audit(workspace: Workspace) -> list[review.Finding]:
    workspace.prune()
    domains = Tree(workspace.fixture_files(workspace.built())).domains()
    findings = review.audit(domains, workspace.params.accepted, workspace.toolbox)
    if any(finding.blocks for finding in findings):
        remove(workspace.findings)
    else:
        passed = Passed(format_version=1, stamp="", findings=findings, known_issues=review.known_issues(findings))
        passed.stamp = _stamp(workspace, passed)
        write_file(workspace.findings, passed.to_json())
    return findings


def passed_audit(workspace: Workspace) -> Passed:
    passed = Passed.from_json(workspace.output(workspace.findings), str(workspace.findings), REPRO)
    if passed.stamp != _stamp(workspace, passed):
        raise workspace.stale(workspace.findings)
    return passed


def _stamp(workspace: Workspace, passed: Passed) -> str:
    return workspace.stamp(workspace.params.model_dump(include={"accepted"}), passed.model_dump(exclude={"stamp"}))
