"""A source where it lives: on a server, in a mirror or in a checkout. All that it gives is checked and cached."""

import re
import shlex
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from benchpin.errors import Mismatch, notify, suggest
from benchpin.params import PARAMS_FILE, Source
from benchpin.readers.json_format import read_json
from benchpin.sources import git_objects
from benchpin.sources.cache import Cache
from benchpin.sources.git import RemoteRepository, Repository, resolve
from benchpin.sources.git_objects import is_object, lfs_content_id
from benchpin.sources.hub import LiveHub, read_mirrored
from benchpin.sources.network import SourceError, Unreachable, patience


class UnknownRef(SourceError):
    pass


class LiveOrigin:
    def __init__(self, name: str, source: Source, location: Path | str, cache: Cache) -> None:
        self._name = name
        self._source = source
        self._location = location
        self._cache = cache

    def resolve(self, ref: str, timeout: float | None = None) -> str:
        if self._hub:
            return self._hub.resolve("main" if ref == "HEAD" else ref, timeout)
        refs = self._repository.refs(timeout, named=ref != "HEAD")
        if commit := resolve(refs, ref):
            return commit
        named = {refs.get(f"{name}^{{}}", oid) for name, oid in refs.items() if oid.startswith(ref.lower())}
        if len(named) == 1 and len(ref) >= 7:
            return named.pop()
        if re.fullmatch(r"[0-9a-fA-F]{40}", ref):
            return ref.lower()
        known = {name.split("/", 2)[-1].removesuffix("^{}") for name in refs}
        fix = f"{suggest(ref, known)} (a commit needs all 40 digits; `benchpin pin {self._name} REF` moves the pin)"
        raise UnknownRef(f"there is no tag or branch {ref!r}", file=self._repository.where, fix=fix)

    def check_ref(self) -> None:
        """A ref that was confirmed before is asked about only briefly, so that a warm cache needs no network."""
        name = self._name
        ref = self._source.ref
        commit = self._source.commit
        if ref is None:
            return
        confirmed = self._cache.recall("ref", ref) == commit
        try:
            if self._hub is None and not self.has_git:
                return  # A mirrored listing has no refs. Its ref was checked when it was written.
            found = self.resolve(ref, _briefly() if confirmed else None)
        except SourceError as error:
            if not confirmed or isinstance(error, UnknownRef):
                raise
            notify(f"{name}: cannot ask about {ref}; using the cached commit {commit[:12]}")
            return
        self._cache.remember(found, "ref", ref)
        if found != commit:
            raise Mismatch(
                f"the ref {ref!r} has moved: it names {found}, and the pin is {commit}",
                file=PARAMS_FILE,
                place=f"sources.{name}",
                fix=f"follow it: `benchpin pin {name} {shlex.quote(ref)}`; or stay: `benchpin pin {name} {commit}`",
            )

    @cached_property
    def has_git(self) -> bool:
        """Where a hub gives no git objects, its own listing of each file's id is all there is to check against."""
        source = self._source
        if source.type == "git" or source.proof == "git" or self._cache.get("commit", source.commit):
            return True
        if self._hub and source.proof == "listing":
            return False
        is_known = self._cache.recall("listing", source.commit) is not None
        if self._hub and not is_known:
            _ = self.listing  # It fails soonest, and says most clearly why.
        had_none = self._cache.recall("no git", source.commit)
        try:
            if had_none:  # It is asked again each time, but only briefly: a warm cache needs no network.
                self._repository.refs(_briefly())
            self.objects("commit", {source.commit: f"commit {source.commit}"})
        except SourceError as error:
            self._do_without_git(error, had_none)
            return False
        return True

    @cached_property
    def listing(self) -> dict[str, str]:
        listing: dict[str, str] | None = self._cache.recall("listing", self._source.commit)
        if listing is None:
            name = f"listings/{self._source.commit}.json"
            listing = self._hub.listing() if self._hub else read_json(read_mirrored(self._location, name), name)
            self._cache.remember(listing, "listing", self._source.commit)
        return listing

    def objects(self, kind: str, wanted: dict[str, str]) -> dict[str, bytes]:
        found = {oid: data for oid in wanted if (data := self._cache.get(kind, oid)) is not None}
        if missing := {oid: name for oid, name in wanted.items() if oid not in found}:
            fetched = self._download(missing) if kind == "blob" else self._repository.read(kind, missing)
            found |= {oid: self._keep(kind, oid, data, wanted[oid]) for oid, data in fetched}
        return found

    def config_paths(self, config: str, split: str, oids: dict[str, str]) -> list[str] | None:
        """On a live hub, `datasets` resolves a configuration and downloads its files."""
        question = ("config", self._source.commit, config, split)
        paths: list[str] | None = self._cache.recall(*question)
        if paths is None and self._hub:
            files = self._hub.read_config(config, split)
            for path, data in files.items():
                self._keep("blob", oids.get(path, "unknown"), data, path)
            paths = list(files)
            self._cache.remember(paths, *question)
        return paths

    def _do_without_git(self, error: SourceError, had_none: bool) -> None:
        if isinstance(error, Unreachable) and not had_none:
            if self._hub:
                error.fix = f"try again, or do without git objects: set `proof: listing` on the source {self._name}"
            raise error
        try:
            _ = self.listing
        except SourceError:
            raise error from None
        self._cache.remember(True, "no git", self._source.commit)
        if self._source.proof is None:
            notify(
                f"warning: {self._name} gives no git objects ({error.cause}), so its files get a weaker proof: the "
                "hub's listing. Set `proof: git` on the source to forbid that, or `proof: listing` to choose it."
            )

    @cached_property
    def _hub(self) -> LiveHub | None:
        """A mirror at a URL may pass a hub's API through, or hold only a copy of its repository."""
        if self._source.type != "hub" or isinstance(self._location, Path):
            return None
        hub = LiveHub(self._location, self._source.commit)
        return hub if self._location == self._source.url or hub.is_there() else None

    @cached_property
    def _repository(self) -> Repository:
        if isinstance(self._location, Path):
            return Repository(self._location)
        url, config = (self._hub.url, self._hub.git_config()) if self._hub else (self._location, None)
        return RemoteRepository(url, self._source.commit, self._cache.scratch, config)

    def _download(self, wanted: dict[str, str]) -> Iterator[tuple[str, bytes]]:
        if self._hub:
            yield from ((oid, self._hub.download(path)) for oid, path in wanted.items())
        elif not self.has_git:
            yield from ((oid, read_mirrored(self._location, f"files/{oid}")) for oid in wanted)
        else:
            for oid, data in self._repository.read("blob", wanted):
                content = lfs_content_id(data) if self._source.type == "hub" else None
                yield oid, read_mirrored(self._location, git_objects.lfs_path(content)) if content else data

    def _keep(self, kind: str, oid: str, data: bytes, name: str) -> bytes:
        if not is_object(kind, oid, data):
            raise Mismatch(
                f"the bytes have the id {git_objects.object_id(kind, data)}, and upstream's is {oid}; none were kept",
                file=f"{self._name}:{name}",
                fix="try again; if it stays, a proxy, mirror or server is altering the file",
            )
        self._cache.put(oid, data)
        return data


def _briefly() -> float:
    return min(patience(), 3)
