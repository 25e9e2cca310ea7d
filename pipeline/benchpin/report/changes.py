"""Cuts a diff into parts, so that the page holds as much of each list as it has room for."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from benchpin.audit.findings import Audit, Finding
from benchpin.report.findings import finding_rows
from benchpin.report.room import Part


class Changes:
    """A diff as the page shows it. It edits the data that it is given."""

    def __init__(self, diff: dict[str, Any], audit: Audit) -> None:
        self._diff = diff
        self.parts: list[Part] = []
        self._put_back: list[Callable[[], None]] = []
        self.changed_ids: dict[str, set[str]] = {}
        diff["counts"] = Counter()
        for name, domain in diff["domains"].items():
            changes = domain["changes"]
            self.changed_ids[name] = {change["id"] for change in changes if change["kind"] in ("added", "changed")}
            diff["counts"].update(change["kind"] for change in changes)
            for change in changes:
                if "fields" in change:
                    self._cut(change, "fields", "changed values of shared files")
            self._cut(domain, "changes", "changes")
            self._cut(domain, "fields", "tasks' old and new values")

        findings = diff["findings"]
        findings["new"] = _as_audited(findings["new"], audit)
        diff["findingCounts"] = {key: len(found) for key, found in findings.items()}
        for key in findings:
            findings[key] = finding_rows(findings[key])
            self._cut(findings, key, f"rows of {key} findings")

    def as_kept(self) -> dict[str, Any]:
        for put_back in self._put_back:
            put_back()
        return self._diff

    def _cut(self, holder: dict[str, Any], key: str, noun: str) -> None:
        """Takes a list or a mapping out of its holder, until it is known how much of it fits."""
        whole = holder[key]
        part = Part.of(noun, whole.items() if isinstance(whole, dict) else whole)
        holder[key] = []
        self.parts.append(part)
        self._put_back.append(lambda: holder.update({key: type(whole)(part.kept)}))


def _as_audited(findings: list[Finding], audit: Audit) -> list[Finding]:
    """A diff knows no acceptances, and the page must not call one finding both open and accepted."""

    def identity(finding: Finding) -> object:
        return finding.rule, finding.file, finding.pointer, finding.scenario, finding.message

    audited = {identity(finding): finding for finding in audit.findings}
    return [audited.get(identity(finding), finding) for finding in findings]
