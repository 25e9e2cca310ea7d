"""Loads a release's files, and passes a DB from a scenario to a bot."""

import os
import re
from collections.abc import MutableMapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from .errors import MissingFileError
from .store import MANIFEST, Store, get_eval_data_root, open_store

FRAME_BYTES = 1_000_000
"""One WebSocket frame holds this much. A larger DB sent inline closes the connection."""


def load_db_artifact(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Returns a fresh copy of the DB at `path`, from one file, shards or parts.

    The path is absolute, or relative to the data root. `.json` is optional.
    """
    store, name = _locate(path)
    try:
        return store.load_db(name)
    except MissingFileError as error:
        cause = f"there is no whole DB at {store.root / name}; the data root is {get_eval_data_root()}"
        raise MissingFileError(f"{cause} ({error})") from None


def load_data(path: str | os.PathLike[str]) -> Any:
    """Returns a fresh value of the JSON file at `path`, or the list of records of a JSON Lines file.

    The path is absolute, or relative to the data root. The file is checked against the manifest, and joined if it
    is stored in shards or parts.
    """
    store, name = _locate(path)
    if not name.lower().endswith((".json", ".jsonl")):
        raise ValueError(f"{name} is not a .json or .jsonl file")
    is_sharded = name.endswith(".json") and not store.exists(name)
    return store.load_db(name) if is_sharded else store.load(name)


def resolve_shared_state(state: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    """Turns the state's `db_path` into `db`, in place, and returns the state. This is the bot's side of seeding.

    A second call changes nothing.
    """
    if "db_path" in state and "db" not in state:
        state["db"] = patched(load_db_artifact(state["db_path"]), state.get("db_patch") or {})
    state.pop("db_path", None)
    state.pop("db_patch", None)
    return state


def patched(db: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    """Returns a DB with a scenario's own records applied to it. Objects merge; anything else is replaced."""
    merged = dict(db)
    for key, value in patch.items():
        both_objects = isinstance(value, dict) and isinstance(db.get(key), dict)
        merged[key] = patched(db[key], value) if both_objects else deepcopy(value)
    return merged


def _locate(path: str | os.PathLike[str]) -> tuple[Store, str]:
    """Returns a file's store and its name there. A file of another release is checked by that release's manifest."""
    root = Path(os.path.normpath(get_eval_data_root()))
    target = Path(os.path.normpath(root / path))
    if target.is_relative_to(root) and _is_release(root):
        store_root = root
    else:
        candidate_roots = (folder for folder in target.parents if folder == root or _is_release(folder))
        store_root = next(candidate_roots, Path(target.anchor))
    return open_store(store_root), target.relative_to(store_root).as_posix()


def _is_release(folder: Path) -> bool:
    try:
        with (folder / MANIFEST).open("rb") as manifest:
            head = manifest.read(300)
    except OSError:
        return False
    return re.search(rb'(?s)"format_version": \d+,.*("builder": "benchpin|"parts": )', head) is not None
