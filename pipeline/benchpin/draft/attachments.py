"""Finds the fields that name files, such as recordings, and the mappings that bring those files along."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from posixpath import commonpath, dirname
from typing import Any

from benchpin.draft.usual_names import FILES, MEDIA, has_word, plain
from benchpin.errors import some
from benchpin.families import Domain
from benchpin.families.generic.table import Table, is_about_the_answer, is_like_an_id
from benchpin.families.generic.tasks import FileFinder, names_in
from benchpin.readers import suffix_of
from benchpin.readers.values import strings
from benchpin.sources.snapshot import Snapshot

_FILE_NAME = re.compile(r"[^\n]{1,300}\.[A-Za-z][A-Za-z0-9]{0,4}")
_MEDIA = re.compile(r"(?i).*\.(wav|mp3|flac|ogg|opus|m4a|aac|sph|webm|mp4|png|jpe?g|gif|webp|bmp|tiff?|svg|pdf)")
_LINKED_FILE = re.compile(r"""(?:!\[[^\]\n]*\]\(|\bsrc=["'])([^\s)"']+)""")


def is_media(path: str) -> bool:
    return bool(_MEDIA.fullmatch(path))


def _names_media(value: Any) -> bool:
    """Finds a file's name as a part of a message, or as an image in Markdown or HTML."""
    texts = [text for _, text in strings(value)]
    names = [text for text in texts if " " not in text and not isinstance(value, str)]
    return any(map(is_media, [*names, *(name for text in texts for name in _LINKED_FILE.findall(text))]))


class Attachments:
    """Looks for named files among those that the steps made, and then in the repository."""

    def __init__(self, table: Table, domain: Domain, snapshot: Snapshot) -> None:
        self._table = table
        self._built = FileFinder(domain.files)
        self._origins = {name: file.origin.partition(":")[2] for name, file in domain.files.items()}
        self._data_paths = set(self._origins.values())
        self._upstream: Callable[[], FileFinder] = cache(lambda: FileFinder(snapshot.entries("**")))

    def among(self, given: list[str], free: list[str]) -> list[str]:
        """Returns those that name files: of the fields that the model is given, and of those with a usual name."""
        usual = [name for name in free if has_word(MEDIA, name) or plain(name) in FILES]
        return [name for name in (*given, *usual) if self._names_files(name) and not is_about_the_answer(name)]

    def media_in(self, fields: list[str]) -> list[str]:
        by_name = [name for name in fields if has_word(MEDIA, name) and not is_like_an_id(name)]
        return [name for name in fields if name in by_name or self._is_mostly_media(name)]

    def doubts(self, question: list[str], free: list[str]) -> list[str]:
        """Asks about fields that hold or name a recording or an image which no scenario gets as a file."""
        fields = self.media_in(free)
        fields += [name for name in question if any(map(_names_media, self._table.filled(name)))]
        doubt = (
            f"the model is given no file for the audio or images in {some(fields)}: name a field "
            "that has a path, or bytes in Parquet, with --attachment; or go without, with `--attachment none`"
        )
        return [doubt] if fields else []

    def _is_mostly_media(self, field: str) -> bool:
        names = self._names(field)
        return sum(is_media(name) for name, _ in names) > len(names) / 2

    def _names_files(self, field: str) -> bool:
        names = self._names(field)
        if not names or not all(_FILE_NAME.fullmatch(name) for name, _ in names):
            return False
        found = sum(self._is_made(name, file) or bool(self._upstream_paths(name, file)) for name, file in names)
        return found > len(names) / 2  # The build names each one that is missing.

    def mappings(self, fields: Sequence[str]) -> list[dict[str, Any]]:
        """Returns a glob for each kind of file. The files keep their paths, by which the records name them."""
        names = [
            (name, file) for field in fields for name, file in self._names(field) if not self._is_made(name, file)
        ]
        by_suffix: dict[str, set[str]] = {}
        for path in {path for name, file in names for path in self._upstream_paths(name, file)}:
            by_suffix.setdefault(path[len(path) - len(suffix_of(path)) :], set()).add(path)
        mappings = []
        for suffix, paths in sorted(by_suffix.items()):
            folders = {dirname(path) for path in paths}
            base = f"{commonpath(folders)}/".removeprefix("/")
            if len(paths) == 1 or not suffix:
                mappings += [{"from": path, "to": f"files/{path}"} for path in sorted(paths)]
            else:
                mappings.append({"from": f"{base}{'**/' if len(folders) > 1 else ''}*{suffix}", "to": f"files/{base}"})
        return mappings

    def _names(self, field: str) -> list[tuple[str, str]]:
        """Returns each name in a field, with the built file that holds it."""
        pairs = zip(self._table.values(field), self._table.kept, strict=True)
        return [(name, self._table.listed[at].file) for value, at in pairs for name in names_in(value)]

    def _is_made(self, name: str, file: str) -> bool:
        """Tells whether the step that converted a table also stored this file."""
        return any(
            found != file and self._origins[found] == self._origins.get(file) for found in self._built.find(name, file)
        )

    def _upstream_paths(self, name: str, file: str) -> list[str]:
        return [
            path for path in self._upstream().find(name, self._origins.get(file, "")) if path not in self._data_paths
        ]
