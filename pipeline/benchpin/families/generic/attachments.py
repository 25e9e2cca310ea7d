"""Finds the files that the fields of a record name, such as its recording."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from benchpin.steps.parquet import STORED_FILE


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

    def find(self, name: str, named_in: str) -> list[str]:
        """Returns the files that fit a name best: those that share the most folders with the file that names them."""
        parts = [part for part in name.strip().replace("\\", "/").split("/") if part not in ("", ".", "..")]
        found = self._by_ending.get("/".join(parts), [])
        if len(found) < 2:
            return found
        own_folders = set(PurePosixPath(named_in).with_suffix("").parts)
        closeness = {path: len(own_folders.intersection(path.split("/"))) for path in found}
        closest = max(closeness.values())
        return [path for path in found if closeness[path] == closest]
