"""Merges our change and upstream's change of one value or text. Where both change the same, ours wins."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from benchpin.diff.pairing import aligned
from benchpin.patches.records import Keys
from benchpin.readers.alignment import Alignment
from benchpin.runtime.places import ABSENT, child, same
from benchpin.upkeep.patching.counterparts import Counterparts


class ThreeWays(NamedTuple):
    """One value, at the old pin, with our patch, and at the new pin. Each may be ABSENT."""

    old: Any
    ours: Any
    theirs: Any

    @property
    def is_contested(self) -> bool:
        return not (same(self.old, self.ours) or same(self.old, self.theirs) or same(self.ours, self.theirs))

    def merged(self) -> Any:
        if same(self.old, self.ours):
            return self.theirs
        if all(isinstance(each, dict) for each in self):
            fields = {key: self._field(key).merged() for key in {**self.theirs, **self.ours}}
            return {key: value for key, value in fields.items() if value is not ABSENT}
        if items := self._edited_items():
            merged = list(self.theirs)
            for position, now in items.items():
                merged[now] = self._item(position, now).merged()
            return merged
        return self.ours

    def differences(self, tested: Collection[Keys], path: Keys = ()) -> Iterator[tuple[str, "ThreeWays"]]:
        """Yields each place that we change, and each that upstream changes within what the patch tests."""
        is_tested = any(path[: len(place)] == place for place in tested)
        if same(self.old, self.ours) and (same(self.old, self.theirs) or not is_tested):
            return
        is_gone = self.theirs is ABSENT and isinstance(self.old, dict) and isinstance(self.ours, dict) and not path
        if is_gone or all(isinstance(each, dict) for each in self):
            for key in {**self.old, **self.ours, **({} if is_gone else self.theirs)}:
                yield from self._field(key).differences([] if is_gone else tested, (*path, key))
        elif items := self._edited_items():
            for position, now in items.items():
                place = (*path, str(position))
                if now != position:
                    yield f"the position of {'.'.join(place)}", ThreeWays(position, position, now)
                yield from self._item(position, now).differences(tested, place)
        else:
            yield ".".join(path), self

    def takes_an_untested_list(self, tested: Collection[Keys]) -> bool:
        """Tells whether an item that we edit is gone, so that all of our list would take the place of upstream's."""
        around = {".".join(place[:length]) for place in tested for length in range(len(place))}
        return any(where in around and isinstance(each.ours, list) for where, each in self.differences([]))

    def _field(self, key: str) -> "ThreeWays":
        return ThreeWays(*(child(each, key) for each in self))

    def _item(self, position: int, now: int) -> "ThreeWays":
        return ThreeWays(self.old[position], self.ours[position], self.theirs[now])

    def _edited_items(self) -> dict[int, int]:
        """Returns where upstream has each item that we edit. Any other change makes the list one value."""
        if not all(isinstance(each, list) for each in self):
            return {}
        pairs = list(aligned(self.old, self.ours))
        counterparts = Counterparts(self.old, self.theirs)
        found = {}
        for position, in_ours in pairs:
            now = counterparts.of(position) if position is not None and position == in_ours else None
            if position is None or now is None:
                return {}
            found[position] = now
        return found


def merged_lines(old: list[str], ours: list[str], theirs: list[str]) -> list[str] | None:
    """Returns None if upstream no longer has a line that we change, or either line beside one that we add."""
    counterparts = Counterparts(old, theirs, are_lines=True)
    kept = [[line] for line in theirs]
    added: list[list[str]] = [[] for _ in range(len(theirs) + 1)]  # What comes before each line, and at the end.
    for tag, start, end, our_start, our_end in Alignment(old, ours).get_opcodes():
        lines = ours[our_start:our_end]
        if tag == "insert":
            at = _gap_before(start, len(old), counterparts)
            if at is None:
                return None
            if theirs[at : at + len(lines)] != lines:
                added[at] += lines
        elif tag != "equal":
            positions = [now for position in range(start, end) if (now := counterparts.of(position)) is not None]
            if len(positions) < end - start:
                return None
            for number, now in enumerate(positions):  # Each stays where upstream has it; the last takes any more.
                kept[now] = lines[number:] if now == positions[-1] else lines[number : number + 1]
    return [line for before, own in zip(added, [*kept, []], strict=True) for line in (*before, *own)]


def _gap_before(position: int, length: int, counterparts: Counterparts) -> int | None:
    if position == 0:
        return 0
    if (above := counterparts.of(position - 1)) is not None:
        return above + 1
    return counterparts.of(position) if position < length else None
