"""Finds the scenarios that both sides make from the very same inputs, so that a diff pays only for the others."""

from typing import Any

from benchpin.diff.domain_view import DomainView
from benchpin.readers.values import identical, strings
from benchpin.runtime import FixtureError
from benchpin.runtime.listing import Listing
from benchpin.runtime.questions import OUTWARDS, field_of
from benchpin.runtime.store import INDEX, differences, whole_name

# No scenario hands these keys out. They change with any edit, or when a task before this one is added.
_NOT_OF_THE_INDEX = ("scenarios", "build", "left_out")
_NOT_OF_AN_ENTRY = dict.fromkeys(("record", "group"))


class Inputs:
    """What the scenarios of one side are made from."""

    def __init__(self, view: DomainView, listing: Listing) -> None:
        index = listing.index
        self._view = view
        self._listing = listing
        self._answer_key = index.get("answer_key", "")
        key = view.domain.value(self._answer_key) if self._answer_key in view.domain.files else {}
        self._answers = key.get("tasks", {})
        head = {name: value for name, value in index.items() if name not in _NOT_OF_THE_INDEX}
        self.of_all = [head, {name: value for name, value in key.items() if name != "tasks"}]
        self._outer_fields = [text for _, text in strings(head) if text.startswith(OUTWARDS)]

    def files_by_scenario(self) -> set[str]:
        """Returns the files that a scenario reads only as far as its own entry leads to them."""
        index = self._listing.index
        files = {INDEX, index["records"]["file"], self._answer_key}
        for entry in self._listing.entries.values():
            files.update(_whole_files(entry), [part[0] for part in entry.get("record", ())])
        policies = (file for policy in index["policies"].values() for file in policy["files"])
        return files - {*policies, *index["library"], *self._listing.prompts["files"]}

    def of(self, entry: dict[str, Any]) -> list[Any]:
        listing = self._listing
        key = entry["upstream_id"]
        around = [field_of(None, path, listing.around(entry)) for path in self._outer_fields]
        record = listing.record(entry)
        as_compared = None if self._view.records[key] is record else self._view.records[key]
        return [entry | _NOT_OF_AN_ENTRY, record, as_compared, around, self._answers.get(key)]


def untouched_names(old: DomainView, before: Listing, new: DomainView, after: Listing) -> set[str]:
    was, now = Inputs(old, before), Inputs(new, after)
    changed = _changed_files(old, new)
    if not (identical(was.of_all, now.of_all) and changed <= was.files_by_scenario() | now.files_by_scenario()):
        return set()
    names = set()
    for name, entry in before.entries.items():
        try:
            if changed.isdisjoint(_whole_files(entry)) and identical(was.of(entry), now.of(after.entries[name])):
                names.add(name)
        except (FixtureError, KeyError):  # One side lacks it, and the comparison says so.
            continue
    return names


def _whole_files(entry: dict[str, Any]) -> list[str]:
    return [*entry.get("files", {}).values(), *[seed["file"] for seed in entry["seeds"].values()]]


def _changed_files(old: DomainView, new: DomainView) -> set[str]:
    folder = f"{new.domain.name}/"
    stored = dict(differences(old.release.files_of(old.domain.name), new.release.files_of(new.domain.name)))
    changed = stored.keys() | (old.release.executables ^ new.release.executables)
    return {whole_name(name).removeprefix(folder) for name in changed if name.startswith(folder)}
