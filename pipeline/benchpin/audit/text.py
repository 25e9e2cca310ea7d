"""An audit for a terminal."""

from collections import Counter
from collections.abc import Iterator

from benchpin.audit.findings import STALE, Audit, Finding
from benchpin.errors import counted, some

DOMAIN_WIDE = ("empty-reward-component", "trip-to-its-own-origin")
"""Rules whose findings say one thing of a whole domain, and so take one line."""


def audit_lines(audit: Audit, in_full: bool) -> Iterator[str]:
    groups: dict[str, dict[tuple[str, str], list[Finding]]] = {domain: {} for domain in audit.rules}
    for each in audit.findings:
        if each.blocks or each.rule == STALE or (in_full and each.rule not in DOMAIN_WIDE):
            subject = " ".join(filter(None, [each.domain, each.scenario]))
            yield f"{each.status}: {subject}: {each.message} [{each.rule}]"
            yield f"  at {'#'.join(filter(None, [each.file, each.pointer]))}"
        else:
            groups[each.domain].setdefault((each.status, each.rule), []).append(each)
    counts = Counter(each.status for each in audit.findings)
    totals = (
        f"{counted(counts['error'], 'error')}, {counts['accepted']} accepted, {counted(counts['warning'], 'warning')}"
    )
    yield totals if in_full else f"{totals}; --all lists each, and the rules that ran"
    for domain, coverage in audit.rules.items():
        ran = f"{counted(len(coverage.ran), 'rule')} ran" + (f" ({', '.join(coverage.ran)})" if in_full else "")
        failed = f"; {some(coverage.could_not_run)} could not" if coverage.could_not_run else ""
        yield f"{domain}: {ran}{failed}"
        for (status, rule), findings in sorted(groups[domain].items()):
            yield f"  {status} {rule}: {_summary(findings)}"
    if counts["error"]:
        yield "To ship them as they are, merge these lines into params.yaml, with reasons:\n"
        yield audit.lines_to_accept()


def _summary(findings: list[Finding]) -> str:
    scenarios = list(dict.fromkeys(each.scenario for each in findings if each.scenario))
    if not scenarios:
        return findings[0].message if len(findings) == 1 else counted(len(findings), "finding")
    listed = some(scenarios, 4)
    is_listed = findings[0].rule not in DOMAIN_WIDE and len(listed) < 60
    return counted(len(scenarios), "task") + (f" ({listed})" if is_listed else "")
