"""Reads the files of a data root. It joins parts, assembles shards and checks every byte against the manifest."""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from .errors import FixtureError, MissingFileError

FORMAT_VERSIONS = (1, 2, 3, 4)
MANIFEST = "manifest.json"
INDEX = "index.json"
PARTS = ".parts"

T = TypeVar("T")


def get_eval_data_root() -> Path:
    """Returns the folder that the data is read from: `EVAL_DATA_ROOT` as it is now, or else the packaged data."""
    return Path(os.environ.get("EVAL_DATA_ROOT") or packaged_root()).absolute()


def packaged_root() -> Path:
    return Path(__file__).parent.absolute() / "data"


def part_names(name: str, count: int) -> list[str]:
    """Returns the names of an oversized file's parts. Each name includes the count, so a lost part is noticed."""
    return [f"{name}{PARTS}/{number:04}-of-{count:04}" for number in range(1, count + 1)]


def whole_name(stored: str) -> str:
    """Returns the name of the file that a part belongs to. Any other name is returned as it is."""
    folder = stored.rpartition("/")[0]
    return folder.removesuffix(PARTS) if folder.endswith(PARTS) else stored


def is_junk_file(name: str) -> bool:
    """Returns whether Python or macOS may have dropped this file beside the data."""
    folder, _, leaf = name.rpartition("/")
    is_bytecode = folder.rpartition("/")[2] == "__pycache__" and leaf.endswith(".pyc")
    return is_bytecode or leaf == ".DS_Store" or leaf.startswith("._")


def tables_in(folder: str, names: Iterable[str]) -> list[str]:
    """Returns the tables of a sharded DB: each JSON file right inside its folder, in the order of their names."""
    inside = {whole_name(name) for name in names if name.startswith(f"{folder}/") and not is_junk_file(name)}
    leaves = sorted(name.removeprefix(f"{folder}/") for name in inside)
    return [leaf.removesuffix(".json") for leaf in leaves if leaf.endswith(".json") and "/" not in leaf]


class Store:
    """Reads and caches the files under one data root."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._cache: dict[Hashable, Any] = {}

    def stored(self, name: str) -> bytes | None:
        """Returns a file's bytes as they are on disk, unchecked, or None if there is no such file."""
        path = self._path(name)
        return path.read_bytes() if path.is_file() else None

    def children(self, folder: str) -> list[str] | None:
        path = self._path(folder)
        return sorted(os.fsencode(child.name).decode() for child in path.iterdir()) if path.is_dir() else None

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Returns the cached result of `make`, so copy it before handing it out. Two threads may both call `make`."""
        if key not in self._cache:
            self._cache.setdefault(key, make())
        made: T = self._cache[key]
        return made

    @cached_property
    def manifest_bytes(self) -> bytes | None:
        data = self.stored(MANIFEST)
        if data is None:
            return None
        head = self.versioned(MANIFEST, self._decode(MANIFEST, data))
        if "parts" in head:
            names = head["parts"] if isinstance(head["parts"], list) else []
            data = b"".join(self.stored(str(name)) or b"" for name in names)
            if hashlib.sha256(data).hexdigest() != head.get("sha256"):
                raise self.fault(MANIFEST, "has a missing or altered part")
        return data

    @cached_property
    def manifest(self) -> dict[str, Any] | None:
        if self.manifest_bytes is None:
            return None
        manifest: dict[str, Any] = self._decode(MANIFEST, self.manifest_bytes)
        if not all(isinstance(manifest.get(key), dict) for key in ("files", "domains", "shards")):
            raise self.fault(MANIFEST, "is not a benchpin manifest")
        return manifest

    def read(self, name: str) -> bytes:
        """Returns a file's bytes, checked against the manifest, and joined if it is stored in parts."""
        data = self._read_checked(name)
        if data is not None:
            return data
        found = [f"{name}{PARTS}/{child}" for child in self.children(name + PARTS) or [] if child[0] != "."]
        if not found:
            raise MissingFileError(f"{name} is not under the data root {self.root}; EVAL_DATA_ROOT chooses the root")
        if found != part_names(name, len(found)):
            raise self.fault(name + PARTS, "has a missing or stray part", MissingFileError)
        return b"".join(self._read_checked(part) or b"" for part in found)

    def exists(self, name: str) -> bool:
        """Returns whether the file is there, or is listed and so should be."""
        if self.manifest is not None and name in self.manifest["files"]:
            return True
        return self._path(name).is_file() or self.children(name + PARTS) is not None

    def text(self, name: str) -> str:
        return self.read(name).decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")

    def load(self, name: str) -> Any:
        """Returns a fresh value of a JSON file, or the list of a JSON Lines file's records."""
        data = self.read(name)
        if name.lower().endswith(".jsonl"):
            return [self._decode(name, line) for line in data.splitlines() if line.strip()]
        return self._decode(name, data)

    def shared(self, name: str) -> Any:
        """Returns the cached result of `load`, so copy it before handing it out."""
        return self.once(name, lambda: self.load(name))

    def load_db(self, name: str) -> dict[str, Any]:
        file = name if name.lower().endswith(".json") else f"{name}.json"
        folder = file[: -len(".json")]
        tables = self._tables(folder, file)
        if tables is not None:
            return {table: self.load(f"{folder}/{table}.json") for table in tables}
        db = self.load(file)
        if not isinstance(db, dict):
            raise self.fault(file, "is not a JSON object")
        return db

    def shared_db(self, name: str) -> dict[str, Any]:
        return self.once(("db", name), lambda: self.load_db(name))

    def versioned(self, name: str, value: Any) -> dict[str, Any]:
        """Returns the document, after checking that this library can read its `format_version`."""
        version = value.get("format_version") if isinstance(value, dict) else None
        if version not in FORMAT_VERSIONS:
            raise FixtureError(
                f"{self.root / name} has format_version {version!r}, and this library reads up to "
                f"{FORMAT_VERSIONS[-1]}; use the library that came with the data, or a newer one"
            )
        return dict(value)

    def fault(self, name: str, cause: str, kind: type[FixtureError] = FixtureError) -> FixtureError:
        return kind(f"{name} {cause} (data root {self.root}); restore the data from its release")

    def is_listed(self, name: str) -> bool:
        """Returns whether the manifest lists this file, or the domain that it is in."""
        manifest = self.manifest
        return manifest is not None and (name in manifest["files"] or name.partition("/")[0] in manifest["domains"])

    def _tables(self, folder: str, file: str) -> list[str] | None:
        """Returns a sharded DB's tables in order, or None if the DB is one file."""
        children = self.children(folder)
        found = tables_in(folder, (f"{folder}/{child.removesuffix(PARTS)}" for child in children or []))
        if self.manifest is None or not self.is_listed(folder):
            return None if children is None or self.exists(file) else found
        files = self.manifest["files"]
        if file in files:
            return None
        listed: list[str] = self.manifest["shards"].get(folder) or tables_in(folder, files)
        if listed and self.exists(file):
            raise self.fault(file, "is not in the manifest, and hides the shards")
        if stray := sorted(set(found) - set(listed)):
            raise self.fault(f"{folder}/{stray[0]}.json", "is not in the manifest")
        return listed or None

    def _read_checked(self, name: str) -> bytes | None:
        data = self.stored(name)
        if data is not None and self.manifest is not None and self.is_listed(name):
            if name not in self.manifest["files"]:
                raise self.fault(name, "is not in the manifest")
            if hashlib.sha256(data).hexdigest() != self.manifest["files"][name]["sha256"]:
                raise self.fault(name, "differs from the manifest")
        return data

    def _decode(self, name: str, data: bytes) -> Any:
        try:
            return json.loads(data)
        except (ValueError, RecursionError) as error:
            raise self.fault(name, f"is not valid JSON: {error}") from None

    def _path(self, name: str) -> Path:
        # File names are UTF-8 on disk, whatever the locale.
        return self.root / os.fsdecode(name.encode("utf-8", "surrogateescape"))


def open_store(root: Path | None = None) -> Store:
    """Returns the store of a data root. It is reused until the manifest changes on disk."""
    root = root or get_eval_data_root()
    try:
        status = (root / MANIFEST).stat()
    except OSError:
        if root == packaged_root() and not root.is_dir():
            raise FileNotFoundError(_why_it_has_no_data()) from None
        return _store(root, None)
    return _store(root, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _why_it_has_no_data() -> str:
    if getattr(sys, "frozen", False):
        cause = f"was frozen without its data; give PyInstaller `--collect-data {__package__}`"
    elif any(folder.is_file() for folder in packaged_root().parents):
        cause = "cannot read its data from inside a zip archive; install the wheel with pip, or unpack the archive"
    else:
        cause = "has no data of its own; install a release's wheel"
    return f"{__package__} {cause}, or set EVAL_DATA_ROOT to the folder of an unpacked release"


@lru_cache(maxsize=8)
def _store(root: Path, manifest_stamp: tuple[int, ...] | None) -> Store:
    return Store(root)


Difference = Literal["extra", "missing", "altered"]
AGAINST_MANIFEST: dict[Difference, str] = {
    "extra": "is not in the manifest",
    "missing": "is missing",
    "altered": "differs from the manifest",
}


def differences(expected: Mapping[str, T], found: Mapping[str, T]) -> Iterator[tuple[str, Difference]]:
    """Yields each file that is extra, missing or altered. Both mappings hold bytes, or both hold digests."""
    for name in sorted({*expected, *found}):
        if name not in expected:
            if not is_junk_file(name):
                yield name, "extra"
        elif name not in found:
            yield name, "missing"
        elif expected[name] != found[name]:
            yield name, "altered"


def check_store(store: Store) -> list[tuple[str, str]]:
    """Returns the name and the problem of each file that does not match the manifest."""
    if store.manifest is None:
        raise FileNotFoundError(f"the data root {store.root} has no {MANIFEST} to check against")
    listed = {name: entry["sha256"] for name, entry in store.manifest["files"].items()}
    in_parts = store.manifest_bytes != store.stored(MANIFEST)
    own = {MANIFEST, *(store.load(MANIFEST)["parts"] if in_parts else [])}
    names = (name for name in _walk(store.children, "") if name not in own)
    found = {name: hashlib.sha256(store.stored(name) or b"").hexdigest() for name in names}
    return [(name, AGAINST_MANIFEST[difference]) for name, difference in differences(listed, found)]


def _walk(children: Callable[[str], list[str] | None], folder: str) -> Iterator[str]:
    for child in children(folder) or []:
        name = f"{folder}/{child}".lstrip("/")
        yield from [name] if children(name) is None else _walk(children, name)
