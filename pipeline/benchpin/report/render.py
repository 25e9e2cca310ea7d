"""The report: one page that holds its own data, style and script."""

import base64
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchpin.audit.findings import Audit
from benchpin.audit.text import DOMAIN_WIDE
from benchpin.build.data_root import DataRoot
from benchpin.build.registry import Registry
from benchpin.families import Domain, Family
from benchpin.formats.v1 import Manifest
from benchpin.readers.values import walk
from benchpin.release.explain import chain_of
from benchpin.runtime import FixtureError
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import as_text, dotted, shown
from benchpin.runtime.store import INDEX

_PAGE = Path(__file__).parent / "page"
_SCRIPTS = (
    "elements.js",
    "address.js",
    "overview.js",
    "findings.js",
    "scenarios.js",
    "files.js",
    "changes.js",
    "start.js",
)
_LONGEST_VALUE = 2000
_URLS_SHOWN = 3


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


def render_report(tree: DataRoot, audit: Audit, registry: Registry, diff: dict[str, Any] | None = None) -> bytes:
    manifest = tree.typed_manifest
    domains = tree.domains()
    texts = _Texts()
    scenarios = {name: list(_scenarios(tree, domains.pop(name), registry, texts)) for name in list(domains)}
    reasons = (
        {(each.rule, each.domain, each.scenario, each.message): each.reason for each in manifest.known_issues}
        if manifest
        else {}
    )
    data = {
        "release": manifest and manifest.model_dump(include={"name", "version", "max_file_bytes", "sources"}),
        "sizes": {name: len(content) for name, content in tree.files.items()},
        "files": list(_files(manifest)) if manifest else [],
        "scenarios": scenarios,
        "lines": list(texts.lines),
        "texts": list(texts.texts),
        "findings": [
            each.model_dump()
            | {"reason": each.reason or reasons.get((each.rule, each.domain, each.scenario, each.message))}
            for each in audit.findings
        ],
        "domainWide": DOMAIN_WIDE,
        "rules": {name: coverage.model_dump() for name, coverage in audit.rules.items()},
        "diff": diff,
    }
    script = "\n".join((_PAGE / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    slots = {
        "TITLE": f"{manifest.name} {manifest.version}" if manifest else "Fixtures",  # Both are checked names.
        "SCRIPT_HASH": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "STYLE": (_PAGE / "page.css").read_text(encoding="utf-8"),
        "SCRIPT": script,
    }
    page = (_PAGE / "page.html").read_text(encoding="utf-8")
    for slot, content in slots.items():
        page = page.replace(f"@{slot}@", content)
    head, _, tail = page.encode().partition(b"@DATA@")
    # With no "<" in it, no upstream text can end the element. The script sets text, and never HTML.
    return b"".join(
        [head, json.dumps(data, separators=(",", ":"), default=str).encode().replace(b"<", b"\\u003c"), tail]
    )


def _files(manifest: Manifest) -> Iterator[dict[str, Any]]:
    for domain in manifest.domains.values():
        for receipt, output in domain.outputs():
            chain = chain_of(manifest, receipt, output)
            steps = [f"{step['name']}: {step['note']}" for step in chain["steps"]]
            yield chain | {"urls": chain["urls"][:_URLS_SHOWN], "inputs": len(chain["urls"]), "steps": steps}


def _scenarios(tree: DataRoot, domain: Domain, registry: Registry, texts: _Texts) -> Iterator[list[Any]]:
    """Each is its name, id, the numbers of its prompts and policy, and an object with the rest."""
    if INDEX not in domain.files:
        return
    listing = Listing.of(tree, domain.name)
    domain.files[INDEX].value = listing.index  # Parsed once for both.
    family = registry.family_of(domain) or Family()
    # Only a family that knows a task's solution needs the records in its own form.
    has_solutions = (type(family).solution, type(family).expected_change) != (Family.solution, Family.expected_change)
    records = family.records(domain) if has_solutions else {}
    policies = {}
    for name, entry in listing.entries.items():
        scenario = make_scenario(tree, domain.name, name)
        try:
            scenario.record  # noqa: B018
        except FixtureError:
            continue  # A folder that was edited by hand.
        if entry["policy"] not in policies:
            policies[entry["policy"]] = scenario.policy, texts.number(scenario.policy)
        policy, policy_number = policies[entry["policy"]]
        rest = {
            "aliases": entry.get("aliases"),
            "splits": scenario.splits,
            "files": list(entry.get("files", {}).values()),
        }
        if has_solutions:
            changes, rest["actions"] = family.solution(domain, scenario.upstream_id, records[scenario.upstream_id])
            rest["changes"] = None if changes is None else [row for change in changes for row in _rows(texts, *change)]
        elif (expected := scenario.expected) is not None:
            rest["expected"] = as_text(expected)[:_LONGEST_VALUE]
        briefing = scenario.get_agent_prompt().removesuffix(policy)
        prompts = [texts.number(scenario.get_user_prompt()), texts.number(briefing), policy_number]
        yield [
            name,
            scenario.upstream_id,
            *prompts,
            {key: value for key, value in rest.items() if value or (key == "changes" and value == [])},
        ]


def _rows(texts: _Texts, place: Any, old: Any, new: Any) -> Iterator[int]:
    """A row for each field, also of a record that is new. Each is three lines: the path, and both values."""
    is_new_record = isinstance(new, dict | list) and not isinstance(old, dict | list)
    for at, value in walk(new, place) if is_new_record else [(place, new)]:
        yield texts.number("\n".join([dotted(at).replace("\n", " "), shown(old, 300), shown(value, 300)]))
