"""Keeps signatures for good. No stage makes one, so DVC does not, and only the holder of a key could sign again.

Each envelope is filed under DVC's id of the statement that it signs: in `data/signatures/`, and on the DVC remote.
"""

import base64
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchpin.disk import under, write_file
from benchpin.readers.json_format import write_json
from benchpin.workspace import Workspace
from benchpin.workspace.versions.dvc_storage import Storage, dvc_id

SUFFIX = ".dsse.json"
_FOLDER = "signatures"


def file_away(workspace: Workspace, path: Path) -> bool:
    """Returns whether the file is an envelope, of which there is now a copy."""
    envelope = _opened(path.read_bytes())
    if envelope is None:
        return False
    statement, _ = envelope
    if merged := _joined(statement, [path.read_bytes(), filed(workspace, statement)]):
        write_file(under(workspace.data, _name(statement)), merged)
    return True


def filed(workspace: Workspace, statement: str) -> bytes | None:
    path = under(workspace.data, _name(statement))
    return _joined(statement, [path.read_bytes()]) if path.is_file() else None


def push_all(workspace: Workspace, storage: Storage) -> None:
    """Adds each filed signature to those that the remote has of its statement, if the remote has that statement."""
    for path in sorted((workspace.data / _FOLDER).glob(f"*{SUFFIX}")):
        statement = path.name.removesuffix(SUFFIX)
        if storage.has_pushed(statement):
            stored = storage.read(_name(statement))
            if (merged := _joined(statement, [path.read_bytes(), stored])) and merged != stored:
                write_file(path, merged)
                storage.write(_name(statement), path)


def gathered(workspace: Workspace, storage: Storage, statement: str, *places: Path) -> bytes | None:
    """Returns one envelope with every signature of a statement, from these files too."""
    elsewhere = [path.read_bytes() for path in places if path.is_file()]
    return _joined(statement, [*elsewhere, filed(workspace, statement), storage.read(_name(statement))])


def _name(statement: str) -> str:
    return f"{_FOLDER}/{statement}{SUFFIX}"


def _joined(statement: str, envelopes: Iterable[bytes | None]) -> bytes | None:
    opened = filter(None, map(_opened, filter(None, envelopes)))
    fitting = [envelope for signed, envelope in opened if signed == statement]
    signatures = {each["keyid"]: each for envelope in reversed(fitting) for each in envelope["signatures"]}
    return (
        write_json(fitting[0] | {"signatures": [signatures[key] for key in sorted(signatures)]}) if fitting else None
    )


def _opened(data: bytes) -> tuple[str, dict[str, Any]] | None:
    """Returns the id of the statement, and the envelope."""
    try:
        envelope = json.loads(data)
        has_keys = all(isinstance(each["keyid"], str) for each in envelope["signatures"])
        return (dvc_id(base64.b64decode(envelope["payload"])), envelope) if has_keys else None
    except (ValueError, KeyError, TypeError):
        return None
