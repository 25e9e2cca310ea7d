"""Converts Parquet to JSON Lines, and names the class labels of a hub data set."""

import hashlib
import io
import json
import math
import re
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Any

from benchpin.errors import BenchpinError, counted, some
from benchpin.readers import limits, suffix_of
from benchpin.readers.cards import classes_in_card, classes_in_parquet
from benchpin.readers.values import as_json
from benchpin.runtime.places import ABSENT, child
from benchpin.steps.base import Context, File, Result, step
from benchpin.steps.convert import Rows

_ROWS_AT_A_TIME = 64
STORED_FILE = "file"
"""The key under which a record names the file that holds what were its bytes."""


@step("parquet")
def parquet(file: File, context: Context) -> Result:
    import pyarrow.parquet

    try:
        source = pyarrow.parquet.ParquetFile(io.BytesIO(file.data))
        _check_size(source, file.origin)
        table = source.read(use_threads=False)
        records = table.to_pylist()
    except MemoryError:  # Arrow's own is an ArrowException too.
        raise
    except (pyarrow.ArrowException, OSError) as error:
        raise BenchpinError(f"not valid Parquet: {error}", file=file.origin, fix="narrow `from`") from None
    stored: dict[str, bytes] = {}
    rows = Rows(file, as_json(_for_json(records, stored), file.origin))
    rows.classes = classes_in_parquet(table.schema.metadata or {})
    folder = PurePosixPath(file.name).with_suffix("")
    files = [File(f"{folder}/{name}", data, file.origin) for name, data in stored.items()]
    note = f"converted {counted(len(records), 'Parquet row')}"
    return Result(
        [rows, *files], f"{note}, and stored their bytes as {counted(len(files), 'file')}" if files else note
    )


def _check_size(source: Any, origin: str) -> None:
    """Parquet stores a repeated value once, so its own figures may be too low. Then it is measured in small parts."""
    groups = [source.metadata.row_group(at) for at in range(source.num_row_groups)]
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    limits.check_expansion(sum(max(each.total_uncompressed_size, each.num_values) for each in chunks), origin)
    columns = (column for batch in source.iter_batches(_ROWS_AT_A_TIME, use_threads=False) for column in batch.columns)
    unpacked = (column.dictionary_decode() if hasattr(column, "dictionary") else column for column in columns)
    for size in accumulate(column.nbytes for column in unpacked):
        limits.check_expansion(size, origin)


def _for_json(value: Any, stored: dict[str, bytes]) -> Any:
    """Replaces NaN, and moves all bytes into `stored`. A digest names each, so that it stays when rows move."""
    if isinstance(value, float) and not math.isfinite(value):  # pandas writes NaN for an empty cell.
        return None if math.isnan(value) else json.dumps(value)
    if isinstance(value, bytes):
        value = {"bytes": value}
    if isinstance(value, list | tuple):
        return [_for_json(item, stored) for item in value]
    if not isinstance(value, dict):
        return value
    if not isinstance(value.get("bytes"), bytes) or STORED_FILE in value:
        return {key: _for_json(member, stored) for key, member in value.items()}
    suffix = re.search(r"\.[a-z0-9]{1,5}$", str(value.get("path")).lower())
    name = hashlib.sha256(value["bytes"]).hexdigest()[:32] + (suffix[0] if suffix else ".bin")
    stored[name] = value["bytes"]
    return {STORED_FILE: name} | {key: _for_json(member, stored) for key, member in value.items() if key != "bytes"}


@step("name-labels")
def name_labels(file: File, context: Context, config: str = "") -> Result:
    """The names come from the pinned files at each build, so that they follow if upstream numbers its classes anew."""
    if suffix_of(file.name) not in (".json", ".jsonl"):
        return Result([file], "left it as it is")
    classes = classes_of(file, [card.data for card in context.extras.get("card", [])], config)
    if not (classes and isinstance(file.value, list)):
        fix = "give the data set's card under `with: {card: README.md}`, and its `config`; or remove the step"
        raise BenchpinError("nothing names the classes of its rows", file=file.origin, fix=fix)

    def named(label: Any, names: list[str]) -> Any:
        if isinstance(label, list):
            return [named(item, names) for item in label]
        is_number = type(label) is int or (isinstance(label, str) and label not in names)
        return names[int(label)] if is_number and str(label).isdecimal() and int(label) < len(names) else label

    rows = Rows(file, [])
    for record in file.value:
        labels = {key: named(record[key], names) for key, names in classes.items() if child(record, key) is not ABSENT}
        rows.value.append(record | labels if labels else record)
    rows.name = file.name
    rows.classes = classes
    return Result([rows], f"put the name of each class for its number in {some(classes)}")


def classes_of(file: File, cards: list[bytes], config: str) -> dict[str, list[str]]:
    """Returns the names of the classes, by column. A card has the last word, as it has for `datasets`."""
    classes = dict(file.classes) if isinstance(file, Rows) else {}
    for card in cards:
        classes |= classes_in_card(card, config)
    return classes


STEPS = [parquet, name_labels]
