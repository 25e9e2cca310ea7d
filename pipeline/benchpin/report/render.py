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
from benchpin.formats.manifest import Manifest
from benchpin.release.model import Release
from benchpin.report.rows import (
    SCENARIO_BYTES,
    Room,
    Row,
    Texts,
    as_page_json,
    domain_of,
    file_rows,
    finding_rows,
    fitted_diff,
    scenario_rows,
    size_of,
)
from benchpin.runtime.listing import Listing
from benchpin.runtime.store import INDEX

_PAGE = Path(__file__).parent / "page"
_TOOLS = ("elements", "lists", "search", "places", "address")
_SECTIONS = ("overview", "findings", "patches", "scenario", "scenarios", "files", "verdict", "changes")
_SCRIPTS = (*_TOOLS, *_SECTIONS, "start")
_LARGEST_SHOWN = 10


def render_report(release: Release, audit: Audit, registry: Registry, diff: dict[str, Any] | None = None) -> bytes:
    """Returns the page. With `diff`, which `diff.page` makes, it shows the changes on top."""
    manifest = release.optional_manifest
    room = Room()
    texts = Texts()
    patches = _patches(manifest)
    domains = release.data.domains()
    scenarios = {}
    left = SCENARIO_BYTES
    # The small domains go first, and leave to the others what they do not need.
    for done, name in enumerate(sorted(domains, key=lambda name: len(_entries(release, name)))):
        first_ids = {finding.scenario for finding in audit.findings if finding.domain == name and finding.scenario}
        first_ids |= {change["id"] for change in (diff or {}).get("domains", {}).get(name, {}).get("changes", [])}
        first_ids |= {patch["record"] for patch in patches if patch["domain"] == name and patch["record"]}
        share = (left - texts.size) // (len(domains) - done)
        scenarios[name] = _scenarios(release, domains[name], registry, texts, first_ids, share)
        left -= size_of(scenarios[name])
        room.count(f"scenarios of {name}", len(scenarios[name]), len(_entries(release, name)))

    data = {
        "release": manifest.model_dump(include={"name", "version", "max_file_bytes", "sources"}) if manifest else None,
        "totals": _totals(release, list(domains), audit),
        "sourcesOf": {name: record.sources_read for name, record in manifest.domains.items()} if manifest else {},
        "files": room.fit("files", list(file_rows(release))),
        "scenarios": dict(sorted(scenarios.items())),
        "lines": list(texts.lines),
        "texts": list(texts.texts),
        "findings": room.fit("rows of findings", finding_rows(audit.findings, manifest)),
        "patches": room.fit("patches", patches),
        "alterations": manifest.alterations() if manifest else [],
        "rules": {name: dict(coverage) for name, coverage in audit.rules.items()},
        "diff": fitted_diff(diff, audit, room) if diff else None,
        "leftOut": room.left_out(),
    }
    if room.left_out():
        notify(f"note: to stay small, the page leaves out {'; '.join(room.left_out())}")
    head, _, tail = _page(manifest, diff).partition(b"@DATA@")
    return b"".join([head, as_page_json(data), tail])


def _page(manifest: Manifest | None, diff: dict[str, Any] | None) -> bytes:
    # A manifest's name and version are checked, so they need no escaping.
    heading = f"{manifest.name} {manifest.version}" if manifest else "Fixtures"
    old_version = diff["old"]["version"] if diff else None
    since = f" since {old_version}" if old_version and not heading.endswith(f" {old_version}") else ""
    script = "\n".join((_PAGE / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    slots = {
        "TITLE": f"diff: {heading}{since}" if diff else f"{heading}: report",  # A narrow tab shows only the start.
        "HEADING": heading,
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


def _entries(release: Release, domain: str) -> dict[str, dict[str, Any]]:
    return Listing.of(release.data, domain).entries if release.data.exists(f"{domain}/{INDEX}") else {}


def _scenarios(
    release: Release, domain: Domain, registry: Registry, texts: Texts, first_ids: set[str], room: int
) -> list[Row]:
    if INDEX not in domain.files:
        return []
    listing = Listing.of(release.data, domain.name)
    domain.files[INDEX].value = listing.index  # Parsed once for both.
    family = registry.family_of(domain) or Family()
    rows = {row.name: row for row in scenario_rows(listing, domain, family, texts, first_ids, room)}
    return [rows[name] for name in listing.entries if name in rows]


def _patches(manifest: Manifest | None) -> list[dict[str, Any]]:
    domains = manifest.domains if manifest else {}
    return [{"domain": name, **patch.model_dump()} for name, record in domains.items() for patch in record.patches]
