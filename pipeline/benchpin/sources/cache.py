"""The user's download cache. It is outside DVC's outputs, and every read from it is checked."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from benchpin.disk import remove, write_file
from benchpin.errors import BenchpinError, notify
from benchpin.sources.git_objects import is_object
from benchpin.sources.network import total_timeout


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
