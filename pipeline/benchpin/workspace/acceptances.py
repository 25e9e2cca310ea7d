"""Edits the acceptances in `params.yaml`: adds each as narrow as it can be, and takes out what matches no finding."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from benchpin.audit.findings import STALE, Audit, Finding, covers, exact_entries, unmatched
from benchpin.errors import BenchpinError, some, suggest
from benchpin.params import Acceptance
from benchpin.params.loading import Edit
from benchpin.params.model import require_reason
from benchpin.release.assemble import Candidate
from benchpin.workspace import Workspace
from benchpin.workspace.freshness import candidate_of
from benchpin.workspace.yaml_edits import edit_params, params_as_written

Entry = dict[str, Any]
"""An acceptance as `params.yaml` has it."""


def without_stale(written: dict[str, Any], audit: Audit, domain: str) -> Iterator[tuple[Edit, list[str]]]:
    """Yields the edit that takes out what matches no finding, if any does not, with a line for each loss."""
    findings = [finding for finding in audit.findings if finding.domain == domain]
    kept = []
    dropped = []
    for entry in written_entries(written, domain):
        acceptance = Acceptance.model_validate(entry)
        covered = [finding for finding in findings if covers(acceptance, finding)]
        if acceptance.rule in audit.rules[domain].could_not_run:  # Its faults may well be there still.
            kept.append(entry)
        elif not covered:
            subject = acceptance.scenario or acceptance.file or acceptance.value
            dropped.append(f"{acceptance.rule} for {some(subject)}" if subject else acceptance.rule)
        else:
            narrowed, lost = _narrowed(entry, covered)
            kept.append(narrowed)
            dropped += [f"{acceptance.rule} for {some(lost)}"] if lost else []
    if dropped:
        lines = [f"{domain}: dropped the acceptance of {what}, which matches no finding now" for what in dropped]
        yield (("accepted", domain), kept or None), lines


def has_pairings(acceptance: Acceptance) -> bool:
    """Whether it covers every pairing of two lists, as `benchpin accept` wrote it before 0.4."""
    return sum(len(names) > 1 for names in (acceptance.scenario, acceptance.file, acceptance.value)) > 1


def upgraded(written: dict[str, Any], audit: Audit, domain: str) -> list[Entry]:
    """Returns a domain's entries, with exact ones for one that has such pairings, and a mark for each position."""
    entries: list[Entry] = []
    for entry in written_entries(written, domain):
        acceptance = Acceptance.model_validate(entry)
        covered = [each for each in audit.findings if each.domain == domain and covers(acceptance, each)]
        marked = {each.scenario: each.subject["scenario"] for each in covered if each.mark}
        names = [marked.get(name, name) for name in acceptance.scenario]
        if covered and has_pairings(acceptance):
            entries += exact_entries(covered, acceptance.reason)
        elif names != acceptance.scenario:
            entries.append(entry | {"scenario": names if len(names) > 1 else names[0]})
        else:
            entries.append(entry)
    return entries


def written_entries(written: dict[str, Any], domain: str) -> list[Entry]:
    return list((written.get("accepted") or {}).get(domain) or [])


def _narrowed(entry: Entry, covered: list[Finding]) -> tuple[Entry, list[Any]]:
    """Returns the entry with only the listed values that a finding has, and the values that went."""
    narrowed = dict(entry)
    lost = []
    for key, values in entry.items():
        if isinstance(values, list):
            gone = unmatched(key, values, covered)
            narrowed[key] = [value for value in values if value not in gone]
            lost += gone
    return narrowed, lost


def accept(workspace: Workspace, domain: str, rule: str, scenarios: Sequence[str], reason: str) -> list[Finding]:
    """Accepts a rule's errors, or else its warnings, and returns them. It names only their tasks, files and values."""
    require_reason(reason, "--reason")
    audit = build_in_memory(workspace, [domain]).audit
    named = _named_findings(audit, domain, rule, scenarios)
    waiting = [finding for finding in named if finding.blocks] or [each for each in named if not each.accepted]
    if waiting:
        entries = written_entries(params_as_written(workspace.root), domain)
        edit_params(workspace.root, [(("accepted", domain), [*entries, *exact_entries(waiting, reason.strip())])])
    return waiting


def _named_findings(audit: Audit, domain: str, rule: str, scenarios: Sequence[str]) -> list[Finding]:
    in_domain = [finding for finding in audit.findings if finding.domain == domain and finding.rule != STALE]
    of_rule = [finding for finding in in_domain if finding.rule == rule]
    if not of_rule:
        fix = suggest(rule, {finding.rule for finding in in_domain})
        raise BenchpinError(f"{domain} has no finding of the rule {rule!r}", fix=fix)
    found_in = {finding.scenario for finding in of_rule if finding.scenario}
    for scenario in scenarios:
        if scenario not in found_in:
            fix = f"its findings are in {some(sorted(found_in), 20)}" if found_in else "leave out --scenario"
            raise BenchpinError(f"{domain} has no finding of {rule} in the scenario {scenario!r}", fix=fix)
    return [finding for finding in of_rule if not scenarios or finding.scenario in scenarios]


def build_in_memory(workspace: Workspace, domains: Iterable[str]) -> Candidate:
    return candidate_of(workspace, map(workspace.pinned_plan, domains))
