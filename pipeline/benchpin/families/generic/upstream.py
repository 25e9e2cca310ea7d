"""Checks that upstream's records are still what a generic recipe was written for, and that it reads them rightly."""

from collections.abc import Iterator
from typing import Any

from benchpin.errors import BenchpinError, Mismatch, some
from benchpin.families.generic.field_names import hints_at_a_split
from benchpin.families.generic.options import Options
from benchpin.families.generic.table import Table
from benchpin.readers.marks import Unrecorded, mark_of
from benchpin.readers.paths import matching
from benchpin.runtime.conversations import as_turns, is_one_prompt


def facts(table: Table, chosen: Options) -> dict[str, Any]:
    """Returns the options that record what upstream has now."""
    table.check_pairs()
    found: dict[str, Any] = {"unused": table.unused(chosen.fields)}
    if unsplit := _files_in_no_split(table, chosen):
        found["unsplit"] = unsplit
    if table.answers and table.listed and (table.ids_are_positions or chosen.paired):
        pairs = zip(table.listed, table.joined, strict=True)
        answers = (mark_of([table.without_id(each.value), table.without_id(answer)]) for each, answer in pairs)
        found["paired"] = mark_of(sorted(answers))
    return found


def faults(table: Table, chosen: Options, found: dict[str, Any]) -> Iterator[BenchpinError]:
    yield from _faults_of_pairs(table, chosen, found.get("paired"))
    if chosen.unused is not None:
        if new := table.unused([*chosen.fields, *chosen.unused]):
            fix = "read what it holds; then give it a role, or list it under `unused`"
            yield Mismatch(f"the records have a field with no role: {some(new, 30)}", fix=fix)
        if new := [file for file in found.get("unsplit", []) if file not in chosen.unsplit]:
            yield Mismatch(f"the split of {some(new, 30)} is not known", fix="name it under `splits`, or `unsplit`")
    yield from _faults_of_the_input(table, chosen)


def _files_in_no_split(table: Table, chosen: Options) -> list[str]:
    """Where no file has a split, and no name hints at one, there are none to tell apart."""
    files = list(dict.fromkeys(each.file for each in table.listed)) if chosen.file and not chosen.split_by else []
    if len(files) < 2 or not (chosen.splits or any(map(hints_at_a_split, files))):
        return []
    in_splits = {file for names in chosen.splits.values() for name in names for file in matching(name, files)}
    return [file for file in files if file not in in_splits]


def _faults_of_pairs(table: Table, chosen: Options, paired: str | None) -> Iterator[BenchpinError]:
    if paired and chosen.paired is None:
        last = [table.listed[-1].value, table.joined[-1]]
        yield Unrecorded("the join of the answers, such as the last,", last, f'add `paired: "{paired}"`')
    elif paired and chosen.paired != paired:
        yield Mismatch(
            "the records or their answers have changed, and only their order says which belong together",
            fix="read upstream's change to both files. If a row was added, removed or moved in only one, keep the old "
            f'pin. Only if they are still in step, set `paired: "{paired}"`',
        )


def _faults_of_the_input(table: Table, chosen: Options) -> Iterator[BenchpinError]:
    for path in chosen.inputs:
        if any(path == name or path.startswith(f"{name}.") for name in table.only_in_answers):
            fix = "take the input from the files of questions; if they lack it, join the files with a step of your own"
            yield BenchpinError(f"the input {path!r} comes from a file of answers", fix=fix)
        if not chosen.turns and not all(map(is_one_prompt, table.values(path))):
            cause = f"{path!r} holds a conversation, in which a reply or an annotation may give the answer away"
            fix = "say which turns the model is given: `turns: first` for those before any reply, or `turns: all`"
            yield BenchpinError(cause, fix=fix)
    values = (value for path in chosen.inputs for value in table.values(path))
    if chosen.turns and not any(as_turns(value, chosen.turns) is not value for value in values):
        fix = "give each turn a `role` and a `content` with a step of your own, or go without `turns`"
        yield BenchpinError("no input is a conversation in a form that benchpin knows", fix=fix)
