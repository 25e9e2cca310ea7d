"""`benchpin export nemo`: fixtures, their proofs and scenario modules for a checkout of NeMo Labs Voice Agent."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchpin.build.data_root import DataRoot
from benchpin.build.registry import Registry
from benchpin.diff.compare import compare
from benchpin.diff.result import Diff
from benchpin.errors import BenchpinError, some, suggest
from benchpin.exports.nemo.changes import Changes, LastExport
from benchpin.exports.nemo.checkout import DATA, DOMAINS, Checkout, attributes_file, check_loadable, not_in_the_wheel
from benchpin.exports.nemo.modules import ModuleChanges, module_changes
from benchpin.exports.origin import built_here, named
from benchpin.families.eva import Eva
from benchpin.families.eva.scenarios import callers_in_words
from benchpin.formats.documents import origin_line
from benchpin.formats.manifest import Manifest, SourceRecord
from benchpin.formats.names import EXPORT_README, NOTICES
from benchpin.formats.packing import is_own_document
from benchpin.params import Source
from benchpin.params.loading import load_params
from benchpin.release.exporting import export_of
from benchpin.release.model import Release
from benchpin.release.scaffolds import attribution_of
from benchpin.runtime.listing import Listing
from benchpin.runtime.store import MANIFEST
from benchpin.workspace import Workspace
from benchpin.workspace.graph import TEMPLATE

_OUR_NOTICES = b"# Third-party notices\n"


@dataclass(frozen=True)
class Export:
    manifest: Manifest
    changes: Changes
    diff: Diff
    left_out: dict[str, str]
    """Why each domain of the release or of NeMo is not exported."""
    old_pins: list[str]
    """The commits and tags that it leaves behind, and that NeMo's own files may name."""
    not_in_the_wheel: list[str]
    ignored_by_git: list[str]
    kept_edits: list[str]


def plan_export(
    here: Path,
    root: Path,
    domains: Sequence[str],
    release_name: str | None,
    *,
    data_only: bool,
    expect: str | None,
    allow_withdrawn: bool,
) -> Export:
    """Works out what would bring the checkout at `root` up to date: with a named release, or with the build here."""
    checkout = Checkout(root)
    last = LastExport(checkout.files_under(DATA))
    if release_name is None:
        workspace = Workspace(here)
        available: Collection[str] = workspace.params.domains
        chosen = _chosen(domains, available)
        origin = built_here(workspace, chosen, last.has)
    else:
        origin = named(release_name, here)
        available = origin.release.manifest.domains
        chosen = _chosen(domains, available)

    release, is_released, _ = origin.checked(expect, allow_withdrawn=allow_withdrawn)
    whole = release.manifest
    others = [name for name in DOMAINS if name in whole.domains and last.has(whole.domains[name], whole.files)]
    export = export_of(release, "nemo", {*chosen, *others}, is_released=is_released)
    manifest = export.manifest
    for name, record in manifest.domains.items():
        check_loadable(export.domains[name], record)

    registry = Registry(here)
    data = _data_changes(last, export, chosen, registry)
    modules = {} if data_only else {name: _module_changes(checkout, release, name) for name in chosen}
    files = {name: content for each in modules.values() for name, content in each.files.items()}
    files |= {f"{DATA}/{name}": content for name, content in (attributes_file(last.present) | data).items()}
    lost_in_modules = [name for each in modules.values() for name in each.lost_edits]
    changes = Changes(
        checkout,
        files,
        ours={
            *(f"{DATA}/{name}" for name in last.intact),
            *(name for each in modules.values() for name in each.recredited),
        },
        listed={f"{DATA}/{name}" for name in last.edited},
        by_hand=[f"{DATA}/{name}" for name in _documents_by_hand(last, data)],
        edited=[*lost_in_modules, *(f"{DATA}/{name}" for name in last.edits_lost_by(data))],
        unmarked_domains=list(filter(last.is_altered, last.dropped_by(manifest))),
        may_touch_modules=not data_only,
    )
    return Export(
        manifest,
        changes,
        _diff(last, export, chosen, modules, _prompt_files(release), registry),
        left_out=_left_out(available, chosen, manifest, last),
        old_pins=_old_pins(last, manifest),
        not_in_the_wheel=not_in_the_wheel(export.data.files),
        ignored_by_git=checkout.ignored({*files, *(f"{DATA}/{name}" for name in export.data.files)}),
        kept_edits=[name for each in modules.values() for name in each.kept_edits],
    )


def _chosen(named: Sequence[str], available: Collection[str]) -> list[str]:
    if unknown := [name for name in named if name not in DOMAINS]:
        raise BenchpinError(f"NeMo has no domain {unknown[0]!r}", fix=suggest(unknown[0], DOMAINS))
    chosen = sorted(set(named)) or [name for name in DOMAINS if name in available] or list(DOMAINS)
    if missing := [name for name in chosen if name not in available]:
        cause = f"there is no domain {some(missing)} to export, but only {some(available) or 'none'}"
        raise BenchpinError(cause, fix=f"add it to the workspace with `benchpin add {missing[0]}`")
    return chosen


def _module_changes(checkout: Checkout, release: Release, domain: str) -> ModuleChanges:
    index = Listing.of(release.data, domain).index
    record = release.manifest.domains[domain]
    if index["family"] == Eva.name:
        index = index | {"scenarios": callers_in_words(release.domains[domain], index["scenarios"], index["language"])}
    attribution = attribution_of(domain, index, record, release.manifest.sources)
    return module_changes(checkout, domain, index, attribution, record.recipe["hand_authored"])


def _data_changes(last: LastExport, export: Release, chosen: list[str], registry: Registry) -> dict[str, bytes | None]:
    """Returns the data files to write, and with None those to remove, in the order in which to do so."""
    wanted = export.data.files
    left_alone = set(DOMAINS) - set(chosen)
    replaced = {name for name in last.intact if name.partition("/")[0] not in left_alone}
    if last.manifest and last.dropped_by(export.manifest):  # Their data stays, and so must its licence.
        only_theirs = last.manifest.sources.keys() - export.manifest.sources.keys()
        replaced -= {last.manifest.stored_license(source) for source in only_theirs}
    for name in chosen:
        replaced |= last.data_of(name, registry.family(export.manifest.domains[name].recipe["family"]))
    changes: dict[str, bytes | None] = dict.fromkeys(sorted(replaced - wanted.keys()))
    # The manifest comes last: until then, the old one says which files are ours.
    for name in [*sorted(wanted.keys() - {MANIFEST}), MANIFEST]:
        if last.present.get(name) != wanted[name]:
            changes[name] = wanted[name]
    return changes


def _documents_by_hand(last: LastExport, data: Collection[str]) -> list[str]:
    """Returns the checkout's own files that have the name of one of our documents."""
    if last.manifest:
        return []
    overwritten = [name for name in (MANIFEST, NOTICES, EXPORT_README) if name in data and name in last.present]
    return [name for name in overwritten if not last.present[name].startswith(_OUR_NOTICES)]


def _left_out(available: Collection[str], chosen: list[str], new: Manifest, last: LastExport) -> dict[str, str]:
    reasons = {}
    for name in sorted({*available, *DOMAINS} - set(chosen)):
        if name not in DOMAINS:
            reasons[name] = "NeMo has no such domain"
            continue
        reasons[name] = "it was not named" if name in available else "the release has no such domain"
        if name in last.dropped_by(new):
            reasons[name] += "; the manifest no longer covers the checkout's copy, so `verify` does not check it"
    return reasons


def _prompt_files(release: Release) -> set[str]:
    listings = (Listing.of(release.data, name) for name in DOMAINS if name in release.manifest.domains)
    return {listing.path(file) for listing in listings for file in listing.prompts["files"]}


def _diff(
    last: LastExport,
    export: Release,
    chosen: list[str],
    modules: Mapping[str, ModuleChanges],
    unread: set[str],
    registry: Registry,
) -> Diff:
    """Compares the data as `diff` does. NeMo poses the tasks by its own code, of which we write only the classes."""
    skipped = {*DOMAINS} - {*chosen}
    new = {name: data for name, data in export.data.files.items() if name.partition("/")[0] not in skipped}
    ours = {*new, *last.intact, *last.edited}

    def is_compared(name: str) -> bool:
        is_in_scope = name.partition("/")[0] in chosen or (last.manifest and is_own_document(name))
        return bool(is_in_scope and (name in ours or re.match(r"\w+/db\b", name)))

    old = {name: data for name, data in last.present.items() if is_compared(name) and name not in unread}
    new = {name: data for name, data in new.items() if name not in unread}
    try:
        diff = compare(Release("the checkout", DataRoot(old)), Release("this export", DataRoot(new)), registry)
    except BenchpinError as error:
        diff = Diff("the checkout", "this export", caveats=[f"the old data cannot be read: {error.summary}"])
    diff.unknown_runtime.clear()
    if unknown := [name for name in diff.in_both if not (last.manifest and name in last.manifest.domains)]:
        diff.caveats.append(f"{some(unknown)}: no manifest has its old pin")
    for name, changes in modules.items():
        if classes := [scenario for scenario, was in changes.old.items() if changes.new.get(scenario) != was]:
            diff.rescore(name, f"the classes of these scenarios change or go: {some(classes, 100)}")
    return diff


def _old_pins(last: LastExport, new: Manifest) -> list[str]:
    """Before its first export a checkout has no manifest, but the shipped pins are those that NeMo began with."""
    sources: Mapping[str, Source | SourceRecord] = (last.manifest or load_params(TEMPLATE)).sources
    pins = {pin for source in sources.values() for pin in (source.commit[:7], source.ref) if pin}
    return sorted(pins - {pin for source in new.sources.values() for pin in (source.commit[:7], source.ref)})


def notes(export: Export) -> Iterator[str]:
    manifest = export.manifest
    if manifest.is_unreleased_export:
        how = "Name a release with --release, and where its tag is not at hand, give the tag's digest with --expect."
        yield f"warning: {origin_line(manifest)} {how}"
    else:
        yield f"note: {origin_line(manifest)}"
    if alterations := manifest.alterations():
        yield f"note: this is not upstream's data as it stands: {'; '.join(alterations)}"
    for reason in dict.fromkeys(export.left_out.values()):
        domains = [name for name, own in export.left_out.items() if own == reason]
        yield f"note: left out {some(domains, 20)}, since {reason}"
    if export.kept_edits:
        yield f"warning: edited by hand outside its classes, and left so: {some(export.kept_edits)}"
    if export.ignored_by_git:
        yield f"warning: git ignores {some(sorted(export.ignored_by_git))}; add them with `git add --force`"
    if export.not_in_the_wheel:
        yield (
            f"warning: NeMo's wheel would lack {some(export.not_in_the_wheel)}, and so fail `verify`; "
            "add them to its package-data"
        )
    if export.old_pins:
        search = shlex.join(["git", "grep", "-nF", *(word for pin in export.old_pins for word in ("-e", pin))])
        yield f"note: NeMo's own files may still name an old pin; find them with `{search}`"
