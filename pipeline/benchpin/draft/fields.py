"""Which fields of a benchmark's records are the id, the input, the answer and the tools. It asks, never guesses."""

import re
import shlex
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from benchpin.draft.files import Layout
from benchpin.errors import BenchpinError, some
from benchpin.families import Domain, records
from benchpin.families.records import Candidate
from benchpin.readers import suffix_of
from benchpin.runtime.places import members

_USUAL = {
    "id": (
        "id",
        "task_id",
        "question_id",
        "instance_id",
        "problem_id",
        "example_id",
        "sample_id",
        "uid",
        "uuid",
        "qid",
    ),
    "input": (
        "input",
        "question",
        "prompt",
        "query",
        "instruction",
        "intent",
        "problem",
        "problem_statement",
        "messages",
        "turns",
        "goal",
        "task",
    ),
    "expected": (
        "expected",
        "answer",
        "answers",
        "target",
        "label",
        "ground_truth",
        "canonical_solution",
        "solution",
        "reference",
        "gold",
        "output",
        "expected_output",
        "eval",
        "ideal",
        "correct_answer",
        "final_answer",
    ),
    "tools": ("tools", "function", "functions"),
}
_SPLITS = ("train", "test", "validation", "valid", "val", "dev")
_NONE = "none"


class AmbiguousField(BenchpinError):
    """Several fields could have one role, so the user must pick."""


class Wishes(NamedTuple):
    """The flags that make a choice."""

    id: str | None = None
    input: str | None = None
    expected: str | None = None
    tools: str | None = None
    at: str | None = None


def choose_fields(domain: Domain, layout: Layout, wishes: Wishes) -> dict[str, Any]:
    files = records.json_files(domain, layout.records)
    at = _holder(domain.value(files[0])) if wishes.at is None else wishes.at
    found = list(records.candidates(domain, files, at, None))
    if not found:
        raise BenchpinError("it holds no records", file=domain.file(files[0]).origin, fix="correct --path")
    fields = _fields(found)
    template = _id(found, fields, wishes.id, several_files=len(files) > 1)
    answers, _ = records.answers_in(domain, records.json_files(domain, layout.answers), at, template)
    # In files of answers, any field that the records lack may be the answer.
    only_in_answers = [name for name in _fields(answers) if name not in fields]
    options = {
        "file": _one_or_more(layout.records),
        "at": at,
        "id": template,
        "answers": _one_or_more(layout.answers),
        "input": _role("input", wishes.input, fields, otherwise=[name for name in fields if name != template]),
        "expected": _role("expected", wishes.expected, only_in_answers or fields, otherwise=only_in_answers),
        "tools": _role("tools", wishes.tools, fields),
        "splits": _splits(files),
    }
    return {key: value for key, value in options.items() if value}


def choose_for_folders(domain: Domain, layout: Layout, wishes: Wishes) -> dict[str, Any]:
    """The input and the answer are each a text file that every task has, or a field of the file that describes it."""
    folders = list(records.task_folders(domain, layout.folders or "").values())
    texts = [name for name in folders[0] if suffix_of(name) in (".md", ".txt") and all(name in own for own in folders)]
    try:
        fields = _fields(records.candidates(domain, records.json_files(domain, layout.records), "", "{@folder}"))
    except BenchpinError:  # A broken file may be the very point of a task.
        fields = []
    roles = {role: _role(role, getattr(wishes, role), [*fields, *texts]) for role in ("input", "expected", "tools")}
    if not (roles["input"] and layout.records and any(name and name not in folders[0] for name in roles.values())):
        del layout.mappings[1:]
        roles = {role: name for role, name in roles.items() if name not in fields}
        described = {}
    else:
        described = {"file": layout.records[0], "id": "{@folder}"}
    return {"folders": layout.folders, **described, **{role: name for role, name in roles.items() if name}}


def _one_or_more(names: list[str]) -> list[str] | str:
    return names[0] if len(names) == 1 else names


def _holder(value: Any) -> str:
    """The key of the records in an object that also holds other things. Empty where the object is no such wrapper."""
    if not isinstance(value, dict) or _named("input", value):
        return ""

    def holds_records(member: Any) -> bool:
        items = [item for _, item in members(member)]
        return bool(items) and all(isinstance(item, dict) for item in items)

    holders = [key for key, member in value.items() if holds_records(member)]
    if len(holders) > 1 and records.is_keyed(value):
        return ""
    return _only("the records", "--at", holders) or ""


def _fields(found: Iterable[Candidate]) -> list[str]:
    return list({name: None for each in found for name in (each.value if isinstance(each.value, dict) else ["value"])})


def _named(role: str, fields: Iterable[str]) -> list[str]:
    def plain(name: str) -> str:
        stem = PurePosixPath(name).stem if suffix_of(name) in (".md", ".txt") else name
        return re.sub(r"[ -]", "_", stem.strip().lower())

    return [name for name in fields if plain(name) in _USUAL[role]]


def _role(role: str, wished: str | None, fields: list[str], otherwise: list[str] | None = None) -> str | None:
    if wished:
        return None if wished == _NONE and _NONE not in fields else wished
    return _only(
        "the answer" if role == "expected" else f"the {role}", f"--{role}", _named(role, fields) or otherwise or []
    )


def _only(what: str, flag: str, choices: list[str]) -> str | None:
    if len(choices) > 1:
        cause = f"{what} could be any of: {some(choices, 30)}; nothing was written"
        raise AmbiguousField(cause, fix=f"pick one with `{flag} {shlex.quote(choices[0])}`")
    return next(iter(choices), None)


def _id(found: list[Candidate], fields: list[str], wished: str | None, several_files: bool) -> str:
    def is_an_id(template: str) -> bool:
        ids = [records.id_of(each, template) for each in found]
        return None not in ids and len(set(ids)) == len(ids)

    def across_files(name: str) -> str:
        own = f"{{{name}}}" if name.startswith("@") else name
        in_each_file = f"{{@path}}/{{{name}}}"
        return in_each_file if several_files and not is_an_id(own) and is_an_id(in_each_file) else own

    if wished:
        return wished if "{" in wished else across_files(wished)
    named = _named("id", fields)
    usable = [name for name in named if is_an_id(across_files(name))]
    if name := "id" if "id" in usable else _only("the id", "--id", usable):
        return across_files(name)
    if named:
        cause = f"the field {named[0]} looks like the id, but is missing or repeated; nothing was written"
        raise BenchpinError(cause, fix="pick another with `--id FIELD`, or number the records with `--id @position`")
    if not any(each.place for each in found):
        return next(template for template in ("{@file}", "{@folder}", "{@path}") if is_an_id(template))
    template = records.usual_id(found, several_files)
    return template if is_an_id(template) else f"{{@path}}/{template}"


def _splits(files: list[str]) -> dict[str, list[str] | str]:
    """Of files that are named for a split, or lie in a folder that is."""
    splits: dict[str, dict[str, None]] = {}
    for file in files:
        path = PurePosixPath(file)
        folders = [at for at, part in enumerate(path.parts[:-1]) if part.lower() in _SPLITS]
        words = [word for word in re.split(r"[^a-z]+", path.stem.lower()) if word in _SPLITS]
        if folders:
            glob = "/".join([*path.parts[: folders[0] + 1], f"**/*{path.suffix}"])
            splits.setdefault(path.parts[folders[0]].lower(), {})[glob] = None
        elif len(set(words)) == 1:
            splits.setdefault(words[0], {})[file] = None
    return {split: _one_or_more(list(names)) for split, names in splits.items()}
