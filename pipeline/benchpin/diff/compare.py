"""Compares two builds. What the runtime hands a harness decides the verdict; the fields that differ explain it."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from benchpin.audit.findings import Finding
from benchpin.audit.run import audit_tree
from benchpin.build.registry import Registry
from benchpin.diff.changes import BUMPS, Bump, Change, Diff, DomainDiff, SharedChange, UpstreamCode
from benchpin.diff.sides import Edition, View
from benchpin.errors import some
from benchpin.formats import v1, v2
from benchpin.formats.early_builders import RuntimeFile
from benchpin.readers.paths import matching
from benchpin.runtime import FixtureError
from benchpin.runtime.benchmarks import scenario_class
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import changes, dotted, same
from benchpin.runtime.store import INDEX

# Of the runtime's files, these alone have no say in a prompt, a seed or a score.
_HARMLESS_CODE = ("LICENSE", "py.typed", "__main__.py", "errors.py", "integrity.py")
_PROMPT = "caller's prompt"


def compare(old: Edition, new: Edition, registry: Registry) -> Diff:
    diff = Diff(old=old.label, new=new.label, doubts=[*old.doubts, *new.doubts])
    skipped = old.unbuilt.keys() | new.unbuilt.keys()
    diff.not_compared = sorted(skipped)
    for edition in (old, new):
        diff.doubts += [f"{name} was not compared: in {edition.label}, {why}" for name, why in edition.unbuilt.items()]
    for name in sorted({*old.domains, *new.domains} - skipped):
        if (old.stored(name), old.executables(name)) != (new.stored(name), new.executables(name)):
            found = _compare_domain(View(old, name, registry), View(new, name, registry), diff.doubts)
            if found.bump != "none":
                diff.domains[name] = found
    common = sorted(old.domains.keys() & new.domains.keys() - skipped)
    package: dict[str, Bump] = {}
    if old.manifest and new.manifest:
        was = _without(old.manifest, skipped)
        now = _without(new.manifest, skipped)
        diff.pins = _changes(_pins(was), _pins(now))
        package = dict(_runtime_changes(old, new, common))
        if was.prompt_layout != now.prompt_layout:
            package["the runtime lays out every prompt differently"] = "major"
        if _issues(was) != _issues(now):
            package["the known issues changed"] = "patch"
        _compare_upstream_code(was, now, diff)
    diff.doubts += _unseen(old, new, common, registry)
    diff.package = list(package)
    diff.bump = _highest(
        [*(each.bump for each in diff.domains.values()), *package.values(), "patch" if diff.pins else "none"]
    )
    before, after = (_findings(edition, diff.domains, registry) for edition in (old, new))
    diff.new_findings = [finding for key, finding in after.items() if key not in before]
    diff.fixed_findings = [finding for key, finding in before.items() if key not in after]
    return diff


def _compare_domain(old: View, new: View, doubts: list[str]) -> DomainDiff:
    kept = set(old.ids) & set(new.ids)
    result = DomainDiff(
        added=[key for key in new.ids if key not in kept], removed=[key for key in old.ids if key not in kept]
    )
    for key in (key for key in new.ids if key in kept):
        fields = _changes(old.records[key], new.records[key])
        if fields := fields + _changes({"files": old.own_files(key)}, {"files": new.own_files(key)}):
            result.changed[key] = fields
    pairs = [(old.stored, new.stored)]
    if old.is_edited or new.is_edited or not (old.stored and new.stored):
        pairs.append((old.fresh, new.fresh))
    listings = [(before, after) for before, after in pairs if before and after]
    for before, after in listings:
        _compare_scenarios(old, before, new, after, result)
    is_judged = bool(listings and kept)
    if old.domain.files and new.domain.files:
        result.shared = list(_shared_changes(old, new, is_judged, bool(result.affected)))
    if result.reordered:
        doubts.append(f"{new.domain.name}: upstream's keys are in another order, and so are the lines of some prompts")
    manifest = new.edition.manifest
    record = manifest.domains.get(new.domain.name) if manifest else None
    result.hand_authored = [key for key in (record.recipe.get("hand_authored", []) if record else []) if key in kept]
    by_kind: list[tuple[object, Bump]] = [
        (result.removed or result.affected or (result.changed and not is_judged), "major"),
        (old.domain.files and not new.domain.files, "major"),
        (result.added or result.new_names or not old.domain.files, "minor"),
        (result.changed or result.reordered, "patch"),
    ]
    result.bump = _highest([*(bump for found, bump in by_kind if found), *(item.bump for item in result.shared)])
    return result


def _compare_scenarios(old: View, before: Listing, new: View, after: Listing, result: DomainDiff) -> None:
    """For each name and alias that a harness may have used."""
    was = _names(before)
    now = _names(after)
    unscored = new.family.unscored_fields(new.domain)
    removed = set(result.removed)
    added = set(result.added)
    reworded = dict.fromkeys(result.reworded)
    result.new_names = sorted(
        {*result.new_names, *(name for name in now.keys() - was if _id(after, now[name]) not in added)}
    )
    for name, own_name in was.items():
        key = _id(before, own_name)
        if key not in old.records or (
            key in removed and (name not in now or _id(after, now[name]) not in new.records)
        ):
            continue
        parts = ["name"]
        if name in now and _id(after, now[name]) in new.records:
            try:
                given = old.handed_out(before, own_name, unscored)
                found = new.handed_out(after, now[name], unscored)
                parts = [part for part in given if not same(given[part], found[part])]
            except FixtureError:  # A file is missing on one side at least, so a harness could not run it there.
                parts = ["files"]
            if parts == [_PROMPT] and _is_only_reordered(
                old, new, key, before, after, given[_PROMPT][0], found[_PROMPT][0]
            ):
                result.reordered = True
                parts = []
        if parts:
            result.affected[name] = sorted({*result.affected.get(name, []), *parts})
            is_own = name not in now or _own_part(before, own_name) != _own_part(after, now[name])
            if is_own and key not in result.changed and key not in removed:
                reworded[key] = None
    result.reworded = list(reworded)


def _is_only_reordered(old: View, new: View, key: str, before: Listing, after: Listing, was: str, now: str) -> bool:
    has_other_order = repr(old.records[key]) != repr(new.records[key]) and same(old.records[key], new.records[key])
    has_same_lines = sorted(was.split("\n")) == sorted(now.split("\n"))
    return has_other_order and has_same_lines and before.index["options"] == after.index["options"]


def _names(listing: Listing) -> dict[str, str]:
    return {name: own for own, entry in listing.entries.items() for name in (own, *entry.get("aliases", []))}


def _id(listing: Listing, name: str) -> str:
    return str(listing.entries[name]["upstream_id"])


def _own_part(listing: Listing, name: str) -> dict[str, Any]:
    return {
        key: listing.entries[name].get(key) for key in ("upstream_id", "seeds", "success_signals", "user", "agent")
    }


def _shared_changes(old: View, new: View, is_judged: bool, has_effect: bool) -> Iterator[SharedChange]:
    """A file that no scenario reaches may be read by a harness itself, so any change to it is major."""
    names = sorted(old.shared | new.shared)
    unscored = {name for pattern in new.family.unscored_files(new.domain) for name in matching(pattern, names)}
    reached = old.reached | new.reached if is_judged else set()
    for name in names:
        is_harmless = (name in unscored and (is_judged or not old.ids)) or (name in reached and not has_effect)
        bump: Bump = "patch" if is_harmless else "major"
        if name not in old.shared:
            yield SharedChange(name, "added", "patch" if name in unscored else "minor", [])
        elif name not in new.shared:
            yield SharedChange(name, "removed", bump, [])
        elif fields := _changes(old.content(name), new.content(name)):
            yield SharedChange(name, "changed", bump, fields)
    scenarios = {*old.ids, *new.ids}
    idle = [{key: record for key, record in view.records.items() if key not in scenarios} for view in (old, new)]
    if fields := _changes(*idle):
        yield SharedChange("records that are no scenario", "changed", "patch", fields)
    if old.stored and new.stored:
        keys = ("agent", "max_duration", "options", "language")
        if fields := _changes(*({key: each.index[key] for key in keys} for each in (old.stored, new.stored))):
            yield SharedChange(INDEX, "changed", "major" if has_effect else "patch", fields)


def _without(manifest: v1.Manifest, skipped: Collection[str]) -> v1.Manifest:
    """Less these domains, their known issues, and the sources that only they read."""
    if not skipped:
        return manifest
    domains = {name: domain for name, domain in manifest.domains.items() if name not in skipped}
    read = {receipt.source for domain in domains.values() for receipt in domain.receipts}
    sources = {name: source for name, source in manifest.sources.items() if name in read}
    issues = [issue for issue in manifest.known_issues if issue.domain not in skipped]
    return manifest.model_copy(update={"domains": domains, "sources": sources, "known_issues": issues})


def _runtime_changes(old: Edition, new: Edition, common: list[str]) -> Iterator[tuple[str, Bump]]:
    if not (old.runtime and new.runtime):
        return
    held = {
        scenario_class(Listing.of(edition.tree, name).index).__module__.rpartition(".")[2]
        for edition in (old, new)
        for name in common
        if INDEX in edition.domains[name].files
    }
    changed = [
        name
        for name in sorted({*old.runtime, *new.runtime})
        if _benchmark_of(name) in (None, *held) and not _does_the_same(old.runtime.get(name), new.runtime.get(name))
    ]
    deciding = [name for name in changed if name not in _HARMLESS_CODE]
    if deciding and common:
        yield f"the runtime's code that renders, seeds or scores changed: {some(deciding)}", "major"
    elif changed:
        yield "the runtime library changed", "patch"


def _benchmark_of(module: str) -> str | None:
    """The benchmark whose own scoring a file of the runtime is."""
    folders = module.split("/")[:-1]
    return folders[1] if len(folders) > 1 and folders[0] == "benchmarks" else None


def _does_the_same(old: RuntimeFile | None, new: RuntimeFile | None) -> bool:
    if old is None or new is None:
        return False
    return old.digest == new.digest or (old.meaning is not None and old.meaning == new.meaning)


def _issues(manifest: v1.Manifest) -> list[dict[str, Any]]:
    return [issue.model_dump(exclude={"severity"}) for issue in manifest.known_issues]


def _compare_upstream_code(old: v1.Manifest, new: v1.Manifest, diff: Diff) -> None:
    unwatched = []
    for name in sorted(old.domains.keys() & new.domains.keys()):
        before = old.domains[name]
        after = new.domains[name]
        was = old.sources.get(before.recipe["source"])
        now = new.sources.get(after.recipe["source"])
        if _commits(old, before) == _commits(new, after):
            continue
        watched = [each.watched if isinstance(each, v2.DomainRecord) else None for each in (before, after)]
        if watched[0] is None or watched[1] is None or not any(watched) or not (was and now):
            unwatched.append(name)
        elif was.commit != now.commit and (
            files := [str(place[0]) for place, _, _ in changes(watched[0], watched[1])]
        ):
            is_on_the_web = now.url.startswith("http") and was.url == now.url
            url = f"{now.url.removesuffix('.git')}/compare/{was.commit}...{now.commit}" if is_on_the_web else None
            diff.upstream_code[name] = UpstreamCode(sorted(files), url)
    if unwatched:
        diff.notes.append(
            f"upstream's code was not compared for {some(unwatched)}: the pin moved, and none is watched"
        )


def _commits(manifest: v1.Manifest, domain: v1.DomainRecord) -> set[str]:
    return {manifest.sources[each.source].commit for each in domain.receipts if each.source in manifest.sources}


def _unseen(old: Edition, new: Edition, common: list[str], registry: Registry) -> Iterator[str]:
    """What decides scores, and is not in an edition."""
    for edition in (old, new):
        bare = [edition.domains[name] for name in common if INDEX not in edition.domains[name].files]
        has_scenarios = len(bare) < len(common) or any(_has_records(domain, registry) for domain in bare)
        if has_scenarios and not edition.runtime:
            yield f"{edition.label} does not say which code renders its prompts and scores its runs"
        if edited := edition.edited_modules:
            yield f"{edition.label} was edited in {some(edited, 3)}, and its code is not run here"


def _has_records(domain: Any, registry: Registry) -> bool:
    family = registry.family_of(domain)
    where = family and family.where_records(domain)
    return bool(where and where.file in domain.files)


def _findings(edition: Edition, names: Iterable[str], registry: Registry) -> dict[object, Finding]:
    domains = {name: edition.domains[name] for name in names if name in edition.domains}
    findings = audit_tree(edition.tree, domains, registry).findings
    return {(each.domain, each.rule, each.scenario or each.file, each.value): each for each in findings}


def _changes(old: Any, new: Any) -> list[Change]:
    return [Change(dotted(place), before, after) for place, before, after in changes(old, new)]


def _pins(manifest: v1.Manifest) -> dict[str, str]:
    return {name: source.url_of() for name, source in manifest.sources.items()}


def _highest(bumps: Iterable[Bump]) -> Bump:
    return max(bumps, key=BUMPS.index, default="none")
