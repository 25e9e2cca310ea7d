"""Opens a source at its pin, from its URL, a checkout or the mirror. All that it returns is checked against its id."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple
from urllib.parse import urlsplit

from benchpin.errors import BadData, BenchpinError, suggest
from benchpin.formats.digests import contents_digest
from benchpin.formats.manifest import LOCAL
from benchpin.params import Source
from benchpin.readers.paths import glob_base, is_glob, matching, path_fault
from benchpin.sources.archive import ArchivedOrigin
from benchpin.sources.folder import FolderOrigin, is_folder_commit, is_plain_folder
from benchpin.sources.git_objects import FILE, NOT_FILES, TooManyFiles, TreeEntry, Trees, lfs_content_id
from benchpin.sources.hub_configs import SETTINGS, resolve_config

if TYPE_CHECKING:
    from benchpin.sources.origin import Cache, LiveOrigin


class Blob(NamedTuple):
    oid: str
    data: bytes


@contextmanager
def open_snapshot(
    name: str, source: Source, workspace: Path, archive: Path | None = None, *, cache_home: Path | None = None
) -> Iterator["Snapshot"]:
    """Opens a source wherever it is read from. `archive` stands in for every other location."""
    location = archive or location_of(source, workspace)
    if isinstance(location, Path) and location.is_file():
        yield Snapshot(name, source, ArchivedOrigin(name, location, source))
    elif isinstance(location, Path) and _is_local(source) and is_plain_folder(location):
        yield Snapshot(name, source, FolderOrigin(name, location))
    else:
        from benchpin.sources.origin import LiveOrigin, locked_cache

        with locked_cache(source.url, cache_home) as cache:
            yield Snapshot(name, source, LiveOrigin(name, source, location, cache), cache)


def _is_local(source: Source) -> bool:
    """Tells whether the source is itself a folder on this machine, and not a checkout or mirror of another."""
    return not source.checkout and not mirror_path(source.url)


class Snapshot:
    """Finds and reads the files of one source at its pin."""

    def __init__(
        self,
        name: str,
        source: Source,
        origin: "LiveOrigin | ArchivedOrigin | FolderOrigin",
        cache: "Cache | None" = None,
    ) -> None:
        self.name = name
        self.source = source
        self.origin = origin
        self._commit = origin.commit if isinstance(origin, ArchivedOrigin) else source.commit
        self.trees = Trees(self._commit, origin.objects)
        self.configs: dict[str, dict[str, list[str]]] = {}
        """The hub's configurations that were looked up."""
        self._cache = cache
        self._cards: dict[str, bytes] = {}

    @property
    def proof(self) -> Literal["git", "listing"]:
        return self.source.proof or ("git" if self.origin.has_git else "listing")

    @property
    def commit_object(self) -> bytes:
        return self.origin.objects("commit", {self._commit: f"commit {self._commit}"})[self._commit]

    @cached_property
    def is_folder(self) -> bool:
        return self.proof == "git" and is_folder_commit(self.commit_object)

    @property
    def is_archived(self) -> bool:
        return isinstance(self.origin, ArchivedOrigin)

    @property
    def has_only_what_was_taken(self) -> bool:
        """An archive does not even name a plain folder's other files."""
        return self.is_archived and self.is_folder

    def contents(self) -> str | None:
        """Returns the digest of all its files but documents, if it is to be had. It adds nothing to the evidence."""
        if isinstance(self.origin, ArchivedOrigin):
            return self.origin.contents
        if not self.origin.has_git:
            return contents_digest(self.origin.listing.items())
        try:
            files = Trees(self._commit, self.origin.objects).walk("")
        except TooManyFiles:
            return None
        return contents_digest((path, entry.oid) for path, entry in files.items())

    def evidence(self) -> dict[str, bytes]:
        """Returns, by id, the objects that decided what was read: the commit, each tree looked into, and the card."""
        trees = {oid: data for oid, (_, data) in self.trees.used.items() if self.proof == "git"}
        return dict(sorted((trees | self._cards).items()))

    def entries(self, pattern: str, *, dotfiles: bool = False) -> dict[str, TreeEntry]:
        """Returns the entries that a path or a glob names, if any."""
        if self.origin.has_git:
            return self.trees.entries(pattern, dotfiles=dotfiles)
        listing = self.origin.listing
        paths = matching(pattern, listing, dotfiles=dotfiles) if is_glob(pattern) else listing.keys() & {pattern}
        return {path: TreeEntry(FILE, listing[path]) for path in paths}

    def listing(self) -> dict[str, str]:
        """Returns the id of every file, by its path."""
        return {path: entry.oid for path, entry in self.entries("**", dotfiles=True).items()}

    def read(self, paths: Iterable[str]) -> dict[str, Blob]:
        oids = {path: self.file(path).oid for path in paths}
        contents = self.origin.objects("blob", {oid: path for path, oid in oids.items()})
        for path, oid in oids.items():
            if lfs_content_id(contents[oid]):
                fix = "LFS is read from hub sources only"
                raise BenchpinError("it is a Git LFS pointer, not the file", file=f"{self.name}:{path}", fix=fix)
        return {path: Blob(oid, contents[oid]) for path, oid in oids.items()}

    def config_paths(self, config: str, split: str) -> list[str]:
        """Returns the data files of one split of a hub configuration."""
        if (paths := self.config_splits(config).get(split)) is None:
            raise BenchpinError(
                f"it has no split {split!r}", place=f"config {config}", fix="correct `config` or `split`"
            )
        return paths

    def config_splits(self, config: str) -> dict[str, list[str]]:
        """Returns what `datasets` finds in each split. It is slow to import, so its answer is kept by commit."""
        paths, settings = self.listing(), self.settings()  # They are evidence, also where the answer is known.
        question = ("config", f"{self.source.commit} {config}")
        archived = self.origin.configs.get(config) if isinstance(self.origin, ArchivedOrigin) else None
        known = self._cache.recall(*question) if self._cache else archived
        splits = known or resolve_config(paths, settings, config)
        if self._cache and not known:
            self._cache.remember(*question, splits)
        self.configs[config] = splits
        return splits

    def settings(self) -> dict[str, bytes]:
        """Returns a hub's card, and any other file that defines its configurations."""
        blobs = self.read(name for name in SETTINGS if self.entries(name))
        self._cards |= dict(blobs.values())
        return {name: blob.data for name, blob in blobs.items()}

    def file(self, path: str) -> TreeEntry:
        """Returns the entry of a path, which must be a safe one and name a regular file."""
        origin = f"{self.name}:{path}"
        if fault := path_fault(path):
            fix = "leave it out with `leave_out`, or rename it at its source"
            raise BadData(f"the path {fault}", file=origin, fix=fix)
        entry = self.trees.find(path) if self.origin.has_git else self.entries(path).get(path)
        if entry is None:
            fix = f"correct the recipe; {suggest(path, self.entries(glob_base(path) + '*'))}"
            raise BenchpinError(f"no such file at commit {self.source.commit[:12]}", file=origin, fix=fix)
        if entry.mode in NOT_FILES:
            fix = "name the files themselves, or leave it out with `leave_out`"
            raise BadData(f"it is {NOT_FILES[entry.mode]}, not a file", file=origin, fix=fix)
        return entry


_URL = re.compile(r"(?:https?|ssh|git)://(?:[^/@]*@)?(?P<host>[^/]+)/(?P<path>.+)")
_SCP_LIKE_URL = re.compile(r"(?:[^/@]*@)?(?P<host>[^/:]{2,}):(?!//)/?(?P<path>.+)")


def mirror_path(url: str) -> str | None:
    """Returns `<host>/<path>`, or None for a repository on this machine."""
    found = _URL.fullmatch(url) or _SCP_LIKE_URL.fullmatch(url)
    if not found:
        return None
    path = f"{found['host']}/{found['path'].removesuffix('.git')}"
    if fault := path_fault(path):
        raise BenchpinError(f"the URL {fault}", file=url, fix="write the repository's plain URL")
    return path


def published_url(url: str) -> str:
    """A release names no path of the machine that built it."""
    return url if mirror_path(url) else LOCAL


def location_of(source: Source, workspace: Path) -> Path | str:
    """Returns the folder, archive of sources or URL from which to read a source."""
    path = mirror_path(source.url)
    mirror = os.environ.get("BENCHPIN_MIRROR", "")
    if mirror and _local_path(mirror).is_file():
        return _local_path(mirror).absolute()
    if source.checkout or path is None:
        return workspace / _local_path(source.checkout or source.url)
    if mirror.startswith(("http://", "https://")):
        return f"{mirror.rstrip('/')}/{path}"
    if not mirror:
        return source.url
    folder = _local_path(mirror).absolute()
    if not folder.is_dir():
        raise BenchpinError(
            f"{folder} is no folder, and no archive of sources", file="BENCHPIN_MIRROR", fix="correct it, or unset it"
        )
    with_suffix = folder / f"{path}.git"
    return with_suffix if with_suffix.is_dir() and not (folder / path).is_dir() else folder / path


def _local_path(location: str) -> Path:
    if not location.startswith("file://"):
        return Path(location).expanduser()
    from urllib.request import url2pathname  # It knows Windows' drives, and is slow to import.

    return Path(url2pathname(urlsplit(location).path))
