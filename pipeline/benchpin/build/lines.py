"""Takes the lines that a recipe leaves out from a file's text, and never from bytes that only look like lines."""

import gzip

from benchpin.errors import BenchpinError
from benchpin.readers.gzip_format import read_gzip
from benchpin.readers.text import UTF16_MARKS, as_utf8

_GZIP_ZIP_OR_PARQUET = (b"\x1f\x8b", b"PK\x03\x04", b"PAR1")


def without_lines(data: bytes, numbers: set[int], origin: str, *, is_zipped: bool = False) -> bytes:
    """Blanks these lines, so that every other line keeps its number. Gzip stays gzip, for the step that follows."""
    if is_zipped:
        return gzip.compress(without_lines(read_gzip(data, origin), numbers, origin), compresslevel=0)
    if data.startswith(_GZIP_ZIP_OR_PARQUET):
        fix = "leave out a `record` instead; or, for gzip, make `gunzip` the first step"
        raise BenchpinError("it is not text, so it has no lines to leave out", file=origin, fix=fix)
    if data.startswith(UTF16_MARKS):
        data = as_utf8(data, origin)
    lines = data.splitlines(keepends=True)
    if max(numbers) > len(lines):
        raise BenchpinError(f"it has no line {max(numbers)} to leave out", file=origin, fix="correct `leave_out`")
    return b"".join(b"\n" if number in numbers else line for number, line in enumerate(lines, 1))
