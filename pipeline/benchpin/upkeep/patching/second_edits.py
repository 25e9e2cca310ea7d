"""Judges a copy that has neither upstream's value nor ours where a patch is. It may be older than the patch."""

from collections import Counter
from typing import Any, NamedTuple

from benchpin.upkeep.patching.edits import Edit, edits


class Versions(NamedTuple):
    """One record, or one text."""

    upstreams: Any
    patched: Any
    in_the_copy: Any

    def overruled(self) -> list[Edit]:
        """Returns the copy's edits of values that a patch gave."""
        ours = [edit.path for edit in self._edits_to(self.upstreams)]
        found = self._edits_to(self.in_the_copy)
        return [edit for edit in found if any(path[: len(edit.path)] == edit.path[: len(path)] for path in ours)]

    def takes_something_back(self) -> bool:
        """Whether a part of the patch is undone: a whole value, or the words that it changed in a text."""
        undoing = self._edits_to(self.upstreams)
        for edit in self._edits_to(self.in_the_copy):
            if any(_is_the_same_step(edit, undo) or _restores_its_words(edit, undo) for undo in undoing):
                return True
        return False

    def _edits_to(self, target: Any) -> list[Edit]:
        return [edit for edit in edits(self.patched, target) if edit.old is not edit.new]


def _is_the_same_step(edit: Edit, undo: Edit) -> bool:
    """Positions do not count, since other edits shift them."""
    keys = [[key for key in each.path if isinstance(key, str)] for each in (edit, undo)]
    return keys[0] == keys[1] and repr([edit.old, edit.new]) == repr([undo.old, undo.new])


def _restores_its_words(edit: Edit, undo: Edit) -> bool:
    if edit.old != undo.old or not all(isinstance(text, str) for text in (edit.old, edit.new, undo.new)):
        return False
    ours, upstreams, copys = (Counter(text.split()) for text in (edit.old, undo.new, edit.new))
    removed = upstreams - ours
    added = ours - upstreams
    return bool(removed) and removed <= copys - ours and added <= ours - copys
