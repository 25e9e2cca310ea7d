"""Checks that upstream's records are still what a generic recipe was written for, and that it reads them rightly."""

from collections.abc import Iterator
from typing import Any

from benchpin.errors import BenchpinError, Mismatch, some
from benchpin.families.generic.options import Options
from benchpin.families.generic.table import Table
from benchpin.readers.marks import Unrecorded, mark_of
from benchpin.runtime.conversations import is_one_prompt


class OpenConversation(BenchpinError):
    """The input is a conversation, and the recipe does not say which of its turns the model is given."""


def facts(table: Table, chosen: Options) -> dict[str, Any]:
    """Returns the options that record what upstream has now."""
    found: dict[str, Any] = {"unused": table.unused(chosen.fields)}
    if table.joins_by_position and table.listed:
        table.check_pairs()
        pairs = zip(table.listed, table.joined, strict=True)
        found["paired"] = mark_of(sorted(mark_of([each.value, answer]) for each, answer in pairs))
    return found


def faults(table: Table, chosen: Options, found: dict[str, Any]) -> Iterator[BenchpinError]:
    if "paired" in found:
        yield from _faults_of_pairs(table, chosen, found["paired"])
    if chosen.unused is not None and (new := table.unused([*chosen.fields, *chosen.unused])):
        fix = "read what it holds; then give it a role, or list it under `unused`"
        yield Mismatch(f"the records have a field with no role: {some(new, 30)}", fix=fix)
    for path in chosen.inputs:
        if any(path == name or path.startswith(f"{name}.") for name in table.only_in_answers):
            fix = "take the input from the files of questions; if they lack it, join the files with a step of your own"
            yield BenchpinError(f"the input {path!r} comes from a file of answers", fix=fix)
        if not chosen.turns and not all(map(is_one_prompt, table.values(path))):
            cause = f"{path!r} holds a conversation, in which a reply or an annotation may give the answer away"
            fix = "say which turns the model is given: `turns: first` for those before any reply, or `turns: all`"
            yield OpenConversation(cause, fix=fix)


def _faults_of_pairs(table: Table, chosen: Options, paired: str) -> Iterator[BenchpinError]:
    if chosen.paired is None:
        last = [table.listed[-1].value, table.joined[-1]]
        yield Unrecorded("the join of the answers, such as the last,", last, f'add `paired: "{paired}"`')
    elif chosen.paired != paired:
        yield Mismatch(
            "the records or their answers have changed, and only their order says which belong together",
            fix="read upstream's change to both files. Only if each row was added, removed or moved in both alike, "
            "delete `paired`, and the next build gives its new value",
        )
