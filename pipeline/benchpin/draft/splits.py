"""Gives each file of records its split: by a flag, by a hub's card, or by a usual word in its path."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from benchpin.draft.files import ChosenFiles
from benchpin.draft.request import NONE
from benchpin.draft.roles import one_or_more
from benchpin.draft.usual_names import SPLITS, plain
from benchpin.errors import BenchpinError, some
from benchpin.families import Domain, records
from benchpin.families.generic.field_names import hints_at_a_split
from benchpin.families.generic.options import TOP_KEY
from benchpin.families.generic.table import Table
from benchpin.readers.paths import matching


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
