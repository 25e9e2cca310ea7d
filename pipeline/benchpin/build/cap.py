"""Brings files under the size cap: a DB by table, where that is enough, and any other file in parts."""

from typing import Any

from benchpin.build.data_root import DataRoot
from benchpin.errors import BenchpinError, Mismatch
from benchpin.formats.v1 import StepRecord, in_parts
from benchpin.readers.json_format import write_json
from benchpin.readers.paths import check_file_stems
from benchpin.readers.values import pointer
from benchpin.runtime.places import Place
from benchpin.steps import File

RAISE_THE_CAP = "raise `max_file_bytes` in params.yaml"


def fit(path: str, file: File, cap: int, is_db: bool) -> tuple[dict[str, bytes], StepRecord | None]:
    """The files to store, and the step that it took, if any."""
    if len(file.data) <= cap:
        return {path: file.data}, None
    shards = shard(path, file.value, file.origin) if is_db else {}
    if shards and all(len(data) <= cap for data in shards.values()):
        return shards, StepRecord(name="shard", note=f"split by table into {len(shards)} files")
    if is_db:  # One record of that size is a fault in the data.
        _check_records(file.value, (), path, len(file.data), cap)
    parts = in_parts(path, file.data, cap)
    if path in parts:
        raise over_cap(path, len(file.data), cap)
    return parts, StepRecord(name="split", note=f"cut into {len(parts)} parts")


def shard(path: str, db: Any, origin: str) -> dict[str, bytes]:
    """A file for each table, in the DB's order, read back as the runtime will read them."""
    if not isinstance(db, dict):
        raise BenchpinError("the top level is not an object, so it has no tables", file=origin, fix="leave it whole")
    check_file_stems(db, "table", origin)
    shards = {f"{path.removesuffix('.json')}/{table}.json": write_json(records) for table, records in db.items()}
    if shards and DataRoot(shards).load_db(path) != db:
        raise Mismatch("the shards do not read back as the source", file=origin, fix="report this as a bug")
    return shards


def over_cap(path: str, size: int, cap: int) -> BenchpinError:
    cause = f"it has {size:,} bytes, over the cap of {cap:,}, and cannot be split"
    return BenchpinError(cause, file=path, fix=RAISE_THE_CAP)


def _check_records(collection: Any, place: Place, path: str, size: int, cap: int) -> None:
    """A record is an item of a list, or an object that holds values of its own below the top two levels."""
    members: Any = collection.items() if isinstance(collection, dict) else enumerate(collection)
    for key, member in members if isinstance(collection, dict | list) else []:
        if (record_size := len(write_json(member))) <= cap:
            continue
        holds_records = isinstance(member, dict) and (
            not place or all(isinstance(child, dict | list) for child in member.values())
        )
        if isinstance(key, str) and (holds_records or isinstance(member, list)):
            _check_records(member, (*place, key), path, size, cap)
            continue
        name = f" (id {member['id']!r})" if isinstance(member, dict) and "id" in member else ""
        cause = f"one record{name} has {record_size:,} of the file's {size:,} bytes, over the cap of {cap:,}"
        raise BenchpinError(cause, file=path, place=pointer((*place, key)), fix=RAISE_THE_CAP)
