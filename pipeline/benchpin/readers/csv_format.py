"""CSV and TSV, as scripts and spreadsheets save them. Every cell stays text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from benchpin.errors import BadData, BenchpinError
from benchpin.readers import limits
from benchpin.readers.text import read_text

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 3
_DELIMITER_FIX = 'name it in the recipe: `steps: [{csv: {delimiter: ";"}}]`'
_TITLE_FIX = "if this line is a title, leave it out with `leave_out: [{file: ..., line: ..., reason: ...}]`"


class _Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    """Holds a file's records, and the text that stood above its header."""

    records: list[dict[str, str]]
    title: str


class DuplicateColumn(BenchpinError):
    """Two cells of the header are the same, which may mean that the first row is no header."""


def read_csv(data: bytes, file: str, delimiter: str = "", columns: Sequence[str] = ()) -> Table:
    """Reads a table, and guesses the delimiter if none is given. `columns` stand in for a missing header."""
    text = read_text(data, file)
    if hint := re.match(r"(?i)sep=(.)(?=[\r\n])", text):  # Excel names the delimiter this way.
        delimiter = hint[1]
        text = text[hint.end() :]
    if len(delimiter) > 1:
        raise BenchpinError("a delimiter is one character", file=file, fix=_DELIMITER_FIX)
    delimiter = delimiter or _guess_delimiter(text, file)
    try:
        rows = _rows(text, delimiter, file)
    except BenchpinError:
        if delimiter != "\t":
            raise
        # No spreadsheet wrote it, and in plain TSV a quote is text like any other.
        rows = _rows(text, delimiter, file, has_quoting=False)
    if not rows:
        raise BadData("the file is empty", file=file)
    if columns:
        return Table(_records(_Row(0, list(columns)), rows, file), "")
    start = _header_position(rows)
    later_names = rows[start].cells[1:]
    if later_names and all(name.startswith(" ") for name in later_names):
        rows = _rows(text, delimiter, file, is_spaced=True)  # It was typed with a space after each delimiter.
    title = " ".join(cell for row in rows[:start] for cell in _filled(row.cells))
    return Table(_records(rows[start], rows[start + 1 :], file), title)


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _header_position(rows: list[_Row]) -> int:
    """Finds the first row with several cells. If only the last row has several, its delimiter is a stray one."""
    return next((position for position, row in enumerate(rows[:-1]) if len(_filled(row.cells)) > 1), 0)


def _rows(
    text: str, delimiter: str, file: str, most: int | None = None, *, is_spaced: bool = False, has_quoting: bool = True
) -> list[_Row]:
    """Returns the rows that are not empty."""
    csv.field_size_limit(limits.FILE_BYTES)
    stream = io.StringIO(text, newline=None)
    line = 1
    quote = '"' if has_quoting else None
    reader = csv.reader(stream, delimiter=delimiter, quotechar=quote, strict=True, skipinitialspace=is_spaced)
    rows: list[_Row] = []
    try:
        for cells in reader:
            if _filled(cells):
                rows.append(_Row(line, cells))
            if len(rows) == most:
                break
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadData(f"not valid CSV: {error}", file=file, place=f"line {line}") from None
    return rows


def _guess_delimiter(text: str, file: str) -> str:
    """Returns the delimiter that cuts the most rows into the same number of cells."""
    agreeing: dict[str, int] = {}
    for candidate in _DELIMITERS:
        try:
            rows = _rows(text, candidate, file, _SAMPLE_ROWS)
        except BenchpinError:
            continue
        rows_by_width = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        count = max(rows_by_width.values(), default=0)
        is_majority = count > (len(rows) - _MOST_TITLE_ROWS) / 2
        if is_majority and count > 1:
            agreeing[candidate] = count
    best = [candidate for candidate, count in agreeing.items() if count == max(agreeing.values())]
    if len(best) > 1:
        raise BenchpinError(f"its delimiter could be {' or '.join(map(repr, best))}", file=file, fix=_DELIMITER_FIX)
    return best[0] if best else ","


def _records(header: _Row, body: list[_Row], file: str) -> list[dict[str, str]]:
    """Pairs each row's cells with the header's names. A header on line 0 comes from the recipe's `columns`."""
    names = [name.strip() for name in header.cells]
    width = max(position for position, name in enumerate(names) if name) + 1
    for row in body:
        if len(row.cells) < width or _filled(row.cells[width:]):
            named_by = f"the header on line {header.line}" if header.line else "`columns`"
            cause = f"it has {len(row.cells)} cells, and {named_by} names {width}"
            raise BenchpinError(cause, file=file, place=f"line {row.line}", fix=f"{BadData.FIX}; {_TITLE_FIX}")
    used = [column for column in range(width) if names[column] or any(row.cells[column] for row in body)]
    for name, count in Counter(names[column] for column in used).items():
        if count > 1:
            cause = f"two columns have the name {name!r}"
            fix = f"rename one at its source; {_TITLE_FIX}"
            raise DuplicateColumn(cause, file=file, place=f"line {header.line}", fix=fix)
    return [{names[column]: row.cells[column] for column in used} for row in body]
