"""A source at its pinned commit. Whatever it returns has been checked against upstream's own object id."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from benchpin import limits
from benchpin.errors import BenchpinError, Mismatch, suggest
from benchpin.formats.json_format import read_json
from benchpin.params import PARAMS_FILE, Source
from benchpin.paths import glob_base, is_glob, matching, path_fault
from benchpin.sources import git_objects
from benchpin.sources.cache import Cache, locked_cache
from benchpin.sources.git import RemoteRepository, Repository, resolve
from benchpin.sources.git_objects import FOLDER, NOT_FILES, TreeEntry, is_object, lfs_content_id
from benchpin.sources.hub import LiveHub, read_mirrored, read_mirrored_config
from benchpin.sources.location import stand_in_for
from benchpin.sources.network import SourceError, Unreachable, patience


class UnknownRef(SourceError):
    pass


class Blob(NamedTuple):
    oid: str
    data: bytes


@contextmanager
def open_snapshot(name: str, source: Source, workspace: Path) -> Iterator["Snapshot"]:
    with locked_cache(source.url) as cache:
        yield Snapshot(name, source, workspace, cache)


class Snapshot:
    def __init__(self, name: str, source: Source, workspace: Path, cache: Cache) -> None:
        self.name, self.source, self._cache = name, source, cache
        self._location = stand_in_for(source, workspace) or source.url
        self._trees: dict[str, dict[str, TreeEntry]] = {}
        self.objects: dict[str, tuple[str, bytes]] = {}
        """The commit and the trees that were read so far, by id, with their kinds."""

    def resolve(self, ref: str, timeout: float | None = None) -> str:
        if self._hub:
            return self._hub.resolve(ref, timeout)
        refs = self._repository.refs(timeout)
        if commit := resolve(refs, ref):
            return commit
        named = {refs.get(f"{name}^{{}}", oid) for name, oid in refs.items() if oid.startswith(ref.lower())}
        if len(named) == 1 and len(ref) >= 7:
            return named.pop()
        if re.fullmatch(r"[0-9a-fA-F]{40}", ref):
            return ref.lower()
        known = {name.split("/", 2)[-1].removesuffix("^{}") for name in refs}
        fix = f"{suggest(ref, known)} (a commit needs all 40 digits; `benchpin pin {self.name} REF` moves the pin)"
        raise UnknownRef(f"there is no tag or branch {ref!r}", file=self._repository.where, fix=fix)

    def check_ref(self) -> None:
        """A ref that was confirmed before is asked about only briefly, so that a warm cache needs no network."""
        ref, commit = self.source.ref, self.source.commit
        if ref is None:
            return
        confirmed = self._cache.recall("ref", ref) == commit
        try:
            if self._hub is None and not self.has_git:
                return  # A mirrored listing has no refs. Its ref was checked when it was written.
            found = self.resolve(ref, min(patience(), 3) if confirmed else None)
        except SourceError as error:
            if not confirmed or isinstance(error, UnknownRef):
                raise
            print(f"{self.name}: cannot ask about {ref}; using the cached commit {commit[:12]}", file=sys.stderr)
            return
        self._cache.remember(found, "ref", ref)
        if found != commit:
            raise Mismatch(
                f"the ref {ref!r} has moved: it names {found}, and the pin is {commit}",
                file=PARAMS_FILE,
                place=f"sources.{self.name}",
                fix=f"follow it: `benchpin pin {self.name} {ref}`; or stay: `benchpin pin {self.name} {commit}`",
            )

    @property
    def proof(self) -> Literal["git", "listing"]:
        return self.source.proof or ("git" if self.has_git else "listing")

    def proof_of(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The commit, and the trees from it down to each path, by id."""
        if self.proof == "listing":
            return {}
        root, needed = self._root(), {self.source.commit}

        def noting(oid: str) -> dict[str, TreeEntry]:
            needed.add(oid)
            return self._tree(oid)

        for path in paths:
            git_objects.find(path, root, noting)
        return {oid: self.objects[oid][1] for oid in sorted(needed)}

    @cached_property
    def has_git(self) -> bool:
        """Where a hub gives no git objects, its own listing of each file's id is all there is to check against."""
        if self.source.type == "git" or self.source.proof == "git" or self._cache.get("commit", self.source.commit):
            return True
        if self._cache.recall("no git", self.source.commit) or (self._hub and self.source.proof == "listing"):
            return False
        if self._hub:
            self._hub.listing()  # It fails soonest, and says most clearly why.
        try:
            self._root()
        except Unreachable as error:
            if self._hub:
                error.fix = f"try again, or do without git objects: set `proof: listing` on the source {self.name}"
            raise
        except SourceError as no_git:
            try:
                _ = self._listing
            except SourceError:
                raise no_git from None
            self._cache.remember(True, "no git", self.source.commit)
            return False
        return True

    def entries(self, pattern: str) -> dict[str, TreeEntry]:
        """What a path or a glob names; nothing where nothing matches."""
        if not self.has_git:
            found = {path: TreeEntry("100644", oid) for path, oid in self._listing.items()}
        elif is_glob(pattern):
            depth = limits.DEPTH if "**" in pattern else pattern.removeprefix(glob_base(pattern)).count("/")
            found = self.walk(glob_base(pattern), depth)
        else:
            entry = git_objects.find(pattern, self._root(), self._tree)
            return {pattern: entry} if entry else {}
        return {path: found[path] for path in matching(pattern, found)}

    def walk(self, base: str, depth: int = limits.DEPTH) -> dict[str, TreeEntry]:
        """Everything but folders under `base`, which is empty or ends in a slash."""
        top = git_objects.find(base, self._root(), self._tree)
        level = {base: top.oid} if top and top.mode == FOLDER else {}
        found: dict[str, TreeEntry] = {}
        for _ in range(depth + 1):
            self._objects("tree", {oid: f"the folder {folder}" for folder, oid in level.items()})
            children = {
                folder + name: entry for folder, oid in level.items() for name, entry in self._tree(oid).items()
            }
            found |= {path: entry for path, entry in children.items() if entry.mode != FOLDER}
            level = {f"{path}/": entry.oid for path, entry in children.items() if entry.mode == FOLDER}
            if len(found) + len(level) > limits.MEMBERS:
                raise self._fault(base, f"it holds over the limit of {limits.MEMBERS:,} files", "narrow the glob")
        return found

    def read(self, paths: Iterable[str]) -> dict[str, Blob]:
        oids = {path: self._file_id(path) for path in paths}
        contents = self._cached("blob", {oid: path for path, oid in oids.items()}, self._download)
        for path, oid in oids.items():
            if lfs_content_id(contents[oid]):
                raise self._fault(path, "it is a Git LFS pointer, not the file", "LFS is read from hub sources only")
        return {path: Blob(oid, contents[oid]) for path, oid in oids.items()}

    def config_paths(self, config: str, split: str) -> list[str]:
        """The data files of a hub configuration, as `datasets` resolves it."""
        question = ("config", self.source.commit, config, split)
        paths: list[str] | None = self._cache.recall(*question)
        if paths is None and self._hub:
            files = self._hub.read_config(config, split)
            for path, data in files.items():
                self._keep("blob", self._file_id(path), data, path)
            paths = list(files)
        elif paths is None:
            paths = read_mirrored_config(self.entries("**"), config, split, lambda at: self.read([at])[at].data)
        self._cache.remember(paths, *question)
        return paths

    @cached_property
    def _hub(self) -> LiveHub | None:
        """A mirror at a URL may pass a hub's API through, or hold only a copy of its repository."""
        if self.source.type != "hub" or isinstance(self._location, Path):
            return None
        hub = LiveHub(self._location, self.source.commit)
        return hub if self._location == self.source.url or hub.is_there() else None

    @cached_property
    def _repository(self) -> Repository:
        if isinstance(self._location, Path):
            return Repository(self._location)
        url, config = (self._hub.url, self._hub.git_config()) if self._hub else (self._location, None)
        return RemoteRepository(url, self.source.commit, self._cache.scratch, config)

    @cached_property
    def _listing(self) -> dict[str, str]:
        listing: dict[str, str] | None = self._cache.recall("listing", self.source.commit)
        if listing is None:
            name = f"listings/{self.source.commit}.json"
            listing = self._hub.listing() if self._hub else read_json(read_mirrored(self._location, name), name)
            self._cache.remember(listing, "listing", self.source.commit)
        return listing

    def _root(self) -> str:
        commit = self.source.commit
        self._objects("commit", {commit: f"commit {commit}"})
        return git_objects.root_tree(self.objects[commit][1])

    def _tree(self, oid: str) -> dict[str, TreeEntry]:
        if oid not in self._trees:
            self._objects("tree", {oid: f"tree {oid}"})
            self._trees[oid] = git_objects.parse_tree(self.objects[oid][1])
        return self._trees[oid]

    def _objects(self, kind: str, wanted: dict[str, str]) -> None:
        new = {oid: name for oid, name in wanted.items() if oid not in self.objects}
        found = self._cached(kind, new, lambda missing: self._repository.read(kind, missing))
        self.objects |= {oid: (kind, data) for oid, data in found.items()}

    def _cached(
        self, kind: str, wanted: dict[str, str], fetch: Callable[[dict[str, str]], Iterator[tuple[str, bytes]]]
    ) -> dict[str, bytes]:
        found = {oid: data for oid in wanted if (data := self._cache.get(kind, oid)) is not None}
        if missing := {oid: name for oid, name in wanted.items() if oid not in found}:
            found |= {oid: self._keep(kind, oid, data, wanted[oid]) for oid, data in fetch(missing)}
        return found

    def _download(self, wanted: dict[str, str]) -> Iterator[tuple[str, bytes]]:
        if self._hub:
            yield from ((oid, self._hub.download(path)) for oid, path in wanted.items())
        elif not self.has_git:
            yield from ((oid, read_mirrored(self._location, f"files/{oid}")) for oid in wanted)
        else:
            for oid, data in self._repository.read("blob", wanted):
                content = lfs_content_id(data) if self.source.type == "hub" else None
                yield oid, read_mirrored(self._location, git_objects.lfs_path(content)) if content else data

    def _keep(self, kind: str, oid: str, data: bytes, name: str) -> bytes:
        if not is_object(kind, oid, data):
            raise Mismatch(
                f"the bytes have the id {git_objects.object_id(kind, data)}, and upstream's is {oid}; none were kept",
                file=f"{self.name}:{name}",
                fix="try again; if it stays, a proxy, mirror or server is altering the file",
            )
        self._cache.put(oid, data)
        return data

    def _file_id(self, path: str) -> str:
        if fault := path_fault(path):
            raise self._fault(path, f"the path {fault}", "narrow the glob, or rename the file at its source")
        if not self.has_git:
            entry = TreeEntry("100644", oid) if (oid := self._listing.get(path)) else None
        else:
            entry = git_objects.find(path, self._root(), self._tree)
        if entry is None:
            near = suggest(path, self.entries(glob_base(path) + "*"))
            raise self._fault(path, f"no such file at commit {self.source.commit[:12]}", f"correct the recipe; {near}")
        if entry.mode in NOT_FILES:
            raise self._fault(path, f"it is {NOT_FILES[entry.mode]}, not a file", "name the files themselves")
        return entry.oid

    def _fault(self, path: str, cause: str, fix: str) -> BenchpinError:
        return BenchpinError(cause, file=f"{self.name}:{path}", fix=fix)
