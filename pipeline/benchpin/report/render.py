"""Renders the report: one page that holds its own data, style and script."""

import base64
import hashlib
from collections import Counter
from pathlib import Path
from typing import Any

from benchpin.audit.findings import Audit
from benchpin.build.registry import Registry
from benchpin.errors import notify
from benchpin.families import Domain, Family
from benchpin.formats import v3
from benchpin.formats.v1 import Manifest
from benchpin.release.model import Release
from benchpin.report.changes import Changes
from benchpin.report.files import domain_of, file_rows
from benchpin.report.findings import finding_rows
from benchpin.report.room import Part, as_page_json, fill
from benchpin.report.scenarios import Texts, scenario_rows
from benchpin.runtime.listing import Listing
from benchpin.runtime.store import INDEX

_PAGE = Path(__file__).parent / "page"
_TOOLS = ("elements", "lists", "search", "address")
_SECTIONS = ("overview", "findings", "patches", "scenario", "scenarios", "files", "verdict", "changes")
_SCRIPTS = (*_TOOLS, *_SECTIONS, "start")
_LARGEST_SHOWN = 10


def render_report(release: Release, audit: Audit, registry: Registry, diff: dict[str, Any] | None = None) -> bytes:
    """Returns the page. With `diff`, which `diff.page` makes, it shows the changes on top."""
    manifest = release.optional_manifest
    changes = Changes(diff, audit) if diff else None
    texts = Texts()
    patches = _patches(manifest)
    scenarios = {}
    for name, domain in release.data.domains().items():
        first_ids = {finding.scenario for finding in audit.findings if finding.domain == name and finding.scenario}
        first_ids |= changes.changed_ids.get(name, set()) if changes else set()
        first_ids |= {patch["record"] for patch in patches if patch["domain"] == name and patch["record"]}
        scenarios[name] = _scenarios(release, domain, registry, texts, first_ids)
    findings = Part.of("rows of findings", finding_rows(audit.findings, manifest))
    files = Part("files", len(release.data.files), file_rows(release))
    listed_patches = Part.of("patches", patches)
    left_out = fill([findings, listed_patches, files, *scenarios.values(), *(changes.parts if changes else [])])
    if left_out:
        notify(f"note: to stay small, the page leaves out {'; '.join(left_out)}")
    data = {
        "release": manifest.model_dump(include={"name", "version", "max_file_bytes", "sources"}) if manifest else None,
        "totals": _totals(release, list(scenarios), audit),
        "sourcesOf": _sources_of_domains(manifest),
        "leftOut": left_out,
        "files": files.kept,
        "scenarios": {name: _in_the_order_of_the_index(release, name, part) for name, part in scenarios.items()},
        "lines": list(texts.lines),
        "texts": list(texts.texts),
        "findings": findings.kept,
        "patches": listed_patches.kept,
        "alterations": manifest.alterations() if isinstance(manifest, v3.Manifest) else [],
        "rules": {name: dict(coverage) for name, coverage in audit.rules.items()},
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
    sizes_by_domain: dict[str, list[int]] = {name: [] for name in domains}
    for file, size in sizes.items():
        sizes_by_domain.setdefault(domain_of(file, release), []).append(size)
    by_domain = {}
    for name, own_sizes in sizes_by_domain.items():
        entries = _entries(release, name).values()
        tasks = len({entry["upstream_id"] for entry in entries})
        by_domain[name] = {"tasks": tasks, "scenarios": len(entries), "files": len(own_sizes), "size": sum(own_sizes)}
    return {
        "domains": by_domain,
        "files": len(sizes),
        "size": sum(sizes.values()),
        "largest": Counter(sizes).most_common(_LARGEST_SHOWN),
        "findings": Counter(finding.status for finding in audit.findings),
    }


def _sources_of_domains(manifest: Manifest | None) -> dict[str, list[str]]:
    domains = manifest.domains if manifest else {}
    return {
        name: sorted({receipt.source for receipt in record.receipts if receipt.source})
        for name, record in domains.items()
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


def _patches(manifest: Manifest | None) -> list[dict[str, Any]]:
    domains = manifest.domains if manifest else {}
    return [
        {"domain": name, **patch.model_dump()} for name, record in domains.items() for patch in v3.patches_of(record)
    ]
