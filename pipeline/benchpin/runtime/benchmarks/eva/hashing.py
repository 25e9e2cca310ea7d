"""Computes the DB hash that NeMo and EVA score with."""

import hashlib
import json
from typing import Any

_UNORDERED_LISTS = frozenset(
    {"standby_list", "notifications", "bookings", "system_accounts", "group_memberships", "asset_recoveries"}
)


def get_dict_hash(value: dict[str, Any]) -> str:
    """Returns EVA's and NeMo's hex SHA-256 of a DB. It ignores key order, the top `session`, and `1.0` for `1`."""
    text = json.dumps(as_hashed(value), sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(text.encode()).hexdigest()


def as_hashed(db: dict[str, Any]) -> dict[str, Any]:
    return {key: _normalized(table, key) for key, table in db.items() if key != "session"}


def _normalized(value: Any, key: object = None) -> Any:
    if isinstance(value, dict):
        return {name: _normalized(item, name) for name, item in value.items()}
    if isinstance(value, list):
        items = [_normalized(item) for item in value]
        if key in _UNORDERED_LISTS:
            items.sort(key=lambda item: json.dumps(item, sort_keys=True, default=str))
        return items
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, str) and value.strip().lower() in ("none", "null"):
        return None
    return value
