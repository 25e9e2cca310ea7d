"""Declares a patch anew on top of upstream's next version of its file."""

from functools import cached_property
from typing import Any, NamedTuple

from benchpin.formats.manifest import Patch
from benchpin.patches.applying import patched, text_of
from benchpin.patches.change import State, hunks, value_changes
from benchpin.patches.context import text_patches
from benchpin.patches.positions import Follower, Records, plain
from benchpin.patches.records import KeyedFile, keys_of
from benchpin.readers.layout import lines_of
from benchpin.runtime.places import ABSENT
from benchpin.steps import File
from benchpin.upkeep.patching.counterparts import Counterparts
from benchpin.upkeep.patching.edits import as_operations, edits, edits_at_a_position
from benchpin.upkeep.patching.merging import ThreeWays, merged_lines


class Rebased(NamedTuple):
    places: list[tuple[str, ThreeWays]]
    """What the maintainer needs to see, to choose."""
    patches: list[Patch] | None
    """The new patch; none if upstream has all that it would give; or None if upstream has dropped what it changes."""
    is_a_guess: bool = False
    """Whether only likeness says that upstream's record is the one that was patched."""


class MovedFile:
    """One file at the old pin, where its patches fit, and at the new."""

    def __init__(self, old: File, new: File, *, ids_may_be_a_count: bool) -> None:
        self._old = old
        self._new = new
        self._ids_may_be_a_count = ids_may_be_a_count
        self._followers: dict[File, Follower] = {}
        self._counterparts: dict[Records, Counterparts] = {}

    def rebased(self, name: str, patch: Patch) -> Rebased:
        return self._of_text(name, patch) if patch.diff else self._of_values(name, patch)

    def has_jumped(self, name: str, patch: Patch) -> bool:
        """Tells whether a hunk now fits other lines, while upstream has changed its own where they stand."""
        old, theirs, counterparts = self._lines
        for hunk in hunks(name, patch):
            if hunk.old and hunk.state(old) is State.OLD and hunk.state(theirs) is State.OLD:
                (was, _), (now, _) = hunk.most_alike(old), hunk.most_alike(theirs)
                own = [counterparts.edited_in_place(position) for position in range(was, was + len(hunk.old))]
                if any(position not in (None, now + step) for step, position in enumerate(own)):
                    return True
        return False

    @cached_property
    def _lines(self) -> tuple[list[str], list[str], Counterparts]:
        old, theirs = (lines_of(text_of(file)) for file in (self._old, self._new))
        return old, theirs, Counterparts(old, theirs, are_lines=True)

    def _of_text(self, name: str, patch: Patch) -> Rebased:
        old, theirs, counterparts = self._lines
        places = []
        for hunk in hunks(name, patch):
            if hunk.state(theirs) is not State.NEW:
                was, _ = hunk.most_alike(old)
                start, lines = hunk.most_alike(theirs)
                if (in_place := counterparts.edited_in_place(was)) is not None:
                    start, lines = in_place, theirs[in_place : in_place + len(hunk.old)]
                texts = (ABSENT if each is None else "\n".join(each) for each in (hunk.old, hunk.new, lines))
                places.append(("" if lines is None else f"text near line {start + 1}", ThreeWays(*texts)))
        merged = merged_lines(old, lines_of(patched(self._old, {name: patch}).data.decode()), theirs)
        blank = Patch(reason=patch.reason, file=patch.file)
        return Rebased(places, None if merged is None else text_patches(blank, theirs, merged))

    def _of_values(self, name: str, patch: Patch) -> Rebased:
        before = self._follower(self._old).one(name, patch).patch
        after, is_a_guess = self._successor(name, patch, before)
        old = self._record(self._old, before)
        theirs = self._record(self._new, after) if after else ABSENT

        # The record stands alone, so that the file need not be copied for each patch.
        changes = value_changes(name, plain(patch, at="", record="it"))
        ours = KeyedFile({} if old is ABSENT else {"it": old}, {}, name)
        for change in changes:
            if change.state(ours) is State.OLD:
                change.apply(ours)
        values = ThreeWays(old, ours.at(("it",)), theirs)
        tested = [change.path for change in changes]
        places = list(values.differences(tested))
        if after and (after.at, after.record) != (before.at, before.record):
            was, now = (f"{each.at}/{each.record}".removeprefix("/") for each in (before, after))
            places.insert(0, ("record", ThreeWays(was, was, now)))
        if after is None or theirs is ABSENT or (after.record is None and values.takes_an_untested_list(tested)):
            return Rebased(places, None)
        find_edits = edits if after.id_field or after.record is None else edits_at_a_position
        operations = as_operations(find_edits(theirs, values.merged()))
        return Rebased(places, [plain(after, position=None, operations=operations)] if operations else [], is_a_guess)

    def _successor(self, name: str, patch: Patch, before: Patch) -> tuple[Patch | None, bool]:
        """Returns the patch at the place where upstream has its record now, and whether that is only by likeness."""
        followed = self._follower(self._new).one(name, patch)
        if patch.record is None:
            return followed.patch, False
        old, new = (self._records(file, before) for file in (self._old, self._new))
        position = old.by_place.get((before.at, before.record or ""))
        goes_by_id = before.id_field and not (self._ids_may_be_a_count and old.are_counted)
        if position is None or not (followed.conflict or goes_by_id):
            return None if followed.conflict else followed.patch, False
        if goes_by_id:
            found = new.by_key.get(before.record or "", [])
            now = found[0] if len(found) == 1 else None
            if not followed.conflict:
                now = new.by_place.get((followed.patch.at, followed.patch.record or ""))
            if marks := old.texts.marks_around(position, tested=set()):
                now = new.texts.now_at(marks, patch.record, now)
            elif now is None:
                return None, False
        else:
            edited = {keys_of(each["path"]) for each in patch.operations if each["op"] != "test"}
            own = {tuple(map(str, place)): text for place, text in old.texts.own(position).items()}
            now = new.texts.record_with([own[place] for place in own.keys() - edited])
        is_a_guess = now is None
        now = self._most_alike(old, new, position) if is_a_guess else now
        if now is None:
            return None, False
        at, record = new.places[now]
        has_its_id = bool(goes_by_id) and record == before.record  # Then likeness is not the only witness.
        return plain(patch, at=at, record=record), is_a_guess and not has_its_id

    def _most_alike(self, old: Records, new: Records, position: int) -> int | None:
        if old not in self._counterparts:
            self._counterparts[old] = Counterparts(*(list(map(each.without_id, each.values)) for each in (old, new)))
        now = self._counterparts[old].of(position)
        return None if now is None or old.has_a_twin(position) or new.has_a_twin(now) else now

    def _record(self, file: File, patch: Patch) -> Any:
        if patch.record is None:
            return file.value
        records = self._records(file, patch)
        position = records.by_place.get((patch.at, patch.record))
        return ABSENT if position is None else records.values[position]

    def _records(self, file: File, patch: Patch) -> Records:
        return self._follower(file).records_at(keys_of(patch.at), patch.id_field)

    def _follower(self, file: File) -> Follower:
        if file not in self._followers:
            self._followers[file] = Follower(file.value, ids_may_be_a_count=self._ids_may_be_a_count)
        return self._followers[file]
