"""Finds a domain's records and their ids, and finds a record again where its name is only a position."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from benchpin.errors import BadData, BenchpinError
from benchpin.families.domain import Domain
from benchpin.readers import suffix_of
from benchpin.readers.marks import marks_of
from benchpin.readers.paths import is_glob, matching
from benchpin.runtime.places import Place, members, same, select, value_at
from benchpin.runtime.questions import OUTWARDS, enclosing
from benchpin.runtime.store import INDEX
from benchpin.steps import File

WHOLE_FILE = "."
"""The value of `at` with which each file is one record."""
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

    @property
    def record(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {"value": self.value}

    @property
    def address(self) -> str:
        return f"{self.file}#{self.position}"


class BadRecord(BadData):
    """A faulty record, which the recipe's `leave_out` can name as `record`."""

    def __init__(self, cause: str, *, file: str, place: str, record: str) -> None:
        super().__init__(cause, file=file, place=place)
        self.record = record
        self.advise(record)

    def advise(self, name: str) -> None:
        entry = f"{{record: {json.dumps(name, ensure_ascii=False)}, reason: ...}}"
        self.fix = f"correct it at its source, or add `leave_out: [{entry}]` to the recipe"


class Surroundings:
    """Gives the fields of the objects that records lie inside, such as a paragraph, under names such as `../text`."""

    def __init__(self, domain: Domain, at: str, ignored_at_the_top: Sequence[str] = ()) -> None:
        self._domain = domain
        self._at = at
        self._ignored_at_the_top = ignored_at_the_top
        self._fields: dict[tuple[int, int], dict[str, Any]] = {}

    def of(self, file: str, place: Sequence[str | int]) -> dict[str, Any]:
        """Returns those around the record at this place, the outermost first."""
        document = self._domain.value(file)
        around = list(enclosing(document, self._at, place))
        fields: dict[str, Any] = {}
        for position, (holder, step) in enumerate(around):
            steps_out = len(around) - position
            if (id(holder), steps_out) not in self._fields:
                ignored = self._ignored_at_the_top if holder is document else ()
                beside = _beside_the_records(holder, step)
                own = {OUTWARDS * steps_out + key: value for key, value in beside if key not in ignored}
                self._fields[id(holder), steps_out] = own
            fields |= self._fields[id(holder), steps_out]
        return fields


def _beside_the_records(holder: dict[str, Any], step: str) -> Iterator[tuple[str, Any]]:
    for key, value in holder.items():
        leads_to_records = isinstance(value, dict | list) if step == "*" else key == step
        if not leads_to_records:
            yield key, value


def place_of(domain: Domain, stored: dict[str, Any]) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Yields each entry of an index with the file and place of its record. For a task with none, it is the index."""
    where = stored["records"]
    are_listed = where["file"] in domain.files and any("record" not in entry for entry in stored["scenarios"])
    listed = value_at(domain.value(where["file"]), where["at"]) if are_listed else []
    positions = {str(value_at(record, where["id"])): position for position, record in enumerate(listed or [])}
    at = where["at"].split(".") if where["at"] else []
    for entry in stored["scenarios"]:
        if "record" in entry:
            yield entry, entry["record"][0] if entry["record"] else [INDEX]
        elif entry["upstream_id"] in positions:
            yield entry, [where["file"], *at, positions[entry["upstream_id"]]]


def json_files(domain: Domain, patterns: list[str]) -> list[str]:
    """Returns the files that these names and globs match, each once. All must be JSON or JSON Lines."""
    names = []
    for pattern in patterns:
        if is_glob(pattern):
            matched = [name for name in matching(pattern, domain.files) if name != INDEX]
        else:
            matched = [domain.file(json_file(domain, pattern)).name]
        if not matched:
            raise BenchpinError(f"no file of the domain matches {pattern}", fix="name files as they are after `to`")
        names += [json_file(domain, name) for name in matched]
    return list(dict.fromkeys(names))


def json_file(domain: Domain, name: str) -> str:
    """Returns the name, having checked that it is that of a JSON or JSON Lines file."""
    if suffix_of(name) not in (".json", ".jsonl"):
        fix = "convert it with a step such as `csv`, `toml` or `yaml`, and name the result"
        raise BenchpinError("the runtime reads only JSON and JSON Lines", file=f"{domain.name}/{name}", fix=fix)
    return name


def candidates(domain: Domain, files: list[str], at: str, template: str | None) -> Iterator[Candidate]:
    """Yields the records at every place that `at` leads to, in upstream's order."""
    for file in files:
        for position, (place, value) in enumerate(_records_in(domain.file(file), at, template)):
            yield Candidate(file, place, position, value)


def _records_in(file: File, at: str, template: str | None) -> Iterator[tuple[Place, Any]]:
    """A list holds records, a mapping holds them by id, and any other object is one."""
    if at == WHOLE_FILE:
        yield (), file.value
        return
    containers = select(file.value, at) if at else [((), file.value)]
    if not containers or not all(isinstance(container, list | dict) for _, container in containers):
        raise BadData("there are no records here", file=file.origin, place=at)
    for place, container in containers:
        if isinstance(container, list) or _is_by_id(container, template):
            yield from [((*place, key), value) for key, value in members(container)]
        else:
            yield place, container


def _is_by_id(mapping: dict[str, Any], template: str | None) -> bool:
    return "{@key}" in template if template else is_keyed(mapping)


def _all_have_keys(found: list[Candidate]) -> bool:
    return all(candidate.place and isinstance(candidate.place[-1], str) for candidate in found)


def answers_in(domain: Domain, files: list[str], at: str, template: str) -> tuple[list[Candidate], str]:
    """Returns the answers and the template of their ids: the records' own or, in a mapping by id, the key."""
    found = list(candidates(domain, files, at, template))
    if any(id_of(candidate, template) for candidate in found):
        return found, template
    keyed = list(candidates(domain, files, at, "{@key}"))
    return (keyed, "{@key}") if _all_have_keys(keyed) else (found, template)


def is_keyed(holder: dict[str, Any]) -> bool:
    """Tells whether an object looks like a mapping from ids to records."""
    return bool(holder) and all(isinstance(value, dict) for value in holder.values())


def usual_id(found: list[Candidate], *, several_files: bool) -> str:
    """Returns the default template of ids: the field `id`, else the file's name, the key, or the position."""
    if not found or any(value_at(candidate.value, "id") is not None for candidate in found):
        return "id"
    are_whole_files = not any(candidate.place for candidate in found)
    if are_whole_files:
        stems = {PurePosixPath(candidate.file).stem for candidate in found}
        return "{@file}" if len(stems) == len(found) else "{@path}"
    if _all_have_keys(found):
        return "{@key}"
    return "{@path}/{@position}" if several_files else "{@position}"


def by_id(domain: Domain, found: list[Candidate], template: str, left_out: set[str]) -> dict[str, Found]:
    """Returns the records by id. Those that the recipe leaves out are added to `left_out` instead."""
    records: dict[str, Found] = {}
    for candidate in found:
        key = id_of(candidate, template)
        if domain.left_out and (skipped := domain.left_out & {key, candidate.address}):
            left_out |= skipped
        elif key is None or key in records:
            cause = f"duplicate id {key!r}" if key else f"{template!r} is not text or a whole number"
            place = f"record {candidate.position + 1}"
            raise BadRecord(cause, file=domain.file(candidate.file).origin, place=place, record=candidate.address)
        else:
            records[key] = Found(candidate.record, [[candidate.file, *candidate.place]])
    return records


def id_of(found: Candidate, template: str) -> str | None:
    """Fills in a template, which is a field's path or text with slots such as `{FIELD}`, `{@key}` and `{@file}`."""
    if "{" not in template:
        return _as_id(_slot_value(found, template)) if template else None
    parts = _SLOT.split(template)
    for position in range(1, len(parts), 2):
        parts[position] = _as_id(_slot_value(found, parts[position]))
    return None if None in parts else "".join(parts)


def _as_id(value: Any) -> str | None:
    return str(value) if type(value) in (str, int) and value != "" else None


def fields_in(template: str) -> list[str]:
    """Returns the fields that a template of ids reads."""
    slots = _SLOT.findall(template) if "{" in template else [template]
    return [slot for slot in slots if slot and not slot.startswith("@")]


def goes_by_position(found: Candidate, template: str) -> bool:
    is_in_a_list = not found.place or isinstance(found.place[-1], int)
    return "@position" in template or ("@key" in template and is_in_a_list)


def _slot_value(found: Candidate, slot: str) -> Any:
    if not slot.startswith("@"):
        return value_at(found.value, slot)
    if slot == "@key" and found.place:
        return found.place[-1]
    if slot in ("@key", "@position"):
        return found.position
    path = PurePosixPath(found.file)
    return {"@file": path.stem, "@folder": path.parent.name, "@path": str(path.with_suffix(""))}.get(slot)


def joined(domain: Domain, records: dict[str, Found], answers: dict[str, Found]) -> dict[str, Found]:
    """Returns each record merged with the answer of the same id."""
    merged = {}
    for key, found in records.items():
        origin = domain.file(found.file).origin
        if key not in answers:
            cause = f"no answer has this id; {len(records.keys() - answers.keys()):,} of the records have none"
            raise BadRecord(cause, file=origin, place=f"id {key}", record=key)
        answer = answers[key]
        for field, value in answer.record.items():
            if field in found.record and not same(found.record[field], value):
                cause = f"the record and its answer disagree on {field!r}"
                raise BadRecord(cause, file=origin, place=f"id {key}", record=key)
        merged[key] = Found(found.record | answer.record, found.parts + answer.parts)
    return merged


def task_folders(domain: Domain, pattern: str) -> dict[str, dict[str, str]]:
    """Maps each matching folder, by its path below the glob's fixed part, to its files, by their paths in it."""
    depth = pattern.count("/") + 1
    fixed_part = re.split(r"[^/]*[*?]", pattern)[0]
    deep_enough = [name for name in sorted(domain.files) if name.count("/") >= depth]
    folder_of = {name: "/".join(name.split("/")[:depth]) for name in deep_enough}
    matched = set(matching(pattern, set(folder_of.values())))
    if not matched:
        raise BenchpinError(f"no folder of the domain matches {pattern}", fix="name folders as they are after `to`")
    folders: dict[str, dict[str, str]] = {}
    for name, folder in folder_of.items():
        if folder in matched:
            files = folders.setdefault(folder.removeprefix(fixed_part) or folder, {})
            files[name.removeprefix(f"{folder}/")] = name
    return folders


@dataclass
class Positions:
    """Each list has an item for every record, also for one that is left out."""

    ids: list[str | None]
    addresses: list[str]
    """Each is FILE#POSITION."""
    content_at: Callable[[int], Any]
    """Returns a record without its id."""
    setting: Callable[[int], Any]
    """Returns what else tells a record from an equal one."""
    ids_are_positions: bool
    """Also where upstream's own ids only count the rows."""

    def has(self, name: str) -> bool:
        return name in self._by_name

    def mark(self, name: str) -> str:
        """Returns the mark of the record that has this name now, or nothing if the name is no position."""
        is_a_position = self.has(name) and (self.ids_are_positions or self._is_an_address(name))
        return self._marks[self._by_name[name]] if is_a_position else ""

    def content(self, name: str) -> Any:
        return self.content_at(self._by_name[name])

    def name_now(self, name: str, mark: str) -> str | None:
        """Returns the name that the record with this mark has now. An address stays one, as its id may be shared."""
        if mark not in self._by_mark:
            return None
        position = self._by_mark[mark]
        is_an_address = name.rpartition("#")[0] in self._files
        return self.addresses[position] if is_an_address else self.ids[position] or self.addresses[position]

    def _is_an_address(self, name: str) -> bool:
        return self.addresses[self._by_name[name]] == name

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {name: at for names in (self.ids, self.addresses) for at, name in enumerate(names) if name}

    @cached_property
    def _files(self) -> set[str]:
        return {address.rpartition("#")[0] for address in self.addresses}

    @cached_property
    def _marks(self) -> list[str]:
        return marks_of(list(map(self.content_at, range(len(self.ids)))), self.setting)

    @cached_property
    def _by_mark(self) -> dict[str, int]:
        return {mark: position for position, mark in enumerate(self._marks)}
