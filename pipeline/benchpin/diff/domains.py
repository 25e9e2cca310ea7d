"""Compares one domain. What the runtime hands a harness decides the verdict; the fields that differ explain it."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from benchpin.diff.changes import Change, changed_fields
from benchpin.diff.domain_view import CALLER_PROMPT, DomainView
from benchpin.diff.pairing import aligned
from benchpin.diff.result import Bump, DomainDiff, SharedChange, highest
from benchpin.diff.untouched import untouched_names
from benchpin.families.generic import Generic
from benchpin.readers.paths import matching
from benchpin.runtime import FixtureError
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import same, without
from benchpin.runtime.store import INDEX


def compare_domain(old: DomainView, new: DomainView) -> DomainDiff:
    kept = set(old.ids) & set(new.ids)
    diff = DomainDiff(
        added=[key for key in new.ids if key not in kept],
        removed=[key for key in old.ids if key not in kept],
        hand_authored=[key for key in _hand_authored(new) if key in kept],
        unscored_columns=_columns_of_one_route(old, new),
    )
    for key in filter(kept.__contains__, new.ids):
        fields = changed_fields(old.records[key], new.records[key], new.alike)
        if fields := fields + _changed_files(old, key, new, key):
            diff.changed[key] = fields

    listings = list(_listings(old, new))
    for before, after in listings:
        _ScenarioComparison(old, before, new, after, diff).run()
    has_compared_scenarios = bool(listings and kept)
    if old.domain.files and new.domain.files:
        diff.shared += _shared_files(old, new, has_compared_scenarios=has_compared_scenarios, diff=diff)
        diff.shared += _records_and_index(old, new, diff)

    bump: Bump = "none"
    is_gone = old.domain.files and not new.domain.files
    if is_gone or diff.removed or diff.affected or (diff.changed and not has_compared_scenarios):
        bump = "major"
    elif diff.added or diff.new_names or not old.domain.files:
        bump = "minor"
    elif diff.changed or diff.reordered:
        bump = "patch"
    diff.bump = highest([bump, *(change.bump for change in diff.shared)])
    if (diff.changed or diff.removed) and has_positions_for_ids(old) and has_positions_for_ids(new):
        _tell_by_content(old, new, diff)
    return diff


def _changed_files(old: DomainView, old_key: str, new: DomainView, new_key: str) -> list[Change]:
    was, now = old.task_files(old_key), new.task_files(new_key)
    return [] if was == now else changed_fields({"files": was}, {"files": now})


def _tell_by_content(old: DomainView, new: DomainView, diff: DomainDiff) -> None:
    """Says which records were really added, removed and changed. The verdict stays: a name now means another task."""
    pairs = paired_by_content(old, new)
    was = {new_key: old_key for old_key, new_key in pairs.items()}
    diff.added = [key for key in new.ids if key not in was]
    diff.removed = [key for key in old.ids if key not in pairs]
    diff.moved = {key: pairs[key] for key in old.ids if pairs.get(key, key) != key}
    diff.changed = {}
    for key in filter(was.__contains__, new.ids):
        fields = changed_fields(content_of(old, was[key]), content_of(new, key), new.alike)
        if fields := fields + _changed_files(old, was[key], new, key):
            diff.changed[key] = fields


def _hand_authored(view: DomainView) -> list[str]:
    manifest = view.release.optional_manifest
    record = manifest.domains.get(view.domain.name) if manifest else None
    return list(record.recipe.get("hand_authored", [])) if record else []


def _listings(old: DomainView, new: DomainView) -> Iterator[tuple[Listing, Listing]]:
    """Yields the stored indexes and, if one of them is missing or may be stale, those that the files give."""
    if old.stored_listing and new.stored_listing:
        yield old.stored_listing, new.stored_listing
        if not (old.is_edited or new.is_edited):
            return
    if old.fresh_listing and new.fresh_listing:
        yield old.fresh_listing, new.fresh_listing


class _ScenarioComparison:
    """Adds to a diff what a harness gets differently, for each name and alias that it may have used."""

    def __init__(self, old: DomainView, before: Listing, new: DomainView, after: Listing, diff: DomainDiff) -> None:
        self._old = old
        self._before = before
        self._new = new
        self._after = after
        self._diff = diff
        self._unscored_fields = new.family.unscored_fields(new.domain)
        self._unscored_columns = diff.unscored_columns

    def run(self) -> None:
        diff = self._diff
        old_entries = _entries_by_any_name(self._before)
        new_entries = _entries_by_any_name(self._after)
        added = set(diff.added)
        removed = set(diff.removed)
        gained = [name for name in new_entries.keys() - old_entries if new_entries[name]["upstream_id"] not in added]
        diff.new_names = sorted({*diff.new_names, *gained})

        untouched = untouched_names(self._old, self._before, self._new, self._after)
        reworded = dict.fromkeys(diff.reworded)
        for name, old_entry in old_entries.items():
            key = old_entry["upstream_id"]
            diff.old_ids[name] = key
            new_entry = new_entries.get(name, {})
            is_still_there = new_entry.get("upstream_id") in self._new.records
            if key not in self._old.records or (key in removed and not is_still_there):
                continue
            if old_entry["name"] in untouched and old_entry["name"] == new_entry.get("name"):
                continue
            parts = self._differing_parts(old_entry, new_entry) if is_still_there else ["name"]
            if not parts:
                continue
            diff.affected[name] = sorted({*diff.affected.get(name, []), *parts})
            if key not in diff.changed and key not in removed and _own_text(old_entry) != _own_text(new_entry):
                reworded[key] = None
        diff.reworded = list(reworded)

    def _differing_parts(self, old_entry: dict[str, Any], new_entry: dict[str, Any]) -> list[str]:
        try:
            was = self._old.handed_out(self._before, old_entry["name"], self._unscored_fields, self._unscored_columns)
            now = self._new.handed_out(self._after, new_entry["name"], self._unscored_fields, self._unscored_columns)
        except FixtureError:  # A file is missing on one side at least, so a harness could not run it there.
            return ["files"]
        parts = [part for part in was if not self._new.alike(was[part], now[part])]
        if parts == [CALLER_PROMPT] and self._is_only_reordered(old_entry["upstream_id"], was, now):
            self._diff.reordered = True
            return []
        return parts

    def _is_only_reordered(self, key: str, was: dict[str, Any], now: dict[str, Any]) -> bool:
        """Whether the caller's prompt differs only in that upstream put a record's keys in another order."""
        old_record = self._old.records[key]
        new_record = self._new.records[key]
        has_other_order = same(old_record, new_record) and repr(old_record) != repr(new_record)
        has_same_lines = _sorted_lines(was[CALLER_PROMPT][0]) == _sorted_lines(now[CALLER_PROMPT][0])
        return has_other_order and has_same_lines and self._before.index["options"] == self._after.index["options"]


def _sorted_lines(prompts: dict[str, str]) -> dict[str, list[str]]:
    return {mode: sorted(text.split("\n")) for mode, text in prompts.items()}


def _columns_of_one_route(old: DomainView, new: DomainView) -> set[str]:
    """Returns the columns that only a hub's copy of the records has, or only git's, and that nothing reads.

    A column that upstream adds on the same route may be meant for its harness, so that stays a change of the task.
    """
    scored = new.family.scored_columns(new.domain)
    if scored is None or {old.records_come_from, new.records_come_from} != {"git", "hub"}:
        return set()
    # The runtime takes a column named `a.b` for the field `b` of `a`.
    return {column for column in old.columns ^ new.columns if column.partition(".")[0] not in scored}


def _entries_by_any_name(listing: Listing) -> dict[str, dict[str, Any]]:
    return {name: entry for entry in listing.entries.values() for name in (entry["name"], *entry.get("aliases", []))}


def _own_text(entry: dict[str, Any]) -> list[Any]:
    """Returns what an index says of this one scenario, as opposed to what it says of all."""
    return [entry.get(key) for key in ("upstream_id", "seeds", "success_signals", "user", "agent")]


def _shared_files(
    old: DomainView, new: DomainView, *, has_compared_scenarios: bool, diff: DomainDiff
) -> Iterator[SharedChange]:
    """A change is major unless it is known to be harmless: a harness may itself read a file that no scenario uses."""
    names = sorted(old.shared_files | new.shared_files)
    unscored = {name for pattern in new.family.unscored_files(new.domain) for name in matching(pattern, names)}
    harmless = set()
    if has_compared_scenarios or not old.ids:
        harmless |= unscored
    if has_compared_scenarios and not diff.affected:
        harmless |= old.files_in_use | new.files_in_use
    for name in names:
        bump: Bump = "patch" if name in harmless else "major"
        if name not in old.shared_files:
            yield SharedChange(name, "added", "patch" if name in unscored else "minor", [])
        elif name not in new.shared_files:
            yield SharedChange(name, "removed", bump, [])
        elif fields := changed_fields(old.content(name), new.content(name), new.alike):
            yield SharedChange(name, "changed", bump, fields)


def _records_and_index(old: DomainView, new: DomainView, diff: DomainDiff) -> Iterator[SharedChange]:
    """Compares the records that are no scenario, and what the index says of all scenarios."""
    scenarios = {*old.ids, *new.ids}

    def other_records(view: DomainView) -> dict[str, Any]:
        return {key: record for key, record in view.records.items() if key not in scenarios}

    def settings(listing: Listing) -> dict[str, Any]:
        return {key: listing.index[key] for key in ("agent", "max_duration", "options", "language")}

    if fields := changed_fields(other_records(old), other_records(new), new.alike):
        yield SharedChange("records that are no scenario", "changed", "patch", fields)
    if old.stored_listing and new.stored_listing:
        fields = changed_fields(settings(old.stored_listing), settings(new.stored_listing))
        if fields:
            yield SharedChange(INDEX, "changed", "major" if diff.affected else "patch", fields)


def has_positions_for_ids(view: DomainView) -> bool:
    """Tells whether the ids count the records: by the recipe's template, or because upstream's own field does."""
    if not (isinstance(view.family, Generic) and view.listing and view.listing.index["records"]["file"]):
        return False
    if "{@position}" in view.listing.index["records"]["id"]:
        return True
    ids = [*view.ids, *view.listing.index.get("left_out", [])]
    return any(set(ids) == {str(first + step) for step in range(len(ids))} for first in (0, 1))


def content_of(view: DomainView, key: str) -> Any:
    """Returns a record without the field that numbers it."""
    return without(view.records[key], view.listing.index["records"]["id"]) if view.listing else view.records[key]


def paired_by_content(old: DomainView, new: DomainView) -> dict[str, str]:
    """Maps old ids to new ones: of equal records; then of those that ask the same; then of like ones in one place."""
    pairs: dict[str, str] = {}
    for key_of in (_whole_record, _question):
        _pair_equals(old, new, key_of, pairs)
    new_gaps = _gaps(new.ids, {key: key for key in pairs.values()})
    for anchor, olds in _gaps(old.ids, pairs).items():
        pairs |= dict(_pair_alike(old, olds, new, new_gaps.get(anchor, [])))
    return pairs


def _pair_equals(
    old: DomainView, new: DomainView, key_of: Callable[[DomainView, str], Hashable], pairs: dict[str, str]
) -> None:
    taken = set(pairs.values())
    old_keys = {key: key_of(old, key) for key in old.ids if key not in pairs}
    new_keys = {key: key_of(new, key) for key in new.ids if key not in taken}
    # Of several equal records, one that has stayed in its place is itself.
    unmoved = {key for key, content in old_keys.items() if content and new_keys.get(key) == content}
    pairs |= {key: key for key in old_keys if key in unmoved}
    waiting: defaultdict[Hashable, deque[str]] = defaultdict(deque)
    for key, content in new_keys.items():
        if content and key not in unmoved:
            waiting[content].append(key)
    for key, content in old_keys.items():
        if key not in unmoved and waiting[content]:
            pairs[key] = waiting[content].popleft()


def _whole_record(view: DomainView, key: str) -> str:
    return json.dumps([content_of(view, key), view.task_files(key)], sort_keys=True)


def _question(view: DomainView, key: str) -> str | None:
    if view.listing is None:
        return None
    try:
        given = make_scenario(view.listing.store, view.domain.name, view.listing.names_by_id[key]).input
    except FixtureError:
        return None
    return json.dumps(given, sort_keys=True) if given else None


def _gaps(ids: list[str], anchors: dict[str, str]) -> dict[str | None, list[str]]:
    """Groups the unpaired ids by the new id of the last paired record before them."""
    gaps: dict[str | None, list[str]] = {}
    anchor = None
    for key in ids:
        if key in anchors:
            anchor = anchors[key]
        else:
            gaps.setdefault(anchor, []).append(key)
    return gaps


def _pair_alike(old: DomainView, olds: list[str], new: DomainView, news: list[str]) -> Iterator[tuple[str, str]]:
    if news:
        for old_at, new_at in aligned([content_of(old, key) for key in olds], [content_of(new, key) for key in news]):
            if old_at is not None and new_at is not None:
                yield olds[old_at], news[new_at]
