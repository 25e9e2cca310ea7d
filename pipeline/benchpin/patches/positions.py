"""Follows a patch that goes by position to where upstream has its record now."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, reduce
from itertools import chain, count
from typing import Any, NamedTuple

from pydantic import Field

from benchpin.errors import Mismatch
from benchpin.formats.manifest import Patch
from benchpin.patches.change import SETTLE, Conflict, State, ValueChange, value_changes
from benchpin.patches.records import KeyedFile, Keys, id_fields_of, keys_of
from benchpin.patches.renumbering import Texts, is_of_neighbours
from benchpin.readers.marks import Lost, Unrecorded, is_a_count, mark_of, marks_of
from benchpin.readers.values import identity_of, pointer, texts_in
from benchpin.runtime.places import ABSENT, child, int_if_whole, members, same, value_at, with_numbers, without


class DeclaredPatch(Patch):
    """A patch as a workspace has it. A release lists it at the position where it was applied, and so needs no mark."""

    holds: str | None = Field(default=None, description="The mark of what stands at the position that it goes by.")


class Followed(NamedTuple):
    patch: Patch
    holds: str | None = None
    """The mark that it must give, where its tests do not single out its record."""
    fault: Unrecorded | None = None
    conflict: Mismatch | None = None
    """Why it cannot be followed."""


def is_led_by_a_mark(patch: Patch) -> bool:
    """The marks of its neighbours can only stop a patch, and never move it."""
    return isinstance(patch, DeclaredPatch) and bool(patch.holds) and not is_of_neighbours(patch.holds)


def plain(patch: Patch, **changes: Any) -> Patch:
    return Patch(**{key: getattr(patch, key) for key in Patch.model_fields} | changes)


def undone(value: Any, patches: Sequence[Patch]) -> Any:
    """Returns a value with the old values put back, wherever it has the new ones of these patches."""
    content = KeyedFile(value, id_fields_of(patches), "")
    for change in (change for patch in patches for change in value_changes("", patch)):
        if change.state(content) is State.NEW and change.old is not ABSENT:
            content.put(change.place, change.old)
        elif change.state(content) is State.NEW and change.new is not ABSENT:
            content.remove(change.place)
    return content.unkeyed([])


class Records:
    """Holds the records of a list, and of every list that upstream could move into that list's place."""

    def __init__(self, value: Any, at: Keys, id_field: str | None) -> None:
        self._value = value
        self._id_field = id_field
        self.places: list[tuple[str, str]] = []
        """The `at` and the `record` of each."""
        self.values: list[Any] = []
        for place, holder in _holders(value, at):
            for key, record in members(holder):
                is_by_id = id_field and isinstance(holder, list)
                self.places.append((pointer(place), str(value_at(record, id_field or "") if is_by_id else key)))
                self.values.append(record)
        self.by_place = {place: position for position, place in enumerate(self.places)}
        self.are_counted = is_a_count([key for _, key in self.places])
        self._by_value: dict[Keys, dict[str, list[int]]] = {}
        self._corrected: dict[bytes, dict[str, int]] = {}

    def mark_of(self, record: Any) -> str:
        return mark_of(self.without_id(record))

    def has_a_twin(self, position: int) -> bool:
        return self.marks[position] != self.mark_of(self.values[position])

    def corrected_as(self, patch: Patch) -> dict[str, int]:
        """Returns the positions of the records that have a new value of this patch, by the marks that they had."""
        key = identity_of(patch.operations)
        if key not in self._corrected:
            found = (self._having(each.path).get(_as_key(each.new), []) for each in value_changes("", patch))
            self._corrected[key] = {}
            for position in sorted(set(chain.from_iterable(found))):
                earlier = self.mark_of(undone(self.values[position], [patch]))
                if earlier != self.mark_of(self.values[position]):
                    self._corrected[key].setdefault(earlier, position)
        return self._corrected[key]

    def _having(self, path: Keys) -> dict[str, list[int]]:
        if path not in self._by_value:
            self._by_value[path] = {}
            for position, record in enumerate(self.values):
                self._by_value[path].setdefault(_as_key(reduce(child, path, record)), []).append(position)
        return self._by_value[path]

    @cached_property
    def by_key(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, (_, key) in enumerate(self.places):
            positions.setdefault(key, []).append(position)
        return positions

    @cached_property
    def texts(self) -> Texts:
        return Texts([key for _, key in self.places], list(map(self.without_id, self.values)))

    @cached_property
    def marks(self) -> list[str]:
        """Only its place tells a record from an equal one, so the mark of such a one covers the whole file."""
        return marks_of(list(map(self.without_id, self.values)), lambda _: self._mark_of_the_file)

    @cached_property
    def by_mark(self) -> dict[str, int]:
        return {mark: position for position, mark in enumerate(self.marks)}

    @cached_property
    def _mark_of_the_file(self) -> str:
        return mark_of(self._value)

    def without_id(self, record: Any) -> Any:
        return without(record, self._id_field) if self._id_field else record


def _as_key(value: Any) -> str:
    """It is equal for values that are the `same`."""
    return "" if value is ABSENT else mark_of(with_numbers(value, int_if_whole))


class Follower:
    """Follows the patches of one JSON file. `ids_may_be_a_count` is false where the family knows that ids last."""

    def __init__(self, value: Any, *, ids_may_be_a_count: bool) -> None:
        self._value = value
        self._ids_may_be_a_count = ids_may_be_a_count
        self._records: dict[tuple[Keys, str | None], Records] = {}

    def all(self, patches: Mapping[str, Patch]) -> dict[str, Followed]:
        """A record that is added by position goes to the end, unless upstream has added it since."""
        followed = {name: self.one(name, patch) for name, patch in patches.items()}
        appended = {name: each.patch for name, each in followed.items() if self._appends(name, each.patch)}
        ends: dict[str, Iterator[int]] = {}
        for name, patch in sorted(appended.items(), key=lambda pair: int(pair[1].record or 0)):
            listed = reduce(child, keys_of(patch.at), self._value)
            has_grown = int(patch.record or 0) < len(listed)
            equal = [
                at for at, record in enumerate(listed) if has_grown and same(record, patch.operations[0]["value"])
            ]
            at = equal[0] if equal else next(ends.setdefault(patch.at, count(len(listed))))
            followed[name] = followed[name]._replace(patch=plain(patch, record=str(at), position=at))
        return followed

    def one(self, name: str, patch: Patch) -> Followed:
        try:
            return self._followed(name, patch)
        except (Conflict, Lost) as conflict:
            return Followed(plain(patch), conflict=conflict)

    def _appends(self, name: str, patch: Patch) -> bool:
        is_a_list = isinstance(reduce(child, keys_of(patch.at), self._value), list)
        is_by_position = is_a_list and patch.id_field is None and (patch.record or "").isdecimal()
        return is_by_position and _adds_a_record(value_changes(name, patch))

    def _followed(self, name: str, patch: Patch) -> Followed:
        changes = value_changes(name, patch)
        given = patch.holds if isinstance(patch, DeclaredPatch) else None
        holds = given if is_led_by_a_mark(patch) else None
        if patch.record is None or _adds_a_record(changes):
            return self._through_items(name, plain(patch), changes, holds)
        at = keys_of(patch.at)
        records = self.records_at(at, patch.id_field)
        tested = next((change.old for change in changes if not change.path), ABSENT)
        implied = None if tested is ABSENT else records.mark_of(tested)
        here = records.by_place.get((patch.at, patch.record))
        is_in_a_list = isinstance(reduce(child, at, self._value), list)
        needs_a_mark = (
            (is_in_a_list and patch.id_field is None)
            or _last_item(self._value, at) is not None
            or (self._ids_may_be_a_count and records.are_counted)
            or (here is not None and any(_reaches_into_an_item(records.values[here], each.path) for each in changes))
        )
        if not (needs_a_mark or holds):
            is_removal = any(not change.path and change.new is ABSENT for change in changes)
            if is_removal and here is None and implied in records.by_mark:
                cause = f"there is no record {patch.record}, and what it would remove stands under another id"
                raise Conflict(cause, file=name, fix=SETTLE)
            marks = None if here is None else _checked_numbering(name, changes, records, here, given)
            return Followed(plain(patch), marks)

        wanted = holds or implied
        if wanted in records.by_mark:
            here = records.by_mark[wanted]
        elif wanted and (holds or here is None or not same(records.values[here], tested)):
            return Followed(_where_upstream_has_it(name, patch, records, wanted), holds)
        if here is None:  # Applying it says what is missing.
            return Followed(plain(patch))
        mark = records.marks[here]
        fault = None
        if needs_a_mark and mark != wanted:
            fault = Unrecorded("it", records.values[here], f'add `"holds": "{mark}"`', file=name)
        return Followed(_moved(patch, records, here), None if mark == implied else mark, fault)

    def records_at(self, at: Keys, id_field: str | None) -> Records:
        alike, _ = next(_holders(self._value, at), (at, None))  # The first such list stands for them all.
        if (alike, id_field) not in self._records:
            self._records[alike, id_field] = Records(self._value, at, id_field)
        return self._records[alike, id_field]

    def _through_items(self, name: str, patch: Patch, changes: list[ValueChange], holds: str | None) -> Followed:
        """A patch that reaches into an item of a list, and tests only a part of it, stays where it is or stops."""
        paths = [keys_of(patch.at)] if patch.record else [change.path for change in changes]
        items = [_last_item(self._value, path) for path in paths]
        places = [item for item, path in zip(items, paths, strict=True) if item and (patch.record or item != path)]
        if not (places or holds):
            return Followed(patch)

        def held_in(value: Any) -> list[Any]:
            found = (reduce(child, place, value) for place in places)
            return [None if item is ABSENT else item for item in found]

        mark = mark_of(held_in(self._value))
        if not holds:
            fault = Unrecorded("it", held_in(self._value)[0], f'add `"holds": "{mark}"`', file=name)
            return Followed(patch, mark, fault)
        if holds not in (mark, mark_of(held_in(undone(self._value, [patch])))):
            raise Lost(f"{patch.file} at {pointer(places[0] if places else ())}", SETTLE, file=name)
        return Followed(patch, holds)


def _checked_numbering(
    name: str, changes: list[ValueChange], records: Records, here: int, given: str | None
) -> str | None:
    """Returns the marks that guard a patch's id."""
    _, record = records.places[here]
    if given and records.texts.now_at(given, record, here) != here:
        cause = f"upstream has numbered its records anew, or rewritten them, so {record} may be another one now"
        raise Conflict(cause, file=name, fix=SETTLE)
    tested = {text for change in changes for text in texts_in(change.old)}
    return given or records.texts.marks_around(here, tested)


def _where_upstream_has_it(name: str, patch: Patch, records: Records, wanted: str) -> Patch:
    """Returns the patch at the record that upstream has corrected in the same way."""
    keeps_it = all(change.path or change.new is not ABSENT for change in value_changes(name, patch))
    if keeps_it and wanted in (corrected := records.corrected_as(plain(patch, record=None, at=""))):
        return _moved(patch, records, corrected[wanted])
    raise Lost(f"the record {patch.record} of {patch.file}", SETTLE, file=name)


def _moved(patch: Patch, records: Records, position: int) -> Patch:
    at, record = records.places[position]
    return plain(patch, at=at, record=record)


def _adds_a_record(changes: list[ValueChange]) -> bool:
    return any(not change.path and change.old is ABSENT for change in changes)


def _reaches_into_an_item(record: Any, tested: Keys) -> bool:
    return _last_item(record, tested) not in (None, tested)


def _last_item(value: Any, path: Keys) -> Keys | None:
    """Returns a path up to its last step that is a position in a list."""
    found = None
    for end, key in enumerate(path, 1):
        if isinstance(value, list):
            found = path[:end]
        value = child(value, key)
    return found


def _holders(value: Any, at: Keys, place: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Yields what is at a path, where a position in a list stands for every item."""
    if not at:
        yield place, value
        return
    for key in map(str, range(len(value))) if isinstance(value, list) else at[:1]:
        yield from _holders(child(value, key), at[1:], (*place, key))
