"""Audits fixtures that are not this workspace's own build."""

from pathlib import Path

from benchpin.checking.revisions import side_of
from benchpin.engine.toolbox import Toolbox
from benchpin.errors import BenchpinError
from benchpin.params import PARAMS_FILE, load_params
from benchpin.release.contents import Release
from benchpin.review.audit import Finding, audit
from benchpin.review.diff import Edition
from benchpin.runtime.store import INDEX


def audit_root(path: Path, root: Path) -> list[Finding]:
    side = side_of(Release.open_for_review(path))
    if not any(INDEX in each.files or Toolbox(root).family_of(each) for each in side.domains.values()):
        raise BenchpinError("it holds no domain's folder", file=path, fix="name a data root, such as data/fixtures")
    return audit_side(side, root)


def audit_side(side: Edition, root: Path) -> list[Finding]:
    """In a workspace its acceptances hold; elsewhere, those that the release was published with."""
    if (root / PARAMS_FILE).is_file():
        accepted = {name: entries for name, entries in load_params(root).accepted.items() if name in side.domains}
        return audit(side.domains, accepted, Toolbox(root))
    findings = audit(side.domains, {}, Toolbox(root))
    issues = side.manifest.known_issues if side.manifest else []
    known = {(issue.rule, issue.domain, issue.scenario, issue.file, issue.message) for issue in issues}
    for each in findings:
        each.accepted = (each.rule, each.domain, each.scenario, each.file, each.message) in known
    return findings
