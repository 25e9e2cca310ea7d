"""Git's object formats, read without git. Pulling and offline verifying both rest on these."""

import hashlib
import re
from collections.abc import Callable
from typing import NamedTuple

from benchpin.errors import Mismatch

FOLDER = "40000"
NOT_FILES = {FOLDER: "a folder", "120000": "a symbolic link", "160000": "a submodule"}
_LFS_START = b"version https://git-lfs.github.com/spec/v1\n"
_TREE_ENTRY = re.compile(rb"([0-7]{5,6}) ([^\0/]+)\0(.{20})", re.DOTALL)


class TreeEntry(NamedTuple):
    mode: str
    oid: str


def object_id(kind: str, data: bytes) -> str:
    digest = hashlib.sha1(f"{kind} {len(data)}\0".encode(), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def lfs_pointer(data: bytes) -> bytes:
    """What git holds in place of a file in LFS."""
    return _LFS_START + f"oid sha256:{hashlib.sha256(data).hexdigest()}\nsize {len(data)}\n".encode()


def lfs_path(sha256: str) -> str:
    return f"lfs/objects/{sha256[:2]}/{sha256[2:4]}/{sha256}"


def lfs_content_id(data: bytes) -> str | None:
    """The SHA-256 that an LFS pointer names, or None for any other file."""
    found = re.search(rb"\noid sha256:([0-9a-f]{64})", data[:1024]) if data.startswith(_LFS_START[:-1]) else None
    return found[1].decode() if found else None


def is_object(kind: str, oid: str, data: bytes) -> bool:
    return object_id(kind, data) == oid or (kind == "blob" and object_id(kind, lfs_pointer(data)) == oid)


def root_tree(commit: bytes) -> str:
    found = re.match(rb"tree ([0-9a-f]{40})\n", commit)
    if not found:
        raise Mismatch("the commit object names no tree")
    return found[1].decode()


def parse_tree(tree: bytes) -> dict[str, TreeEntry]:
    entries: dict[str, TreeEntry] = {}
    position = 0
    while position < len(tree):
        found = _TREE_ENTRY.match(tree, position)
        name = found[2].decode(errors="surrogateescape") if found else ""
        if not found or name in entries:
            raise Mismatch(f"a tree object is malformed at byte {position}")
        entries[name] = TreeEntry(found[1].decode().lstrip("0"), found[3].hex())
        position = found.end()
    return entries


def find(path: str, root: str, read_tree: Callable[[str], dict[str, TreeEntry]]) -> TreeEntry | None:
    entry: TreeEntry | None = TreeEntry(FOLDER, root)
    for part in filter(None, path.split("/")):
        entry = read_tree(entry.oid).get(part) if entry and entry.mode == FOLDER else None
    return entry
