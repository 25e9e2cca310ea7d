"""Takes the lines that a recipe leaves out from a file's text, and never from bytes that only look like lines."""

import gzip

from benchpin.errors import BenchpinError
from benchpin.readers.gzip_format import read_gzip
from benchpin.readers.json_format import read_json_lines
from benchpin.readers.text import UTF16_MARKS, as_utf8

_GZIP_ZIP_OR_PARQUET = (b"\x1f\x8b", b"PK\x03\x04", b"PAR1")


def gzip_without_lines(data: bytes, numbers: set[int], name: str, origin: str) -> bytes:
    """Returns gzip again, for the step that follows."""
    text = without_lines(read_gzip(data, origin), numbers, origin)
    if name.lower().endswith(".jsonl.gz"):  # It ships as text, so the blanks go once any other fault has its number.
        read_json_lines(text, origin)
        text = b"".join(line for at, line in enumerate(text.splitlines(keepends=True), 1) if at not in numbers)
    return gzip.compress(text, compresslevel=0)


def without_lines(data: bytes, numbers: set[int], origin: str) -> bytes:
    """Blanks these lines, so that every other line keeps its number."""
    if data.startswith(_GZIP_ZIP_OR_PARQUET):
        fix = "leave out a `record` instead; or, for gzip, make `gunzip` the first step"
        raise BenchpinError("it is not text, so it has no lines to leave out", file=origin, fix=fix)
    if data.startswith(UTF16_MARKS):
        data = as_utf8(data, origin)
    lines = data.splitlines(keepends=True)
    if max(numbers) > len(lines):
        raise BenchpinError(f"it has no line {max(numbers)} to leave out", file=origin, fix="correct `leave_out`")
    return b"".join(b"\n" if number in numbers else line for number, line in enumerate(lines, 1))
