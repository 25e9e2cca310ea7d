"""A release's archive of upstream inputs, read in place of upstream. It needs no network, git or cache."""

import base64
import zipfile
import zlib
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from benchpin.errors import BenchpinError, Mismatch
from benchpin.formats.manifest import Input, SourcesIndex
from benchpin.params import Source
from benchpin.readers.json_format import read_json
from benchpin.readers.limits import check_size
from benchpin.readers.models import parsed
from benchpin.sources.folder import is_taken_from
from benchpin.sources.git_objects import is_object

SOURCES_INDEX = "sources.json"
_FIX = "get the archive of sources that was published with this release"


class NotArchived(Mismatch):
    """The archive is whole, and belongs to other pins or recipes."""


class ArchivedOrigin:
    """Serves one source's objects from the archive, and checks each against its id."""

    def __init__(self, name: str, path: Path, source: Source) -> None:
        self._name = name
        self._path = path
        self._source = source

    def resolve(self, ref: str) -> str:
        raise self._no_refs()

    def tags(self) -> dict[str, str]:
        raise self._no_refs()

    def check_ref(self) -> None:
        """The ref was checked when the files were pulled for this archive."""

    @property
    def commit(self) -> str:
        """The pin or, for a plain folder, the commit of the files that were taken from it."""
        taken = self._index.folders.get(self._name, "")
        is_of_the_pin = is_taken_from(self._source.commit, decoded(self._index.objects.get(taken, "")))
        return taken if is_of_the_pin else self._source.commit

    @property
    def contents(self) -> str | None:
        """The archive holds only some of the commit's trees, so it states their digest."""
        return self._index.contents.get(self._source.commit)

    @property
    def configs(self) -> dict[str, dict[str, list[str]]]:
        """What `datasets` answered at the pull. `verify` checks the receipts against the card itself."""
        return self._index.configs.get(self._source.commit, {})

    @property
    def has_git(self) -> bool:
        return self._source.commit not in self._index.listings or self._source.proof == "git"

    @property
    def listing(self) -> dict[str, str]:
        return self._index.listings[self._source.commit]

    def objects(self, kind: str, wanted: dict[str, str]) -> dict[str, bytes]:
        """Returns the objects with these ids. `wanted` maps each id to what errors call it."""
        return _objects(self._path, self._index, kind, wanted)

    def _no_refs(self) -> BenchpinError:
        fix = "unset BENCHPIN_MIRROR, or the source's `checkout`, to move a pin"
        return BenchpinError("an archive of sources holds no tags or branches", file=self._path, fix=fix)

    @cached_property
    def _index(self) -> SourcesIndex:
        return read_index(self._path)


def read_inputs(path: Path, inputs: Collection[Input]) -> dict[str, bytes]:
    """Returns these upstream files by their paths, each checked against its id."""
    blobs = _objects(path, read_index(path), "blob", {item.oid: item.path for item in inputs})
    return {item.path: blobs[item.oid] for item in inputs}


def _objects(path: Path, index: SourcesIndex, kind: str, wanted: dict[str, str]) -> dict[str, bytes]:
    for oid, name in wanted.items():
        if oid not in index.files and oid not in index.objects:
            raise NotArchived(f"it does not hold {name}", file=path, fix=_FIX)
    members = _read(path, [index.files[oid] for oid in wanted if oid in index.files])
    found = {}
    for oid, name in wanted.items():
        found[oid] = members[index.files[oid]] if oid in index.files else decoded(index.objects[oid])
        if not is_object(kind, oid, found[oid]):
            cause = f"its copy of {name} is not the {kind} {oid} that the pinned commit holds"
            raise Mismatch(cause, file=path, fix=_FIX)
    return found


def read_index(path: Path) -> SourcesIndex:
    try:
        value = read_json(_read(path, [SOURCES_INDEX])[SOURCES_INDEX], SOURCES_INDEX)
        return parsed(SourcesIndex, value, SOURCES_INDEX, _FIX)
    except BenchpinError as error:
        raise Mismatch(error.cause, file=path, place=error.place, fix=_FIX) from None


def _read(path: Path, members: list[str]) -> dict[str, bytes]:
    if not members:  # Opening it reads its whole directory.
        return {}
    try:
        with zipfile.ZipFile(path) as archive:
            for member in members:
                check_size(archive.getinfo(member).file_size, f"{path}:{member}")
            return {member: archive.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError) as error:
        raise Mismatch(f"it is damaged, or no archive of sources: {error}", file=path, fix=_FIX) from None


def decoded(text: str) -> bytes:
    """Decodes base64. Bad text becomes no bytes, which then fail the check of their id."""
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        return b""
