"""Reads gzip within the limit for one file."""

import gzip
import io
import zlib

from benchpin.errors import BadData
from benchpin.readers import limits


def read_gzip(data: bytes, file: str) -> bytes:
    """Measures the content before it returns it, so that a small file cannot fill the memory."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            limits.check_expansion(stream.seek(limits.FILE_BYTES + 1), file)
            stream.seek(0)
            return stream.read()
    except (OSError, EOFError, zlib.error) as error:
        raise BadData(f"not valid gzip: {error}", file=file) from None
