"""A plain folder as a source. It is read as one commit, whose id so pins every byte in it."""

import os
import stat
from pathlib import Path

from benchpin.errors import BenchpinError, Mismatch
from benchpin.readers.text import read_file
from benchpin.runtime.store import is_junk_file
from benchpin.sources.git_objects import EXECUTABLE, FILE, FOLDER, LINK, TreeEntry, object_id

_AUTHOR = "benchpin <benchpin@invalid> 0 +0000"


def is_plain_folder(path: Path) -> bool:
    """Tells whether a path is a folder that is not a git repository."""
    is_bare = (path / "HEAD").is_file() and (path / "objects").is_dir()
    return path.is_dir() and not (is_bare or (path / ".git").exists())


class FolderOrigin:
    """Serves a folder's files as the git objects that a commit of it would have."""

    has_git = True
    is_live_hub = False
    listing: dict[str, str] = {}

    def __init__(self, name: str, folder: Path) -> None:
        self._name = name
        self._folder = folder
        self._objects: dict[str, bytes | Path] = {}
        tree = self._tree(folder) or self._keep("tree", b"")
        commit = f"tree {tree}\nauthor {_AUTHOR}\ncommitter {_AUTHOR}\n\nA folder\n"
        self._commit = self._keep("commit", commit.encode())

    def resolve(self, ref: str) -> str:
        if ref not in ("HEAD", self._commit):
            cause = "it is no git repository, so it has no tags or branches"
            raise BenchpinError(cause, file=self._folder, fix="name HEAD, which is the folder as it is now")
        return self._commit

    def tags(self) -> dict[str, str]:
        return {}

    def check_ref(self) -> None:
        """A folder has no refs to check."""

    def objects(self, kind: str, wanted: dict[str, str]) -> dict[str, bytes]:
        """Returns the objects with these ids, unless the folder has changed."""
        stored = {oid: self._objects.get(oid, b"") for oid in wanted}
        contents = {oid: read_file(item) if isinstance(item, Path) else item for oid, item in stored.items()}
        if any(object_id(kind, data) != oid for oid, data in contents.items()):
            fix = f"undo the change, or follow it with `benchpin pin {self._name} HEAD`"
            raise Mismatch("the folder has changed since it was pinned", file=self._folder, fix=fix)
        return contents

    def _tree(self, folder: Path) -> str | None:
        """Returns the id of a folder's tree, or None for a folder with no files, which git does not keep."""
        records: dict[bytes, bytes] = {}
        for path in folder.iterdir():
            if entry := self._entry(path):
                name = os.fsencode(path.name)
                sort_key = name + b"/" if entry.mode == FOLDER else name
                records[sort_key] = b"%s %s\0%s" % (entry.mode.encode(), name, bytes.fromhex(entry.oid))
        return self._keep("tree", b"".join(records[key] for key in sorted(records))) if records else None

    def _entry(self, path: Path) -> TreeEntry | None:
        if path.is_symlink():
            return TreeEntry(LINK, self._keep("blob", os.fsencode(path.readlink())))
        if path.is_dir() and path.name not in (".git", "__pycache__"):
            tree = self._tree(path)
            return TreeEntry(FOLDER, tree) if tree else None
        if path.is_file() and not is_junk_file(path.name):
            oid = object_id("blob", read_file(path))
            self._objects[oid] = path
            return TreeEntry(EXECUTABLE if path.stat().st_mode & stat.S_IXUSR else FILE, oid)
        return None

    def _keep(self, kind: str, data: bytes) -> str:
        oid = object_id(kind, data)
        self._objects[oid] = data
        return oid
