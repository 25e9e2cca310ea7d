"""The DB hash that NeMo and EVA score with."""

import hashlib
import json
from typing import Any

_UNORDERED_LISTS = frozenset(
    {"standby_list", "notifications", "bookings", "system_accounts", "group_memberships", "asset_recoveries"}
)


def get_dict_hash(value: dict[str, Any]) -> str:
    """SHA-256 of a DB, blind to key order, to the top-level `session`, and to `1.0` against `1`."""
    scored = _normalized({key: item for key, item in value.items() if key != "session"})
    return hashlib.sha256(json.dumps(scored, sort_keys=True, separators=(",", ":"), default=str).encode()).hexdigest()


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
