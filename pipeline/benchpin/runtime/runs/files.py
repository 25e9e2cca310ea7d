"""Reads a file of runs, up to a limit."""

import gzip
import zlib
from pathlib import Path

from ..errors import BadRun

MOST_BYTES = 500_000_000
"""A file is parsed whole, which takes several times its size in memory."""
SPLIT_IT = "split the runs over several files and name them all, or have tau2 save them as a folder"
_CHUNK_BYTES = 1 << 20


def read_bytes(path: Path) -> bytearray:
    """Returns the file's content, unpacked if it is gzipped."""
    data = bytearray()
    try:
        size = path.stat().st_size
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while size <= MOST_BYTES and (chunk := file.read(_CHUNK_BYTES)):
                data += chunk
                size = len(data)
    except (OSError, EOFError, zlib.error) as error:
        fix = "name a JSON Lines file of runs, a results file of tau2's, or the folder of its results.json"
        raise BadRun(path, getattr(error, "strerror", None) or error, fix) from None
    if size > MOST_BYTES:
        raise BadRun(path, f"it holds more than {MOST_BYTES // 10**6} MB, which is the limit for one file", SPLIT_IT)
    return data
