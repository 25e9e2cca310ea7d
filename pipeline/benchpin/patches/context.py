"""Writes a change of a text as hunks, each with enough context to stay in its place when upstream edits the rest."""

import difflib
import re

from benchpin.formats.manifest import Patch
from benchpin.patches.change import Conflict, State, hunks

_SENTENCE = 40


class LacksContext(Conflict):
    def __init__(self, name: str) -> None:
        super().__init__(
            "it has no lines of context, and another line is much like the one that it changes",
            file=name,
            fix="run `benchpin upgrade`, at the commit that it was written for, which adds them",
        )


def lacks_context(name: str, patch: Patch, text: list[str]) -> bool:
    bare = (hunk for hunk in hunks(name, patch) if all(line[0] != " " for line in hunk.lines))
    return any(hunk.state(text) is State.OLD and has_a_lookalike(hunk.old, text) for hunk in bare)


def text_patches(blank: Patch, old: list[str], new: list[str]) -> list[Patch]:
    """Takes the least context with which each hunk has one place, both before the change and after it."""
    if old == new:
        return []
    context = 0
    while True:
        _, _, *lines = difflib.unified_diff(old, new, n=context, lineterm="")  # The first two name the files.
        patch = blank.model_copy(update={"diff": lines})
        is_telling = context or all(_is_long(hunk.old) and _is_long(hunk.new) for hunk in hunks("", patch))
        is_telling = is_telling and not any(has_a_lookalike(hunk.old, old) for hunk in hunks("", patch))
        if (is_telling and _is_unambiguous(patch, old, new)) or context > len(old):
            return [patch]
        context = 2 * context or 1


def _is_long(lines: list[str]) -> bool:
    """A short line may well come to stand elsewhere upstream, so it needs its neighbours."""
    return sum(len(line.strip()) for line in lines) >= _SENTENCE


def without_numbers(line: str) -> str:
    return re.sub("[0-9]+", "0", line)


def has_a_lookalike(block: list[str], text: list[str]) -> bool:
    """A rule that differs from another only by its numbers, or by a word, may come to read as that one does now."""
    wanted, lines = ([without_numbers(line).split() for line in each] for each in (block, text))
    if len(wanted) == 1:
        words = set(wanted[0])
        return sum(len(words - set(line)) <= 1 and len(set(line) - words) <= 1 for line in lines) > 1
    return bool(wanted) and sum(lines[at : at + len(wanted)] == wanted for at in range(len(lines))) > 1


def _is_unambiguous(patch: Patch, old: list[str], new: list[str]) -> bool:
    lines = list(old)
    for hunk in hunks("", patch):
        if (hunk.state(old), hunk.state(lines), hunk.state(new)) != (State.OLD, State.OLD, State.NEW):
            return False
        hunk.apply(lines)
    return lines == new
