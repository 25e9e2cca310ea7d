"""Takes out of the acceptances in `params.yaml` what matches no finding now."""

from collections.abc import Iterator
from typing import Any

from benchpin.audit.findings import Audit, Finding, covers, exact_entries, unmatched
from benchpin.errors import some
from benchpin.params import Acceptance
from benchpin.workspace.yaml_edits import Edit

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


def upgraded(written: dict[str, Any], audit: Audit, domain: str) -> Edit:
    """Returns the edit that puts exact entries for one with such pairings, and gives each position its mark."""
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
    return ("accepted", domain), entries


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
