"""Which upstream files a drafted recipe takes, and the steps that make them readable."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from benchpin.build.mapping import first_name
from benchpin.errors import BenchpinError, counted
from benchpin.formats import CURRENT
from benchpin.readers import suffix_of
from benchpin.readers.gzip_format import read_gzip
from benchpin.readers.json_format import read_json
from benchpin.readers.paths import glob_base, is_glob
from benchpin.sources.git_objects import FOLDER
from benchpin.sources.snapshot import Snapshot

# By suffix: the step that reads it, and the suffix that comes out.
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


@dataclass
class Layout:
    mappings: list[dict[str, Any]] = field(default_factory=list)
    records: list[str] = field(default_factory=list)
    """Names or globs of the built files that hold records."""
    answers: list[str] = field(default_factory=list)
    folders: str | None = None

    @property
    def tables(self) -> list[dict[str, Any]]:
        """The mappings that take the names of their fields from the first row."""
        return [each for each in self.mappings if "csv" in each.get("steps", [])]


def likely_data(snapshot: Snapshot) -> str:
    paths = [path for path in snapshot.entries("**") if _suffix(path) in _KINDS and not _SETTINGS.search(path)]
    kinds = Counter((glob_base(path), _ending(path)) for path in paths)
    lines: dict[str, None] = {}
    for path in sorted(paths, key=lambda path: (not re.search("data|task|bench|eval|test", path.lower()), path)):
        folder = glob_base(path)
        ending = _ending(path)
        lines[
            f"{folder}*{ending} ({counted(kinds[folder, ending], 'file')})" if kinds[folder, ending] > 8 else path
        ] = None
    listed = [
        *list(lines)[:_MOST_LISTED],
        *([f"and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []),
    ]
    return "\n  ".join(["these files look like data:", *listed]) if paths else "no file looks like a table of records"


def lay_out(snapshot: Snapshot, paths: list[str], answers: list[str], columns: list[str]) -> Layout:
    patterns, answer_patterns = (_patterns(snapshot, given) for given in (paths, answers))
    matched = {pattern: list(snapshot.entries(pattern)) for pattern in patterns}
    nested = [
        path for pattern in patterns for path in matched[pattern] if "/" in path.removeprefix(glob_base(pattern))
    ]
    if len(patterns) == 1 and any(_suffix(path) not in _KINDS for path in nested):
        return _task_folders(snapshot, patterns[0], nested)
    layout = Layout()
    layout.records = _add_mappings(snapshot, layout, patterns, "")
    if columns and not layout.tables:
        raise BenchpinError("--path names no CSV or TSV file", file="--columns", fix="leave the flag out")
    for mapping in layout.tables if columns else []:
        mapping["steps"][-1] = {"csv": {"columns": columns}}
    layout.answers = _add_mappings(snapshot, layout, answer_patterns, "answers/")
    return layout


def _patterns(snapshot: Snapshot, given: list[str]) -> list[str]:
    """`{a,b}` stands for each in turn, and a folder for all that is in it."""
    patterns = []
    for pattern in (each.removeprefix("./").rstrip("/") or "**" for each in given):
        if braces := re.search(r"\{([^{}]*,[^{}]*)\}", pattern):
            patterns += _patterns(snapshot, [pattern.replace(braces[0], choice, 1) for choice in braces[1].split(",")])
            continue
        found = snapshot.entries(pattern, dotfiles=True)
        is_folder = pattern == "." or (pattern in found and found[pattern].mode == FOLDER)
        if is_folder or (not found and is_glob(pattern) and snapshot.entries(f"{pattern}/**")):
            pattern = f"{pattern}/**".removeprefix("./")
        elif not found:
            raise BenchpinError(
                f"nothing matches it; {likely_data(snapshot)}", file=pattern, fix="correct --path or --answers"
            )
        patterns.append(pattern)
    return list(dict.fromkeys(patterns))


def _task_folders(snapshot: Snapshot, pattern: str, nested: list[str]) -> Layout:
    """Every file is copied as it is. One that describes each task is also read as its record."""
    base = glob_base(pattern)
    layout = Layout([{"from": pattern, "to": "tasks/"}], folders="tasks/*")
    parts = [path.removeprefix(base).partition("/") for path in nested]
    counts = Counter(name for _, _, name in parts)
    folders = {folder for folder, _, _ in parts}
    common = [name for name in counts if counts[name] == len(folders) and _suffix(name) in _KINDS]
    if described := [
        name for stem in _TASK_FILES for name in common if PurePosixPath(name).stem == stem and "/" not in name
    ]:
        layout.records = _add_mappings(snapshot, layout, [f"{base}*/{described[0]}"], "records/")
    return layout


def _add_mappings(snapshot: Snapshot, layout: Layout, patterns: list[str], folder: str) -> list[str]:
    """Gives the built names of those files that can hold records. Any others are copied."""
    bases = [glob_base(pattern) for pattern in patterns]
    shared = (
        next((base for base in _folders_above(bases[0]) if all(each.startswith(base) for each in bases)), "")
        if bases
        else ""
    )
    built = []
    for pattern in (own for each in patterns for own in _by_suffix(snapshot, each)):
        paths = list(snapshot.entries(pattern)) or list(snapshot.entries(pattern, dotfiles=True))
        mapping, suffix = _reading(snapshot, pattern, paths)
        name = first_name(pattern, pattern, mapping.get("format")).removesuffix(".gz")
        to = folder + glob_base(pattern).removeprefix(shared)
        names = {
            str(PurePosixPath(first_name(path, pattern).removesuffix(".gz")).with_suffix(suffix or ""))
            for path in paths
        }
        if not to and not names.isdisjoint(CURRENT.generated):
            to = "data/"
        layout.mappings.append(mapping | ({"to": to} if to else {}))
        if suffix:
            built.append(to + str(PurePosixPath(name).with_suffix(suffix)))
    return built


def _folders_above(folder: str) -> list[str]:
    return [folder[: at + 1] for at in reversed(range(len(folder))) if folder[at] == "/"]


def _by_suffix(snapshot: Snapshot, pattern: str) -> list[str]:
    """A glob that ends in a wildcard becomes one for each kind of data file, if it matches any."""
    endings = sorted({_ending(path) for path in snapshot.entries(pattern) if _suffix(path) in _KINDS})
    if not (pattern.endswith("*") and endings):
        return [pattern]
    stem = (
        f"{pattern}/*" if pattern.endswith("**") else pattern.removesuffix(".*") if pattern.endswith(".*") else pattern
    )
    return [stem + ending for ending in endings]


def _reading(snapshot: Snapshot, pattern: str, paths: list[str]) -> tuple[dict[str, Any], str | None]:
    """The mapping, and the suffix of what it builds if that holds records."""
    mapping: dict[str, Any] = {"from": pattern}
    suffix = _suffix(paths[0])
    is_zipped = suffix_of(paths[0]) == ".gz"
    if suffix in (".json", ".ndjson", ".txt", "") and any(_is_json_lines(snapshot, path, is_zipped) for path in paths):
        mapping["format"] = "jsonl"
        suffix = ".jsonl"
    if suffix not in _KINDS:
        return mapping, None
    step, built_suffix = _KINDS[suffix]
    if steps := [each for each in ("gunzip" if is_zipped else None, step) if each]:
        mapping["steps"] = steps
    return mapping, built_suffix


def _is_json_lines(snapshot: Snapshot, path: str, is_zipped: bool) -> bool:
    """By the first two lines, so that a fault further down is reported as one of JSON Lines."""
    data = snapshot.read([path])[path].data
    lines = [line for line in (read_gzip(data, path) if is_zipped else data).splitlines() if line.strip()][:2]
    try:
        return _suffix(path) == ".ndjson" or (len(lines) == 2 and isinstance(read_json(lines[0], path), dict))
    except BenchpinError:
        return False


def _ending(path: str) -> str:
    suffixes = PurePosixPath(path).suffixes
    return "".join(suffixes[-2:] if suffix_of(path) == ".gz" else suffixes[-1:])


def _suffix(path: str) -> str:
    return suffix_of(path[:-3] if suffix_of(path) == ".gz" else path)
