"""Shows a file's lists of records as objects by id, so that a patch finds its record wherever upstream moves it."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

from jsonpointer import JsonPointer

from benchpin.errors import BenchpinError
from benchpin.formats.manifest import Patch
from benchpin.readers.values import pointer
from benchpin.runtime.places import child, value_at

Keys = tuple[str, ...]
"""A place in a JSON value, with positions as text."""
IdFields = Mapping[Keys, str | None]
"""For each list of records in a file, the field that holds their ids. With None, the id is the position."""

_TOP = "file"


class _ById(dict[str, Any]):
    """Stands in for a list of records."""


class KeyedFile:
    """Holds a JSON file's value, with the lists of records as objects by id. It copies only what it changes."""

    def __init__(self, value: Any, id_fields: IdFields, file: str) -> None:
        self._holder = {_TOP: value}  # So that the whole value has a parent too.
        self._copies: dict[int, Any] = {}
        self.lists: list[Keys] = []
        """The places of the lists that are objects here."""
        for place in sorted(id_fields, key=len):
            records = self.at(place)
            if isinstance(records, list):
                self.lists.append(place)
                self.put(place, _ById(by_id(records, id_fields[place], file, pointer(place))))

    def at(self, place: Keys) -> Any:
        return reduce(child, (_TOP, *place), self._holder)

    def parent_of(self, place: Keys) -> Any:
        return self.at(place[:-1]) if place else self._holder

    def put(self, place: Keys, value: Any) -> None:
        self._own_parent_of(place)[self._key(place)] = value

    def remove(self, place: Keys) -> None:
        del self._own_parent_of(place)[self._key(place)]

    def unkeyed(self, patches: Iterable[Patch]) -> Any:
        """Turns the objects back into lists, with each record that these patches add at its position."""
        positions = {record_place(patch): patch.position for patch in patches if patch.position is not None}
        for place in reversed(self.lists):
            records = self.at(place)
            if isinstance(records, _ById):
                added = sorted((positions[(*place, key)], key) for key in records if (*place, key) in positions)
                listed = [record for key, record in records.items() if (*place, key) not in positions]
                for position, key in added:
                    listed.insert(position, records[key])
                self.put(place, listed)
        return self.at(())

    def _own_parent_of(self, place: Keys) -> Any:
        parent = self.parent_of(place)
        if place and id(parent) not in self._copies:
            parent = type(parent)(parent)
            self._copies[id(parent)] = parent
            self.put(place[:-1], parent)
        return parent

    def _key(self, place: Keys) -> str | int:
        if not place:
            return _TOP
        return int(place[-1]) if isinstance(self.parent_of(place), list) else place[-1]


def keys_of(json_pointer: str) -> Keys:
    return tuple(JsonPointer(json_pointer).parts)


def record_place(patch: Patch) -> Keys:
    """Returns the place that a patch's paths start from."""
    return () if patch.record is None else (*keys_of(patch.at), patch.record)


def id_fields_of(patches: Iterable[Patch]) -> dict[Keys, str | None]:
    return {keys_of(patch.at): patch.id_field for patch in patches if patch.record is not None}


def by_id(records: list[Any], id_field: str | None, file: str, place: str) -> dict[str, Any]:
    found = {}
    for position, record in enumerate(records):
        key = position if id_field is None else value_at(record, id_field)
        if type(key) not in (str, int) or str(key) in found:
            cause = f"its {id_field!r} is missing, is no text or whole number, or is that of an earlier record"
            fix = "give each record an id of its own, since a patch finds its record by that"
            raise BenchpinError(cause, file=file, place=f"{place}/{position}", fix=fix)
        found[str(key)] = record
    return found
