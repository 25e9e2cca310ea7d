"""These steps change a file's format and keep its meaning."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel

from benchpin.errors import BenchpinError, counted
from benchpin.readers import suffix_of
from benchpin.readers.csv_format import Table, read_csv
from benchpin.readers.limits import read_gzip
from benchpin.readers.models import explained
from benchpin.readers.text import read_text
from benchpin.readers.values import as_json, pointer
from benchpin.readers.yaml_format import read_yaml
from benchpin.runtime.places import Place
from benchpin.steps.base import Context, File, Result, step


@step("materialize")
def materialize(file: File, context: Context, model: str) -> Result:
    """Writes out the model's defaults. A list is validated record by record."""
    model_class = context.find_model(model)
    source = getattr(file, "native", file.value)
    value: Any
    if isinstance(source, list) and not model_class.__pydantic_root_model__:
        value = [_validated(model_class, record, file.origin, (at,)) for at, record in enumerate(source)]
    else:
        value = _validated(model_class, source, file.origin, ())
    name = file.name if suffix_of(file.name) == ".jsonl" else str(PurePosixPath(file.name).with_suffix(".json"))
    output = File.of(name, value, file.origin)
    output.schema = None if ":" in model else model
    return Result([output], f"filled in {counted(_count_added(source, value, file.origin, ()), 'default')}")


def _validated(model: type[BaseModel], value: Any, file: str, place: Place) -> Any:
    with explained(model, file, "correct the data at its source, or the model", lambda at: pointer((*place, *at))):
        instance = model.model_validate(value)
    return as_json(instance.model_dump(mode="json", by_alias=True, warnings=False), file, place)


def _count_added(source: Any, output: Any, file: str, place: Place) -> int:
    """Counts the keys that the model added. A key that it dropped is an error, as Pydantic drops them silently."""
    if isinstance(source, list) and isinstance(output, list):
        pairs = enumerate(zip(source, output, strict=False))
        return sum(_count_added(before, after, file, (*place, at)) for at, (before, after) in pairs)
    if not isinstance(source, dict) or not isinstance(output, dict):
        return 0
    for key in source:
        if key not in output:
            fix = "add the field to the model, or set extra='allow' on it"
            raise BenchpinError(f"the model drops the key {key!r}", file=file, place=pointer((*place, key)), fix=fix)
    added_below = sum(_count_added(source[key], output[key], file, (*place, key)) for key in source)
    return len(output) - len(source) + added_below


YAML_SUFFIXES = (".yaml", ".yml")
_STRING_OR_NAN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|NaN|-?Infinity')
_IN_JSON = {"NaN": "null", "Infinity": '"Infinity"', "-Infinity": '"-Infinity"'}


class Converted(File):
    """JSON that remembers its source's own types, so that a model can tell a TOML date from text."""

    def __init__(self, source: File) -> None:
        super().__init__(str(PurePosixPath(source.name).with_suffix(".json")), None, source.origin)
        self.native = source.value
        self.value = as_json(source.value, source.origin)


class Rows(File):
    """JSON Lines that a table was converted to."""

    def __init__(self, source: File, records: list[Any]) -> None:
        super().__init__(str(PurePosixPath(source.name).with_suffix(".jsonl")), None, source.origin)
        self.value = records
        self.table: Table | None = None
        """How the records stood in a CSV file."""
        self.classes: dict[str, list[str]] = {}
        """The names of the classes in each column that has them."""


def _converted(file: File, step_name: str, *suffixes: str) -> Result:
    if suffix_of(file.name) not in suffixes:
        raise BenchpinError(f"the step {step_name!r} reads {suffixes[0]} files", file=file.origin, fix="narrow `from`")
    return Result([Converted(file)], f"converted {step_name.upper()} to JSON")


@step("toml")
def toml(file: File, context: Context) -> Result:
    return _converted(file, "toml", ".toml")


@step("yaml")
def yaml(file: File, context: Context, numbers: str = "") -> Result:
    if numbers not in ("", "as-written", "as-numbers"):
        raise BenchpinError(f"`numbers` is {numbers!r}", fix="write `as-written` or `as-numbers`")
    if numbers == "as-written" and suffix_of(file.name) in YAML_SUFFIXES:
        file = File.of(file.name, read_yaml(file.data, file.origin, numbers_as_written=True), file.origin)
    return _converted(file, "yaml", *YAML_SUFFIXES)


@step("nan-to-null")
def nan_to_null(file: File, context: Context) -> Result:
    """Python writes these into JSON, which cannot hold them. All else keeps its bytes."""
    text = _STRING_OR_NAN.sub(lambda token: _IN_JSON.get(token[0], token[0]), read_text(file.data, file.origin))
    return Result([File(file.name, text.encode(), file.origin)], "put null for NaN, and text for an infinity")


@step("copy")
def copy(file: File, context: Context) -> Result:
    return Result([file], "")


@step("trim")
def trim(file: File, context: Context) -> Result:
    text, count = re.subn(r"(?m)(?<![ \t\r])[ \t\r]+$", "", read_text(file.data, file.origin))
    return Result([File(file.name, text.encode(), file.origin)], f"trimmed the ends of {counted(count, 'line')}")


@step("gunzip")
def gunzip(file: File, context: Context) -> Result:
    name = re.sub(r"(?i)\.gz$", "", file.name)
    return Result([File(name, read_gzip(file.data, file.origin), file.origin)], "decompressed it")


@step("csv")
def csv(file: File, context: Context, delimiter: str = "", columns: Sequence[str] = ()) -> Result:
    is_list = isinstance(columns, list | tuple) and all(isinstance(name, str) and name.strip() for name in columns)
    if not is_list or len(set(columns)) < len(columns):
        raise BenchpinError("`columns` is not a list of distinct names", fix="give each column a name of its own")
    default_delimiter = "\t" if suffix_of(file.name) == ".tsv" else ""
    table = read_csv(file.data, file.origin, delimiter or default_delimiter, columns)
    note = f"converted {counted(len(table.records), 'row')}"
    if table.titles:
        note += f", and skipped the title {' '.join(table.titles.values())!r}"
    rows = Rows(file, table.records)
    rows.table = table
    return Result([rows], note)


@step("collect", gathers=True)
def collect(files: list[File], context: Context) -> Result:
    """Makes one list from many files, in the order of their names. A file that is a list adds each of its items."""
    records = []
    for file in files:
        records += file.value if isinstance(file.value, list) else [file.value]
    origin = files[0].origin if len(files) == 1 else f"{files[0].origin} and the files beside it"
    collected = File.of("records.json", as_json(records, origin), origin)
    return Result([collected], f"collected {counted(len(records), 'record')} from {counted(len(files), 'file')}")


STEPS = [materialize, copy, toml, yaml, nan_to_null, trim, gunzip, csv, collect]
