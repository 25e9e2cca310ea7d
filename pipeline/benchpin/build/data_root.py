"""Reads a data root that is held in memory, through the runtime's own code."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from benchpin.errors import Mismatch
from benchpin.families import Domain
from benchpin.formats.manifest import Manifest, parse_manifest
from benchpin.formats.names import PROVENANCE
from benchpin.readers import read_value
from benchpin.readers.json_format import read_json
from benchpin.runtime.errors import FixtureError
from benchpin.runtime.store import MANIFEST, PARTS, Store, is_junk_file, whole_name
from benchpin.steps import File


class DataRoot(Store):
    """Holds a release's data. Unless `strict`, it reads files that the manifest disagrees with, for a review."""

    def __init__(self, files: Mapping[str, bytes], label: object = "", *, strict: bool = False) -> None:
        super().__init__(Path(str(label)))
        self.files = files
        self._strict = strict
        self.parsed: dict[str, Any] = {}
        """The values that a family has read. The runtime takes them too, so that no file is parsed twice."""

    def with_files(self, added: Mapping[str, bytes], label: object) -> "DataRoot":
        larger = DataRoot({**self.files, **added}, label)
        larger.parsed = self.parsed
        return larger

    def shared(self, name: str) -> Any:
        return self.parsed[name] if name in self.parsed else super().shared(name)

    def stored(self, name: str) -> bytes | None:
        return self.files.get(name)

    def children(self, folder: str) -> list[str] | None:
        return sorted(self._folders[folder]) if folder in self._folders else None

    def exists(self, name: str) -> bool:
        return name in self.files or name + PARTS in self._folders

    def read_or_empty(self, name: str) -> bytes:
        return self.read(name) if self.exists(name) else b""

    def is_listed(self, name: str) -> bool:
        return self._strict and super().is_listed(name)

    def _decode(self, name: str, data: bytes) -> Any:
        # The runtime's parser first copies the bytes to text. It still judges all that the stricter msgspec refuses.
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            return msgspec.json.decode(data)
        return super()._decode(name, data)

    @cached_property
    def typed_manifest(self) -> Manifest | None:
        try:
            data = self.manifest_bytes
        except FixtureError as error:
            raise Mismatch(str(error), fix="get the release again, or upgrade benchpin") from None
        return None if data is None else parse_manifest(read_json(data, MANIFEST))

    def domains(self) -> dict[str, Domain]:
        """Returns each top-level folder as a domain, with its parts joined."""
        listed = (self.manifest or {}).get("files", {})
        paths = {whole_name(name) for name in self.files if name in listed or not is_junk_file(name)}
        folders: dict[str, dict[str, File]] = {}
        for path in sorted(paths):
            folder, _, name = path.partition("/")
            if name and folder != PROVENANCE and not folder.startswith((".", "__")):
                folders.setdefault(folder, {})[name] = _StoredFile(self, name, path)
        return {folder: Domain(folder, files) for folder, files in folders.items()}

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        """Maps each folder to the names in it."""
        folders: dict[str, set[str]] = {}
        for name in self.files:
            while name:
                name, _, leaf = name.rpartition("/")
                folders.setdefault(name, set()).add(leaf)
        return folders


class _StoredFile(File):
    """Joins its parts only when its data is asked for, so that a large release is not held twice."""

    def __init__(self, data_root: DataRoot, name: str, path: str) -> None:
        super().__init__(name, b"", path)
        self._data_root = data_root

    @property
    def data(self) -> bytes:
        return self._data_root.read(self.origin)

    @cached_property
    def value(self) -> Any:
        parsed = self._data_root.parsed
        if self.origin not in parsed:
            parsed[self.origin] = read_value(self.data, self.name, self.origin)
        return parsed[self.origin]
