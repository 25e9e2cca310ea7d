"""What an audit found, and how the acceptances in `params.yaml` apply to it."""

import json
from collections.abc import Iterator, Mapping, Sequence

from pydantic import Field

from benchpin.families.rules import Severity
from benchpin.formats.v2 import Issue
from benchpin.params import PARAMS_FILE, Acceptance
from benchpin.params.values import PLACEHOLDER_REASON
from benchpin.readers.models import Model
from benchpin.readers.values import pointer
from benchpin.release.assemble import Issues

STALE = "stale-acceptance"
DOMAIN_WIDE = ("empty-reward-component", "trip-to-its-own-origin")
"""The findings of these rules say one thing about a whole domain, and so are shown as one line."""


class Finding(Model):
    rule: str
    severity: Severity
    domain: str
    scenario: str | None
    file: str
    pointer: str
    message: str
    accepted: bool = False
    value: str | None = Field(default=None, exclude=True)
    reason: str = Field(default="", exclude=True)

    @property
    def status(self) -> str:
        return "accepted" if self.accepted else self.severity

    @property
    def blocks(self) -> bool:
        return self.status == "error"

    @property
    def subject(self) -> dict[str, str | None]:
        """The keys by which an acceptance can single this finding out, with their values."""
        return {"scenario": self.scenario, "file": self.file.removeprefix(f"{self.domain}/"), "value": self.value}

    @property
    def narrow_subject(self) -> dict[str, str]:
        """The keys that an acceptance of this finding alone gives. A task's file may move, and is left out."""
        keys = ("scenario", "value") if self.scenario else ("file", "value")
        return {key: value for key in keys if (value := self.subject[key])}

    def accept(self, reason: str) -> None:
        self.accepted = True
        self.reason = reason


class Coverage(Model):
    """Which rules ran on a domain."""

    ran: list[str] = []
    could_not_run: list[str] = []


class Audit(Model):
    findings: list[Finding] = []
    rules: dict[str, Coverage] = {}
    """The coverage of each domain."""
    accepted: dict[str, list[Acceptance]] = {}
    """The acceptances that covered a finding, by domain."""

    @property
    def blocks(self) -> bool:
        return any(finding.blocks for finding in self.findings)

    def accept(self, accepted: Mapping[str, Sequence[Acceptance]], *, report_stale: bool = True) -> None:
        """Marks the findings that these acceptances cover. One that covers nothing becomes a warning itself."""
        stale: list[Finding] = []
        for domain, acceptances in sorted(accepted.items()):
            in_domain = [finding for finding in self.findings if finding.domain == domain]
            for position, acceptance in enumerate(acceptances):
                covered = [finding for finding in in_domain if covers(acceptance, finding)]
                if report_stale:
                    stale += _stale_warning(domain, position, acceptance, covered)
                newly_covered = [finding for finding in covered if not finding.accepted]
                if newly_covered:
                    self.accepted.setdefault(domain, []).append(acceptance)
                for finding in newly_covered:
                    finding.accept(acceptance.reason)
        self.findings += stale

    def issues(self) -> Issues:
        """Returns what a manifest records of this audit."""
        accepted = {name: [entry.model_dump() for entry in self.accepted[name]] for name in sorted(self.accepted)}
        return Issues(self._distinct_issues("accepted"), self._distinct_issues("warning"), accepted)

    def lines_to_accept(self) -> str:
        """Returns the YAML that would accept every blocking finding, each as narrowly as it can be."""
        by_domain: dict[str, dict[str, None]] = {}
        for finding in self.findings:
            if finding.blocks:
                by_domain.setdefault(finding.domain, {})[_acceptance_text(finding)] = None
        return "accepted:\n" + "".join(f"  {domain}:\n{''.join(entries)}" for domain, entries in by_domain.items())

    def _distinct_issues(self, status: str) -> list[Issue]:
        fields = Issue.model_fields.keys() - {"reason"}
        issues = {}
        for finding in self.findings:
            if finding.status == status and finding.rule != STALE:
                issue = Issue(**finding.model_dump(include=fields), reason=finding.reason)
                issues[repr(issue)] = issue
        return list(issues.values())


def _acceptance_text(finding: Finding) -> str:
    keys = finding.narrow_subject | {"reason": PLACEHOLDER_REASON}
    lines = [f"      {key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items()]
    return f"    - rule: {finding.rule}\n{''.join(lines)}"


def covers(acceptance: Acceptance, finding: Finding) -> bool:
    named_keys = [key for key in finding.subject if getattr(acceptance, key)]
    is_named = all(finding.subject[key] in getattr(acceptance, key) for key in named_keys)
    return acceptance.rule == finding.rule and is_named


def _stale_warning(domain: str, position: int, acceptance: Acceptance, covered: list[Finding]) -> Iterator[Finding]:
    unmatched = []
    for key in ("scenario", "file", "value"):
        matched = {finding.subject[key] for finding in covered}
        unmatched += [f"the {key} {wanted}" for wanted in getattr(acceptance, key) if wanted not in matched]
    if unmatched or not covered:
        yield Finding(
            rule=STALE,
            severity="warning",
            domain=domain,
            scenario=None,
            file=PARAMS_FILE,
            pointer=pointer(("accepted", domain, position)),
            message=f"no finding of {acceptance.rule} matches {', '.join(unmatched) or 'it'} any more; remove it",
        )
