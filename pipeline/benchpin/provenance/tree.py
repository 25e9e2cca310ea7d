"""A data root in memory, read through the runtime's own code."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from benchpin.errors import Mismatch
from benchpin.families import Domain
from benchpin.provenance.manifest import PROVENANCE, Manifest
from benchpin.runtime.store import MANIFEST, FixtureError, Store, whole_name
from benchpin.steps import File


class Tree(Store):
    """Unlike the runtime, it reads a file that its manifest disagrees with: to review a tree is not to trust it."""

    def __init__(self, files: Mapping[str, bytes], label: object = "") -> None:
        super().__init__(Path(str(label)))
        self.files = files

    def stored(self, name: str) -> bytes | None:
        return self.files.get(name)

    def children(self, folder: str) -> list[str] | None:
        return sorted(self._folders[folder]) if folder in self._folders else None

    def is_listed(self, name: str) -> bool:
        return False

    def typed_manifest(self) -> Manifest | None:
        try:
            data = self.manifest_bytes
        except FixtureError as error:
            raise Mismatch(str(error), fix="get the release again, or upgrade benchpin") from None
        return None if data is None else Manifest.from_json(data, MANIFEST, "get the release again")

    def domains(self) -> dict[str, Domain]:
        """Each top-level folder, with its parts joined."""
        folders: dict[str, dict[str, File]] = {}
        for path in sorted({whole_name(stored) for stored in self.files}):
            folder, _, name = path.partition("/")
            if name and folder != PROVENANCE and not folder.startswith((".", "__")):
                folders.setdefault(folder, {})[name] = File(name, self.read(path), path)
        return {folder: Domain(folder, files) for folder, files in folders.items()}

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        folders: dict[str, set[str]] = {}
        for name in self.files:
            while name:
                name, _, leaf = name.rpartition("/")
                folders.setdefault(name, set()).add(leaf)
        return folders
