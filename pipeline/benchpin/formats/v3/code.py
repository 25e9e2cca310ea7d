"""Digests a folder of code, and says where the archive of sources holds it.

`python -m benchpin rebuild`, run beside these two folders, makes the release again. Later versions rely on that.
"""

import hashlib
from collections.abc import Mapping

# No source can have a hyphen in its name, so no upstream file can be here.
BUILDER_FOLDER = "build-code/benchpin/"
EXTENSIONS_FOLDER = "build-code/extensions/"


def code_digest(files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(_encoded(name) + b"\0" + hashlib.sha256(files[name]).digest())
    return digest.hexdigest()


def git_tree_id(files: Mapping[str, bytes]) -> str:
    """Returns the id that git gives a folder of these files, none of them executable."""
    folders: dict[str, dict[str, bytes]] = {}
    entries: dict[bytes, bytes] = {}
    for path, data in files.items():
        name, slash, rest = path.partition("/")
        if slash:
            folders.setdefault(name, {})[rest] = data
        else:
            entries[_encoded(name)] = b"100644 %s\0%s" % (_encoded(name), _object_id(b"blob", data))
    for name, inside in folders.items():
        # Git sorts a folder as if its name ended in a slash.
        entries[_encoded(f"{name}/")] = b"40000 %s\0%s" % (_encoded(name), bytes.fromhex(git_tree_id(inside)))
    return _object_id(b"tree", b"".join(entries[key] for key in sorted(entries))).hex()


def _object_id(kind: bytes, data: bytes) -> bytes:
    return hashlib.sha1(b"%s %d\0%s" % (kind, len(data), data), usedforsecurity=False).digest()


def _encoded(name: str) -> bytes:
    return name.encode(errors="surrogateescape")
