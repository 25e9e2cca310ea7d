"""Presents one domain's files as a family reads them: whole, strictly parsed, and parsed once."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from benchpin.errors import BenchpinError
from benchpin.readers.text import read_text
from benchpin.runtime.store import tables_in
from benchpin.steps import File

T = TypeVar("T")


class Domain:
    """A domain's `name`, and its `files` by their paths in its folder."""

    def __init__(self, name: str, files: Mapping[str, File], left_out: set[str] | None = None) -> None:
        self.name = name
        self.files = files
        self.left_out = left_out or set()
        """While it is built: the records that its recipe leaves out."""
        self.patched: set[str] = set()
        """While it is built: the files that patches changed."""
        self.watched: dict[str, str] | None = None
        """While it is audited, if that is known: the blob ids of upstream's scoring code."""
        self.unpatched: dict[str, Callable[[], Any]] = {}
        """While it is audited: for each patched file, what returns its JSON value as upstream has it."""
        self._cache: dict[str, Any] = {}

    def once(self, key: str, make: Callable[[], T]) -> T:
        """Returns the cached result of `make`, for work that several rules need."""
        if key not in self._cache:
            self._cache[key] = make()
        return cast(T, self._cache[key])

    def file(self, name: str) -> File:
        if name not in self.files:
            fix = "add it to the recipe's `files`"
            raise BenchpinError("the file is missing", file=f"{self.name}/{name}", fix=fix)
        return self.files[name]

    def value(self, name: str) -> Any:
        return self.file(name).value

    def before_patches(self, name: str) -> Any:
        return self.once(f"{name} unpatched", self.unpatched[name]) if name in self.unpatched else self.value(name)

    def text(self, name: str) -> str:
        file = self.file(name)
        return read_text(file.data, file.origin).replace("\r\n", "\n").replace("\r", "\n")

    def under(self, folder: str, suffix: str) -> list[str]:
        return sorted(name for name in self.files if name.startswith(f"{folder}/") and name.endswith(suffix))

    def shards(self, name: str) -> dict[str, str]:
        """Returns the file of each table, if the DB of this name is sharded."""
        if name in self.files:
            return {}
        folder = name.removesuffix(".json")
        tables = self.once(f"tables of {name}", lambda: tables_in(folder, self.files))
        return {table: f"{folder}/{table}.json" for table in tables}

    def has_db(self, name: str) -> bool:
        return name in self.files or bool(self.shards(name))

    def db(self, name: str) -> Any:
        """Returns a whole DB, whether or not it is sharded."""
        shards = self.shards(name)
        return {table: self.value(file) for table, file in shards.items()} if shards else self.value(name)
