"""Bounds on input: far above real data, and low enough to refuse a runaway file quickly."""

import gc
import gzip
import io
import zlib
from typing import Any

from benchpin.errors import BadData, BenchpinError

FILE_BYTES = 1_000_000_000
MEMBER_BYTES = 250_000_000
RELEASE_BYTES = 1_000_000_000
MEMBERS = 100_000
DEPTH = 100
YAML_ALIAS_NODES = 100_000


def check_size(size: int, file: object) -> None:
    if size > FILE_BYTES:
        raise BenchpinError(
            f"it has {size:,} bytes, over the limit of {FILE_BYTES:,} for one file",
            file=file,
            fix="split it at its source, or leave it out",
        )


def check_expansion(size: int, file: object) -> None:
    if size > FILE_BYTES:
        cause = f"it expands past the limit of {FILE_BYTES:,} bytes for one file"
        raise BenchpinError(cause, file=file, fix="split it at its source, or leave it out")


def too_deep(file: str, place: str = "") -> BenchpinError:
    return BenchpinError(f"nesting is deeper than the limit of {DEPTH}", file=file, place=place, fix="flatten it")


def check_depth(value: Any, file: str, place: str = "") -> None:
    if is_too_deep([value]):
        raise too_deep(file, place)


def is_too_deep(level: list[Any]) -> bool:
    for _ in range(DEPTH):
        level = gc.get_referents(*level)  # The children of every dict and list, at the speed of C.
        if not level:
            return False
    return any(isinstance(item, dict | list) for item in level)


def read_gzip(data: bytes, file: str) -> bytes:
    """Measures the content before it returns it, so that a small file cannot fill the memory."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            check_expansion(stream.seek(FILE_BYTES + 1), file)
            stream.seek(0)
            return stream.read()
    except (OSError, EOFError, zlib.error) as error:
        raise BadData(f"not valid gzip: {error}", file=file) from None
