"""Turns findings into the rows that the page's script reads."""

from collections.abc import Iterable
from typing import Any

from benchpin.audit.findings import DOMAIN_WIDE, Finding, Group, grouped
from benchpin.formats.v1 import KnownIssue, Manifest

_STATUSES = ("error", "accepted", "warning")
_MEMBERS_SHOWN = 2000


def finding_rows(findings: Iterable[Finding], manifest: Manifest | None = None) -> list[dict[str, Any]]:
    """Returns a row for each group: the gravest first, and among equals those that stand for the most findings."""
    # An audit that was read from its file has no reasons, but the manifest has.
    reasons: dict[object, dict[str, None]] = {}
    for issue in manifest.known_issues if manifest else []:
        reasons.setdefault(_subject(issue), {})[issue.reason] = None
    groups = sorted(grouped(findings), key=lambda group: (_STATUSES.index(group.summary.status), -len(group.members)))
    return [_row(group, " ".join(reasons.get(_subject(group.summary), []))) for group in groups]


def _subject(finding: Finding | KnownIssue) -> object:
    if finding.rule in DOMAIN_WIDE:
        return finding.rule, finding.file
    return finding.rule, finding.domain, finding.scenario, finding.message


def _row(group: Group, recorded_reason: str) -> dict[str, Any]:
    summary, members = group
    row = summary.model_dump(exclude={"pointer"}) | {
        "reason": summary.reason or recorded_reason,
        "count": len(members),
    }
    if summary.rule in DOMAIN_WIDE:
        row["members"] = [member.model_dump(include={"scenario", "message"}) for member in members[:_MEMBERS_SHOWN]]
    return row
