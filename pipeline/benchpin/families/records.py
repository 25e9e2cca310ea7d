"""Finds the records of any benchmark in its files, and gives each an id."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from benchpin.errors import BadData, BenchpinError
from benchpin.families.domain import Domain
from benchpin.readers import suffix_of
from benchpin.readers.paths import is_glob, matching
from benchpin.runtime.places import Place, members, same, select, value_at
from benchpin.steps import File

_SLOT = re.compile(r"\{([^{}]+)\}")


class Found(NamedTuple):
    record: dict[str, Any]
    parts: list[list[str | int]]
    """The file and place of the record, and of the answer that was joined to it."""

    @property
    def file(self) -> str:
        return str(self.parts[0][0])


class Candidate(NamedTuple):
    """A record before it has an id."""

    file: str
    place: Place
    position: int
    value: Any


class BadRecord(BadData):
    """One that `leave_out` can name as `record`."""

    def __init__(self, cause: str, *, file: str, place: str, record: str) -> None:
        entry = f"{{record: {json.dumps(record, ensure_ascii=False)}, reason: ...}}"
        fix = f"correct it at its source, or add `leave_out: [{entry}]` to the recipe"
        super().__init__(cause, file=file, place=place, fix=fix)
        self.record = record


def json_files(domain: Domain, patterns: list[str]) -> list[str]:
    names = []
    for pattern in patterns:
        matched = (
            matching(pattern, domain.files) if is_glob(pattern) else [domain.file(json_file(domain, pattern)).name]
        )
        if not matched:
            raise BenchpinError(f"no file of the domain matches {pattern}", fix="name files as they are after `to`")
        names += [json_file(domain, name) for name in matched]
    return list(dict.fromkeys(names))


def json_file(domain: Domain, name: str) -> str:
    if suffix_of(name) not in (".json", ".jsonl"):
        fix = "convert it with a step such as `csv`, `toml` or `yaml`, and name the result"
        raise BenchpinError("the runtime reads only JSON and JSON Lines", file=f"{domain.name}/{name}", fix=fix)
    return name


def candidates(domain: Domain, files: list[str], at: str, template: str | None) -> Iterator[Candidate]:
    """In upstream's order, from every place that `at` leads to."""
    for file in files:
        for position, (place, value) in enumerate(_records_in(domain.file(file), at, template)):
            yield Candidate(file, place, position, value)


def _records_in(file: File, at: str, template: str | None) -> Iterator[tuple[Place, Any]]:
    """A list holds records, a mapping holds them by id, and any other object is one."""
    holders = select(file.value, at) if at else [((), file.value)]
    if not holders or not all(isinstance(holder, list | dict) for _, holder in holders):
        raise BadData("there are no records here", file=file.origin, place=at)
    for place, holder in holders:
        if isinstance(holder, dict) and not ("{@key}" in template if template else is_keyed(holder)):
            yield place, holder
        else:
            yield from (((*place, key), value) for key, value in members(holder))


def answers_in(domain: Domain, files: list[str], at: str, template: str) -> tuple[list[Candidate], str]:
    """With the template of their ids: that of the records or, in a mapping from ids to answers, the key."""
    found = list(candidates(domain, files, at, template))
    if any(id_of(each, template) for each in found):
        return found, template
    keyed = list(candidates(domain, files, at, "{@key}"))
    return (keyed, "{@key}") if all(isinstance(each.place[-1], str) for each in keyed) else (found, template)


def is_keyed(holder: dict[str, Any]) -> bool:
    return bool(holder) and all(isinstance(value, dict) for value in holder.values())


def usual_id(found: list[Candidate], several_files: bool) -> str:
    """The field `id`; else the key, the file's name, or the position."""
    if not found or any(value_at(each.value, "id") is not None for each in found):
        return "id"
    if not any(each.place for each in found):
        return "{@file}" if len({PurePosixPath(each.file).stem for each in found}) == len(found) else "{@path}"
    own = "{@key}" if all(each.place and isinstance(each.place[-1], str) for each in found) else "{@position}"
    return f"{{@path}}/{own}" if several_files and own == "{@position}" else own


def by_id(domain: Domain, found: list[Candidate], template: str, left_out: set[str]) -> dict[str, Found]:
    """`left_out` gains each of the domain's left-out records that was met."""
    records: dict[str, Found] = {}
    for each in found:
        record = each.value if isinstance(each.value, dict) else {"value": each.value}
        key = id_of(each, template)
        address = f"{each.file}#{each.position}"
        if skipped := domain.left_out & {key, address}:
            left_out |= {str(name) for name in skipped}
        elif key is None or key in records:
            cause = f"duplicate id {key!r}" if key else f"{template!r} is not text or a whole number"
            place = f"record {each.position + 1}"
            raise BadRecord(cause, file=domain.file(each.file).origin, place=place, record=address)
        else:
            records[key] = Found(record, [[each.file, *each.place]])
    return records


def id_of(found: Candidate, template: str) -> str | None:
    """A template is a field's path, or text with `{FIELD}`, `{@key}`, `{@position}`, `{@file}` and so on in it."""

    def value(slot: str) -> Any:
        if not slot.startswith("@"):
            return value_at(found.value, slot)
        if slot in ("@position", "@key"):
            return found.place[-1] if slot == "@key" and found.place else found.position
        path = PurePosixPath(found.file)
        return {"@file": path.stem, "@folder": path.parent.name, "@path": str(path.with_suffix(""))}.get(slot)

    if "{" not in template:
        template = f"{{{template}}}"
    values = {slot: value(slot) for slot in _SLOT.findall(template)}
    if any(type(each) not in (str, int) or each == "" for each in values.values()):
        return None
    return _SLOT.sub(lambda slot: str(values[slot[1]]), template)


def joined(domain: Domain, records: dict[str, Found], answers: dict[str, Found]) -> dict[str, Found]:
    for key, found in records.items():
        origin = domain.file(found.file).origin
        if key not in answers:
            raise BadRecord("no answer has this id", file=origin, place=f"id {key}", record=key)
        answer = answers[key].record
        if both := [field for field in answer if not same(found.record.get(field, answer[field]), answer[field])]:
            cause = f"the record and its answer disagree on {both[0]!r}"
            raise BadRecord(cause, file=origin, place=f"id {key}", record=key)
    return {
        key: Found(own.record | answers[key].record, own.parts + answers[key].parts) for key, own in records.items()
    }


def task_folders(domain: Domain, pattern: str) -> dict[str, dict[str, str]]:
    """By each matching folder's path below the glob's fixed part: its files, by their paths in it."""
    depth = pattern.count("/") + 1
    fixed = re.split(r"[^/]*[*?]", pattern)[0]
    homes = {name: "/".join(name.split("/")[:depth]) for name in sorted(domain.files) if name.count("/") >= depth}
    matched = set(matching(pattern, set(homes.values())))
    if not matched:
        raise BenchpinError(f"no folder of the domain matches {pattern}", fix="name folders as they are after `to`")
    folders: dict[str, dict[str, str]] = {}
    for name, home in homes.items():
        if home in matched:
            folders.setdefault(home.removeprefix(fixed) or home, {})[name.removeprefix(f"{home}/")] = name
    return folders
