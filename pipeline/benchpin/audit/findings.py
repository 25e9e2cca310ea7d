"""What an audit found, and how the acceptances in `params.yaml` apply to it."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import Field, model_serializer

from benchpin.errors import counted
from benchpin.families.rules import Severity
from benchpin.formats.manifest import Issue
from benchpin.params import PARAMS_FILE, Acceptance
from benchpin.params.model import PLACEHOLDER_REASON
from benchpin.readers.marks import Unrecorded, identity_of, with_mark
from benchpin.readers.models import Model
from benchpin.readers.values import pointer

STALE = "stale-acceptance"
UNKNOWN_DOMAIN = "unknown-domain"
DOMAIN_WIDE = {
    "empty-reward-component": ("task", "with an empty part of the reward, which always passes"),
    "age-contradicts-birth-date": ("task", "whose caller has another age than the DB gives"),
    "trip-to-its-own-origin": ("reservation", "with one airport as origin and destination"),
}
"""These rules say one thing about many records, and it decides no score. Each has the words that sum it up."""

# These find a task whose score says nothing of the agent.
_UNSOUND = (
    *("idle-agent-passes", "empty-input", "conflicting-answers", "missing-answer", "placeholder-answer"),
    *("answer-not-a-choice", "right-choice-twice"),
)
# These rest on a task's wording, so they count once a maintainer has read and accepted them.
_UNSOUND_IF_ACCEPTED = ("cancellation-not-covered", "asserted-amount", "caller-cannot-log-in")


class Issues(Model):
    """What the audit adds to a manifest."""

    known_issues: list[Issue]
    warnings: list[Issue]
    accepted: dict[str, list[dict[str, Any]]]
    unsound: dict[str, list[str]]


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
    mark: str = Field(default="", exclude=True)
    """That of its record, if the scenario's id is a position."""

    @property
    def status(self) -> str:
        return "accepted" if self.accepted else self.severity

    @property
    def blocks(self) -> bool:
        return self.status == "error"

    @property
    def voids_its_task(self) -> bool:
        return self.rule in _UNSOUND or (
            self.accepted and (self.severity == "error" or self.rule in _UNSOUND_IF_ACCEPTED)
        )

    @property
    def subject(self) -> dict[str, str | None]:
        """The keys by which an acceptance can single this finding out, with their values."""
        scenario = self.scenario and with_mark(self.scenario, self.mark)
        return {"scenario": scenario, "file": self.file.removeprefix(f"{self.domain}/"), "value": self.value}

    def identities(self, key: str) -> set[str | None]:
        """Returns each way in which an acceptance may give one key of the subject."""
        if key == "scenario" and self.scenario:
            return {identity_of(self.scenario), identity_of(with_mark(self.scenario, self.mark))}
        return {self.subject[key]}

    @property
    def narrow_subject(self) -> dict[str, str]:
        """The keys that an acceptance of this finding alone gives. A task's file may move, and is left out."""
        keys = ("scenario", "value") if self.scenario else ("file", "value")
        return {key: value for key in keys if (value := self.subject[key])}

    def accept(self, reason: str) -> None:
        self.accepted = True
        self.reason = reason


class Group(NamedTuple):
    """Findings that are shown as one."""

    summary: Finding
    """It has no scenario if it stands for the findings of a domain-wide rule. Otherwise it is the only member."""
    members: list[Finding]


def grouped(findings: Iterable[Finding]) -> list[Group]:
    """Joins the findings that a domain-wide rule has in one file. Every other finding is a group by itself."""
    groups: dict[object, list[Finding]] = {}
    for position, finding in enumerate(findings):
        common = (finding.rule, finding.file, finding.status, finding.reason)
        groups.setdefault(common if finding.rule in DOMAIN_WIDE else position, []).append(finding)
    return [Group(_summary(members), members) for members in groups.values()]


def _summary(members: list[Finding]) -> Finding:
    first = members[0]
    if first.rule not in DOMAIN_WIDE:
        return first
    noun, description = DOMAIN_WIDE[first.rule]
    records = {member.scenario or member.pointer for member in members}
    message = f"{counted(len(records), noun)} {description}"
    return first.model_copy(update={"scenario": None, "pointer": "", "value": None, "message": message})


class Coverage(Model):
    """Which rules ran on a domain."""

    ran: list[str] = []
    could_not_run: list[str] = []
    did_not_run: list[str] = []
    """The rules that need to know a domain's tools or policy, where the family does not know the domain."""

    @model_serializer
    def _as_json(self) -> dict[str, list[str]]:
        lists = {"ran": self.ran, "could_not_run": self.could_not_run}
        return lists | ({"did_not_run": self.did_not_run} if self.did_not_run else {})


class Audit(Model):
    findings: list[Finding] = []
    rules: dict[str, Coverage] = {}
    """The coverage of each domain."""
    accepted: dict[str, list[Acceptance]] = {}
    """The acceptances that covered a finding, by domain."""

    @property
    def blocks(self) -> bool:
        return any(finding.blocks for finding in self.findings)

    def check_marks(self, accepted: Mapping[str, Sequence[Acceptance]]) -> None:
        """Refuses an acceptance that names a scenario only by its position."""
        for finding in (finding for finding in self.findings if finding.mark):
            for acceptance in accepted.get(finding.domain, []):
                if finding.scenario in acceptance.names.get("scenario", ()) and covers(acceptance, finding):
                    what = f"the scenario {finding.scenario}"
                    remedy = f'write it as "{finding.subject["scenario"]}"'
                    raise Unrecorded(what, finding.value, remedy, file=PARAMS_FILE, place=f"accepted.{finding.domain}")

    def accept(self, accepted: Mapping[str, Sequence[Acceptance]]) -> None:
        """Marks the findings that these acceptances cover. One that covers nothing becomes a warning itself."""
        stale: list[Finding] = []
        for domain, acceptances in sorted(accepted.items()):
            in_domain = [finding for finding in self.findings if finding.domain == domain]
            for position, acceptance in enumerate(acceptances):
                covered = [finding for finding in in_domain if covers(acceptance, finding)]
                stale += _stale_warning(domain, position, acceptance, covered)
                newly_covered = [finding for finding in _within_its_limit(acceptance, covered) if not finding.accepted]
                if newly_covered:
                    self.accepted.setdefault(domain, []).append(acceptance)
                for finding in newly_covered:
                    finding.accept(acceptance.reason)
        self.findings += stale

    def issues(self) -> Issues:
        """Returns what a manifest records of this audit. A domain-wide warning, summed up, reaches no scenario."""
        known = [finding for finding in self.findings if finding.accepted]
        warnings = [group.summary for group in grouped(each for each in self.findings if each.status == "warning")]
        accepted = {name: [entry.model_dump() for entry in self.accepted[name]] for name in sorted(self.accepted)}
        unsound: dict[str, list[str]] = {}
        for domain, task in sorted(
            {(each.domain, each.scenario) for each in self.findings if each.scenario and each.voids_its_task}
        ):
            unsound.setdefault(domain, []).append(task)
        return Issues(
            known_issues=_distinct_issues(known),
            warnings=_distinct_issues(warnings),
            accepted=accepted,
            unsound=unsound,
        )

    def lines_to_accept(self) -> str:
        """Returns the YAML that would accept every blocking finding, and no other."""
        lines = ["accepted:"]
        blocking = [finding for finding in self.findings if finding.blocks]
        for domain in dict.fromkeys(finding.domain for finding in blocking):
            lines.append(f"  {domain}:")
            for entry in exact_entries([each for each in blocking if each.domain == domain], PLACEHOLDER_REASON):
                lines.append(f"    - rule: {entry.pop('rule')}")
                lines += [f"      {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items()]
        return "\n".join(lines) + "\n"


def _distinct_issues(findings: list[Finding]) -> list[Issue]:
    fields = Issue.model_fields.keys() - {"reason"}
    issues = {}
    for finding in findings:
        if finding.rule != STALE:
            issue = Issue(**finding.model_dump(include=fields), reason=finding.reason)
            issues[repr(issue)] = issue
    return list(issues.values())


def exact_entries(findings: Iterable[Finding], reason: str) -> Iterator[dict[str, Any]]:
    """Yields acceptances of just these findings. Each has one list at most, since two would cover every pairing."""
    counts = Counter((finding.rule, tuple(finding.narrow_subject.items())) for finding in findings)
    groups: dict[tuple[str, str, str | None, int], list[str]] = {}
    for (rule, subject), count in counts.items():
        keys = dict(subject)
        value = keys.pop("value", None)
        key, name = next(iter(keys.items()), ("file", ""))
        groups.setdefault((rule, key, value, count), []).append(name)
    for (rule, key, value, count), names in groups.items():
        entry = {"rule": rule, key: names if len(names) > 1 else names[0], "value": value, "at_most": count}
        yield {key: given for key, given in entry.items() if given} | {"reason": reason}


def _within_its_limit(acceptance: Acceptance, covered: list[Finding]) -> list[Finding]:
    """Where more findings are alike than were accepted, nothing tells which is new, so none of them is covered."""
    counts = Counter(repr(finding.narrow_subject) for finding in covered)
    return [each for each in covered if counts[repr(each.narrow_subject)] <= (acceptance.at_most or len(covered))]


def covers(acceptance: Acceptance, finding: Finding) -> bool:
    if acceptance.rule != finding.rule:
        return False
    is_named = all(names & finding.identities(key) for key, names in acceptance.names.items())
    return is_named and (not acceptance.at_most or finding.narrow_subject.keys() <= acceptance.names.keys())


def unmatched(key: str, names: Iterable[Any], covered: list[Finding]) -> list[Any]:
    """Returns those of an acceptance's names under one key that none of these findings has."""
    matched = {identity for finding in covered for identity in finding.identities(key)}
    return [name for name in names if (identity_of(str(name)) if key == "scenario" else str(name)) not in matched]


def _stale_warning(domain: str, position: int, acceptance: Acceptance, covered: list[Finding]) -> Iterator[Finding]:
    names = ((key, unmatched(key, getattr(acceptance, key), covered)) for key in acceptance.names)
    lost = [f"the {key} {name}" for key, listed in names for name in listed]
    if lost or not covered:
        yield Finding(
            rule=STALE,
            severity="warning",
            domain=domain,
            scenario=None,
            file=PARAMS_FILE,
            pointer=pointer(("accepted", domain, position)),
            message=f"no finding of {acceptance.rule} matches {', '.join(lost) or 'it'} any more; remove it",
        )
