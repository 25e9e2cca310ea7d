"""Takes the lines that a recipe leaves out from a file's text, and never from bytes that only look like lines."""

import gzip

from benchpin.build.plan import BuildPlan
from benchpin.build.positions import lines_to_leave_out
from benchpin.errors import BenchpinError
from benchpin.readers.gzip_format import read_gzip
from benchpin.readers.json_format import read_json_lines
from benchpin.readers.text import UTF16_MARKS, as_utf8
from benchpin.steps import File

_GZIP_ZIP_OR_PARQUET = (b"\x1f\x8b", b"PK\x03\x04", b"PAR1")


def _lines_in(data: bytes, origin: str, *, is_zipped: bool) -> list[bytes]:
    if is_zipped:
        data = read_gzip(data, origin)
    if data.startswith(_GZIP_ZIP_OR_PARQUET):
        fix = "leave out a `record` instead; or, for gzip, make `gunzip` the first step"
        raise BenchpinError("it is not text, so it has no lines to leave out", file=origin, fix=fix)
    return (as_utf8(data, origin) if data.startswith(UTF16_MARKS) else data).splitlines(keepends=True)


def without_lines(plan: BuildPlan, path: str, file: File, *, is_zipped: bool) -> tuple[bytes, set[int]]:
    """Returns the data and the lines that went. They are blanked, so that every other line keeps its number."""
    lines = _lines_in(file.data, file.origin, is_zipped=is_zipped)
    numbers = lines_to_leave_out(plan, path, lines)
    text = b"".join(b"\n" if number in numbers else line for number, line in enumerate(lines, 1))
    if is_zipped and file.name.lower().endswith(".jsonl.gz"):  # The blanks go, once any other fault has its number.
        read_json_lines(text, file.origin)
        text = b"".join(line for number, line in enumerate(lines, 1) if number not in numbers)
    return gzip.compress(text, compresslevel=0) if is_zipped else text, numbers
