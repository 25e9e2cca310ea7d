"""One domain's files as a family reads them: whole, strictly parsed, and parsed once."""

from collections.abc import Mapping
from typing import Any

from benchpin.errors import BenchpinError
from benchpin.formats.text import read_text
from benchpin.steps import File


class Domain:
    def __init__(self, name: str, files: Mapping[str, File]) -> None:
        self.name, self.files = name, files

    def file(self, name: str) -> File:
        if name not in self.files:
            raise BenchpinError(
                "the file is missing", file=f"{self.name}/{name}", fix="add a rule for it to the recipe"
            )
        return self.files[name]

    def value(self, name: str) -> Any:
        return self.file(name).value

    def text(self, name: str) -> str:
        file = self.file(name)
        return read_text(file.data, file.origin).replace("\r\n", "\n").replace("\r", "\n")

    def under(self, folder: str, suffix: str) -> list[str]:
        return sorted(name for name in self.files if name.startswith(f"{folder}/") and name.endswith(suffix))

    def shards(self, name: str) -> dict[str, str]:
        """The file of each table, where the DB of this name is sharded."""
        folder = name.removesuffix(".json")
        files = [] if name in self.files else self.under(folder, ".json")
        return {file.removeprefix(f"{folder}/").removesuffix(".json"): file for file in files}

    def has_db(self, name: str) -> bool:
        return name in self.files or bool(self.shards(name))

    def db(self, name: str) -> Any:
        shards = self.shards(name)
        return {table: self.value(file) for table, file in shards.items()} if shards else self.value(name)
