"""Drafts a recipe's `scenarios`. It asks once for all that is in doubt, and shows the fields to choose from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from benchpin.draft import usual_names as usual
from benchpin.draft.attachments import Attachments
from benchpin.draft.files import ChosenFiles
from benchpin.draft.request import NONE, FieldFlags, OpenChoice, typed
from benchpin.draft.roles import Roles, one_or_more
from benchpin.draft.usual_names import ID, SPLITS, named, plain
from benchpin.errors import BenchpinError, counted, some
from benchpin.families import Domain, records
from benchpin.families.generic.options import TOP_KEY, Options
from benchpin.families.generic.table import Table, hints_at_a_split, is_about_the_answer, is_like_an_id, names_of
from benchpin.families.records import WHOLE_FILE, Candidate, is_keyed
from benchpin.readers.paths import matching
from benchpin.runtime.places import as_text, members, select, shown
from benchpin.runtime.prompts import is_conversation, speaker_of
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
    # A column gives no second split if it only repeats what the names of the files say, or if a card has spoken.
    if split_by and (
        flags.split_by or not options["splits"] or (not chosen.splits and _varies_within_a_file(table, split_by))
    ):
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


def field_of_the_split(table: Table, given: str | None) -> str | None:
    """Returns the recipe's `split_by`: a field named `split`, or the keys at the top of a file that name splits."""
    if given:
        return None if given == NONE else given
    tops = {each.place[0] for each in table.listed if len(each.place) > 1}
    if tops and all(isinstance(key, str) and hints_at_a_split(key) for key in tops):
        return TOP_KEY
    fields = [name for name in table.own if plain(name) == "split" and name not in table.only_in_answers]
    return next(
        (name for name in fields if all(isinstance(value, str) and value for value in table.values(name))), None
    )


def choose_splits(
    domain: Domain, chosen: ChosenFiles, given: Sequence[tuple[str, str]], doubts: list[str]
) -> dict[str, Any]:
    if chosen.splits and not given:
        return chosen.splits
    paths = {file: domain.file(file).origin.partition(":")[2] for file in records.json_files(domain, chosen.records)}
    found = {file: _named_in(file) for file in paths}
    for split, glob in given:
        matched = set(matching(glob, paths.values()) or matching(f"**/{glob}", paths.values()))
        if not matched:
            raise BenchpinError(f"it matches none of {some(paths.values())}", file=glob, fix="correct --split")
        found |= {file: (split, file) for file, path in paths.items() if path in matched}
    unnamed = [file for file in paths if not found[file]]
    if unnamed and len(paths) > 1 and (len(unnamed) < len(paths) or any(map(hints_at_a_split, paths))):
        files = some((paths[file] for file in unnamed), 30)
        doubts.append(f"the split of {files} is not known (--split NAME FILE, with the name none for no split)")
    splits: dict[str, list[str]] = {}
    for split, name in dict.fromkeys(filter(None, found.values())):
        splits.setdefault(split, []).append(name)
    return {split: one_or_more(names) for split, names in splits.items() if split != NONE}


def _named_in(file: str) -> tuple[str, str] | None:
    """Returns the one split that a path names, with the name or glob by which the recipe takes the file."""
    path = PurePosixPath(file)
    by_folder = [folder for folder in path.parents if folder.name.lower() in SPLITS]
    names = {folder.name.lower() for folder in by_folder} | SPLITS.intersection(
        re.split(r"[^a-z]+", path.stem.lower())
    )
    if len(names) != 1:
        return None
    return names.pop(), f"{by_folder[0]}/**/*{path.suffix}" if by_folder else file


_MOST_LEVELS = 5


def place_of_records(value: Any) -> str:
    """Returns the recipe's `at`, which is empty if the file is a list or a mapping of records, or is one record."""
    if is_conversation(value) and len(set(map(speaker_of, value))) > 1:
        fix = f"make each turn a task with `--at '*'`, or keep each file whole with `--at {WHOLE_FILE}`"
        raise OpenChoice("the records are the turns of a conversation", fix)
    if isinstance(value, dict):
        if len(value) > 1 and is_keyed(value) and named(usual.ASKING, _names_in(list(value.values()))):
            return ""
        found = list(_places_of_questions([value], ""))
        if is_keyed(value) and len(found) != 1 and not named(usual.SPLITS, value):
            found = list(_places_of_questions(list(value.values()), "*.")) or found
    else:
        found = list(_places_of_questions([item for _, item in members(value) if isinstance(item, dict)], "*."))
    places = found or _wrappers(value)
    if len(places) > 1 or (places and not found and not named(usual.RECORDS, places)):
        counts = ((at, sum(len(listed) for _, listed in select(value, at))) for at in places)
        listed = [f"{typed('--at', [at])} for {counted(count, 'record')}" for at, count in counts]
        fix = f"say `--at {WHOLE_FILE}` if each file is one record; or else {', or '.join(listed)}"
        raise OpenChoice("it is not clear where the records are", fix)
    return next(iter(places), "")


def _places_of_questions(holders: list[dict[str, Any]], path: str) -> Iterator[str]:
    """Yields the paths of the lists of questions inside these objects, unless they are tasks themselves."""
    outer = _names_in(holders)
    if named(usual.ANSWER, outer) or path.count("*") > _MOST_LEVELS:
        return
    for key in outer:
        values = [holder[key] for holder in holders if key in holder]
        if "." in key or _holds_turns(key, values[0]) or not all(isinstance(value, list | dict) for value in values):
            continue
        is_one_object = not any(isinstance(value, list) or is_keyed(value) for value in values)
        items = values if is_one_object else [item for value in values for _, item in members(value)]
        if not items or not all(isinstance(item, dict) for item in items):
            continue
        deeper = list(_places_of_questions(items, f"{path}{key}." if is_one_object else f"{path}{key}.*."))
        if deeper:
            yield from deeper
        # A task may hold examples or tests that look like tasks.
        elif not is_one_object and named(usual.ASKING, _names_in(items)) and not named(usual.QUESTION, outer):
            yield path + key


def _wrappers(value: Any) -> list[str]:
    """Returns the keys that may hold the records of an object, where no name shows them to be questions."""
    if not isinstance(value, dict) or named(usual.ASKING, value) or (len(value) > 1 and is_keyed(value)):
        return []
    filled = {key: member for key, member in value.items() if member and not _holds_turns(key, member)}
    listed = {key: [item for _, item in members(member)] for key, member in filled.items()}
    return [key for key, items in listed.items() if items and all(isinstance(item, dict) for item in items)]


def _holds_turns(key: str, value: Any) -> bool:
    return plain(key) in usual.CONVERSATION or is_conversation(value)


def _names_in(objects: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for each in objects for name in each))


class Ids:
    """Tries templates on the records."""

    def __init__(self, found: list[Candidate], *, by_folder: bool) -> None:
        self._found = found
        self._has_several_files = len({candidate.file for candidate in found}) > 1
        self._scopes = ["{@folder}", "{@path}"] if by_folder else ["{@path}"]

    def template(self, flag: str | None, doubts: list[str]) -> str:
        if flag:
            return flag if "{" in flag else self._made_unique(flag) or self._alone(flag)
        fields = names_of(self._found)
        usual = sorted(named(ID, fields), key=lambda name: plain(name) != "id")
        if template := next(filter(None, map(self._made_unique, usual)), None):
            return template
        is_listed = all(candidate.place and isinstance(candidate.place[-1], int) for candidate in self._found)
        if is_listed and (template := self._from_a_likely_field([name for name in fields if name not in usual])):
            return template
        if usual:
            doubts.append(
                f"{usual[0]} is missing or repeated: name another --id, or number them with `--id @position`"
            )
        if not any(candidate.place for candidate in self._found):  # Each file is one record.
            return next(filter(self._is_unique, ("{@file}", "{@folder}", "{@path}")))
        if not is_listed and (template := self._made_unique("@key")):
            return template
        return self._made_unique("@position") or "{@path}/{@position}"

    def _from_a_likely_field(self, fields: list[str]) -> str | None:
        likely = [name for name in fields if is_like_an_id(name) and not is_about_the_answer(name)]
        # A counter of rows moves with them, so any other id is better.
        for name in sorted(likely, key=lambda name: not plain(name).endswith(("id", "key"))):
            has_no_spaces = all(len(str(records.id_of(each, name)).split()) == 1 for each in self._found)
            if has_no_spaces and (template := self._made_unique(name)):
                return template
        return None

    def _made_unique(self, name: str) -> str | None:
        """Returns the field alone, or with its file's name before it, whichever first gives each record an id."""
        templates = [self._alone(name)]
        if self._has_several_files:
            templates += [f"{scope}/{{{name}}}" for scope in self._scopes]
        return next(filter(self._is_unique, templates), None)

    @staticmethod
    def _alone(name: str) -> str:
        return f"{{{name}}}" if name.startswith("@") else name

    def _is_unique(self, template: str) -> bool:
        ids = [records.id_of(candidate, template) for candidate in self._found]
        return None not in ids and len(set(ids)) == len(ids)
