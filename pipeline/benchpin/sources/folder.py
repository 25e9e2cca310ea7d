"""A plain folder as a source. It is read as one commit, whose id so pins every byte in it."""

import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchpin.disk import name_in
from benchpin.errors import BenchpinError, Mismatch
from benchpin.readers.text import read_file
from benchpin.runtime.store import is_junk_file
from benchpin.sources.git_objects import EXECUTABLE, FILE, FOLDER, LINK, TreeEntry, object_id

_AUTHOR = "benchpin <benchpin@invalid> 0 +0000"
_TAKEN_FROM = "The files that were taken from the folder"


def is_plain_folder(path: Path) -> bool:
    """Tells whether a path is a folder that is not a git repository."""
    is_bare = (path / "HEAD").is_file() and (path / "objects").is_dir()
    return path.is_dir() and not (is_bare or (path / ".git").exists())


def is_folder_commit(commit: bytes) -> bool:
    return f"\nauthor {_AUTHOR}\n".encode() in commit


def is_taken_from(pin: str, commit: bytes) -> bool:
    return is_folder_commit(commit) and commit.endswith(f"{_TAKEN_FROM} {pin}\n".encode())


def commit_of_taken(pin: str, files: Mapping[str, TreeEntry]) -> tuple[str, dict[str, bytes]]:
    """Returns the commit that a release has for a folder, and its objects. The pin's own would name every file."""
    objects: dict[str, bytes] = {}
    return _add_commit(files, f"{_TAKEN_FROM} {pin}", objects), objects


class FolderOrigin:
    """Serves a folder's files as the git objects that a commit of it would have."""

    has_git = True
    listing: dict[str, str] = {}

    def __init__(self, name: str, folder: Path) -> None:
        self._name = name
        self._folder = folder
        self._objects: dict[str, bytes] = {}
        self._files: dict[str, Path] = {}
        self._commit = _add_commit(dict(self._entries(folder)), "A folder", self._objects)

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
        files = self._files
        contents = {oid: read_file(files[oid]) if oid in files else self._objects.get(oid, b"") for oid in wanted}
        if any(object_id(kind, data) != oid for oid, data in contents.items()):
            fix = f"undo the change, or follow it with `benchpin pin {self._name} HEAD`"
            raise Mismatch("the folder has changed since it was pinned", file=self._folder, fix=fix)
        return contents

    def _entries(self, folder: Path) -> Iterator[tuple[str, TreeEntry]]:
        for path in folder.iterdir():
            name = name_in(self._folder, path)
            if path.is_symlink():
                yield name, TreeEntry(LINK, _add("blob", os.fsencode(path.readlink()), self._objects))
            elif path.is_dir() and path.name not in (".git", "__pycache__"):
                yield from self._entries(path)
            elif path.is_file() and not is_junk_file(path.name):
                oid = object_id("blob", read_file(path))
                self._files[oid] = path
                yield name, TreeEntry(EXECUTABLE if path.stat().st_mode & stat.S_IXUSR else FILE, oid)


def _add_commit(files: Mapping[str, TreeEntry], message: str, objects: dict[str, bytes]) -> str:
    commit = f"tree {_add_tree(files, objects)}\nauthor {_AUTHOR}\ncommitter {_AUTHOR}\n\n{message}\n"
    return _add("commit", commit.encode(), objects)


def _add_tree(files: Mapping[str, TreeEntry], objects: dict[str, bytes]) -> str:
    entries = {}
    folders: dict[str, dict[str, TreeEntry]] = {}
    for path, entry in files.items():
        name, slash, rest = path.partition("/")
        if slash:
            folders.setdefault(name + slash, {})[rest] = entry  # Git sorts a folder as if its name ended in a slash.
        else:
            entries[name] = entry
    entries |= {name: TreeEntry(FOLDER, _add_tree(inside, objects)) for name, inside in folders.items()}
    in_order = sorted((name.encode(errors="surrogateescape"), entry) for name, entry in entries.items())
    records = (b"%s %s\0%s" % (mode.encode(), name.rstrip(b"/"), bytes.fromhex(oid)) for name, (mode, oid) in in_order)
    return _add("tree", b"".join(records), objects)


def _add(kind: str, data: bytes, objects: dict[str, bytes]) -> str:
    oid = object_id(kind, data)
    objects[oid] = data
    return oid


def git_tree_id(files: Mapping[str, bytes]) -> str:
    """Returns the id that git gives a folder of these files, none of them executable."""
    return _add_tree({path: TreeEntry(FILE, object_id("blob", data)) for path, data in files.items()}, {})
