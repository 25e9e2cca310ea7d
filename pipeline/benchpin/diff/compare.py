"""Compares two releases: their domains, their pins, the code that scores them, and what the audit finds in them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain

from benchpin.audit.findings import DOMAIN_WIDE, Finding
from benchpin.audit.run import audit_stored
from benchpin.build.registry import Registry
from benchpin.diff.changes import changed_fields
from benchpin.diff.domain_view import DomainView
from benchpin.diff.domains import compare_domain
from benchpin.diff.result import Bump, Diff, DomainDiff, Move, PatchChange, UpstreamCode, highest
from benchpin.errors import Mismatch, some
from benchpin.families import Domain
from benchpin.formats.digests import untaken_contents
from benchpin.formats.manifest import DomainRecord, Manifest, Scoring, SourceRecord, digests
from benchpin.release.model import Release
from benchpin.release.scaffolds import scoring_of
from benchpin.runtime.store import INDEX, is_junk_file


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
    add_runtime(old, new, registry, diff)
    if old.optional_manifest and new.optional_manifest:
        was = _without_domains(old.manifest, skipped)
        now = _without_domains(new.manifest, skipped)
        diff.pins = changed_fields(_pins(was), _pins(now))
        diff.moves = list(_moves(was, now))
        diff.patches = list(_patch_changes(was, now))
        add_upstream_code(was, now, diff)
        if was.known_issues != now.known_issues:
            diff.add_harmless("the known issues changed")
        for change in _licence_changes(was, now):
            diff.add_harmless(change)
    diff.package += _uncounted_columns(diff)
    pins: Bump = "patch" if diff.pins or diff.patches else "none"
    diff.bump = highest([diff.bump, pins, diff.package_bump, *(domain.bump for domain in diff.domains.values())])

    moved = (name for name in common if diff.pins and _as_audited(old, name) != _as_audited(new, name))
    audited = sorted({*diff.domains, *moved})
    before = _findings(old, audited, registry, diff.domains)
    after = _findings(new, audited, registry, {})
    came = [finding for key, finding in after.items() if key not in before]
    went = [finding for key, finding in before.items() if key not in after]
    stayed = set(map(_as_a_file_has_it, came)).intersection(map(_as_a_file_has_it, went)) - {None}
    diff.new_findings = [finding for finding in came if _as_a_file_has_it(finding) not in stayed]
    diff.fixed_findings = [finding for finding in went if _as_a_file_has_it(finding) not in stayed]
    return diff


def _as_a_file_has_it(finding: Finding) -> object:
    """A finding about a whole file may have its digest as the value, and an edit of the file does not mend it."""
    return None if finding.scenario or finding.pointer else (finding.rule, finding.file, finding.message)


def _uncounted_columns(diff: Diff) -> Iterator[str]:
    for name, domain in diff.domains.items():
        if columns := ", ".join(sorted(domain.unscored_columns)):
            yield f"{name}: only one route has these columns, which no prompt or score of the release reads: {columns}"


def _files_and_modes(release: Release, domain: str) -> tuple[dict[str, bytes], set[str]]:
    return release.files_of(domain), {name for name in release.executables if name.startswith(f"{domain}/")}


def _without_domains(manifest: Manifest, skipped: Collection[str]) -> Manifest:
    """Drops these domains, their known issues, and the sources that only they read."""
    if not skipped:
        return manifest
    domains = {name: domain for name, domain in manifest.domains.items() if name not in skipped}
    read = {name for domain in domains.values() for name in domain.sources_read}
    sources = {name: source for name, source in manifest.sources.items() if name in read}
    issues = [issue for issue in manifest.known_issues if issue.domain not in skipped]
    return manifest.model_copy(update={"domains": domains, "sources": sources, "known_issues": issues})


def _pins(manifest: Manifest) -> dict[str, str]:
    return {name: source.url_of() for name, source in manifest.sources.items()}


def _moves(old: Manifest, new: Manifest) -> Iterator[Move]:
    def shown(manifest: Manifest, name: str) -> str:
        ref = manifest.sources[name].ref
        commit = manifest.pinned_commit(name)
        return f"{ref} ({commit})" if ref else commit

    for name, now in new.sources.items():
        was = old.sources.get(name)
        if was and old.pinned_commit(name) != new.pinned_commit(name):
            yield Move(name, shown(old, name), shown(new, name), comparison_url(was, now))


def _licence_changes(old: Manifest, new: Manifest) -> Iterator[str]:
    def text_of(source: SourceRecord) -> str | None:
        return source.license_text.oid if source.license_text else None

    for name, now in new.sources.items():
        if name in old.sources and text_of(old.sources[name]) != text_of(now):
            yield f"{name}: upstream's licence text changed, and the release states {now.license_name}"


def _patch_changes(old: Manifest, new: Manifest) -> Iterator[PatchChange]:
    was = {patch.name: patch.declared() for patch in old.patches}
    now = {patch.name: patch.declared() for patch in new.patches}
    for name, patch in sorted((was | now).items()):
        if name not in now:
            yield PatchChange(name, "removed", patch.reason)
        elif was.get(name) != patch:
            yield PatchChange(name, "changed" if name in was else "added", patch.reason)


def _as_audited(release: Release, domain: str) -> object:
    """Some rules read upstream's code, or its licence, so a domain's findings can change while its files stay."""
    manifest = release.manifest
    record = manifest.domains.get(domain)
    licences = {
        name: (source.model_dump(exclude={"commit", "ref"}), release.data.read_or_empty(manifest.stored_license(name)))
        for name, source in (manifest.sources_of(record) if record else {}).items()
    }
    return release.files_of(domain), record, licences


def _findings(
    release: Release, domains: Iterable[str], registry: Registry, later_changes: Mapping[str, DomainDiff]
) -> dict[object, Finding]:
    """Returns the audit's findings by what they are about, since a message may change while the fault stays."""
    present = [name for name in domains if name in release.domains]
    for name in present:
        if name not in release.findings:  # What the rules keep of a new `Domain` is freed with it.
            release.findings[name] = audit_stored(release.data, [release.data.domains()[name]], registry).findings
    removed = {(name, key) for name, domain in later_changes.items() for key in domain.removed}
    findings: dict[object, Finding] = {}
    alike: Counter[object] = Counter()
    for found in chain.from_iterable(release.findings[name] for name in present):
        subject = found.scenario or found.file
        is_removed = (found.domain, subject) in removed  # Another task may have its position now.
        if found.domain in later_changes:
            subject = later_changes[found.domain].moved.get(subject, subject)
        key = (found.domain, found.rule, subject, is_removed)
        if found.scenario and found.rule in DOMAIN_WIDE:  # A task that has such a fault in another form still has it.
            findings[key] = found
        else:
            alike[key, found.value] += 1
            findings[key, found.value, alike[key, found.value]] = found
    return findings


def add_runtime(old: Release, new: Release, registry: Registry, diff: Diff) -> None:
    """Adds, for each domain that both have, whether their own libraries pose and score its tasks alike."""
    for release in (old, new):
        listed = release.optional_manifest.code if release.optional_manifest else {}
        code = {name: data for name, data in release.code.items() if not is_junk_file(name)}
        if edited := [name for name, digest in digests(code).items() if listed.get(name) != digest]:
            diff.caveats.append(f"{release.label} was edited in {some(edited, 3)}, and its code is not run here")
    was, now = (release.optional_manifest.library if release.optional_manifest else {} for release in (old, new))
    is_one_library = bool(was) and was == now
    if was and now and was != now:
        diff.add_harmless("the runtime library changed")
    for name in diff.in_both:
        before, after = _scoring(old, name), _scoring(new, name)
        if before and after:
            differing = {part for part, _ in before.versions.items() ^ after.versions.items()}
            if raised := sorted(differing & before.versions.keys() & after.versions.keys()):
                diff.rescore(name, f"the runtime has another version of {some(raised)}")
            elif differing and not is_one_library:
                cause = f"only one side's runtime has a version of {some(sorted(differing))}"
                diff.unknown_runtime.setdefault(cause, []).append(name)
            elif before.prompts != after.prompts and not is_one_library:
                _add_prompts(old, new, name, diff)
        elif not is_one_library:
            for release in (each for each in (old, new) if not _scoring(each, name)):
                if _has_scenarios(release.domains[name], registry):
                    cause = f"{release.label} does not say which version of the runtime poses and scores its tasks"
                    diff.unknown_runtime.setdefault(cause, []).append(name)


def _add_prompts(old: Release, new: Release, name: str, diff: Diff) -> None:
    """The scenarios were compared as today's runtime renders them, which says nothing of another's prompts."""
    if old.files_of(name) == new.files_of(name):
        diff.rescore(name, "the runtime renders its prompts differently")
        return
    for release in (old, new):
        with suppress(Mismatch):
            if scoring_of(release.data, name).prompts == release.manifest.scoring[name].prompts:
                continue
        cause = f"the runtime of {release.label} renders other prompts than the one here"
        diff.unknown_runtime.setdefault(cause, []).append(name)


def _scoring(release: Release, domain: str) -> Scoring | None:
    return release.optional_manifest.scoring.get(domain) if release.optional_manifest else None


def add_upstream_code(old: Manifest, new: Manifest, diff: Diff) -> None:
    """Adds what may have changed with a pin besides the data: watched files, or else any but upstream's documents."""
    for name in sorted(old.domains.keys() & new.domains.keys()):
        before = old.domains[name]
        after = new.domains[name]
        # The manifest does not even show a moved pin of a source that gives no file.
        if after.recipe.get("watch") and after.recipe["source"] not in after.sources_read:
            diff.caveats.append(f"{name}: its `watch` has no effect until it takes a file from its `source` too")
        for was, now in _moved_sources(old, before, new, after):
            files = []
            is_all_watched = False
            if now == after.recipe["source"] and (before.watched or after.watched):
                files = sorted({path for path, _ in before.watched.items() ^ after.watched.items()})
                is_all_watched = before.has_all_watched and after.has_all_watched
            untaken = untaken_contents(old, was)
            has_the_same_files = untaken is not None and untaken == untaken_contents(new, now)
            if not files and (is_all_watched or has_the_same_files):
                continue
            since = diff.doubted_moves[now] = old.pinned_commit(was)
            vouch = new.pin(now).vouch
            if vouch and vouch.since == since:
                diff.vouched[now] = vouch.reason
            elif files:
                diff.upstream_code[name] = UpstreamCode(files, comparison_url(old.sources[was], new.sources[now]))
            else:
                diff.unwatched.append(name)


def _moved_sources(
    old: Manifest, before: DomainRecord, new: Manifest, after: DomainRecord
) -> Iterator[tuple[str, str]]:
    """Yields the old and the new name of each source of a domain that is at another commit now."""
    earlier = before.sources_read
    later = after.sources_read
    commits = {old.pinned_commit(name) for name in earlier}
    main = after.recipe["source"]
    for name in later:
        url = new.sources[name].url
        forerunners = [before.recipe["source"]] if name == main else []
        forerunners += [name, *(each for each in earlier if old.sources[each].url == url)]
        if name == main or main not in later:  # Any other new source, such as another route's, brings only data.
            forerunners += earlier
        was = next((each for each in forerunners if each in earlier), None)
        unmoved = {old.pinned_commit(was)} if was and name == main else commits
        if was and new.pinned_commit(name) not in unmoved:
            yield was, name


def _has_scenarios(domain: Domain, registry: Registry) -> bool:
    if INDEX in domain.files:
        return True
    family = registry.family_of(domain)
    records = family.where_records(domain) if family else None
    return records is not None and records.file in domain.files


def comparison_url(was: SourceRecord, now: SourceRecord) -> str | None:
    """Returns the page on which upstream compares two pins. A hub has none, so that is its list of commits."""
    if not now.url.startswith("http") or was.url != now.url:
        return None
    page = f"commits/{now.commit}" if now.type == "hub" else f"compare/{was.commit}...{now.commit}"
    return f"{now.url.removesuffix('.git')}/{page}"
