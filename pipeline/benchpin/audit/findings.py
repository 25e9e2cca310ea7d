"""What an audit found, and how acceptances bear on it."""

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
Accepted = Mapping[str, Sequence[Acceptance]]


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
        """What an acceptance can name."""
        return {"scenario": self.scenario, "file": self.file.removeprefix(f"{self.domain}/"), "value": self.value}


class Coverage(Model):
    ran: list[str] = []
    could_not_run: list[str] = []


class Audit(Model):
    findings: list[Finding] = []
    rules: dict[str, Coverage] = {}
    """By domain."""
    accepted: dict[str, list[Acceptance]] = {}
    """The acceptances that covered a finding."""

    @property
    def blocks(self) -> bool:
        return any(finding.blocks for finding in self.findings)

    def accept(self, accepted: Accepted, report_stale: bool = True) -> None:
        stale: list[Finding] = []
        for domain, acceptances in sorted(accepted.items()):
            own = [finding for finding in self.findings if finding.domain == domain]
            for position, acceptance in enumerate(acceptances):
                covered = [finding for finding in own if _covers(acceptance, finding)]
                if report_stale:
                    stale += _stale(domain, position, acceptance, covered)
                if fresh := [finding for finding in covered if not finding.accepted]:
                    self.accepted.setdefault(domain, []).append(acceptance)
                for finding in fresh:
                    finding.accepted = True
                    finding.reason = acceptance.reason
        self.findings += stale

    def issues(self) -> Issues:
        fields = Issue.model_fields.keys() - {"reason"}

        def listed(status: str) -> list[Issue]:
            found = (each for each in self.findings if each.status == status and each.rule != STALE)
            issues = (Issue(**each.model_dump(include=fields), reason=each.reason) for each in found)
            return list({repr(issue): issue for issue in issues}.values())

        accepted = {name: [each.model_dump() for each in self.accepted[name]] for name in sorted(self.accepted)}
        return Issues(listed("accepted"), listed("warning"), accepted)

    def lines_to_accept(self) -> str:
        """The YAML that would accept every blocking finding, each as narrowly as it can be."""
        by_domain: dict[str, dict[str, None]] = {}
        for finding in (finding for finding in self.findings if finding.blocks):
            keys = finding.subject | ({"file": None} if finding.scenario else {}) | {"reason": PLACEHOLDER_REASON}
            lines = [f"      {key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items() if value]
            by_domain.setdefault(finding.domain, {})[f"    - rule: {finding.rule}\n{''.join(lines)}"] = None
        return "accepted:\n" + "".join(f"  {domain}:\n{''.join(entries)}" for domain, entries in by_domain.items())


def _covers(acceptance: Acceptance, finding: Finding) -> bool:
    named = ((value, getattr(acceptance, key)) for key, value in finding.subject.items())
    return acceptance.rule == finding.rule and all(value in wanted for value, wanted in named if wanted)


def _stale(domain: str, position: int, acceptance: Acceptance, covered: list[Finding]) -> Iterator[Finding]:
    unmatched = [
        f"the {key} {wanted}"
        for key in ("scenario", "file", "value")
        for wanted in getattr(acceptance, key)
        if all(finding.subject[key] != wanted for finding in covered)
    ]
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
