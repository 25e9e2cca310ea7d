"""Edits a copy of a domain's fixtures as a maintainer would, and declares that."""

import json
import shutil

from support import diffs
from support.workspace import changed, snapshot

REASON = "Upstream has it wrong."


def fresh_copy(ws, domain):
    copy = ws.root.parent / "edited"
    shutil.rmtree(copy, ignore_errors=True)
    return shutil.copytree(ws.fixtures / domain, copy)


def edit(copy, edits):
    """An edit is bytes, None to delete, a pair of an old and a new text, or a function that mutates the JSON."""
    for name, change in edits.items():
        path = copy / name
        if change is None:
            path.unlink()
        elif isinstance(change, tuple):
            old, new = (text.encode() for text in change)
            assert old in path.read_bytes()
            path.write_bytes(path.read_bytes().replace(old, new, 1))
        else:
            path.write_bytes(changed(name, path.read_bytes(), change) if callable(change) else change)
    return copy


def declare(ws, domain, edits, *options, reason=REASON, code=0):
    return ws("patch", domain, edit(fresh_copy(ws, domain), edits), "--reason", reason, *options, code=code)


def patch_files(ws):
    """Each patch, by its path below patches/."""
    return {name: json.loads(data) for name, data in snapshot(ws.root / "patches").items() if name.endswith(".json")}


def put(path, value):
    """An edit that sets the value at a path as a patch spells it."""
    return diffs.put(path.replace("/", "."), value)
