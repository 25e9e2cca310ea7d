"""Prints an audit for a terminal."""

from collections import Counter
from collections.abc import Iterator

from benchpin.audit.findings import DOMAIN_WIDE, STALE, Audit, Finding, grouped
from benchpin.errors import counted, some


def audit_lines(audit: Audit, *, in_full: bool) -> Iterator[str]:
    """Lists the blocking findings one by one, and sums up the others by rule unless `in_full` is set."""
    groups: dict[str, dict[tuple[str, str], list[Finding]]] = {domain: {} for domain in audit.rules}
    for finding in audit.findings:
        if finding.blocks or finding.rule == STALE or (in_full and finding.rule not in DOMAIN_WIDE):
            yield f"{finding.status}: {finding_line(finding)}"
            yield f"  at {'#'.join(filter(None, [finding.file, finding.pointer]))}"
        else:
            groups[finding.domain].setdefault((finding.status, finding.rule), []).append(finding)

    counts = Counter(finding.status for finding in audit.findings)
    hint = "" if in_full else "; --all lists each, and the rules that ran"
    errors = counted(counts["error"], "error")
    yield f"{errors}, {counts['accepted']} accepted, {counted(counts['warning'], 'warning')}{hint}"
    for domain, coverage in audit.rules.items():
        names = f" ({', '.join(coverage.ran)})" if in_full else ""
        failed = f"; {some(coverage.could_not_run)} could not" if coverage.could_not_run else ""
        yield f"{domain}: {counted(len(coverage.ran), 'rule')} ran{names}{failed}"
        if skipped := coverage.did_not_run:
            yield f"  {counted(len(skipped), 'rule')} did not run, as the domain is not known: {', '.join(skipped)}"
        for (status, rule), findings in sorted(groups[domain].items()):
            yield f"  {status} {rule}: {_summary(findings)}"
    if counts["error"]:
        yield "To ship them as they are, run `benchpin accept`, or merge these lines into params.yaml, with reasons:\n"
        yield audit.lines_to_accept()


def finding_line(finding: Finding) -> str:
    subject = " ".join(filter(None, [finding.domain, finding.scenario]))
    return f"{subject}: {finding.message} [{finding.rule}]"


def _summary(findings: list[Finding]) -> str:
    if findings[0].rule in DOMAIN_WIDE:
        return "; ".join(f"{summary.message}, in {summary.file}" for summary, _ in grouped(findings))
    scenarios = list(dict.fromkeys(finding.scenario for finding in findings if finding.scenario))
    if not scenarios:
        return findings[0].message if len(findings) == 1 else counted(len(findings), "finding")
    ids = some(scenarios, 4)
    return counted(len(scenarios), "task") + (f" ({ids})" if len(ids) < 60 else "")
