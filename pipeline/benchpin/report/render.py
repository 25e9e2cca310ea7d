"""Renders the report: one page that holds its own data, style and script."""

import base64
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchpin.audit.findings import DOMAIN_WIDE, Audit
from benchpin.build.data_root import DataRoot
from benchpin.build.registry import Registry
from benchpin.families import Domain, Family
from benchpin.formats.v1 import Manifest
from benchpin.readers.values import walk
from benchpin.release.explain import chain_of
from benchpin.release.model import Release
from benchpin.runtime import FixtureError
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import as_text, dotted, shown
from benchpin.runtime.store import INDEX

_PAGE = Path(__file__).parent / "page"
_SCRIPTS = ("elements", "address", "overview", "findings", "scenarios", "files", "changes", "start")
_LONGEST_VALUE = 2000
_URLS_SHOWN = 3


class _Scenario(NamedTuple):
    """A scenario as the page's script reads it: a JSON list, in which each text is its number in `_Texts`."""

    name: str
    upstream_id: str
    user_prompt: int
    agent_prompt: int
    policy: int
    details: dict[str, Any]


class _Texts:
    """Prompts share most of their lines, so each line is kept once, and a text is a list of numbers."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.texts: dict[tuple[int, ...], int] = {}
        self._last: tuple[str, int] = ("", self._add(""))

    def number(self, text: str) -> int:
        if text != self._last[0]:
            self._last = text, self._add(text)
        return self._last[1]

    def _add(self, text: str) -> int:
        numbers = tuple(self.lines.setdefault(line, len(self.lines)) for line in text.split("\n"))
        return self.texts.setdefault(numbers, len(self.texts))


def render_report(release: Release, audit: Audit, registry: Registry, diff: dict[str, Any] | None = None) -> bytes:
    """Returns the page. With `diff`, which is a diff's JSON and its verdict, it shows the changes on top."""
    manifest = release.optional_manifest
    texts = _Texts()
    domains = release.data.domains()
    scenarios = {}
    for name in list(domains):
        # Popped, so that one domain's parsed files are freed before the next one's are read.
        scenarios[name] = list(_scenarios(release.data, domains.pop(name), registry, texts))
    data = {
        "release": manifest.model_dump(include={"name", "version", "max_file_bytes", "sources"}) if manifest else None,
        "sizes": {name: len(content) for name, content in sorted(release.data.files.items())},
        "files": list(_files(manifest)) if manifest else [],
        "scenarios": scenarios,
        "lines": list(texts.lines),
        "texts": list(texts.texts),
        "findings": list(_findings(audit, manifest)),
        "domainWide": DOMAIN_WIDE,
        "rules": {name: coverage.model_dump() for name, coverage in audit.rules.items()},
        "diff": diff,
    }
    # A manifest's name and version are checked, so they need no escaping.
    head, _, tail = _page(f"{manifest.name} {manifest.version}" if manifest else "Fixtures").partition(b"@DATA@")
    # With no "<" in it, no upstream text can end the element. The script sets text, and never HTML.
    escaped = json.dumps(data, separators=(",", ":"), default=str).encode().replace(b"<", b"\\u003c")
    return b"".join([head, escaped, tail])


def _page(title: str) -> bytes:
    script = "\n".join((_PAGE / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    slots = {
        "TITLE": title,
        "SCRIPT_HASH": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "STYLE": (_PAGE / "page.css").read_text(encoding="utf-8"),
        "SCRIPT": script,
    }
    page = (_PAGE / "page.html").read_text(encoding="utf-8")
    for slot, content in slots.items():
        page = page.replace(f"@{slot}@", content)
    return page.encode()


def _findings(audit: Audit, manifest: Manifest | None) -> Iterator[dict[str, Any]]:
    known_issues = manifest.known_issues if manifest else []
    reasons = {(issue.rule, issue.domain, issue.scenario, issue.message): issue.reason for issue in known_issues}
    for finding in audit.findings:
        reason = finding.reason or reasons.get((finding.rule, finding.domain, finding.scenario, finding.message))
        yield finding.model_dump() | {"reason": reason}


def _files(manifest: Manifest) -> Iterator[dict[str, Any]]:
    for domain in manifest.domains.values():
        for receipt, output in domain.outputs():
            chain = chain_of(manifest, receipt, output)
            steps = [f"{step['name']}: {step['note']}" for step in chain["steps"]]
            yield chain | {"urls": chain["urls"][:_URLS_SHOWN], "inputs": len(chain["urls"]), "steps": steps}


def _scenarios(data: DataRoot, domain: Domain, registry: Registry, texts: _Texts) -> Iterator[_Scenario]:
    if INDEX not in domain.files:
        return
    listing = Listing.of(data, domain.name)
    domain.files[INDEX].value = listing.index  # Parsed once for both.
    family = registry.family_of(domain) or Family()
    # Only a family that knows a task's solution needs the records in its own form.
    has_solutions = _overrides(family, "solution") or _overrides(family, "expected_change")
    records = family.records(domain) if has_solutions else {}
    policies = {}
    for name, entry in listing.entries.items():
        scenario = make_scenario(data, domain.name, name)
        try:
            scenario.record  # noqa: B018
        except FixtureError:
            continue  # The folder was edited by hand.
        if entry["policy"] not in policies:
            policies[entry["policy"]] = scenario.policy, texts.number(scenario.policy)
        policy, policy_number = policies[entry["policy"]]
        files = list(entry.get("files", {}).values())
        details = {"aliases": entry.get("aliases"), "splits": scenario.splits, "files": files}
        changes = None
        if has_solutions:
            changes, details["actions"] = family.solution(domain, scenario.upstream_id, records[scenario.upstream_id])
        elif (expected := scenario.expected) is not None:
            details["expected"] = as_text(expected)[:_LONGEST_VALUE]
        details = {key: value for key, value in details.items() if value}
        if changes is not None:  # An empty list says that the DB must stay as it is.
            details["changes"] = [row for change in changes for row in _rows(texts, *change)]
        user_prompt = texts.number(scenario.get_user_prompt())
        agent_prompt = texts.number(scenario.get_agent_prompt().removesuffix(policy))
        yield _Scenario(name, scenario.upstream_id, user_prompt, agent_prompt, policy_number, details)


def _overrides(family: Family, method: str) -> bool:
    return getattr(type(family), method) is not getattr(Family, method)


def _rows(texts: _Texts, place: Any, old: Any, new: Any) -> Iterator[int]:
    """Yields a row for each field, also of a new record. A row is three lines: the path, and both values."""
    is_new_record = isinstance(new, dict | list) and not isinstance(old, dict | list)
    fields = walk(new, place) if is_new_record else [(place, new)]
    for at, value in fields:
        yield texts.number("\n".join([dotted(at).replace("\n", " "), shown(old, 300), shown(value, 300)]))
