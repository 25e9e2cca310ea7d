"""EVA passes a run whose session and DB are both as expected."""

from collections.abc import Iterator
from typing import Any

from ...places import ABSENT, changes
from ...scoring import Check, db_check
from .hashing import as_hashed, get_dict_hash


def undecided(reason: str) -> Iterator[Check]:
    return (Check(name, None, reason) for name in ("SESSION", "DB"))


def checks(expected: dict[str, Any], db: dict[str, Any]) -> Iterator[Check]:
    wanted = _session(expected)
    found = _session(db)
    wrong = (key for key, value in wanted.items() if _lowercased(value) != _lowercased(found.get(key)))
    yield db_check("SESSION", ((("session", key), wanted[key], found.get(key, ABSENT)) for key in wrong))
    # The hash decides. Unlike a comparison of values, it takes a date object to equal its text.
    if get_dict_hash(db) == get_dict_hash(expected):
        yield Check("DB", True, "it has the expected hash")
    else:
        described = db_check("DB", changes(as_hashed(expected), as_hashed(db), into_lists=True))
        yield Check("DB", False, "it has another hash" if described.verdict else described.reason)


def _session(db: dict[str, Any]) -> dict[str, Any]:
    return db["session"] if isinstance(db.get("session"), dict) else {}


def _lowercased(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value
