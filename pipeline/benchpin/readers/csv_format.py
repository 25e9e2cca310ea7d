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
_DELIMITER_FIX = 'name it in the recipe: `steps: [{csv: {delimiter: ";"}}]`'

_Row = tuple[int, list[str]]
"""A line number, and the cells that start there."""


class Table(NamedTuple):
    records: list[dict[str, str]]
    title: str
    """What stood above the header."""


class DuplicateColumn(BenchpinError):
    """Two cells of the header are the same, which may mean that the first row is no header."""


def read_csv(data: bytes, file: str, delimiter: str = "", columns: Sequence[str] = ()) -> Table:
    """`columns` are the names for a file that has no header."""
    text = read_text(data, file)
    if hint := re.match(r"(?i)sep=(.)(?=[\r\n])", text):  # Excel's way to say it.
        delimiter = hint[1]
        text = text[hint.end() :]
    if len(delimiter) > 1:
        raise BenchpinError("a delimiter is one character", file=file, fix=_DELIMITER_FIX)
    delimiter = delimiter or _delimiter(text, file)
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
        return Table(_records((0, list(columns)), rows, file), "")
    start = next((at for at, (_, cells) in enumerate(rows) if _filled(cells) > 1), 0)
    if len(rows) - start < 2 and start:  # One column, and a last row that has a stray delimiter.
        start = 0
    names = rows[start][1][1:]
    if names and all(name.startswith(" ") for name in names):  # It was typed with a space after each delimiter.
        rows = _rows(text, delimiter, file, is_spaced=True)
    titles = [cell for _, cells in rows[:start] for cell in cells if cell.strip()]
    return Table(_records(rows[start], rows[start + 1 :], file), " ".join(titles))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _rows(
    text: str, delimiter: str, file: str, most: int | None = None, is_spaced: bool = False, has_quoting: bool = True
) -> list[_Row]:
    """Those that are not empty."""
    csv.field_size_limit(limits.FILE_BYTES)
    stream = io.StringIO(text, newline=None)
    line = 1
    quote = '"' if has_quoting else None
    reader = csv.reader(stream, delimiter=delimiter, quotechar=quote, strict=True, skipinitialspace=is_spaced)
    rows: list[_Row] = []
    try:
        for cells in reader:
            if _filled(cells):
                rows.append((line, cells))
            if len(rows) == most:
                break
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadData(f"not valid CSV: {error}", file=file, place=f"line {line}") from None
    return rows


def _delimiter(text: str, file: str) -> str:
    """The one that cuts the most rows into the same number of cells."""
    agreeing: dict[str, int] = {}
    for candidate in _DELIMITERS:
        try:
            widths = [len(cells) for _, cells in _rows(text, candidate, file, _SAMPLE_ROWS)]
        except BenchpinError:
            continue
        counts = Counter(width for width in widths if width > 1).most_common(1)
        if counts and 2 * counts[0][1] > len(widths) - min(3, len(widths) - 2):
            agreeing[candidate] = counts[0][1]
    best = [candidate for candidate, count in agreeing.items() if count == max(agreeing.values())]
    if len(best) > 1:
        raise BenchpinError(f"its delimiter could be {' or '.join(map(repr, best))}", file=file, fix=_DELIMITER_FIX)
    return best[0] if best else ","


def _records(header: _Row, body: list[_Row], file: str) -> list[dict[str, str]]:
    """A header on line 0 is the recipe's."""
    line = header[0]
    names = [name.strip() for name in header[1]]
    title_fix = "if this line is a title, leave it out with `leave_out: [{file: ..., line: ..., reason: ...}]`"
    used = max(at for at, name in enumerate(names) if name) + 1
    for number, cells in body:
        if len(cells) < used or _filled(cells[used:]):
            namer = f"the header on line {line}" if line else "`columns`"
            cause = f"it has {len(cells)} cells, and {namer} names {used}"
            raise BenchpinError(cause, file=file, place=f"line {number}", fix=f"{BadData.FIX}; {title_fix}")
    columns = {at: name for at, name in enumerate(names[:used]) if name or any(cells[at] for _, cells in body)}
    if twice := [name for name, count in Counter(columns.values()).items() if count > 1]:
        cause = f"two columns have the name {twice[0]!r}"
        raise DuplicateColumn(cause, file=file, place=f"line {line}", fix=f"rename one at its source; {title_fix}")
    return [{name: cells[at] for at, name in columns.items()} for _, cells in body]
