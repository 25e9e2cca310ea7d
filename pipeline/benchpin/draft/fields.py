"""Chooses which fields of a benchmark's records are the id, input, answer and tools. It asks, and never guesses."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from benchpin.draft.files import ChosenFiles
from benchpin.errors import BenchpinError, some
from benchpin.families import Domain, records
from benchpin.families.records import Candidate
from benchpin.readers import suffix_of
from benchpin.runtime.places import members

_USUAL_NAMES = {
    "id": "id task_id question_id instance_id problem_id example_id sample_id uid uuid qid",
    "input": "input question prompt query instruction intent problem problem_statement messages turns goal task",
    "expected": (
        "expected answer answers target label ground_truth canonical_solution solution reference gold output "
        "expected_output eval ideal correct_answer final_answer"
    ),
    "tools": "tools function functions",
}
_SPLITS = ("train", "test", "validation", "valid", "val", "dev")
_TEXT_SUFFIXES = (".md", ".txt")
_NONE = "none"


class AmbiguousField(BenchpinError):
    """Several fields could have one role, so the user must pick."""


class FieldFlags(NamedTuple):
    """Holds the command-line flags with which the user picks fields."""

    id: str | None = None
    input: str | None = None
    expected: str | None = None
    tools: str | None = None
    at: str | None = None


def choose_fields(domain: Domain, chosen: ChosenFiles, flags: FieldFlags) -> dict[str, Any]:
    """Returns the recipe's `scenarios` for a benchmark whose tasks are records."""
    files = records.json_files(domain, chosen.records)
    at = _key_of_records(domain.value(files[0])) if flags.at is None else flags.at
    found = list(records.candidates(domain, files, at, None))
    if not found:
        raise BenchpinError("it holds no records", file=domain.file(files[0]).origin, fix="correct --path")
    fields = _fields(found)
    template = _id_template(found, fields, flags.id, several_files=len(files) > 1)
    answers, _ = records.answers_in(domain, records.json_files(domain, chosen.answers), at, template)
    # In files of answers, any field that the records lack may be the answer.
    only_in_answers = [name for name in _fields(answers) if name not in fields]
    options = {
        "file": _one_or_more(chosen.records),
        "at": at,
        "id": template,
        "answers": _one_or_more(chosen.answers),
        "input": _field_for("input", flags.input, fields, otherwise=[name for name in fields if name != template]),
        "expected": _field_for("expected", flags.expected, only_in_answers or fields, otherwise=only_in_answers),
        "tools": _field_for("tools", flags.tools, fields),
        "splits": _splits(files),
    }
    return {key: value for key, value in options.items() if value}


def choose_for_folders(domain: Domain, chosen: ChosenFiles, flags: FieldFlags) -> dict[str, Any]:
    """Returns the recipe's `scenarios` for a benchmark whose tasks are folders.

    The input and the answer are each a text file that every task has, or a field of the file that describes it.
    """
    first, *others = records.task_folders(domain, chosen.folders or "").values()
    common = [name for name in first if all(name in folder for folder in others)]
    texts = [name for name in common if suffix_of(name) in _TEXT_SUFFIXES]
    try:
        fields = _fields(records.candidates(domain, records.json_files(domain, chosen.records), "", "{@folder}"))
    except BenchpinError:  # A broken file may be the very point of a task.
        fields = []
    roles = {}
    for role in ("input", "expected", "tools"):
        if name := _field_for(role, getattr(flags, role), [*fields, *texts]):
            roles[role] = name
    uses_a_field = any(name not in first for name in roles.values())
    if "input" in roles and chosen.records and uses_a_field:
        return {"folders": chosen.folders, "file": chosen.records[0], "id": "{@folder}", **roles}
    return {"folders": chosen.folders} | {role: name for role, name in roles.items() if name not in fields}


def _one_or_more(names: list[str]) -> list[str] | str:
    return names[0] if len(names) == 1 else names


def _key_of_records(value: Any) -> str:
    """Returns the key of the records in an object that wraps them, or "" if the value is no such wrapper."""
    if not isinstance(value, dict) or _named_like("input", value):
        return ""

    def holds_records(member: Any) -> bool:
        items = [item for _, item in members(member)]
        return bool(items) and all(isinstance(item, dict) for item in items)

    holders = [key for key, member in value.items() if holds_records(member)]
    if len(holders) > 1 and records.is_keyed(value):
        return ""
    return _only("the records", "--at", holders) or ""


def _fields(found: Iterable[Candidate]) -> list[str]:
    names: list[str] = []
    for record in found:
        names += record.value if isinstance(record.value, dict) else ["value"]
    return list(dict.fromkeys(names))


def _named_like(role: str, fields: Iterable[str]) -> list[str]:
    """Returns the fields, or text files, that have one of the usual names for this role."""

    def normalized(name: str) -> str:
        stem = PurePosixPath(name).stem if suffix_of(name) in _TEXT_SUFFIXES else name
        return re.sub(r"[ -]", "_", stem.strip().lower())

    usual = _USUAL_NAMES[role].split()
    return [name for name in fields if normalized(name) in usual]


def _field_for(role: str, flag: str | None, fields: list[str], otherwise: Sequence[str] = ()) -> str | None:
    """Returns the field that the flag names; else the one with a usual name; else the only one in `otherwise`."""
    if flag == _NONE and _NONE not in fields:
        return None
    what = "the answer" if role == "expected" else f"the {role}"
    return flag or _only(what, f"--{role}", _named_like(role, fields) or otherwise)


def _only(what: str, flag: str, choices: Sequence[str]) -> str | None:
    """Returns the one choice, if there is any. If there are several, it asks the user to pick."""
    if len(choices) > 1:
        cause = f"{what} could be any of: {some(choices, 30)}; nothing was written"
        raise AmbiguousField(cause, fix=f"pick one with `{flag} {shlex.quote(choices[0])}`")
    return next(iter(choices), None)


def _id_template(found: list[Candidate], fields: list[str], flag: str | None, *, several_files: bool) -> str:
    def is_an_id(template: str) -> bool:
        ids = [records.id_of(record, template) for record in found]
        return None not in ids and len(set(ids)) == len(ids)

    def template_for(name: str) -> str:
        plain = f"{{{name}}}" if name.startswith("@") else name
        with_path = f"{{@path}}/{{{name}}}"
        is_unique_only_per_file = several_files and not is_an_id(plain) and is_an_id(with_path)
        return with_path if is_unique_only_per_file else plain

    if flag:
        return flag if "{" in flag else template_for(flag)
    named = _named_like("id", fields)
    usable = [name for name in named if is_an_id(template_for(name))]
    if "id" in usable:
        return template_for("id")
    if name := _only("the id", "--id", usable):
        return template_for(name)
    if named:
        cause = f"the field {named[0]} looks like the id, but is missing or repeated; nothing was written"
        raise BenchpinError(cause, fix="pick another with `--id FIELD`, or number the records with `--id @position`")
    if not any(record.place for record in found):  # Each file is one record.
        return next(template for template in ("{@file}", "{@folder}", "{@path}") if is_an_id(template))
    template = records.usual_id(found, several_files=several_files)
    return template if is_an_id(template) else f"{{@path}}/{template}"


def _splits(files: list[str]) -> dict[str, list[str] | str]:
    """Returns the splits that the names of the files, or of their folders, suggest."""
    splits: defaultdict[str, list[str]] = defaultdict(list)
    for file in files:
        path = PurePosixPath(file)
        folders = [folder for folder in reversed(path.parents) if folder.name.lower() in _SPLITS]
        words = set(re.split(r"[^a-z]+", path.stem.lower())).intersection(_SPLITS)
        if folders:
            splits[folders[0].name.lower()].append(f"{folders[0]}/**/*{path.suffix}")
        elif len(words) == 1:
            splits[words.pop()].append(file)
    return {split: _one_or_more(list(dict.fromkeys(names))) for split, names in splits.items()}
