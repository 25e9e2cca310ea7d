"""Loading DBs, and handing them from a scenario to a bot."""

import os
import re
from collections.abc import MutableMapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from .store import MANIFEST, get_eval_data_root, open_store

FRAME_BYTES = 1_000_000
"""What one WebSocket frame holds. A larger DB sent inline closes the connection."""


def load_db_artifact(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A fresh copy of a DB, from one file, shards or parts. The path may be absolute, and `.json` is optional."""
    root = Path(os.path.normpath(get_eval_data_root()))
    target = Path(os.path.normpath(root / path))
    # A DB of another release answers to that release's manifest.
    homes = (folder for folder in target.parents if folder == root or _is_release(folder))
    home = next(homes, Path(target.anchor))
    try:
        return open_store(home).load_db(target.relative_to(home).as_posix())
    except FileNotFoundError:
        raise FileNotFoundError(f"there is no DB at {target}; the data root is {root} (EVAL_DATA_ROOT)") from None


def _is_release(folder: Path) -> bool:
    try:
        with (folder / MANIFEST).open("rb") as manifest:
            return (
                re.search(rb'"format_version": \d+,\s+"(name": "eval-fixtures|sha256)"', manifest.read(99)) is not None
            )
    except OSError:
        return False


def resolve_shared_state(state: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    """The bot's side of seeding: turns `db_path` into `db`, in place. A second call changes nothing."""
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
