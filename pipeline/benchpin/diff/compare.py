"""Compares two releases: their domains, their pins, the code that scores them, and what the audit finds in them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from benchpin.audit.findings import Finding
from benchpin.audit.run import audit_release
from benchpin.build.registry import Registry
from benchpin.diff.changes import Bump, Diff, DomainDiff, Move, PatchChange, changed_fields, highest
from benchpin.diff.code import add_upstream_code, comparison_url, runtime_caveats, runtime_changes
from benchpin.diff.domain_view import DomainView
from benchpin.diff.domains import compare_domain
from benchpin.formats import v1, v3, v4
from benchpin.release.model import Release


def compare(old: Release, new: Release, registry: Registry) -> Diff:
    diff = Diff(old=old.label, new=new.label, caveats=[*old.caveats, *new.caveats])
    skipped = old.unbuilt | old.stale | new.unbuilt | new.stale
    diff.not_compared = sorted(skipped)
    # A domain that neither side has any files of cannot hide a change.
    diff.may_hide_changes = not skipped.isdisjoint({*old.domains, *old.stale, *new.domains, *new.stale})
    for release in (old, new):
        for name in sorted(release.unbuilt | release.stale):
            reason = "it is out of date" if name in release.stale else "it has not been built"
            diff.caveats.append(f"{name} was not compared: in {release.label}, {reason}")

    for name in sorted({*old.domains, *new.domains} - skipped):
        if _files_and_modes(old, name) == _files_and_modes(new, name):
            continue
        views = DomainView(old, name, registry), DomainView(new, name, registry)
        domain = compare_domain(*views)
        if domain.bump != "none":
            diff.domains[name] = domain
        if domain.reordered:
            diff.caveats.append(f"{name}: upstream's keys are in another order, and so are the lines of some prompts")

    common = sorted((old.domains.keys() & new.domains.keys()) - skipped)
    diff.in_both = common
    package: dict[str, Bump] = {}
    if old.optional_manifest and new.optional_manifest:
        was = _without_domains(old.manifest, skipped)
        now = _without_domains(new.manifest, skipped)
        diff.pins = changed_fields(_pins(was), _pins(now))
        diff.moves = list(_moves(was, now))
        add_upstream_code(was, now, diff)
        package = runtime_changes(old, new, common)
        if was.prompt_layout != now.prompt_layout:
            package["the runtime lays out every prompt differently"] = "major"
        if _known_issues(was) != _known_issues(now):
            package["the known issues changed"] = "patch"
        package |= dict.fromkeys(_licence_changes(was, now), "patch")
        diff.patches = list(_patch_changes(was, now))
    for release in (old, new):
        diff.caveats += runtime_caveats(release, common, registry)
    diff.package = [*package, *_uncounted_columns(diff)]
    diff.package_bump = highest(["none", *package.values()])
    pins: Bump = "patch" if diff.pins or diff.patches else "none"
    diff.bump = highest([pins, diff.package_bump, *(domain.bump for domain in diff.domains.values())])

    # Some rules read upstream's code, or its licence, so a domain's findings can change while its files stay.
    audited = sorted({*diff.domains, *(common if diff.pins else [])})
    before = _findings(old, audited, registry, diff.domains)
    after = _findings(new, audited, registry, {})
    diff.new_findings = [finding for key, finding in after.items() if key not in before]
    diff.fixed_findings = [finding for key, finding in before.items() if key not in after]
    return diff


def _uncounted_columns(diff: Diff) -> Iterator[str]:
    for name, domain in diff.domains.items():
        if columns := ", ".join(sorted(domain.unscored_columns)):
            yield f"{name}: only one route has these columns, which no prompt or score of the release reads: {columns}"


def _files_and_modes(release: Release, domain: str) -> tuple[dict[str, bytes], set[str]]:
    return release.files_of(domain), {name for name in release.executables if name.startswith(f"{domain}/")}


def _without_domains(manifest: v1.Manifest, skipped: Collection[str]) -> v1.Manifest:
    """Drops these domains, their known issues, and the sources that only they read."""
    if not skipped:
        return manifest
    domains = {name: domain for name, domain in manifest.domains.items() if name not in skipped}
    read = {receipt.source for domain in domains.values() for receipt in domain.receipts}
    sources = {name: source for name, source in manifest.sources.items() if name in read}
    issues = [issue for issue in manifest.known_issues if issue.domain not in skipped]
    return manifest.model_copy(update={"domains": domains, "sources": sources, "known_issues": issues})


def _pins(manifest: v1.Manifest) -> dict[str, str]:
    return {name: source.url_of() for name, source in manifest.sources.items()}


def _moves(old: v1.Manifest, new: v1.Manifest) -> Iterator[Move]:
    def shown(manifest: v1.Manifest, name: str) -> str:
        ref = manifest.sources[name].ref
        commit = v4.pinned_commit(manifest, name)
        return f"{ref} ({commit})" if ref else commit

    for name, now in new.sources.items():
        was = old.sources.get(name)
        if was and v4.pinned_commit(old, name) != v4.pinned_commit(new, name):
            yield Move(name, shown(old, name), shown(new, name), comparison_url(was, now))


def _licence_changes(old: v1.Manifest, new: v1.Manifest) -> Iterator[str]:
    def text_of(source: v1.SourceRecord) -> str | None:
        return source.license_text.oid if source.license_text else None

    for name, now in new.sources.items():
        if name in old.sources and text_of(old.sources[name]) != text_of(now):
            yield f"{name}: upstream's licence text changed, and the release states {now.license_name}"


def _patch_changes(old: v1.Manifest, new: v1.Manifest) -> Iterator[PatchChange]:
    was = {patch.name: patch.declared() for domain in old.domains.values() for patch in v3.patches_of(domain)}
    now = {patch.name: patch.declared() for domain in new.domains.values() for patch in v3.patches_of(domain)}
    for name, patch in sorted((was | now).items()):
        if name not in now:
            yield PatchChange(name, "removed", patch.reason)
        elif was.get(name) != patch:
            yield PatchChange(name, "changed" if name in was else "added", patch.reason)


def _known_issues(manifest: v1.Manifest) -> list[dict[str, Any]]:
    return [issue.model_dump(exclude={"severity"}) for issue in manifest.known_issues]  # Format 1 has no severity.


def _findings(
    release: Release, domains: Iterable[str], registry: Registry, later_changes: Mapping[str, DomainDiff]
) -> dict[object, Finding]:
    """Returns the audit's findings by what they are about, since a message may change while the fault stays."""
    audit = audit_release(release, [name for name in domains if name in release.domains], registry)
    removed = {(name, key) for name, domain in later_changes.items() for key in domain.removed}
    findings: dict[object, Finding] = {}
    for found in audit.findings:
        subject = found.scenario or found.file
        is_removed = (found.domain, subject) in removed  # Another task may have its position now.
        subject = later_changes.get(found.domain, DomainDiff()).moved.get(subject, subject)
        findings[found.domain, found.rule, subject, found.value, is_removed] = found
    return findings
