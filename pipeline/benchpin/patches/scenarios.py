"""Finds the scenarios that a patch touches. Where the data does not show that, it counts all of them."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any

from benchpin.families import Domain
from benchpin.families.records import place_of
from benchpin.formats.v3 import Patch
from benchpin.patches.records import Keys, by_id, keys_of
from benchpin.runtime.places import child

_Entry = dict[str, Any]


def touched_scenarios(
    patch: Patch, domain: Domain, index: dict[str, Any], task_tables: Mapping[str, str]
) -> list[str] | None:
    """Returns their names, or None for all. `domain` has the patched files, and `index` is made from those."""
    entries = index["scenarios"]
    if patch.record is not None and task_tables.get(patch.file) == patch.at:
        return [entry["name"] for entry in entries if entry["upstream_id"] == patch.record]
    names = domain.once(f"readers of {patch.file}", lambda: _readers(patch.file, index))
    if patch.file in task_places(domain, index):
        names = list(dict.fromkeys([*names, *_with_the_record(patch, domain, index)]))
    elif not names:  # A harness may read any file, and a family makes prompts from some.
        return None
    return None if len(names) == len(entries) else names


def task_places(domain: Domain, index: dict[str, Any]) -> dict[str, dict[Keys, list[str]]]:
    """Returns, for each file of records, the names of the scenarios by the place of their record."""

    def gather() -> dict[str, dict[Keys, list[str]]]:
        places: dict[str, dict[Keys, list[str]]] = {}
        for name, (file, *place) in _record_parts(domain, index):
            places.setdefault(file, {}).setdefault(tuple(map(str, place)), []).append(name)
        return places

    return domain.once("task places", gather)


def _record_parts(domain: Domain, index: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    for entry, place in place_of(domain, index):
        yield from ((entry["name"], part) for part in entry.get("record", [place]))


def _readers(file: str, index: dict[str, Any]) -> list[str]:
    """Returns the scenarios that get the whole file: as a seed DB, as a policy, or as a file of their own."""

    def files(entry: _Entry) -> list[str]:
        seeds = [seed["file"] for seed in entry["seeds"].values()]
        return [*seeds, *index["policies"][entry["policy"]]["files"], *entry.get("files", {}).values()]

    return [entry["name"] for entry in index["scenarios"] if file in files(entry)]


def _with_the_record(patch: Patch, domain: Domain, index: dict[str, Any]) -> list[str]:
    """A change outside the records of tasks, as to a passage around them, touches every task of its file."""
    places = task_places(domain, index)[patch.file]
    at = keys_of(patch.at)
    lists = domain.once(f"task lists of {patch.file}", lambda: {place[:-1] for place in places if place})
    if patch.record is not None and at in lists:
        keys = domain.once(f"keys of {patch.file} at {patch.at}", lambda: _keys_by_id(patch, domain))
        if patch.record in keys:
            return places.get((*at, keys[patch.record]), [])
        if patch.operations[-1] == {"op": "remove", "path": ""}:
            return []
    return [name for names in places.values() for name in names]


def _keys_by_id(patch: Patch, domain: Domain) -> dict[str, str]:
    """Returns where each record is now among its fellows: its position in a list, or else its key."""
    records = reduce(child, keys_of(patch.at), domain.value(patch.file))
    if not isinstance(records, list):
        return {key: key for key in records}
    ids = by_id(records, patch.id_field, domain.file(patch.file).origin, patch.at)
    return {key: str(position) for position, key in enumerate(ids)}
