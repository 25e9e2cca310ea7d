"""Renders the report: one page that holds its own data, style and script."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchpin.audit.findings import DOMAIN_WIDE, Audit
from benchpin.build.registry import Registry
from benchpin.errors import notify
from benchpin.families import Domain, Family
from benchpin.formats import v3
from benchpin.formats.v1 import Manifest
from benchpin.release.explain import chain_of
from benchpin.release.model import Release
from benchpin.report.changes import Changes
from benchpin.report.room import Part, as_page_json, fill, sized
from benchpin.report.scenarios import Texts, scenario_rows
from benchpin.runtime.listing import Listing
from benchpin.runtime.store import INDEX

_PAGE = Path(__file__).parent / "page"
_SCRIPTS = ("elements", "address", "overview", "findings", "patches", "scenarios", "files", "changes", "start")
_STATUSES = ("error", "accepted", "warning")
_URLS_SHOWN = 3
_LARGEST_SHOWN = 10


def render_report(release: Release, audit: Audit, registry: Registry, diff: dict[str, Any] | None = None) -> bytes:
    """Returns the page. With `diff`, which is a diff's JSON and its verdict, it shows the changes on top."""
    manifest = release.optional_manifest
    changes = Changes(diff) if diff else None
    texts = Texts()
    patches = _patches(manifest)
    scenarios = {}
    for name, domain in release.data.domains().items():
        first_ids = {finding.scenario for finding in audit.findings if finding.domain == name and finding.scenario}
        first_ids |= changes.changed_ids.get(name, set()) if changes else set()
        first_ids |= {patch["record"] for patch in patches if patch["domain"] == name and patch["record"]}
        scenarios[name] = _scenarios(release, domain, registry, texts, first_ids)
    findings = Part("findings", len(audit.findings), sized(_findings(audit, manifest)))
    files = _files(manifest)
    listed_patches = Part.of("patches", patches)
    left_out = fill([findings, listed_patches, files, *scenarios.values(), *(changes.parts if changes else [])])
    if left_out:
        notify(f"note: to stay small, the page leaves out {'; '.join(left_out)}")
    data = {
        "release": manifest.model_dump(include={"name", "version", "max_file_bytes", "sources"}) if manifest else None,
        "totals": _totals(release, list(scenarios), audit),
        "leftOut": left_out,
        "files": files.kept,
        "scenarios": {name: _in_the_order_of_the_index(release, name, part) for name, part in scenarios.items()},
        "lines": list(texts.lines),
        "texts": list(texts.texts),
        "findings": findings.kept,
        "patches": listed_patches.kept,
        "alterations": manifest.alterations() if isinstance(manifest, v3.Manifest) else [],
        "domainWide": list(DOMAIN_WIDE),
        "rules": {name: coverage.model_dump() for name, coverage in audit.rules.items()},
        "diff": changes.as_kept() if changes else None,
    }
    # A manifest's name and version are checked, so they need no escaping.
    head, _, tail = _page(f"{manifest.name} {manifest.version}" if manifest else "Fixtures").partition(b"@DATA@")
    return b"".join([head, as_page_json(data), tail])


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


def _totals(release: Release, domains: list[str], audit: Audit) -> dict[str, Any]:
    """Returns the figures of the whole release, whatever the page leaves out."""
    sizes = {name: len(content) for name, content in sorted(release.data.files.items())}
    by_domain = {}
    for name in domains:
        entries = _entries(release, name).values()
        own_sizes = [size for file, size in sizes.items() if file.startswith(f"{name}/")]
        tasks = len({entry["upstream_id"] for entry in entries})
        by_domain[name] = {"tasks": tasks, "scenarios": len(entries), "files": len(own_sizes), "size": sum(own_sizes)}
    return {
        "domains": by_domain,
        "files": len(sizes),
        "size": sum(sizes.values()),
        "largest": Counter(sizes).most_common(_LARGEST_SHOWN),
        "findings": Counter(finding.status for finding in audit.findings),
    }


def _entries(release: Release, domain: str) -> dict[str, dict[str, Any]]:
    return Listing.of(release.data, domain).entries if release.data.exists(f"{domain}/{INDEX}") else {}


def _scenarios(release: Release, domain: Domain, registry: Registry, texts: Texts, first_ids: set[str]) -> Part:
    noun = f"scenarios of {domain.name}"
    if INDEX not in domain.files:
        return Part.of(noun, [])
    listing = Listing.of(release.data, domain.name)
    domain.files[INDEX].value = listing.index  # Parsed once for both.
    family = registry.family_of(domain) or Family()
    return Part(noun, len(listing.entries), scenario_rows(listing, domain, family, texts, first_ids))


def _in_the_order_of_the_index(release: Release, domain: str, scenarios: Part) -> list[Any]:
    rows = {row.name: row for row in scenarios.kept}
    return [rows[name] for name in _entries(release, domain) if name in rows]


def _findings(audit: Audit, manifest: Manifest | None) -> Iterator[dict[str, Any]]:
    """Yields the gravest first."""
    known_issues = manifest.known_issues if manifest else []
    reasons = {(issue.rule, issue.domain, issue.scenario, issue.message): issue.reason for issue in known_issues}
    for finding in sorted(audit.findings, key=lambda finding: _STATUSES.index(finding.status)):
        reason = finding.reason or reasons.get((finding.rule, finding.domain, finding.scenario, finding.message))
        yield finding.model_dump() | {"reason": reason}


def _patches(manifest: Manifest | None) -> list[dict[str, Any]]:
    domains = manifest.domains if manifest else {}
    return [
        {"domain": name, **patch.model_dump()} for name, record in domains.items() for patch in v3.patches_of(record)
    ]


def _files(manifest: Manifest | None) -> Part:
    if manifest is None:
        return Part.of("files", [])
    outputs = [pair for domain in manifest.domains.values() for pair in domain.outputs()]
    return Part("files", len(outputs), sized(_file(chain_of(manifest, *pair)) for pair in outputs))


def _file(chain: dict[str, Any]) -> dict[str, Any]:
    steps = [f"{step['name']}: {step['note']}" for step in chain["steps"]]
    return chain | {"urls": chain["urls"][:_URLS_SHOWN], "inputs": len(chain["urls"]), "steps": steps}
