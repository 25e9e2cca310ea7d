"""Carries a patch back through one built-in step, so that the step's input changes as its output did."""

import csv
import gzip
import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, time
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import tomlkit

from benchpin.diff.pairing import aligned
from benchpin.families.base import WayBack
from benchpin.patches.applying import JSON_SUFFIXES
from benchpin.readers import suffix_of
from benchpin.readers.csv_format import Table
from benchpin.readers.layout import carried, lines_of, trimmed_lines, with_lines, with_records, with_rows, with_value
from benchpin.readers.text import read_text
from benchpin.readers.values import as_json, pointer, walk
from benchpin.runtime.places import changes, copied, members, same, shown, value_at
from benchpin.steps import File
from benchpin.steps.convert import YAML_SUFFIXES, Rows
from benchpin.workspace.yaml_edits import with_changes


class NoWayBack(Exception):
    """Says why a step cannot give what a patch made of its output."""


class Passage(NamedTuple):
    """One run of a step."""

    given: list[File]
    made: list[File]
    wanted: list[File]
    """What it made, after the patches."""
    run: Callable[[list[File]], list[File]]

    def checked(self, file: File, wanted: Any) -> list[File | None]:
        """Returns the step's one input, provided that the step makes the wanted value of it."""
        for place, ours, found in changes(wanted, self.run([file])[0].value, into_lists=True):
            raise NoWayBack(f"{pointer(place)} would be {shown(found)}, and not {shown(ours)}")
        return [file]


def rewritten(file: File, value: Any, old: Any = None) -> File:
    """Returns a file with another value, in its own format and layout. `old` is its value as a step has read it."""
    text = read_text(file.data, file.origin)
    old = file.value if old is None else old
    match suffix_of(file.name):
        case ".toml":
            if nulls := [place for place, leaf in walk(value) if leaf is None]:
                raise NoWayBack(f"{pointer(nulls[0])} is null, and TOML has no null")
            text = carried(tomlkit.parse(text), as_json(old, file.origin), value, _in_toml).as_string()
        case ".jsonl":
            text = with_records(text, old, value, file.origin)
        case suffix if suffix in YAML_SUFFIXES:
            line_end = "\r\n" if "\r\n" in text else "\n"
            text = with_changes(text.replace(line_end, "\n"), old, value).replace("\n", line_end)
        case _:
            text = with_value(text, value, file.origin)
    return _with_text(file, text)


def _in_toml(old: Any, new: Any) -> Any:
    """A date stays a date, though JSON has it as text."""
    with suppress(ValueError):
        if (
            isinstance(old, date | time)
            and isinstance(new, str)
            and isinstance(typed := tomlkit.value(new), date | time)
        ):
            return typed
    return new


def _with_text(file: File, text: str) -> File:
    return File(file.name, text.encode(), file.origin)


def _converted(passage: Passage) -> list[File | None]:
    wanted = passage.wanted[0].value
    return passage.checked(rewritten(passage.given[0], wanted, passage.made[0].value), wanted)


def _materialize(passage: Passage) -> list[File | None]:
    """Only what a patch changed is written out. For TOML, a null is left to the model's default."""
    [given], [made], [wanted] = passage.given, passage.made, passage.wanted
    value = carried(as_json(given.value, given.origin), made.value, wanted.value)
    is_toml = suffix_of(given.origin) == ".toml"
    file = rewritten(given, _without_nulls(value) if is_toml else value)
    try:
        return passage.checked(file, passage.run([wanted])[0].value)
    except NoWayBack as error:
        raise NoWayBack(f"{error}, since TOML has no null" if is_toml else str(error)) from None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(member) for key, member in value.items() if member is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _trim(passage: Passage) -> list[File | None]:
    text, wanted = (read_text(file.data, file.origin) for file in (*passage.given, *passage.wanted))
    return [_with_text(passage.given[0], with_lines(text, lines_of(wanted), trimmed_lines(text)))]


def _gunzip(passage: Passage) -> list[File | None]:
    [given] = passage.given
    return [File(given.name, gzip.compress(passage.wanted[0].data, mtime=0), given.origin)]


def _nan_to_null(passage: Passage) -> list[File | None]:
    [given], [made], [wanted] = passage.given, passage.made, passage.wanted
    text = read_text(given.data, given.origin)
    is_in_lines = suffix_of(given.name) == ".jsonl"
    old = [json.loads(line) for line in lines_of(text) if line.strip()] if is_in_lines else json.loads(text)
    return passage.checked(rewritten(given, carried(copied(old), made.value, wanted.value), old), wanted.value)


def _csv(passage: Passage) -> list[File | None]:
    [given], [made], [wanted] = passage.given, passage.made, passage.wanted
    assert isinstance(made, Rows) and made.table
    text = read_text(given.data, given.origin)
    write = _writer_like(text, made.table)
    text = with_rows(text, made.table.starts, made.value, wanted.value, write)
    return passage.checked(_with_text(given, text), wanted.value)


def _writer_like(text: str, table: Table) -> Callable[[Any], str]:
    """Returns the way of quoting that gives the most of the table's own lines."""
    names = [name.strip() for name in table.header]

    def cells(record: Any) -> list[Any]:
        unwritten = dict(members(record))  # Several columns may have no name.
        return [unwritten.pop(name, "") for name in names]

    def plain(record: Any) -> str:
        return table.delimiter.join(map(str, cells(record)))

    def quoted(record: Any, quoting: Any = csv.QUOTE_MINIMAL) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=table.delimiter, quoting=quoting).writerow(cells(record))
        return line.getvalue().removesuffix("\r\n")

    writers: list[Callable[[Any], str]] = [plain] if table.delimiter == "\t" else []
    writers += [quoted, partial(quoted, quoting=csv.QUOTE_ALL)]
    lines = set(lines_of(text))
    return max(writers, key=lambda write: sum(write(record) in lines for record in table.records))


def _parquet(passage: Passage) -> list[File | None]:
    import pyarrow.parquet

    [given], wanted = passage.given, passage.wanted[0].value
    if passage.made[1:] != passage.wanted[1:]:
        raise NoWayBack("it changes a file that a cell holds")
    table = pyarrow.parquet.ParquetFile(io.BytesIO(given.data)).read(use_threads=False)
    records = carried(table.to_pylist(), passage.made[0].value, wanted)
    stream = io.BytesIO()
    try:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records, schema=table.schema), stream)
    except (pyarrow.ArrowException, OverflowError) as error:
        raise NoWayBack(f"a value does not fit its column: {error}") from None
    return passage.checked(File(given.name, stream.getvalue(), given.origin), wanted)


def _name_labels(passage: Passage) -> list[File | None]:
    [given], [made], [wanted] = passage.given, passage.made, passage.wanted
    if not isinstance(made, Rows) or made is given:
        return [wanted]

    def number(label: Any, names: list[str]) -> Any:
        if isinstance(label, list):
            return [number(item, names) for item in label]
        return names.index(label) if label in names else label

    before, after = (
        [{key: number(value, made.classes.get(key, [])) for key, value in record.items()} for record in file.value]
        for file in (made, wanted)
    )
    value = carried(
        copied(given.value),
        before,
        after,
        lambda old, new: str(new) if isinstance(old, str) and type(new) is int else new,
    )
    return [rewritten(given, value)]


def _collect(passage: Passage) -> list[File | None]:
    given, [made], [wanted] = passage.given, passage.made, passage.wanted
    if all(map(_is_named_by_its_id, given)):
        return _into_a_file_each(given, wanted.value)
    return _into_their_files(given, made.value, wanted.value)


def _is_named_by_its_id(file: File) -> bool:
    return isinstance(file.value, dict) and PurePosixPath(file.name).stem == str(file.value.get("id"))


def _into_a_file_each(given: list[File], records: list[Any]) -> list[File | None]:
    """A new record gets a new file, in the layout of the first."""
    by_id = {str(value_at(record, "id")): record for record in records}
    if len(by_id) < len(records):
        raise NoWayBack("two records have one id, and so one file")
    kept = [(file, by_id.pop(str(file.value["id"]), None)) for file in given]
    first = given[0]
    suffix, folder = suffix_of(first.name), first.origin.removesuffix(PurePosixPath(first.name).name)
    added = [(File(key + suffix, first.data, folder + key + suffix), record) for key, record in by_id.items()]
    return [None if record is None else _with_value(file, record) for file, record in (*kept, *added)]


def _into_their_files(given: list[File], before: list[Any], after: list[Any]) -> list[File | None]:
    """Each record stays in its file, and a new one joins the record that it follows."""
    homes = [at for at, file in enumerate(given) for _ in (file.value if isinstance(file.value, list) else [file])]
    shares: list[list[Any]] = [[] for _ in given]
    for old_at, record in _forerunners(before, after):
        shares[homes[old_at]].append(record)
    files: list[File | None] = []
    for file, share in zip(given, shares, strict=True):
        is_list = isinstance(file.value, list)
        if len(share) > 1 and not is_list:
            raise NoWayBack("a new record has no file, since the files are not named by their records' ids")
        files.append(_with_value(file, share if is_list else share[0]) if share or is_list else None)
    return files


def _forerunners(before: list[Any], after: list[Any]) -> Iterator[tuple[int, Any]]:
    """Yields each record with the position of the old one that it was, or that it follows."""
    pairs = list(aligned(before, after))
    removed = {old_at for old_at, new_at in pairs if new_at is None}
    added = {new_at for old_at, new_at in pairs if old_at is None}
    kept = (old_at for old_at in range(len(before)) if old_at not in removed)
    last = 0
    for new_at, record in enumerate(after):
        last = last if new_at in added else next(kept)
        yield last, record


def _with_value(file: File, value: Any) -> File:
    if suffix_of(file.name) in JSON_SUFFIXES:
        return file if repr(file.value) == repr(value) else rewritten(file, value)
    made = as_json(file.value, file.origin)
    if repr(made) == repr(value):
        return file
    changed = rewritten(file, value, made)
    if not same(as_json(changed.value, file.origin), value):
        raise NoWayBack(f"{file.origin} cannot be edited without changing something else")
    return changed


def by_values(way_back: WayBack) -> Callable[[Passage], list[File | None]]:
    """Takes a family's way back, which returns a value for each input."""
    return lambda passage: list(map(_with_value, passage.given, way_back(passage.given, passage.made, passage.wanted)))


WAYS_BACK: dict[str, Callable[[Passage], list[File | None]]] = {
    "toml": _converted,
    "yaml": _converted,
    "materialize": _materialize,
    "trim": _trim,
    "gunzip": _gunzip,
    "nan-to-null": _nan_to_null,
    "csv": _csv,
    "parquet": _parquet,
    "name-labels": _name_labels,
    "collect": _collect,
}
