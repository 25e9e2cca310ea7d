"""Reads gzip within the limit for one file."""

import gzip
import io
import zlib

from benchpin.errors import BadData, BenchpinError
from benchpin.readers import limits


def read_gzip(data: bytes, file: str) -> bytes:
    """Measures the content before it returns it, so that a small file cannot fill the memory."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            size = stream.seek(limits.FILE_BYTES + 1)
            if size > limits.FILE_BYTES:
                cause = f"it expands past the limit of {limits.FILE_BYTES:,} bytes for one file"
                raise BenchpinError(cause, file=file, fix="split it at its source, or leave it out")
            stream.seek(0)
            return stream.read()
    except (OSError, EOFError, zlib.error) as error:
        raise BadData(f"not valid gzip: {error}", file=file) from None
