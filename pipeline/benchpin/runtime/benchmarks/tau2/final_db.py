"""Checks a run's final DB. Where the log, the DBs and our replay contradict each other, it gives no verdict."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from ...logs import Call
from ...places import ABSENT, Place, changes, dotted, members
from ...scoring import Check, Run, db_check, unlike_the_seed
from ...shapes import ShapeError
from .airline import AIRLINE
from .model import Answer, Changes, disagreement, with_changes, writes
from .nemo import other_charge, unlisted_writes, without_the_last_pair_bug
from .retail import RETAIL

Db = dict[str, Any]

_TOLERANCE = 1e-6
_SEARCHES = ("KB_search", "grep", "shell", "rewrite_context")  # Banking's agent reads its documents with these.
_UNLOCK = "unlock_discoverable_agent_tool"  # It decides whether later calls work, and leaves no trace in the DB.
_LACKS_THE_BUG = (
    "`db` gives each swapped item its own variant's price, as NeMo's tool does, but tau2 gives all the last one's; "
    "give the log without `db`"
)


def check_by_answer(answer: Answer, run: Run) -> Check:
    """Judges the replay of the log, or the harness's own DB, by the answer key."""
    for label, db in (("db", run.db), ("expected_db", run.expected_db)):
        if db is not None and (doubt := unlike_the_seed(label, db, answer.seed)):
            return _undecided(doubt)
    if run.expected_db is not None and not (same := _compare(answer.seed, answer.changes, run.expected_db)).verdict:
        return _undecided(f"`expected_db` is not what the gold actions give in tau2: {same.reason}")
    if run.calls is None:
        if run.db is None:
            return _undecided("it needs the log, as `messages` or `tool_calls`, or else `db`")
        return _compare(answer.seed, answer.changes, run.db)
    if unlisted := unlisted_writes(answer.world, run.calls, run.beside_summary or []):
        return _undecided(f"the conversation has a call of {unlisted[0]} that NeMo's response lacks")
    try:
        replay = answer.world.replay(answer.seed, run.calls)
    except ShapeError as error:
        return _undecided(f"the calls cannot be replayed, since in the seed DB {error}")
    if doubt := disagreement(answer.world, run.calls, replay) or other_charge(answer, run.calls, replay):
        return _undecided(doubt)
    if run.db is None:
        return db_check("DB", differences_from(answer, replay.changes))
    if not (same := _compare(answer.seed, replay.changes, run.db)).verdict:
        return _undecided(f"`db` is not what the log's calls give in tau2: {same.reason}")
    return same if replay.changes == answer.changes else _compare(answer.seed, answer.changes, run.db)


def check_by_expected_db(gold: list[Call], seed: Db, run: Run) -> Check:
    """Compares two DBs from the harness's own tools by the text that tau2 hashes, in which `50.0` is not `50`."""
    if run.db is None or run.expected_db is None:
        return _undecided("the release has no answer key for this task, so it needs `db` and `expected_db`")
    if doubt := unlike_the_seed("db", run.db, seed) or unlike_the_seed("expected_db", run.expected_db, seed):
        return _undecided(doubt)
    gold_writes = _writes_among(gold)
    wanted = [call.name for call in gold_writes if call.name != _UNLOCK]
    if wanted and _first_write(seed, run.expected_db) is None:
        return _undecided(f"`expected_db` is still the seed, so it lacks the gold's {wanted[0]}")
    check = db_check("DB", changes(run.expected_db, run.db, alike=_hash_alike, into_lists=True))
    if run.calls is None:
        return check
    made = _writes_among(run.calls)
    written = _first_write(seed, run.db)
    if written and not made:
        return _undecided(f"`db` has a write at {dotted(written)}, but the log has no call that writes")
    if not written and (worked := [call.name for call in made if call.outcome == "worked" and call.name != _UNLOCK]):
        return _undecided(f"the log shows {worked[0]} succeeding, but `db` is still the seed")
    if not check.verdict and len(made) == len(gold_writes) and all(map(_is_the_same_call, made, gold_writes)):
        return _undecided(f"the log has the gold's own writes, but `db` is not `expected_db`: {check.reason}")
    return check


def differences_from(answer: Answer, found: Changes) -> Iterator[tuple[Place, Any, Any]]:
    """Yields where a replay's DB does not hash as the answer's does."""

    def dumped(changed: Changes, table: str, key: str) -> Any:
        record = changed.get(table, {}).get(key) or answer.seed[table].get(key)
        return ABSENT if record is None else answer.world.as_hashed(table, record)

    for place in {(table, key): None for each in (answer.changes, found) for table in each for key in each[table]}:
        yield from changes(
            dumped(answer.changes, *place),
            dumped(found, *place),
            place=place,
            alike=lambda old, new: repr(old) == repr(new),  # To the hash, 0.0 is not -0.0.
            into_lists=True,
        )


def _undecided(reason: str) -> Check:
    return Check("DB", None, reason)


def _compare(seed: Db, expected: Changes, db: Db) -> Check:
    """Compares a harness's DB with one of ours. It is undecided if tau2's bug is all that tells them apart."""
    check = db_check("DB", _real_differences(with_changes(seed, expected), db))
    if not check.verdict and (mended := without_the_last_pair_bug(seed, expected)) != expected:
        return check if any(_real_differences(with_changes(seed, mended), db)) else _undecided(_LACKS_THE_BUG)
    return check


def _real_differences(ours: Db, theirs: Db) -> Iterator[tuple[Place, Any, Any]]:
    """An absent key is null, and amounts may differ by float error."""

    def alike(old: Any, new: Any) -> bool:
        if type(old) in (int, float) and type(new) in (int, float):
            return bool(old == new or old - _TOLERANCE <= new <= old + _TOLERANCE)
        return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)

    for place, old, new in changes(ours, theirs, alike=alike, into_lists=True):
        if isinstance(place[-1], int) or not all(value is None or value is ABSENT for value in (old, new)):
            yield place, old, new


def _hash_alike(old: Any, new: Any) -> bool:
    if old is ABSENT or new is ABSENT:
        return False
    return json.dumps(old, sort_keys=True, default=str) == json.dumps(new, sort_keys=True, default=str)


def _writes_among(calls: list[Call]) -> list[Call]:
    return [call for call in calls if writes(call.name) and not call.name.startswith(_SEARCHES)]


def _is_the_same_call(call: Call, gold: Call) -> bool:
    is_alike = call.name == gold.name and _hash_alike(call.arguments, gold.arguments)
    return is_alike and call.requestor in (None, gold.requestor) and call.outcome in (None, "worked")


def _first_write(seed: Db, db: Db) -> Place | None:
    """Returns where a DB first differs from the seed, besides the empty tables that tau2's dump adds."""
    return next((place for place, _, new in _real_differences(seed, db) if not _is_blank(new)), None)


def _is_blank(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(_is_blank(member) for _, member in members(value))
    return value is None or value is ABSENT or value == ""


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
