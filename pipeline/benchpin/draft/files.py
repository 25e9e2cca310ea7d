"""Chooses the upstream files that a drafted recipe takes, and the steps that make them readable."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePosixPath
from posixpath import commonpath
from typing import Any

from benchpin.build.mapping import initial_name
from benchpin.errors import BenchpinError, counted
from benchpin.formats import CURRENT
from benchpin.readers import suffix_of
from benchpin.readers.gzip_format import read_gzip
from benchpin.readers.json_format import read_json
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
_TASK_FILES = ("task", "problem", "metadata", "meta", "info", "config")
_MOST_LISTED = 30
_MOST_LISTED_OF_A_KIND = 8


@dataclass
class ChosenFiles:
    """Holds a drafted recipe's file mappings, and the names or globs of the built files and folders by their use."""

    mappings: list[dict[str, Any]] = field(default_factory=list)
    records: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    folders: str | None = None

    @property
    def tables(self) -> list[dict[str, Any]]:
        """Returns the mappings that take the names of their fields from the first row."""
        return [mapping for mapping in self.mappings if "csv" in mapping.get("steps", [])]


def likely_data(snapshot: Snapshot) -> str:
    """Returns a message that lists the files that look like data, with the likeliest first."""
    paths = [path for path in snapshot.entries("**") if _is_data(path) and not _SETTINGS.search(path)]
    if not paths:
        return "no file looks like a table of records"
    paths.sort(key=lambda path: (not re.search("data|task|bench|eval|test", path.lower()), path))
    globs = {path: f"{glob_base(path)}*{_ending(path)}" for path in paths}
    counts = Counter(globs.values())
    lines = []
    for path, glob in globs.items():
        lines.append(f"{glob} ({counted(counts[glob], 'file')})" if counts[glob] > _MOST_LISTED_OF_A_KIND else path)
    lines = list(dict.fromkeys(lines))
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"and {len(lines) - _MOST_LISTED} more"]
    return "\n  ".join(["these files look like data:", *lines])


def choose_files(snapshot: Snapshot, paths: list[str], answers: list[str], columns: list[str]) -> ChosenFiles:
    """Returns the file mappings for the values of --path, --answers and --columns."""
    patterns = _patterns(snapshot, paths)
    answer_patterns = _patterns(snapshot, answers)
    if len(patterns) == 1:
        [pattern] = patterns
        nested = [path for path in snapshot.entries(pattern) if "/" in path.removeprefix(glob_base(pattern))]
        if not all(_is_data(path) for path in nested):
            return _task_folders(snapshot, pattern, nested)
    chosen = ChosenFiles()
    chosen.records = _add_mappings(snapshot, chosen, patterns, "")
    if columns:
        if not chosen.tables:
            raise BenchpinError("--path names no CSV or TSV file", file="--columns", fix="leave the flag out")
        for mapping in chosen.tables:
            mapping["steps"][-1] = {"csv": {"columns": columns}}
    chosen.answers = _add_mappings(snapshot, chosen, answer_patterns, "answers/")
    return chosen


def _patterns(snapshot: Snapshot, given: list[str]) -> list[str]:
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
        elif not found:
            cause = f"nothing matches it; {likely_data(snapshot)}"
            raise BenchpinError(cause, file=pattern, fix="correct --path or --answers")
        patterns.append(pattern)
    return list(dict.fromkeys(patterns))


def _task_folders(snapshot: Snapshot, pattern: str, nested: list[str]) -> ChosenFiles:
    """Copies every file as it is. If each folder has a file that describes its task, that is also its record."""
    base = glob_base(pattern)
    chosen = ChosenFiles([{"from": pattern, "to": "tasks/"}], folders="tasks/*")
    parts = [path.removeprefix(base).split("/", 1) for path in nested]
    folders = {folder for folder, _ in parts}
    counts = Counter(name for _, name in parts if "/" not in name and _is_data(name))
    in_every_folder = [name for name, count in counts.items() if count == len(folders)]
    for stem in _TASK_FILES:
        for name in in_every_folder:
            if PurePosixPath(name).stem == stem:
                chosen.records = _add_mappings(snapshot, chosen, [f"{base}*/{name}"], "records/")
                return chosen
    return chosen


def _add_mappings(snapshot: Snapshot, chosen: ChosenFiles, patterns: list[str], folder: str) -> list[str]:
    """Adds mappings into `folder`, and returns the built names of the files that can hold records."""
    if not patterns:
        return []
    shared_folder = commonpath([glob_base(pattern) for pattern in patterns]) + "/"
    built = []
    for pattern in chain.from_iterable(_by_suffix(snapshot, given) for given in patterns):
        paths = list(snapshot.entries(pattern) or snapshot.entries(pattern, dotfiles=True))
        mapping, suffix = _mapping_for(snapshot, pattern, paths)
        to = folder + glob_base(pattern).removeprefix(shared_folder)
        names = {_built_name(initial_name(path, pattern), suffix or "") for path in paths}
        if not to and not names.isdisjoint(CURRENT.generated):
            to = "data/"
        if to:
            mapping["to"] = to
        chosen.mappings.append(mapping)
        if suffix:
            built.append(to + _built_name(initial_name(pattern, pattern, mapping.get("format")), suffix))
    return built


def _built_name(name: str, suffix: str) -> str:
    """Returns a name after the steps. A step writes its own suffix, and a file that needs none keeps its spelling."""
    path = PurePosixPath(re.sub(r"(?i)\.gz$", "", name))
    return str(path if path.suffix.lower() == suffix else path.with_suffix(suffix))


def _by_suffix(snapshot: Snapshot, pattern: str) -> list[str]:
    """Splits a glob that ends in a wildcard into one for each kind of data file, if it matches any."""
    endings = sorted({_ending(path) for path in snapshot.entries(pattern) if _is_data(path)})
    if not (pattern.endswith("*") and endings):
        return [pattern]
    stem = f"{pattern}/*" if pattern.endswith("**") else pattern.removesuffix(".*")
    return [stem + ending for ending in endings]


def _mapping_for(snapshot: Snapshot, pattern: str, paths: list[str]) -> tuple[dict[str, Any], str | None]:
    """Returns the mapping that reads these files, and the suffix of what it builds if that holds records."""
    mapping: dict[str, Any] = {"from": pattern}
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
    except BenchpinError:
        return False


def _ending(path: str) -> str:
    """Returns a file's suffix as it is spelt, with any `.gz` after it."""
    suffixes = PurePosixPath(path).suffixes
    return "".join(suffixes[-2:] if suffix_of(path) == ".gz" else suffixes[-1:])


def _suffix(path: str) -> str:
    """Returns the suffix that tells the format, which is the one before any `.gz`."""
    return suffix_of(path[: -len(".gz")] if suffix_of(path) == ".gz" else path)


def _is_data(path: str) -> bool:
    return _suffix(path) in _KINDS
