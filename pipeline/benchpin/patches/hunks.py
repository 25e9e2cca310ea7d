"""Reads the unified diff of a patch as changes. A hunk is found by its lines, and never by their numbers."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from benchpin.formats.v3 import Patch
from benchpin.patches.change import BadPatch, State, ThreeValues
from benchpin.runtime.places import shown

_LONGEST_SHOWN = 2000
_HEADERS = ("diff ", "index ", "--- ", "+++ ")


@dataclass(frozen=True)
class Hunk:
    lines: list[str]
    """Each line after its mark: a space, `-` or `+`."""

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]

    @property
    def new(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "-"]

    def reversed(self) -> "Hunk":
        return Hunk([{"-": "+", "+": "-"}.get(line[0], " ") + line[1:] for line in self.lines])

    def state(self, content: list[str]) -> State:
        """Where the text has both sides, the shorter one is there only as a part of the longer."""
        olds = self._starts(self.old, content)
        news = self._starts(self.new, content)
        if len(olds) == 1 and (not news or len(self.old) > len(self.new)):
            return State.OLD
        if len(news) == 1 and (not olds or len(self.new) > len(self.old) or self.old == self.new):
            return State.NEW
        return State.OTHER

    def apply(self, content: list[str]) -> None:
        [start] = self._starts(self.old, content)
        content[start : start + len(self.old)] = self.new

    def conflict(self, content: list[str]) -> ThreeValues:
        """Shows the lines of the text that are most like the old ones."""
        old = "\n".join(self.old)
        windows = ["\n".join(content[start : start + len(self.old)]) for start in range(len(content))] or [""]
        likeness = [_likeness(old, window) for window in windows]
        start = likeness.index(max(likeness))
        values = [shown(text, _LONGEST_SHOWN) for text in (old, "\n".join(self.new), windows[start])]
        if not any(likeness[start]):
            values[-1] = "(nothing like these lines)"
        elif windows[start] == old:
            values[-1] = "(the old lines, but no longer alone in their place: it has them twice, or ours too)"
        return ThreeValues(f"near line {start + 1}", *values)

    def _starts(self, block: list[str], content: list[str]) -> list[int]:
        """As in git, a hunk that only adds or only removes is at the file's edge where it has no context."""
        starts = [at for at in range(len(content) - len(block) + 1) if content[at : at + len(block)] == block]
        marks = [line[0] for line in self.lines]
        if not {"-", "+"} <= set(marks):
            if marks[0] != " ":
                starts = [at for at in starts if at == 0]
            if marks[-1] != " ":
                starts = [at for at in starts if at + len(block) == len(content)]
        return starts


def _likeness(one: str, other: str) -> tuple[float, float]:
    """Goes by the words, and then by the letters. Less than half in common counts as nothing."""
    words = SequenceMatcher(None, one.split(), other.split()).ratio()
    letters = SequenceMatcher(None, one, other).quick_ratio()
    return (words if words >= 0.5 else 0, letters if letters >= 0.5 else 0)


def hunks(name: str, patch: Patch) -> list[Hunk]:
    groups: list[list[str]] = [[]]
    first_hunk = next((number for number, line in enumerate(patch.diff) if line.startswith("@@")), 0)
    for number, line in enumerate(patch.diff):
        if line.startswith("@@"):
            groups.append([])
        elif line.startswith("\\") or (number < first_hunk and line.startswith(_HEADERS)):
            continue  # As in a diff that was pasted from git.
        elif line[:1] in " -+" and not set(line) & set("\r\n") and line.encode(errors="ignore").decode() == line:
            groups[-1].append(line or " ")
        else:
            fix = "give each line of text a string of its own, which begins with a space, `-` or `+`"
            raise BadPatch("not a line of a unified diff", file=name, place=f"/diff/{number}", fix=fix)
    return [Hunk(lines) for lines in groups if lines]
