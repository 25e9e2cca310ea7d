"""Loading a release's files, and handing a DB from a scenario to a bot."""

import os
import re
from collections.abc import MutableMapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from .errors import MissingFileError
from .store import MANIFEST, Store, get_eval_data_root, open_store

FRAME_BYTES = 1_000_000
"""What one WebSocket frame holds. A larger DB sent inline closes the connection."""


def load_db_artifact(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A fresh copy of the DB at `path`, from one file, shards or parts.

    The path is absolute, or relative to the data root. `.json` is optional.
    """
    store, name = _located(path)
    try:
        return store.load_db(name)
    except MissingFileError as error:
        cause = f"there is no whole DB at {store.root / name}; the data root is {get_eval_data_root()}"
        raise MissingFileError(f"{cause} ({error})") from None


def load_data(path: str | os.PathLike[str]) -> Any:
    """A fresh value of the JSON file at `path`, or the list of records of a JSON Lines file.

    The path is absolute, or relative to the data root. The file is checked against the manifest, and joined if it
    is stored in shards or parts.
    """
    store, name = _located(path)
    if not name.lower().endswith((".json", ".jsonl")):
        raise ValueError(f"{name} is not a .json or .jsonl file")
    is_sharded = name.endswith(".json") and not store.exists(name)
    return store.load_db(name) if is_sharded else store.load(name)


def resolve_shared_state(state: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    """The bot's side of seeding: turns the state's `db_path` into `db`, in place, and gives the state.

    A second call changes nothing.
    """
    if "db_path" in state and "db" not in state:
        state["db"] = patched(load_db_artifact(state["db_path"]), state.get("db_patch") or {})
    state.pop("db_path", None)
    state.pop("db_patch", None)
    return state


def patched(db: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    """A DB with a scenario's own records laid over it. Objects merge; anything else is replaced."""
    merged = dict(db)
    for key, value in patch.items():
        both_objects = isinstance(value, dict) and isinstance(db.get(key), dict)
        merged[key] = patched(db[key], value) if both_objects else deepcopy(value)
    return merged


def _located(path: str | os.PathLike[str]) -> tuple[Store, str]:
    """A file of another release answers to that release's manifest."""
    root = Path(os.path.normpath(get_eval_data_root()))
    target = Path(os.path.normpath(root / path))
    if target.is_relative_to(root) and _is_release(root):
        home = root
    else:
        homes = (folder for folder in target.parents if folder == root or _is_release(folder))
        home = next(homes, Path(target.anchor))
    return open_store(home), target.relative_to(home).as_posix()


def _is_release(folder: Path) -> bool:
    try:
        with (folder / MANIFEST).open("rb") as manifest:
            head = manifest.read(300)
    except OSError:
        return False
    return re.search(rb'(?s)"format_version": \d+,.*("builder": "benchpin|"parts": )', head) is not None
