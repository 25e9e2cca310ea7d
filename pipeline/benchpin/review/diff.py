"""Compares two builds by meaning: key order, layout, sharding and defaults that were written out are no change."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from benchpin.engine.toolbox import Toolbox
from benchpin.errors import BenchpinError
from benchpin.families import Domain, Family
from benchpin.families.base import stored_index
from benchpin.families.index import Index
from benchpin.formats import READERS, TEXT_SUFFIXES, suffix_of
from benchpin.paths import matching
from benchpin.provenance.manifest import Manifest
from benchpin.provenance.receipts import Digest, SourceRecord
from benchpin.provenance.tree import Tree
from benchpin.review.audit import Finding, audit
from benchpin.review.changes import BUMPS, Bump, Change, Diff, DomainDiff, SharedChange
from benchpin.runtime.store import INDEX
from benchpin.values import changes, dotted, expecting_shape, walk


@dataclass(frozen=True)
class Edition:
    label: str
    tree: Tree
    sources: dict[str, SourceRecord]
    manifest: Manifest | None

    @cached_property
    def domains(self) -> dict[str, Domain]:
        return self.tree.domains()


def compare(old: Edition, new: Edition, toolbox: Toolbox) -> Diff:
    domains: dict[str, DomainDiff] = {}
    for name in sorted({*old.domains, *new.domains}):
        before, after = (side.domains.get(name, Domain(name, {})) for side in (old, new))
        if _bytes(before) != _bytes(after):
            found = _compare_domain(_View(before, toolbox), _View(after, toolbox))
            domains |= {name: found} if found.bump != "none" else {}
    pins = _changes(_pins(old), _pins(new)) if old.sources and new.sources else []
    package = dict(_package_changes(old.manifest, new.manifest)) if old.manifest and new.manifest else {}
    before_findings, after_findings = (_findings(side, domains, toolbox) for side in (old, new))
    return Diff(
        old=old.label,
        new=new.label,
        bump=_highest([*(domain.bump for domain in domains.values()), *package.values(), "patch" if pins else "none"]),
        domains=domains,
        pins=pins,
        package=list(package),
        new_findings=[finding for key, finding in after_findings.items() if key not in before_findings],
        fixed_findings=[finding for key, finding in before_findings.items() if key not in after_findings],
    )


class _View:
    """One side of one domain. It goes by the files, as an index is stale in a folder that was edited by hand."""

    def __init__(self, domain: Domain, toolbox: Toolbox) -> None:
        self.domain = domain
        self.family = toolbox.family_of(domain) or Family()
        self.stored = stored_index(domain) if INDEX in domain.files else None
        with expecting_shape(domain.name, "the diff"):
            self.records = self.family.records(domain)
            self.index = self._fresh_index()
        self.ids = list(
            dict.fromkeys(each.upstream_id for each in self.index.scenarios) if self.index else self.records
        )
        dbs = [name for name in self.family.shared_dbs if domain.has_db(name)]
        hidden = {INDEX, *self.family.files_in_records(domain), *(f for db in dbs for f in domain.shards(db).values())}
        self.shared = {*dbs, *domain.files} - hidden

    def _fresh_index(self) -> Index | None:
        options, language = (self.stored.options, self.stored.language) if self.stored else ({}, None)
        try:
            return self.family.index(self.domain, options, language)
        except BenchpinError:  # A partial folder: its records and files can still be compared.
            return None

    def content(self, file: str) -> Any:
        if suffix_of(file) in READERS:
            return self.family.comparable(self.domain, file)
        is_text = suffix_of(file) in TEXT_SUFFIXES
        return self.domain.text(file) if is_text else f"sha256:{Digest.of(self.domain.file(file).data).sha256}"


def _compare_domain(old: _View, new: _View) -> DomainDiff:
    kept = set(old.ids) & set(new.ids)
    result = DomainDiff(
        added=[key for key in new.ids if key not in kept], removed=[key for key in old.ids if key not in kept]
    )
    for key in (key for key in new.ids if key in kept):
        if fields := _changes(old.records[key], new.records[key]):
            result.changed[key] = fields
    unscored = tuple(f"{path}." for path in new.family.unscored_fields(new.domain))
    rescored = any(not f"{each.path}.".startswith(unscored) for fields in result.changed.values() for each in fields)

    staged_anew: set[str] = set()
    for before, after in ((old.index, new.index), (old.stored, new.stored)):
        if before and after:
            was, now = _staging(before), _staging(after)
            staged_anew |= {key for key in kept & was.keys() & now.keys() if was[key] != now[key]}
    result.reworded = [key for key in new.ids if key in staged_anew and key not in result.changed]

    if old.domain.files and new.domain.files:
        result.shared = list(_shared_changes(old, new))
    by_kind: list[tuple[object, Bump]] = [
        (result.removed or rescored or staged_anew, "major"),
        (result.added, "minor"),
        (result.changed or not (old.domain.files and new.domain.files), "patch"),
    ]
    result.bump = _highest([*(bump for found, bump in by_kind if found), *(item.bump for item in result.shared)])
    return result


def _shared_changes(old: _View, new: _View) -> Iterator[SharedChange]:
    names = sorted(old.shared | new.shared)
    unscored = {name for pattern in new.family.unscored_files(new.domain) for name in matching(pattern, names)}
    explained = False
    for name in names:
        bump: Bump = "patch" if name in unscored else "major"
        if name not in old.shared:
            yield SharedChange(name, "added", "patch" if name in unscored else "minor", [])
        elif name not in new.shared:
            yield SharedChange(name, "removed", bump, [])
        elif fields := _changes(old.content(name), new.content(name)):
            explained |= bump == "major"
            yield SharedChange(name, "changed", bump, fields)
    scenarios = {*old.ids, *new.ids}
    idle = [{key: record for key, record in view.records.items() if key not in scenarios} for view in (old, new)]
    if fields := _changes(*idle):
        yield SharedChange("records that are no scenario", "changed", "patch", fields)
    if old.stored and new.stored and not explained:
        briefings = (
            index.model_dump(include={"agent", "policies", "max_duration"}) for index in (old.stored, new.stored)
        )
        if fields := _changes(*briefings):
            yield SharedChange(INDEX, "changed", "major", fields)


def _staging(index: Index) -> dict[str, list[str]]:
    """What each id's scenarios are given. Lines are sorted, since their order follows the order of keys."""
    staging: dict[str, list[str]] = {}
    for entry in index.scenarios:
        given = entry.model_dump(include={"policy", "seeds", "success_signals", "user", "agent"})
        lines = (line for _, leaf in walk(given) for line in str(leaf).splitlines())
        staging.setdefault(entry.upstream_id, []).extend(sorted(lines))
    return staging


def _package_changes(old: Manifest, new: Manifest) -> Iterator[tuple[str, Bump]]:
    def library(manifest: Manifest) -> dict[str, Digest]:
        return {name: digest for name, digest in manifest.code.items() if "/" not in name}

    if old.prompt_layout != new.prompt_layout:
        yield "the runtime lays out every prompt differently", "major"
    if library(old) != library(new):
        yield "the runtime library changed", "patch"
    if old.known_issues != new.known_issues:
        yield "the known issues changed", "patch"
    for name in sorted(old.domains.keys() & new.domains.keys()):
        was, now = (set(manifest.domains[name].recipe.aliases.items()) for manifest in (old, new))
        if was != now:
            yield f"the aliases of {name} changed", "major" if was - now else "minor"


def _findings(side: Edition, names: Iterable[str], toolbox: Toolbox) -> dict[object, Finding]:
    findings = audit({name: side.domains[name] for name in names if name in side.domains}, {}, toolbox)
    return {(each.domain, each.rule, each.scenario or each.file, each.value): each for each in findings}


def _changes(old: Any, new: Any) -> list[Change]:
    return [Change(dotted(place), before, after) for place, before, after in changes(old, new)]


def _pins(side: Edition) -> dict[str, str]:
    return {name: source.url_of() for name, source in side.sources.items()}


def _bytes(domain: Domain) -> dict[str, bytes]:
    return {name: file.data for name, file in domain.files.items()}


def _highest(bumps: Iterable[Bump]) -> Bump:
    return max(bumps, key=BUMPS.index, default="none")
