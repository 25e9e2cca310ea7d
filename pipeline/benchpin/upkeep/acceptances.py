"""Writes acceptances into `params.yaml`, and takes out those that match no finding any more."""

from collections.abc import Iterator, Sequence
from typing import Any

from benchpin.audit.findings import STALE, Audit, Finding, covers
from benchpin.errors import BenchpinError, InvalidValue, some, suggest
from benchpin.params import Acceptance
from benchpin.params.values import check_reason
from benchpin.upkeep.trial import build_in_memory, params_as_written
from benchpin.workspace import Workspace
from benchpin.workspace.acceptances import audit_with_params
from benchpin.workspace.yaml_edits import Edit, edit_params

_Entry = dict[str, Any]
"""An acceptance as `params.yaml` has it."""


def accept(workspace: Workspace, domain: str, rule: str, scenarios: Sequence[str], reason: str) -> list[Finding]:
    """Accepts a rule's errors, or else its warnings, and returns them. It names only their tasks, files and values."""
    try:
        check_reason(reason)
    except InvalidValue as error:
        raise BenchpinError(error.cause, place="--reason", fix=error.fix) from None
    audit = audit_with_params(workspace.params, *build_in_memory(workspace, [domain]), workspace.registry)
    named = _named_findings(audit, domain, rule, scenarios)
    waiting = [finding for finding in named if finding.blocks] or [each for each in named if not each.accepted]
    if waiting:
        entries = _written_entries(params_as_written(workspace.root), domain)
        edit_params(workspace.root, [(("accepted", domain), [*entries, *_narrow_entries(waiting, reason.strip())])])
    return waiting


def without_stale(written: dict[str, Any], audit: Audit, domain: str) -> Iterator[tuple[Edit, list[str]]]:
    """Yields the edit that takes out what matches no finding, if any does not, with a line for each loss."""
    findings = [finding for finding in audit.findings if finding.domain == domain]
    kept = []
    dropped = []
    for entry in _written_entries(written, domain):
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


def _written_entries(written: dict[str, Any], domain: str) -> list[_Entry]:
    return list((written.get("accepted") or {}).get(domain) or [])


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


def _narrow_entries(findings: list[Finding], reason: str) -> Iterator[_Entry]:
    """Yields one entry for each set of keys that singles out some of the findings."""
    groups: dict[tuple[str, ...], list[dict[str, str]]] = {}
    for finding in findings:
        subject = finding.narrow_subject
        groups.setdefault(tuple(subject), []).append(subject)
    for keys, subjects in groups.items():
        entry: _Entry = {"rule": findings[0].rule}
        for key in keys:
            values = list(dict.fromkeys(subject[key] for subject in subjects))
            entry[key] = values if len(values) > 1 else values[0]
        yield entry | {"reason": reason}


def _narrowed(entry: _Entry, covered: list[Finding]) -> tuple[_Entry, list[Any]]:
    """Returns the entry with only the listed values that a finding has, and the values that went."""
    narrowed = dict(entry)
    lost = []
    for key, values in entry.items():
        if isinstance(values, list):
            matched = {finding.subject[key] for finding in covered}
            narrowed[key] = [value for value in values if str(value) in matched]
            lost += [value for value in values if str(value) not in matched]
    return narrowed, lost
