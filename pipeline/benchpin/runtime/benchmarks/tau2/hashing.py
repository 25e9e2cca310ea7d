"""Computes the hash that tau2 compares DBs by."""

import hashlib
import json
from typing import Any

from .airline import AIRLINE
from .retail import RETAIL

_TELECOM_TIMES = {"customers": ("created_at",), "devices": ("activation_date", "last_esim_transfer_date")}


def get_tau2_hash(db: dict[str, Any]) -> str:
    """Returns tau2's SHA-256 of a DB, in hex.

    An airline, retail or telecom DB is first brought to the form in which tau2's models dump it. Any other is hashed
    as it is.
    """
    return hashlib.sha256(json.dumps(_dumped(db), sort_keys=True, default=str).encode()).hexdigest()


def _dumped(db: dict[str, Any]) -> dict[str, Any]:
    for world in (AIRLINE, RETAIL):
        if db.keys() == world.shape.__annotations__.keys():
            return {table: {key: world.dump(table, row) for key, row in rows.items()} for table, rows in db.items()}
    if db.keys() >= {"lines", *_TELECOM_TIMES}:
        return db | {
            table: [_with_dumped_times(row, keys) for row in db[table]] for table, keys in _TELECOM_TIMES.items()
        }
    return db


def _with_dumped_times(row: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return row | {key: str(row[key]).replace("T", " ") for key in keys if row.get(key)}
