"""Puts a diff as the report page shows it. Every judgement is made here, so that the page's script makes none."""

from collections.abc import Iterator
from typing import Any

from benchpin.diff.result import Bump, Diff, DomainDiff
from benchpin.diff.summary import DomainRow, domain_rows, judged_bump
from benchpin.errors import some
from benchpin.release.model import Release

_HARMLESS = "harmless"
_ADDITION = "an addition"
_HARMFUL = "can move scores"
_NOT_KNOWN = "not known"
_EFFECTS: dict[Bump, str] = {"none": _HARMLESS, "patch": _HARMLESS, "minor": _ADDITION, "major": _HARMFUL}


def as_page_data(diff: Diff, old: Release, new: Release) -> dict[str, Any]:
    return {
        "bump": judged_bump(diff),
        "verdict": diff.verdict,
        "old": _side(old),
        "new": _side(new),
        "comparisons": {move.source: move.url for move in diff.moves},
        "domains": {row.name: _domain(diff, row) for row in domain_rows(diff)},
        "upstreamCode": {name: code._asdict() for name, code in diff.upstream_code.items()},
        "remarks": [*diff.package, *diff.remarks],
        "patches": [patch._asdict() for patch in diff.patches],
        "findings": {"new": diff.new_findings, "fixed": diff.fixed_findings},
    }


def _side(release: Release) -> dict[str, Any]:
    manifest = release.optional_manifest
    sources = manifest.sources if manifest else {}
    return {
        "label": release.label,
        "version": manifest.version if manifest else None,
        "pins": {name: source.model_dump(include={"url", "ref", "commit"}) for name, source in sources.items()},
    }


def _domain(diff: Diff, row: DomainRow) -> dict[str, Any]:
    domain = diff.domains.get(row.name, DomainDiff())
    changes = [*_task_changes(domain), *_shared_changes(domain), *_name_changes(domain)]
    if diff.of_domain(row.name).is_in_doubt:
        for change in changes:
            if change["effect"] == _HARMLESS:
                change["effect"] = _NOT_KNOWN
    return {
        "verdict": row.verdict,
        "scoresCompare": row.scores_compare,
        "counts": row.counts,
        "harmless": sum(change["effect"] == _HARMLESS for change in changes),
        "changes": changes,
        "fields": {key: [change.as_json() for change in fields] for key, fields in domain.changed.items()},
    }


def _task_changes(domain: DomainDiff) -> Iterator[dict[str, Any]]:
    old_names: dict[str, list[str]] = {}
    for name, key in domain.old_ids.items():
        old_names.setdefault(key, []).append(name)
    was = {new_key: old_key for old_key, new_key in domain.moved.items()}
    harmless = domain.harmless

    def change(kind: str, key: str, old_key: str, summary: str = "") -> dict[str, Any]:
        names = old_names.get(old_key, [])
        return {
            "kind": kind,
            "id": key,
            "oldId": old_key,
            "oldNames": names,
            "isByHand": key in domain.hand_authored,
            "effect": _HARMLESS if kind == "changed" and key in harmless else _HARMFUL,
            "summary": summary,
            "parts": sorted({part for name in names for part in domain.affected.get(name, [])}),
        }

    for key in domain.added:
        yield {"kind": "added", "id": key, "effect": _ADDITION}
    for key in domain.removed:
        yield change("removed", key, key) | {"parts": []}
    for key, fields in domain.changed.items():
        yield change("changed", key, was.get(key, key), some(field.path or "the record" for field in fields))
    for key in domain.reworded:
        yield change("reworded", key, key, "the record is the same")
    for old_key, key in domain.moved.items():
        yield change("moved", key, old_key, f"{old_key} is now {key}") | {"parts": []}


def _shared_changes(domain: DomainDiff) -> Iterator[dict[str, Any]]:
    for shared in domain.shared:
        effect = _EFFECTS[shared.bump]
        # A file such as a list of splits is judged by what scenarios hand out, so it may be why a name is affected.
        if effect == _HARMLESS and domain.affected:
            effect = _NOT_KNOWN
        yield {
            "kind": "shared file",
            "id": shared.file,
            "effect": effect,
            "summary": shared.status,
            "fields": [change.as_json() for change in shared.fields],
        }


def _name_changes(domain: DomainDiff) -> Iterator[dict[str, Any]]:
    for name, parts in domain.otherwise_affected.items():
        yield {"kind": "affected name", "id": name, "effect": _HARMFUL, "parts": parts}
    for name in domain.new_names:
        yield {"kind": "new name", "id": name, "effect": _ADDITION}
