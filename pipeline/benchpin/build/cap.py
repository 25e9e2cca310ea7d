"""Brings files under the size cap: a DB by table, where that is enough, and any other file in parts."""

from typing import Any

from benchpin.build.data_root import DataRoot
from benchpin.errors import BenchpinError, Mismatch
from benchpin.formats.manifest import StepRecord
from benchpin.formats.packing import in_parts
from benchpin.readers.json_format import write_json
from benchpin.readers.paths import check_file_stems
from benchpin.readers.values import pointer
from benchpin.runtime.places import Place, members
from benchpin.steps import File

RAISE_THE_CAP = "raise `max_file_bytes` in params.yaml"


def fit(path: str, file: File, cap: int, *, is_db: bool) -> tuple[dict[str, bytes], StepRecord | None]:
    """Returns the files to store, and the step that brought them under the cap, if one was needed."""
    if len(file.data) <= cap:
        return {path: file.data}, None
    shards = shard(path, file.value, file.origin) if is_db else {}
    if shards and all(len(data) <= cap for data in shards.values()):
        return shards, StepRecord(name="shard", note=f"split by table into {len(shards)} files")
    if is_db:
        _check_record_sizes(file.value, (), path, len(file.data), cap)
    parts = in_parts(path, file.data, cap)
    if path in parts:
        raise over_cap(path, len(file.data), cap)
    return parts, StepRecord(name="split", note=f"cut into {len(parts)} parts")


def shard(path: str, db: Any, origin: str) -> dict[str, bytes]:
    """Returns a file for each table, in the DB's order, and checks that the runtime reads them back as the DB."""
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


def _check_record_sizes(collection: Any, place: Place, path: str, size: int, cap: int) -> None:
    """Checks that no single record of a DB is over the cap, which would be a fault in the data."""
    for key, member in members(collection):
        record_size = len(write_json(member))
        if record_size <= cap:
            continue
        if isinstance(collection, dict) and _holds_records(member, is_table=not place):
            _check_record_sizes(member, (*place, key), path, size, cap)
            continue
        name = f" (id {member['id']!r})" if isinstance(member, dict) and "id" in member else ""
        cause = f"one record{name} has {record_size:,} of the file's {size:,} bytes, over the cap of {cap:,}"
        raise BenchpinError(cause, file=path, place=pointer((*place, key)), fix=RAISE_THE_CAP)


def _holds_records(value: Any, *, is_table: bool) -> bool:
    """Tells a collection from a record. Below the tables, an object with scalars of its own is a record."""
    if isinstance(value, dict):
        return is_table or all(isinstance(child, dict | list) for child in value.values())
    return isinstance(value, list)
