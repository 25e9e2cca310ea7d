"""Puts a patch's conflict into words. Our value and upstream's are each a word diff of the old one."""

import json
from typing import Any

from benchpin.diff.changes import Change
from benchpin.diff.text import Line, word_diff
from benchpin.runtime.places import ABSENT, as_text, same, shown
from benchpin.upkeep.patching.conflicts import PatchConflict
from benchpin.upkeep.patching.merging import ThreeWays

_MOST_PLACES = 20
_LONGEST_VALUE = 400
_LONGEST_DIFF = 3000


def conflict_lines(conflict: PatchConflict) -> list[Line]:
    patch = conflict.patch
    record = "" if patch.record is None else f", record {patch.record}"
    lines = [Line(f"in {patch.file}{record}"), Line(f"reason: {patch.reason}")]
    places = _places(conflict)
    if all(same(values.old, values.theirs) for _, values in places):
        lines += map(Line, conflict.error.cause.splitlines())
    for where, values in places[:_MOST_PLACES]:
        lines += [Line(where or "as a whole"), Line(f"old:      {shown(values.old, _LONGEST_VALUE)}", depth=1)]
        lines.append(Line(f"ours:     {_since(values.old, values.ours)}", depth=1))
        lines.append(Line(f"upstream: {_since(values.old, values.theirs)}", depth=1))
    if len(places) > _MOST_PLACES:
        lines.append(Line(f"and {len(places) - _MOST_PLACES} more places, which --json shows"))
    if conflict.must_be_named:
        lines.append(Line("no id finds it, and this is upstream's record most like it; if that is the same task,"))
        lines.append(Line(f"keep it by name: --ours {conflict.name}"))
    if not conflict.can_be_kept:
        why = "upstream no longer has what it changes" if conflict.rebased else "nothing shows where it would go now"
        lines.append(Line(f"only --theirs settles it, since {why}; `benchpin patch` can then declare a new fix"))
    return lines


def conflict_as_json(conflict: PatchConflict) -> dict[str, Any]:
    places = [
        {"path": where, **{side: value for side, value in values._asdict().items() if value is not ABSENT}}
        for where, values in _places(conflict)
    ]
    return {
        "patch": conflict.name,
        "domain": conflict.domain,
        **conflict.patch.model_dump(include={"reason", "file", "record"}),
        "cause": conflict.error.cause,
        "can_be_kept": conflict.can_be_kept,
        "must_be_named": conflict.must_be_named,
        "places": places,
    }


def _places(conflict: PatchConflict) -> list[tuple[str, ThreeWays]]:
    return conflict.rebased.places if conflict.rebased else []


def _since(old: Any, new: Any) -> str:
    if same(old, new):
        return "(the same)"
    may_have_words = type(old) is type(new) and isinstance(new, str | list | dict)
    words = word_diff(Change("", as_text(old), as_text(new))) if may_have_words else ""
    if not words:
        return shown(new, _LONGEST_VALUE)
    text = json.dumps(words, ensure_ascii=False) if isinstance(new, str) else words
    return text if len(text) <= _LONGEST_DIFF else f"{text[:_LONGEST_DIFF]} ... (--json has the rest)"
