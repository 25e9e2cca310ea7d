"""Reads a source from its server, a mirror or a checkout, through the user's cache. Every read of that is checked."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Collection, Container, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from benchpin.disk import remove, write_file
from benchpin.errors import BenchpinError, Mismatch, notify, suggest
from benchpin.params import PARAMS_FILE, Source
from benchpin.readers.json_format import read_json
from benchpin.sources.git import RemoteRepository, Repository, resolve
from benchpin.sources.git_objects import is_object, lfs_content_id, lfs_path, object_id
from benchpin.sources.hub import LiveHub, read_mirrored
from benchpin.sources.network import SourceError, UnknownRef, Unreachable, silence_timeout, total_timeout


class Cache:
    """Stores one repository's objects, and its server's earlier answers."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.scratch = folder / "scratch"

    def get(self, kind: str, oid: str) -> bytes | None:
        data = self._read(f"objects/{oid}")
        return data if data is not None and is_object(kind, oid, data) else None

    def put(self, oid: str, data: bytes) -> None:
        write_file(self.folder / "objects" / oid, data)

    def recall(self, question: str, subject: str) -> Any:
        """Returns an earlier answer of the server, or None."""
        stored = self._read(f"answers/{_key(question, subject)}") or b""
        digest, _, answer = stored.partition(b"\n")
        return json.loads(answer) if _digest(answer).encode() == digest else None

    def remember(self, question: str, subject: str, answer: Any) -> None:
        data = json.dumps(answer).encode()
        write_file(self.folder / "answers" / _key(question, subject), _digest(data).encode() + b"\n" + data)

    def _read(self, name: str) -> bytes | None:
        path = self.folder / name
        return path.read_bytes() if path.is_file() else None


def cache_home() -> Path:
    return Path(os.environ.get("BENCHPIN_CACHE") or user_cache_path("benchpin")).absolute() / "v1"


@contextmanager
def locked_cache(url: str, home: Path | None = None) -> Iterator[Cache]:
    """Yields a repository's cache, once no other run is using it. `home` stands in for the user's folder."""
    cache = Cache((home or cache_home()) / _key(url))
    cache.folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(cache.folder / "lock")
    try:
        try:
            lock.acquire(timeout=1)
        except Timeout:
            notify(f"waiting for another run that is pulling {url}")
            lock.acquire(timeout=total_timeout())
    except Timeout:
        raise BenchpinError("another run holds the cache", file=cache.folder, fix="let it end, or stop it") from None
    try:
        remove(cache.scratch)
        yield cache
    finally:
        remove(cache.scratch)
        lock.release()


def _key(*words: str) -> str:
    return _digest(json.dumps(words).encode())[:32]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def is_meant_to_stay(ref: str, tags: Container[str]) -> bool:
    """A branch moves on, and so does a tag with no number, such as `latest`."""
    return ref in tags and any(map(str.isdigit, ref))


class LiveOrigin:
    """Serves a source's objects through the cache, and checks each against its id."""

    def __init__(self, name: str, source: Source, location: Path | str, cache: Cache) -> None:
        self._name = name
        self._source = source
        self._location = location
        self._cache = cache

    def resolve(self, ref: str, timeout: float | None = None) -> str:
        """Returns the commit that a tag, a branch, HEAD or an id names."""
        if self._hub:
            return self._hub.resolve("main" if ref == "HEAD" else ref, timeout)
        refs = self._repository.refs(timeout, only_head=ref == "HEAD")
        if commit := resolve(refs, ref):
            return commit
        by_prefix = {refs.get(f"{name}^{{}}", oid) for name, oid in refs.items() if oid.startswith(ref.lower())}
        if len(by_prefix) == 1 and len(ref) >= 7:
            return by_prefix.pop()
        if re.fullmatch(r"[0-9a-fA-F]{40}", ref):
            return ref.lower()
        if not refs and ref != "HEAD":
            cause = "it lists no tags or branches, so it is empty, or no git repository"
            raise SourceError(cause, file=self._repository.where, fix="check the source's url, and any proxy")
        known = {name.split("/", 2)[-1].removesuffix("^{}") for name in refs}
        fix = f"{suggest(ref, known)} (a commit needs all 40 digits; `benchpin pin {self._name} REF` moves the pin)"
        raise UnknownRef(f"there is no tag or branch {ref!r}", file=self._repository.where, fix=fix)

    def tags(self) -> dict[str, str]:
        """Returns the commit of each tag, by the tag's name."""
        if self._hub:
            return {name: self._hub.resolve(name) for name in self._hub.tags()}
        refs = self._repository.refs()
        names = [name for name in refs if name.startswith("refs/tags/") and not name.endswith("^{}")]
        return {name.removeprefix("refs/tags/"): refs.get(f"{name}^{{}}", refs[name]) for name in names}

    def default_branch(self) -> str | None:
        """Returns its name, unless several branches are at its commit."""
        if self._hub:
            return "main"
        head = self._repository.refs(only_head=True).get("HEAD")
        names = [
            name for name, oid in self._repository.refs().items() if name.startswith("refs/heads/") and oid == head
        ]
        return names[0].removeprefix("refs/heads/") if len(names) == 1 else None

    def parents(self, commits: Collection[str]) -> dict[str, list[str]]:
        """Returns the parents of these commits and of their ancestors, as far as known. No tree is fetched."""
        if self._hub and not self.has_git:  # Its list has the ancestors, and not who is whose parent.
            histories = {commit: self._hub.history(commit) for commit in commits}
            return {ancestor: [] for history in histories.values() for ancestor in history} | histories
        return self._repository.parents(commits)

    def check_ref(self) -> None:
        """Checks that a version's tag still names the pin. Once it was confirmed, a server that fails is ignored."""
        name = self._name
        ref = self._source.ref
        commit = self._source.commit
        if ref is None:
            return
        confirmed = self._cache.recall("ref", ref) == commit
        try:
            if self._hub is None and not self.has_git:
                return  # A mirrored listing has no refs. Its ref was checked when it was written.
            found = self.resolve(ref, _short_timeout() if confirmed else None)
        except UnknownRef:
            notify(f"note: {name}: upstream has no tag or branch {ref!r} now; the pin stays at {commit[:12]}")
        except SourceError:
            if not confirmed:
                raise
            notify(f"{name}: cannot ask about {ref}; using the cached commit {commit[:12]}")
        else:
            if found != commit and is_meant_to_stay(ref, self.tags()):
                self._cache.remember("ref", ref, found)
                follow, stay = (f"`benchpin pin {name} {each}`" for each in (shlex.quote(ref), commit))
                raise Mismatch(
                    f"the tag {ref!r} has moved: it names {found}, and the pin is {commit}",
                    file=PARAMS_FILE,
                    place=f"sources.{name}",
                    fix=f"follow it: {follow}; or stay: {stay}",
                )
            if found != commit:
                notify(f"note: {name}: {ref} names another commit now; the pin stays at {commit[:12]}")
        self._cache.remember("ref", ref, commit)

    @cached_property
    def has_git(self) -> bool:
        """Tells whether git objects are served. Without them, a hub's own listing is all there is to check against."""
        source = self._source
        if source.type == "git" or source.proof == "git" or self._cache.get("commit", source.commit):
            return True
        if self._hub and source.proof == "listing":
            return False
        is_known = self._cache.recall("listing", source.commit) is not None
        if self._hub and not is_known:
            _ = self.listing  # It fails soonest, and says most clearly why.
        had_no_git = self._cache.recall("no git", source.commit)
        try:
            if had_no_git:  # It is asked again each time, but only briefly: a warm cache needs no network.
                self._repository.refs(_short_timeout())
            self.objects("commit", {source.commit: f"commit {source.commit}"})
        except SourceError as error:
            self._fall_back_to_listing(error, had_no_git=bool(had_no_git))
            return False
        return True

    @cached_property
    def listing(self) -> dict[str, str]:
        """Returns the id of each file, as the hub states it."""
        listing: dict[str, str] | None = self._cache.recall("listing", self._source.commit)
        if listing is None:
            name = f"listings/{self._source.commit}.json"
            listing = self._hub.listing() if self._hub else read_json(read_mirrored(self._location, name), name)
            self._cache.remember("listing", self._source.commit, listing)
        return listing

    def objects(self, kind: str, wanted: dict[str, str]) -> dict[str, bytes]:
        """Returns the objects with these ids. `wanted` maps each id to what errors call it."""
        cached = {oid: self._cache.get(kind, oid) for oid in wanted}
        found = {oid: data for oid, data in cached.items() if data is not None}
        if missing := {oid: name for oid, name in wanted.items() if oid not in found}:
            fetched = self._download(missing) if kind == "blob" else self._repository.read(kind, missing)
            found |= {oid: self._keep(kind, oid, data, wanted[oid]) for oid, data in fetched}
        return found

    def _fall_back_to_listing(self, error: SourceError, *, had_no_git: bool) -> None:
        """Raises the error, unless the source has a listing. A hub's git endpoint can fail while its API works."""
        if isinstance(error, Unreachable) and not (had_no_git or self._hub):
            raise error
        try:
            _ = self.listing
        except SourceError:
            raise error from None
        self._cache.remember("no git", self._source.commit, answer=True)
        if self._source.proof is None:
            notify(
                f"warning: {self._name} gives no git objects ({error.cause}), so its files get a weaker proof: the "
                "hub's listing, which `release` refuses. `dvc repro --force` asks again. Set `proof: git` on the "
                "source to forbid this, or `proof: listing` to choose it."
            )

    @cached_property
    def _hub(self) -> LiveHub | None:
        """Returns the hub's API, if there is one. A mirror at a URL may pass it through, or hold only a copy."""
        if self._source.type != "hub" or isinstance(self._location, Path):
            return None
        hub = LiveHub(self._location, self._source.commit)
        return hub if self._location == self._source.url or hub.is_there() else None

    @cached_property
    def _repository(self) -> Repository:
        if isinstance(self._location, Path):
            return Repository(self._location)
        if self._hub:
            return RemoteRepository(self._hub.url, self._source.commit, self._cache.scratch, self._hub.git_config())
        return RemoteRepository(self._location, self._source.commit, self._cache.scratch)

    def _download(self, wanted: dict[str, str]) -> Iterator[tuple[str, bytes]]:
        if self._hub:
            yield from ((oid, self._hub.download(path)) for oid, path in wanted.items())
        elif not self.has_git:
            yield from ((oid, read_mirrored(self._location, f"files/{oid}")) for oid in wanted)
        else:
            for oid, data in self._repository.read("blob", wanted):
                sha256 = lfs_content_id(data)
                if sha256 and self._source.type == "hub":
                    yield oid, read_mirrored(self._location, lfs_path(sha256))
                else:
                    yield oid, data

    def _keep(self, kind: str, oid: str, data: bytes, name: str) -> bytes:
        if not is_object(kind, oid, data):
            raise Mismatch(
                f"the bytes have the id {object_id(kind, data)}, and upstream's is {oid}; none were kept",
                file=f"{self._name}:{name}",
                fix="try again; if it stays, a proxy, mirror or server is altering the file",
            )
        self._cache.put(oid, data)
        return data


def _short_timeout() -> float:
    return min(silence_timeout(), 3)
