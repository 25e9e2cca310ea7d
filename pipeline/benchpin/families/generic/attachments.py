"""Finds the files that the fields of a record name, such as its recording."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from posixpath import basename, dirname, join
from typing import Any

from benchpin.families.records import BadRecord
from benchpin.readers import suffix_of
from benchpin.steps.parquet import STORED_FILE


class BadAttachment(BadRecord):
    """A record names a file that is not there, or that could be any of several."""


def names_in(value: Any) -> list[str]:
    """Returns the names in a field: a path, a list of them, or what a Parquet table has for audio or an image."""
    if isinstance(value, list):
        return [name for item in value for name in names_in(item)]
    if isinstance(value, dict):
        return names_in(value.get(STORED_FILE) or value.get("path") or list(value.values()))
    return [value] if isinstance(value, str) and value.strip() else []


class FileFinder:
    """Finds files by the end of their paths, since a record may give a path from any folder above its file."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_ending: dict[str, list[str]] = {}
        for path in paths:
            parts = path.split("/")
            for start in range(len(parts)):
                self._by_ending.setdefault("/".join(parts[start:]), []).append(path)
        # For each folder and kind of file, one name that another folder has too.
        namesakes = (paths for ending, paths in self._by_ending.items() if "/" not in ending and len(paths) > 1)
        self._shared_names = {_kind_of(path): basename(path) for paths in namesakes for path in paths}
        self._closest_by_name: dict[tuple[str, str], list[str]] = {}

    def find(self, name: str, named_in: str) -> list[str]:
        """Returns the files that fit a name best: those that share the most folders with the file that names them."""
        parts = [part for part in name.strip().replace("\\", "/").split("/") if part not in ("", ".", "..")]
        ending = "/".join(parts)
        found = self._closest(ending, named_in)
        return [] if len(found) == 1 and self._is_anothers(found[0], ending, named_in) else found

    def _is_anothers(self, path: str, ending: str, named_in: str) -> bool:
        """Tells whether a closer folder has names like those beside this file, as two splits may count from 0."""
        shared = self._shared_names.get(_kind_of(path))
        if shared is None:
            return False
        return join(dirname(path), shared) not in self._closest(join(dirname(ending), shared), named_in)

    def _closest(self, ending: str, named_in: str) -> list[str]:
        found = self._by_ending.get(ending, [])
        if len(found) < 2:
            return found
        if (ending, named_in) in self._closest_by_name:
            return self._closest_by_name[ending, named_in]
        own_folders = set(PurePosixPath(named_in).with_suffix("").parts)
        closeness = {path: len(own_folders.intersection(path.split("/"))) for path in found}
        closest = max(closeness.values())
        self._closest_by_name[ending, named_in] = [path for path in found if closeness[path] == closest]
        return self._closest_by_name[ending, named_in]


def _kind_of(path: str) -> tuple[str, str]:
    return dirname(path), suffix_of(path)
