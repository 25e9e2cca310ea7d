"""A plain folder as a source. It is read as one commit, whose id so pins every byte in it."""

import os
from pathlib import Path

from benchpin.errors import BenchpinError, Mismatch
from benchpin.params import Source
from benchpin.readers.text import read_file
from benchpin.runtime.store import is_junk_file
from benchpin.sources.git_objects import EXECUTABLE, FOLDER, object_id

_AUTHOR = "benchpin <benchpin@invalid> 0 +0000"


def is_plain_folder(path: Path) -> bool:
    is_bare = (path / "HEAD").is_file() and (path / "objects").is_dir()
    return path.is_dir() and not (is_bare or (path / ".git").exists())


class FolderOrigin:
    has_git = True

    def __init__(self, name: str, source: Source, folder: Path) -> None:
        self._name = name
        self._source = source
        self._folder = folder
        self._objects: dict[str, bytes | Path] = {}
        tree = self._tree(folder) or self._keep("tree", b"")
        self._commit = self._keep(
            "commit", f"tree {tree}\nauthor {_AUTHOR}\ncommitter {_AUTHOR}\n\nA folder\n".encode()
        )

    @property
    def listing(self) -> dict[str, str]:
        return {}

    def resolve(self, ref: str) -> str:
        if ref not in ("HEAD", self._commit):
            cause = "it is no git repository, so it has no tags or branches"
            raise BenchpinError(cause, file=self._folder, fix="name HEAD, which is the folder as it is now")
        return self._commit

    def check_ref(self) -> None:
        """A folder has none."""

    def objects(self, kind: str, wanted: dict[str, str]) -> dict[str, bytes]:
        found = {oid: self._objects.get(oid, b"") for oid in wanted}
        contents = {oid: read_file(own) if isinstance(own, Path) else own for oid, own in found.items()}
        if any(object_id(kind, data) != oid for oid, data in contents.items()):
            fix = f"undo the change, or follow it with `benchpin pin {self._name} HEAD`"
            raise Mismatch("the folder has changed since it was pinned", file=self._folder, fix=fix)
        return contents

    def config_paths(self, config: str, split: str, oids: dict[str, str]) -> None:
        """Only a hub has configurations."""

    def _tree(self, folder: Path) -> str | None:
        """None for a folder with no files, which git does not keep."""
        entries: dict[bytes, bytes] = {}
        for path in folder.iterdir():
            name = os.fsencode(path.name)
            oid = None
            if path.is_symlink():
                mode = "120000"
                oid = self._keep("blob", os.fsencode(path.readlink()))
            elif path.is_dir() and path.name not in (".git", "__pycache__"):
                mode = FOLDER
                oid = self._tree(path)
            elif path.is_file() and not is_junk_file(path.name):
                mode = EXECUTABLE if path.stat().st_mode & 0o100 else "100644"
                oid = object_id("blob", read_file(path))
                self._objects[oid] = path
            if oid:
                entries[name + b"/" if mode == FOLDER else name] = b"%s %s\0%s" % (
                    mode.encode(),
                    name,
                    bytes.fromhex(oid),
                )
        return self._keep("tree", b"".join(entries[key] for key in sorted(entries))) if entries else None

    def _keep(self, kind: str, data: bytes) -> str:
        oid = object_id(kind, data)
        self._objects[oid] = data
        return oid
