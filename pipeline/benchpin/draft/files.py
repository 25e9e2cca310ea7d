"""Chooses the upstream files that a drafted recipe takes, and the steps that make them readable."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePosixPath
from posixpath import commonpath
from typing import Any, NamedTuple

from benchpin.build.mapping import initial_name
from benchpin.draft.attachments import is_media
from benchpin.errors import BenchpinError, counted
from benchpin.formats.names import GENERATED
from benchpin.params import FileMapping
from benchpin.readers import suffix_of
from benchpin.readers.json_format import NotFinite, read_json
from benchpin.readers.limits import read_gzip
from benchpin.readers.paths import glob_base, is_glob
from benchpin.sources.git_objects import FOLDER
from benchpin.sources.snapshot import Snapshot

# For each suffix of data: the step that converts it, and the suffix that comes out.
_KINDS = {
    ".json": (None, ".json"),
    ".jsonl": (None, ".jsonl"),
    ".ndjson": (None, ".jsonl"),
    ".csv": ("csv", ".jsonl"),
    ".tsv": ("csv", ".jsonl"),
    ".parquet": ("parquet", ".jsonl"),
    ".yaml": ("yaml", ".json"),
    ".yml": ("yaml", ".json"),
    ".toml": ("toml", ".json"),
}
_SETTINGS = re.compile(r"(^|/)(package(-lock)?|tsconfig|pyproject|environment|(docker-)?compose|dataset_infos)\.\w+$")
_DOCUMENTS = re.compile(r"(?i)(^|/)(readme|licen[cs]e)[^/]*$")
_TASK_FILES = ("task", "problem", "metadata", "meta", "info", "config")
_MOST_LISTED = 30
_MOST_LISTED_OF_A_KIND = 8


class Taken(NamedTuple):
    """Holds a mapping, the upstream files that it takes, and the name or glob of the records that it builds."""

    mapping: dict[str, Any]
    paths: list[str]
    built: str | None

    @property
    def table_options(self) -> dict[str, Any] | None:
        """Returns the options of its step `csv`, if it has that."""
        calls = FileMapping.model_validate(self.mapping).calls()
        return next((options for name, options in calls if name == "csv"), None)

    @property
    def has_a_record_per_line(self) -> bool:
        return suffix_of(self.built or "") == ".jsonl" and "parquet" not in self.mapping.get("steps", [])


@dataclass
class ChosenFiles:
    """Holds a drafted recipe's file mappings, and the names or globs of the built files and folders by their use."""

    mappings: list[dict[str, Any]] = field(default_factory=list)
    records: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    folders: str | None = None
    splits: dict[str, Any] = field(default_factory=dict)
    """Those that a card names."""
    taken: list[Taken] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """The upstream files that the user's globs match, and in which no step finds records."""
    notes: list[str] = field(default_factory=list)

    def add(self, mapping: dict[str, Any], paths: list[str], built: str | None) -> None:
        self.mappings.append(mapping)
        self.taken.append(Taken(mapping, paths, built))

    @property
    def paths(self) -> list[str]:
        return [path for each in self.taken for path in each.paths]

    @property
    def with_a_header(self) -> set[str]:
        """Returns the upstream files that take the names of their fields from the first row."""
        options = ((each, each.table_options) for each in self.taken)
        return {path for each, given in options if given is not None and "columns" not in given for path in each.paths}


def likely_data(snapshot: Snapshot) -> str:
    """Returns a message that lists the files that look like data, with the likeliest first."""
    paths = [path for path in snapshot.entries("**") if is_data(path) and not _SETTINGS.search(path)]
    if not paths:
        return "no file looks like a table of records"
    paths.sort(key=lambda path: (not re.search("data|task|bench|eval|test", path.lower()), path))
    globs = {path: f"{glob_base(path)}*{ending_of(path)}" for path in paths}
    counts = Counter(globs.values())
    lines = []
    for path, glob in globs.items():
        lines.append(f"{glob} ({counted(counts[glob], 'file')})" if counts[glob] > _MOST_LISTED_OF_A_KIND else path)
    lines = list(dict.fromkeys(lines))
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"and {len(lines) - _MOST_LISTED} more"]
    return "\n  ".join(["these files look like data:", *lines])


def choose_files(snapshot: Snapshot, paths: Sequence[str]) -> ChosenFiles:
    """Returns the file mappings for the values of --path."""
    patterns = _patterns(snapshot, paths)
    matched = [path for pattern in patterns for path in snapshot.entries(pattern)]
    if len(patterns) == 1:
        nested = [path for path in matched if "/" in path.removeprefix(glob_base(patterns[0]))]
        has_a_table = any(map(is_data, set(matched).difference(nested)))
        is_table_with_media = has_a_table and all(map(is_media, nested))
        if not (all(map(is_data, nested)) or is_table_with_media):
            return _task_folders(snapshot, patterns[0], nested)
    chosen = ChosenFiles()
    chosen.records = add_mappings(snapshot, chosen, patterns, "")
    read = {path for each in chosen.taken if each.built for path in each.paths}
    chosen.unread = [path for path in dict.fromkeys(matched) if path not in read]
    if read:
        chosen.unread = [path for path in chosen.unread if not is_media(path) and not _DOCUMENTS.search(path)]
    return chosen


def add_answers(snapshot: Snapshot, chosen: ChosenFiles, answers: Sequence[str]) -> None:
    """A file of answers in no known format has one on each line."""
    already_taken = len(chosen.taken)
    chosen.answers = add_mappings(snapshot, chosen, _patterns(snapshot, answers), "answers/")
    for mapping, _, built in chosen.taken[already_taken:]:
        if not built:
            mapping["steps"] = [{"csv": {"delimiter": "none", "columns": ["label"]}}]
            chosen.answers.append(mapping["to"] + built_name(initial_name(mapping["from"], mapping["from"]), ".jsonl"))


def set_table_options(chosen: ChosenFiles, columns: str | None, delimiter: str | None) -> None:
    """They are for the tables of records or, if there are none, for those of answers."""
    names = [name.strip() for name in columns.split(",")] if columns else []
    options = {key: value for key, value in {"delimiter": delimiter, "columns": names}.items() if value}
    taken = [each for each in chosen.taken if each.table_options is not None]
    tables = [each.mapping for each in [each for each in taken if each.built in chosen.records] or taken]
    if options and not tables:
        raise BenchpinError("--path names no CSV or TSV file", file=f"--{min(options)}", fix="leave the flag out")
    for mapping in tables if options else []:
        mapping["steps"][-1] = {"csv": options}


def _patterns(snapshot: Snapshot, given: Sequence[str]) -> list[str]:
    """Returns globs as a recipe takes them: `{a,b}` becomes one for each choice, and a folder all that is in it."""
    patterns = []
    for argument in given:
        pattern = argument.replace("\\", "/").removeprefix("./").rstrip("/") or "**"  # Windows types backslashes.
        if braces := re.search(r"\{([^{}]*,[^{}]*)\}", pattern):
            patterns += _patterns(snapshot, [pattern.replace(braces[0], choice, 1) for choice in braces[1].split(",")])
            continue
        found = snapshot.entries(pattern, dotfiles=True)
        is_folder = pattern == "." or (pattern in found and found[pattern].mode == FOLDER)
        matches_only_folders = not found and is_glob(pattern) and bool(snapshot.entries(f"{pattern}/**"))
        if is_folder or matches_only_folders:
            pattern = f"{pattern}/**".removeprefix("./")
        elif spellings := _in_any_case_of_suffix(snapshot, pattern):
            patterns += spellings
            continue
        elif not found:
            cause = f"nothing matches it; {likely_data(snapshot)}"
            raise BenchpinError(cause, file=pattern, fix="correct --path or --answers")
        patterns.append(pattern)
    return list(dict.fromkeys(patterns))


def _in_any_case_of_suffix(snapshot: Snapshot, pattern: str) -> list[str]:
    """Returns a glob for each spelling of its suffix that some file has, such as `*.csv` and `*.CSV`."""
    ending = ending_of(pattern)
    if not (is_glob(pattern) and is_data(pattern)):
        return []
    stem = pattern.removesuffix(ending)
    spellings = {ending_of(path) for path in snapshot.entries(f"{stem}.*")}
    globs = [stem + spelling for spelling in sorted(spellings) if spelling.lower() == ending.lower()]
    return [glob for glob in globs if snapshot.entries(glob)]


def _task_folders(snapshot: Snapshot, pattern: str, nested: list[str]) -> ChosenFiles:
    """Copies every file as it is. If each folder has a file that describes its task, that is also its record."""
    base = glob_base(pattern)
    chosen = ChosenFiles(folders="tasks/*")
    chosen.add({"from": pattern, "to": "tasks/"}, list(snapshot.entries(pattern)), None)
    parts = [path.removeprefix(base).split("/", 1) for path in nested]
    folders = {folder for folder, _ in parts}
    counts = Counter(name for _, name in parts if "/" not in name and is_data(name))
    in_every_folder = [name for name, count in counts.items() if count == len(folders)]
    for stem in _TASK_FILES:
        for name in in_every_folder:
            if PurePosixPath(name).stem == stem:
                chosen.records = add_mappings(snapshot, chosen, [f"{base}*/{name}"], "records/")
                return chosen
    return chosen


def add_mappings(snapshot: Snapshot, chosen: ChosenFiles, patterns: list[str], folder: str) -> list[str]:
    """Adds mappings into `folder`, and returns the built names of the files that can hold records."""
    if not patterns:
        return []
    shared_folder = commonpath([glob_base(pattern) for pattern in patterns]) + "/"
    built = []
    for pattern in chain.from_iterable(_by_suffix(snapshot, given) for given in patterns):
        paths = list(snapshot.entries(pattern) or snapshot.entries(pattern, dotfiles=True))
        reading, suffix = mapping_for(snapshot, paths)
        mapping = {"from": pattern, **reading}
        to = folder + glob_base(pattern).removeprefix(shared_folder)
        names = {built_name(initial_name(path, pattern), suffix or "") for path in paths}
        if not to and not names.isdisjoint(GENERATED):
            to = "data/"
        if to:
            mapping["to"] = to
        name = to + built_name(initial_name(pattern, pattern, mapping.get("format")), suffix) if suffix else None
        chosen.add(mapping, paths, name)
        built += [name] if name and name not in built else []
    return built


def built_name(name: str, suffix: str) -> str:
    """Returns a name after the steps. A step writes its own suffix, and a file that needs none keeps its spelling."""
    path = PurePosixPath(re.sub(r"(?i)\.gz$", "", name))
    return str(path if path.suffix.lower() == suffix else path.with_suffix(suffix))


def _by_suffix(snapshot: Snapshot, pattern: str) -> list[str]:
    """Splits a glob that ends in a wildcard into one for each kind of data file, if it matches any."""
    endings = sorted({ending_of(path) for path in snapshot.entries(pattern) if is_data(path)})
    if not (pattern.endswith("*") and endings):
        return [pattern]
    stem = f"{pattern}/*" if pattern.endswith("**") else pattern.removesuffix(".*")
    return [stem + ending for ending in endings]


def mapping_for(snapshot: Snapshot, paths: list[str]) -> tuple[dict[str, Any], str | None]:
    """Returns the format and steps that read these files, and the suffix of what they build if that holds records."""
    mapping: dict[str, Any] = {}
    suffix = _suffix(paths[0])
    is_zipped = suffix_of(paths[0]) == ".gz"
    may_be_json_lines = suffix in (".json", ".ndjson", ".txt", "")
    blobs = snapshot.read(paths) if may_be_json_lines else {}  # All at once, which takes git one call.
    if any(_is_json_lines(path, blob.data, is_zipped=is_zipped) for path, blob in blobs.items()):
        mapping["format"] = "jsonl"
        suffix = ".jsonl"
    if suffix not in _KINDS:
        return mapping, None
    step, built_suffix = _KINDS[suffix]
    steps = ["gunzip"] if is_zipped else []
    if step:
        steps.append(step)
    if steps:
        mapping["steps"] = steps
    return mapping, built_suffix


def _is_json_lines(path: str, data: bytes, *, is_zipped: bool) -> bool:
    """Judges by the first lines alone, so that a fault further down is reported as one in JSON Lines."""
    if is_zipped:
        data = read_gzip(data, path)
    lines = [line for line in data.splitlines() if line.strip()]
    try:
        return _suffix(path) == ".ndjson" or (len(lines) > 1 and isinstance(read_json(lines[0], path), dict))
    except BenchpinError as error:
        return isinstance(error, NotFinite)


def ending_of(path: str) -> str:
    """Returns a file's suffix as it is spelt, with any `.gz` after it."""
    suffixes = PurePosixPath(path).suffixes
    return "".join(suffixes[-2:] if suffix_of(path) == ".gz" else suffixes[-1:])


def _suffix(path: str) -> str:
    """Returns the suffix that tells the format, which is the one before any `.gz`."""
    return suffix_of(path[: -len(".gz")] if suffix_of(path) == ".gz" else path)


def is_data(path: str) -> bool:
    return _suffix(path) in _KINDS
