"""Runs each family's rules over a folder of fixtures, and sets the findings against what the workspace accepts."""

import json
from collections.abc import Iterator, Mapping, Sequence

from pydantic import Field

from benchpin.engine.toolbox import Toolbox
from benchpin.errors import BenchpinError
from benchpin.families import Domain
from benchpin.families.rules import Fault, Severity
from benchpin.formats import READERS, suffix_of
from benchpin.formats.json_format import DuplicateKey
from benchpin.params import PARAMS_FILE, Acceptance
from benchpin.provenance.manifest import KnownIssue
from benchpin.runtime.store import INDEX
from benchpin.validation.models import Model
from benchpin.values import UnexpectedShape, expecting_shape, pointer

GENERAL_RULES = ("duplicate-key", "unreadable-file", "unexpected-shape", "stale-acceptance")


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


def audit(
    domains: Mapping[str, Domain], accepted: Mapping[str, Sequence[Acceptance]], toolbox: Toolbox
) -> list[Finding]:
    findings = [finding for domain in domains.values() for finding in _findings(domain, toolbox)]
    stale: list[Finding] = []
    for domain, acceptances in sorted(accepted.items()):
        for position, acceptance in enumerate(acceptances):
            covered = [finding for finding in findings if finding.domain == domain and _covers(acceptance, finding)]
            for finding in covered:
                finding.accepted, finding.reason = True, acceptance.reason
            stale += _stale(domain, position, acceptance, covered)
    return findings + stale


def known_issues(findings: list[Finding]) -> list[KnownIssue]:
    fields = KnownIssue.model_fields.keys() - {"reason"}
    issues = (KnownIssue(**each.model_dump(include=fields), reason=each.reason) for each in findings if each.accepted)
    return list({repr(issue): issue for issue in issues}.values())


def lines_to_accept(findings: list[Finding]) -> str:
    """The YAML that would accept every blocking finding, each as narrowly as it can be."""
    by_domain: dict[str, dict[str, None]] = {}
    for finding in (finding for finding in findings if finding.blocks):
        keys = finding.subject | ({"file": None} if finding.scenario else {}) | {"reason": "WHY IT MAY SHIP"}
        lines = [f"      {key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items() if value]
        by_domain.setdefault(finding.domain, {})[f"    - rule: {finding.rule}\n{''.join(lines)}"] = None
    return "accepted:\n" + "".join(f"  {domain}:\n{''.join(entries)}" for domain, entries in by_domain.items())


def _findings(domain: Domain, toolbox: Toolbox) -> Iterator[Finding]:
    def finding(rule: str, severity: Severity, fault: Fault, at: str = "") -> Finding:
        return Finding(
            rule=rule,
            severity=severity,
            domain=domain.name,
            scenario=fault.scenario,
            file=f"{domain.name}/{fault.file}".rstrip("/"),
            pointer=at or pointer(fault.place),
            message=fault.message.encode(errors="backslashreplace").decode(),
            value=fault.value,
        )

    unreadable = set()
    for name, file in domain.files.items():
        try:
            _ = file.value if suffix_of(name) in READERS else None
        except BenchpinError as error:
            unreadable.add(error.file)
            rule = "duplicate-key" if isinstance(error, DuplicateKey) else "unreadable-file"
            at = error.place[error.place.index("/") :] if "/" in error.place else ""
            yield finding(rule, "error", Fault(": ".join(filter(None, [error.place, error.cause])), name), at)
    family = None if f"{domain.name}/{INDEX}" in unreadable else toolbox.family_of(domain)
    for each in family.rules if family else []:
        try:
            with expecting_shape(domain.name, f"the rule {each.name}"):
                yield from (finding(each.name, each.severity, fault) for fault in each.check(domain))
        except UnexpectedShape as error:  # A rule that could not run has not passed.
            yield finding("unexpected-shape", "error", Fault(error.cause, "", value=each.name))
        except BenchpinError as error:
            if error.file not in unreadable:
                unreadable.add(error.file)
                yield finding("unreadable-file", "error", Fault(error.cause, error.file.partition("/")[2]))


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
            rule="stale-acceptance",
            severity="warning",
            domain=domain,
            scenario=None,
            file=PARAMS_FILE,
            pointer=pointer(("accepted", domain, position)),
            message=f"no finding of {acceptance.rule} matches {', '.join(unmatched) or 'it'} any more; remove it",
        )
