"""Turns findings, files and a diff into the lists that the page's script reads. Each has a cap, so the page opens."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from benchpin.audit.findings import DOMAIN_WIDE, Audit, Finding, Group, grouped
from benchpin.families import Domain, Family
from benchpin.formats.manifest import Issue, Manifest
from benchpin.readers.values import walk
from benchpin.release.explain import chain_of
from benchpin.release.model import Release
from benchpin.runtime import FixtureError, Scenario
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import as_text, dotted, shown

SCENARIO_BYTES = 12_000_000
"""The domains share this."""
LIST_BYTES = 2_000_000
_ENCODER = json.JSONEncoder(separators=(",", ":"), default=str, check_circular=False)


class Room:
    def __init__(self) -> None:
        self._totals: Counter[str] = Counter()
        self._kept: Counter[str] = Counter()

    def fit(self, noun: str, items: Collection[Any], room: int = LIST_BYTES) -> list[Any]:
        """Returns as many of the items as have room."""
        kept = []
        for item in items:
            if (size := size_of(item)) <= room:
                kept.append(item)
                room -= size
        self.count(noun, len(kept), len(items))
        return kept

    def count(self, noun: str, kept: int, total: int) -> None:
        self._kept[noun] += kept
        self._totals[noun] += total

    def left_out(self) -> list[str]:
        return [f"{number:,} of {self._totals[noun]:,} {noun}" for noun, number in (self._totals - self._kept).items()]


def as_page_json(value: Any) -> bytes:
    # With no "<" in it, no upstream text can end the element. The script sets text, and never HTML.
    return _ENCODER.encode(value).encode().replace(b"<", b"\\u003c")


def size_of(value: Any) -> int:
    return len(as_page_json(value)) + len(",")


_STATUSES = ("error", "accepted", "warning")
_MEMBERS_SHOWN = 2000


def finding_rows(findings: Iterable[Finding], manifest: Manifest | None = None) -> list[dict[str, Any]]:
    """Returns a row for each group: the gravest first, and among equals those that stand for the most findings."""
    # An audit that was read from its file has no reasons, but the manifest has.
    reasons: dict[object, dict[str, None]] = {}
    for issue in manifest.known_issues if manifest else []:
        reasons.setdefault(_subject(issue), {})[issue.reason] = None
    groups = sorted(grouped(findings), key=lambda group: (_STATUSES.index(group.summary.status), -len(group.members)))
    return [_row(group, " ".join(reasons.get(_subject(group.summary), []))) for group in groups]


def _subject(finding: Finding | Issue) -> object:
    if finding.rule in DOMAIN_WIDE:
        return finding.rule, finding.file
    return finding.rule, finding.domain, finding.scenario, finding.message


def _row(group: Group, recorded_reason: str) -> dict[str, Any]:
    summary, members = group
    row = summary.model_dump(exclude={"pointer"}) | {
        "reason": summary.reason or recorded_reason,
        "count": len(members),
    }
    if summary.rule in DOMAIN_WIDE:
        row["members"] = [member.model_dump(include={"scenario", "message"}) for member in members[:_MEMBERS_SHOWN]]
    return row


_NO_DOMAIN = "no domain"
_URLS_SHOWN = 3


def domain_of(file: str, release: Release) -> str:
    folder, _, _ = file.partition("/")
    return folder if folder in release.domains else _NO_DOMAIN


def file_rows(release: Release) -> Iterator[dict[str, Any]]:
    """Yields each stored file as a row, so that the list counts as the totals do."""
    manifest = release.optional_manifest
    records = manifest.domains.values() if manifest else []
    outputs = [pair for record in records for pair in record.outputs()]
    receipts = {name: (receipt, output) for receipt, output in outputs for name in output.stored_as}
    for name in sorted(release.data.files, key=lambda name: (name not in receipts, name)):
        row: dict[str, Any] = {"file": name, "domain": domain_of(name, release)}
        if manifest and name in receipts:
            row |= _origin(chain_of(manifest, *receipts[name]))
        elif manifest and row["domain"] == _NO_DOMAIN:
            row["note"] = "It documents or proves the release as a whole"
        else:
            row["note"] = "No manifest says where it is from"
        yield row


def _origin(chain: dict[str, Any]) -> dict[str, Any]:
    return {
        "whole": chain["file"],
        "source": chain["source"],
        "note": None if chain["source"] else "Made here, from the domain's other files",
        "license": chain["license"],
        "urls": chain["urls"][:_URLS_SHOWN],
        "inputs": len(chain["urls"]),
        "steps": [f"{step['name']}: {step['note']}" for step in chain["steps"]] or ["copy, verbatim"],
    }


def fitted_diff(diff: dict[str, Any], audit: Audit, room: Room) -> dict[str, Any]:
    """Edits the data that it is given, and returns it."""
    domains = diff["domains"].values()
    diff["counts"] = Counter(change["kind"] for domain in domains for change in domain["changes"])
    share = LIST_BYTES // (sum(bool(domain["changes"]) for domain in domains) or 1)
    for domain in domains:
        shared = [change for change in domain["changes"] if "fields" in change]
        for change in shared:
            change["fields"] = room.fit("changed values of shared files", change["fields"], share // 2 // len(shared))
        domain["changes"] = room.fit("changes", domain["changes"], share)
        domain["fields"] = dict(room.fit("tasks' old and new values", domain["fields"].items(), share))
    findings = diff["findings"]
    findings["new"] = _as_audited(findings["new"], audit)
    diff["findingCounts"] = {key: len(found) for key, found in findings.items()}
    for key in findings:
        findings[key] = room.fit(f"rows of {key} findings", finding_rows(findings[key]), LIST_BYTES // 2)
    return diff


def _as_audited(findings: list[Finding], audit: Audit) -> list[Finding]:
    """A diff knows no acceptances, and the page must not call one finding both open and accepted."""

    def identity(finding: Finding) -> object:
        return finding.rule, finding.file, finding.pointer, finding.scenario, finding.message

    audited = {identity(finding): finding for finding in audit.findings}
    return [audited.get(identity(finding), finding) for finding in findings]


_LONGEST_ANSWER = 2000
_LONGEST_PROMPT = 100_000


class Row(NamedTuple):
    """A scenario as a JSON list, in which each text is its number in `Texts`."""

    name: str
    upstream_id: str
    user_prompt: int
    agent_prompt: int
    policy: int
    details: dict[str, Any]


class Texts:
    """Prompts share most of their lines, so each line is kept once, and a text is a list of numbers."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.texts: dict[tuple[int, ...], int] = {}
        self.size = 0
        """What they take of the page."""
        self.number = lru_cache(self._number)  # Every scenario of a domain brings the same long policy.

    def _number(self, text: str) -> int:
        lines = _shortened(text, _LONGEST_PROMPT).split("\n")
        new_lines = [line for line in dict.fromkeys(lines) if line not in self.lines]
        key = tuple([self.lines.setdefault(line, len(self.lines)) for line in lines])
        self.size += 0 if key in self.texts else size_of([new_lines, key])
        return self.texts.setdefault(key, len(self.texts))


def scenario_rows(
    listing: Listing, domain: Domain, family: Family, texts: Texts, first_ids: Collection[str], room: int
) -> Iterator[Row]:
    """Yields scenarios until they have filled the room, and first those with these ids."""
    # Only a family that knows a task's solution needs the records in its own form.
    has_solutions = type(family).solution is not Family.solution
    records = family.records(domain) if has_solutions else {}
    policies: dict[str, str] = {}
    room += texts.size
    for entry in sorted(listing.entries.values(), key=lambda entry: entry["upstream_id"] not in first_ids):
        scenario = make_scenario(listing.store, domain.name, entry["name"])
        try:
            listing.record(entry)
        except FixtureError:
            continue  # The folder was edited by hand.
        if entry["policy"] not in policies:
            policies[entry["policy"]] = scenario.policy
        files = list(entry.get("files", {}).values())
        details = {"aliases": entry.get("aliases"), "splits": scenario.splits, "files": files}
        changes = None
        if has_solutions:
            record = records[scenario.upstream_id]
            changes, details["actions"] = family.solution(domain, scenario.upstream_id, record)
            details["conditions"] = [texts.number(line) for line in family.pass_conditions(record)]
        elif (expected := scenario.expected) is not None:
            details["expected"] = _shortened(as_text(expected), _LONGEST_ANSWER)
        details = {key: value for key, value in details.items() if value}
        if changes is not None:  # An empty list says that the DB must stay as it is.
            details["changes"] = [number for change in changes for number in _fields(texts, *change)]
        row = _scenario_row(scenario, policies[entry["policy"]], details, texts)
        room -= size_of(row)
        if texts.size > room:
            return
        yield row


def _scenario_row(scenario: Scenario, policy: str, details: dict[str, Any], texts: Texts) -> Row:
    user_prompt = scenario.get_user_prompt()
    if frame := next(iter(scenario._templates("user").values()), None):  # Its words would drown a search.
        shared = set(frame.split("\n"))
        details["own"] = texts.number("\n".join(line for line in user_prompt.split("\n") if line not in shared))
    agent_prompt = scenario._agent_prompt()
    ending = policy if agent_prompt.endswith(policy) else ""
    user, agent = texts.number(user_prompt), texts.number(agent_prompt.removesuffix(ending))
    return Row(scenario.name, scenario.upstream_id, user, agent, texts.number(ending), details)


def _fields(texts: Texts, place: Any, old: Any, new: Any) -> Iterator[int]:
    """Yields a text for each field, also of a new record. It has three lines: the path, and both values."""
    is_new_record = isinstance(new, dict | list) and not isinstance(old, dict | list)
    fields = walk(new, place) if is_new_record else [(place, new)]
    for at, value in fields:
        yield texts.number("\n".join([dotted(at).replace("\n", " "), shown(old, 300), shown(value, 300)]))


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}\n[The page leaves out {len(text) - most:,} more characters.]"
