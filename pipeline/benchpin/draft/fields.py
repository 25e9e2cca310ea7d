"""Drafts a recipe's `scenarios`. It asks once for all that is in doubt, and shows the fields to choose from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from benchpin.draft.attachments import Attachments
from benchpin.draft.files import ChosenFiles
from benchpin.draft.ids import Ids
from benchpin.draft.nesting import place_of_records
from benchpin.draft.request import FieldFlags, OpenChoice
from benchpin.draft.roles import Roles, one_or_more
from benchpin.draft.splits import choose_splits, field_of_the_split
from benchpin.errors import BenchpinError
from benchpin.families import Domain, records
from benchpin.families.generic.options import TOP_KEY, Options
from benchpin.families.generic.table import Table, names_of
from benchpin.runtime.conversations import is_conversation
from benchpin.runtime.places import as_text, shown
from benchpin.sources.snapshot import Snapshot
from benchpin.steps.parquet import classes_of

_FLAGS = (
    "add the flags that decide: --input FIELD for each field that the model is given, in order, and none that gives "
    "the answer away; --expected FIELD or none; --choices FIELD for the list or for each column, or none; "
    "--unused FIELD for one that has no role"
)
_MOST_SHOWN = 60


@dataclass
class ChosenFields:
    scenarios: dict[str, Any]
    table: Table
    set_aside: list[str]
    """The fields that the user has said are unused."""
    mappings: list[dict[str, Any]]
    """Those that bring along the files which the records name."""


def choose_fields(
    domain: Domain, snapshot: Snapshot, chosen: ChosenFiles, flags: FieldFlags, doubts: list[str]
) -> ChosenFields:
    where = _of_folders(domain, chosen) if chosen.folders else _of_records(domain, chosen, flags, doubts)
    table = Table(domain, Options.model_construct(**where))
    if flags.id:
        table.check_pairs()
    if table.answers and not any(table.joined):
        doubts.append("no answer has a record's id: if both are in the same order, say `--id @position`")
    elif table.joins_by_position and not flags.id:
        doubts.append("the answers have no ids: if they are in the order of the records, say `--id @position`")

    attachments = Attachments(table, domain, snapshot)
    split_by = None if chosen.folders else field_of_the_split(table, flags.split_by)
    roles = Roles(table, flags)
    roles.set_aside += [split_by] if split_by else []
    classes = classes_of(domain.file(table.listed[0].file), [], "") if "file" in where else {}
    options = roles.options(attachments, classes)
    if not chosen.folders:
        options["splits"] = choose_splits(domain, chosen, flags.splits, [] if split_by else doubts)
    # A column that only repeats what the names of the files say gives no second split.
    if split_by and (flags.split_by or not options["splits"] or _varies_within_a_file(table, split_by)):
        options |= {"splits": None, "split_by": split_by}
    if doubts := doubts + roles.doubts:
        raise asking(doubts, table)
    scenarios = where | {key: value for key, value in options.items() if value}
    if chosen.folders and not _reads_a_record(table, scenarios):
        scenarios = {key: value for key, value in scenarios.items() if key not in ("file", "id")}
    scenarios |= {key: one_or_more(scenarios[key]) for key in ("file", "answers") if key in scenarios}
    scenarios |= {} if flags.shuffle is None else {"shuffle": flags.shuffle}
    return ChosenFields(scenarios, table, roles.set_aside, attachments.mappings(roles.attached))


def asking(doubts: list[str], table: Table) -> OpenChoice:
    has_turns = any(is_conversation(value) for name in table.own for value in table.filled(name)[:1])
    fix = f"{_FLAGS}; --turns first or all, for a conversation" if has_turns else _FLAGS
    return OpenChoice("\n".join(["it is not clear how to read the records", *_lines(doubts, table)]), fix)


def _lines(doubts: list[str], table: Table) -> Iterator[str]:
    yield from (f"  - {doubt}" for doubt in doubts)
    names = []
    for name in [*table.outer, *table.own]:
        inside = table.inside(name)
        names += [name, *(inside if len(inside) <= 8 else [])]
    rows = [("field", "distinct", f"a value, from {len(table.kept):,} records")]
    for name in names[:_MOST_SHOWN]:
        values = table.filled(name)
        origin = " (answers)" if name in table.only_in_answers else ""
        rows.append(((name or '""') + origin, f"{len(set(map(as_text, values))):,}", shown(next(iter(values), None))))
    width = max(len(name) for name, _, _ in rows)
    yield ""
    yield from (f"  {name:<{width}}  {distinct:>8}  {value}" for name, distinct, value in rows)
    if len(names) > _MOST_SHOWN:
        yield f"  and {len(names) - _MOST_SHOWN} more"


def _varies_within_a_file(table: Table, split_by: str) -> bool:
    files = [table.listed[at].file for at in table.kept]
    return split_by == TOP_KEY or len(set(zip(files, table.values(split_by), strict=True))) > len(set(files))


def _of_records(domain: Domain, chosen: ChosenFiles, flags: FieldFlags, doubts: list[str]) -> dict[str, Any]:
    files = records.json_files(domain, chosen.records)
    at = place_of_records(domain.value(files[0])) if flags.at is None else flags.at
    if re.search(r"\*\.\d+(\.|$)", at):
        fix = "write a recipe by hand, with a step in extensions/ that returns each task with all its parts"
        raise BenchpinError("it picks one item of each list, and no field can name the others", file="--at", fix=fix)
    found = [each for each in records.candidates(domain, files, at, None) if each.address not in domain.left_out]
    if not found:
        raise BenchpinError("it holds no records", file=domain.file(files[0]).origin, fix="correct --path or --at")
    template = Ids(found, by_folder=bool(chosen.splits)).template(flags.id, doubts)
    where = {"file": chosen.records, "at": at, "id": template, "answers": chosen.answers}
    return {key: value for key, value in where.items() if value}


def _of_folders(domain: Domain, chosen: ChosenFiles) -> dict[str, Any]:
    try:
        found = list(records.candidates(domain, records.json_files(domain, chosen.records), "", "{@folder}"))
    except BenchpinError:  # A broken file may be the very point of a task.
        found = []
    return {"folders": chosen.folders} | ({"file": chosen.records, "id": "{@folder}"} if found else {})


def _reads_a_record(table: Table, scenarios: dict[str, Any]) -> bool:
    fields = names_of(table.listed)
    return "input" in scenarios and not set(fields) <= set(table.unused(Options.model_validate(scenarios).fields))
