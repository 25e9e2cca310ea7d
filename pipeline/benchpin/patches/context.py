"""Writes a change of a text as hunks, each with enough context to stay in its place when upstream edits the rest."""

import re
from collections import defaultdict
from collections.abc import Iterator

from benchpin.formats.manifest import Patch
from benchpin.patches.change import Conflict, State, hunks, starts_of
from benchpin.readers.alignment import Alignment

_SENTENCE = 40


class LacksContext(Conflict):
    def __init__(self, name: str) -> None:
        super().__init__(
            "it has no lines of context, and another line is much like the one that it changes",
            file=name,
            fix="run `benchpin upgrade`, at the commit that it was written for, which adds them",
        )


def lacks_context(name: str, patch: Patch, text: list[str]) -> bool:
    bare = [hunk for hunk in hunks(name, patch) if all(line[0] != " " for line in hunk.lines)]
    fitting = [hunk.old for hunk in bare if hunk.state(text) is State.OLD]
    return bool(fitting) and any(map(Lookalikes(text).of, fitting))


def text_patches(blank: Patch, old: list[str], new: list[str]) -> list[Patch]:
    """Takes the least context with which each hunk has one place, both before the change and after it."""
    if old == new:
        return []
    context = 0
    lookalikes = Lookalikes(old)
    while True:
        patch = blank.model_copy(update={"diff": list(_unified_diff(old, new, context))})
        is_telling = context or all(_is_long(hunk.old) and _is_long(hunk.new) for hunk in hunks("", patch))
        is_telling = is_telling and not any(lookalikes.of(hunk.old) for hunk in hunks("", patch))
        if (is_telling and _is_unambiguous(patch, old, new)) or context > len(old):
            return [patch]
        context = 2 * context or 1


def _unified_diff(old: list[str], new: list[str], context: int) -> Iterator[str]:
    for group in Alignment(old, new, autojunk=True).get_grouped_opcodes(context):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{_span(old_start, old_end)} +{_span(new_start, new_end)} @@"
        for tag, first, last, start, end in group:
            yield from ((" " if tag == "equal" else "-") + line for line in old[first:last])
            yield from (f"+{line}" for line in new[start:end] if tag != "equal")


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _is_long(lines: list[str]) -> bool:
    """A short line may well come to stand elsewhere upstream, so it needs its neighbours."""
    return sum(len(line.strip()) for line in lines) >= _SENTENCE


def without_numbers(line: str) -> str:
    return re.sub("[0-9]+", "0", line)


class Lookalikes:
    """A rule that differs from another only by its numbers, or by a word, may come to read as that one does now."""

    def __init__(self, text: list[str]) -> None:
        self._lines = _plain(text)
        self._words = [set(line.split()) for line in self._lines]
        self._lines_with: defaultdict[str, set[int]] = defaultdict(set)
        for position, words in enumerate(self._words):
            for word in words:
                self._lines_with[word].add(position)

    def of(self, block: list[str]) -> bool:
        """Tells whether the text has these lines, or their like, in more than one place."""
        wanted = _plain(block)
        if len(wanted) != 1:
            return bool(wanted) and len(starts_of(wanted, self._lines)) > 1
        words = set(wanted[0].split())
        rarest = sorted((self._lines_with[word] for word in words), key=len)[:2]  # It lacks one of these at most.
        lines = [self._words[at] for at in rarest[0] | rarest[1]] if len(words) > 1 else self._words
        return sum(len(words - line) <= 1 and len(line - words) <= 1 for line in lines) > 1


def _plain(lines: list[str]) -> list[str]:
    return [" ".join(without_numbers(line).split()) for line in lines]


def _is_unambiguous(patch: Patch, old: list[str], new: list[str]) -> bool:
    lines = list(old)
    for hunk in hunks("", patch):
        if (hunk.state(old), hunk.state(lines), hunk.state(new)) != (State.OLD, State.OLD, State.NEW):
            return False
        hunk.apply(lines)
    return lines == new
