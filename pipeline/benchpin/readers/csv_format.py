"""CSV and TSV, as scripts and spreadsheets save them. Every cell stays text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from benchpin.errors import BadData, BenchpinError
from benchpin.readers import limits
from benchpin.readers.text import read_text

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # No text has this control character, so each row stays one cell.
_DELIMITER_NAMES = {"none": _NO_DELIMITER, "tab": "\t", "\\t": "\t"}
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 3
_NAME = re.compile(r" ?[^\W\d][\w-]*( [\w-]+){0,2}")
_DELIMITER_FIX = 'name it in the recipe: `steps: [{csv: {delimiter: ";"}}]`'
_TITLE_FIX = "if this line is a title, leave it out with `leave_out: [{file: ..., line: ..., reason: ...}]`"


class _Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    """Holds a file's records, and the lines that gave none."""

    records: list[dict[str, str]]
    titles: dict[int, str]
    """The text above the header, by line."""
    joined: list[int]
    """The lines on which a quote joins what could be several records."""
    delimiter: str
    header: list[str]
    starts: list[int]
    """The line on which each record begins."""


class DuplicateColumn(BenchpinError):
    """Two cells of the header are the same, which may mean that the first row is no header."""


class UnclearDelimiter(BenchpinError):
    """The file can be read in two ways, and `delimiter` is one of them."""

    def __init__(self, cause: str, file: str, delimiter: str, fix: str = _DELIMITER_FIX) -> None:
        super().__init__(cause, file=file, fix=fix)
        self.delimiter = delimiter


def read_csv(data: bytes, file: str, delimiter: str = "", columns: Sequence[str] = ()) -> Table:
    """Reads a table, and guesses the delimiter if none is given. `columns` stand in for a missing header."""
    text = read_text(data, file)
    if hint := re.match(r"(?i)sep=(.)(?=[\r\n])", text):  # Excel names the delimiter this way.
        delimiter = hint[1]
        text = text[hint.end() :]
    delimiter = _DELIMITER_NAMES.get(delimiter, delimiter)
    if len(delimiter) > 1:
        raise BenchpinError("a delimiter is one character", file=file, fix=_DELIMITER_FIX)
    is_guessed = not delimiter
    delimiter = delimiter or _guess_delimiter(text, file)
    rows = _tsv_rows(text, file) if delimiter == "\t" else _rows(text, delimiter, file)
    if not rows:
        raise BadData("the file is empty", file=file)
    if is_guessed and len(columns) < 2 and _is_one_column(rows, delimiter, file):
        rows = _rows(text, _NO_DELIMITER, file)
    joined = _joined_lines(rows, text, delimiter)
    starts = [row.line for row in rows]
    if columns:
        return Table(_records(_Row(0, list(columns)), rows, file), {}, joined, delimiter, list(columns), starts)
    start = _header_position(rows)
    if _is_spaced(rows[start]):
        rows = _rows(text, delimiter, file, is_spaced=True)
    titles = {row.line: " ".join(_filled(row.cells)) for row in rows[:start]}
    records = _records(rows[start], rows[start + 1 :], file)
    return Table(records, titles, joined, delimiter, rows[start].cells, starts[start + 1 :])


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _is_spaced(row: _Row) -> bool:
    """Tells whether a space follows each delimiter, as in a sentence, or in a table that was typed."""
    return len(row.cells) > 1 and all(cell.startswith(" ") for cell in row.cells[1:])


def _is_one_column(rows: list[_Row], delimiter: str, file: str) -> bool:
    """Tells a header above sentences with commas from a title above a table. Where it may be either, it asks."""
    cut = [row for row in rows if len(row.cells) > 1]
    if len(rows[0].cells) > 1 or not cut:
        return False
    header = cut[0]
    has_only_sentences = all(map(_is_spaced, cut))
    if has_only_sentences and not _holds_names(header):
        return True
    starts_with_a_name = len(rows[0].cells[0].split()) == 1
    if (has_only_sentences and starts_with_a_name) or re.search(r"(^|\s)\W?\d+$", header.cells[0]):
        cause = f"line {rows[0].line} may be a title, or the header of one column that line {header.line} belongs to"
        fix = f"{_DELIMITER_FIX}; for one column, name `none`"
        raise UnclearDelimiter(cause, file, delimiter, fix)
    return False


def _header_position(rows: list[_Row]) -> int:
    """Finds the first row that can be a header. If only the last row has several cells, it has a stray delimiter."""
    width = max(_width(row.cells) for row in rows)
    for position, (row, below) in enumerate(pairwise(rows)):
        # pandas gives no name to the columns of its index.
        is_from_pandas = _width(row.cells) == width > 1 and (width == 2 or not _holds_names(below))
        if len(_filled(row.cells)) > 1 or is_from_pandas:
            return position
    return 0


def _width(cells: list[str]) -> int:
    return max((position for position, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _holds_names(row: _Row) -> bool:
    return all(map(_NAME.fullmatch, _filled(row.cells)))


def _tsv_rows(text: str, file: str) -> list[_Row]:
    """Reads quotes as a spreadsheet writes them. Where they fail or join rows, the file is plain TSV, with none."""
    with suppress(BadData):
        rows = _rows(text, "\t", file)
        if not _joined_lines(rows, text, "\t"):
            return rows
    return _rows(text, "\t", file, has_quoting=False)


def _joined_lines(rows: list[_Row], text: str, delimiter: str) -> list[int]:
    """Returns the first line of each row that spans lines of which each could be a record by itself."""
    lines = io.StringIO(text, newline=None).readlines()
    width = len(rows[_header_position(rows)].cells) if rows else 0

    def could_be_a_record(line: str) -> bool:
        is_indented = line.startswith("\t")
        return width > 1 and line.count(delimiter) == width - 1 and not is_indented

    joined = []
    for row in rows:
        count = 1 + sum(cell.count("\n") for cell in row.cells)
        if count > 1 and all(map(could_be_a_record, _filled(lines[row.line - 1 : row.line - 1 + count]))):
            joined.append(row.line)
    return joined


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
        raise UnclearDelimiter(f"its delimiter could be {' or '.join(map(repr, best))}", file, best[0])
    return best[0] if best else ","


def _records(header: _Row, body: list[_Row], file: str) -> list[dict[str, str]]:
    """Pairs each row's cells with the header's names. A header on line 0 comes from the recipe's `columns`."""
    names = [name.strip() for name in header.cells]
    width = _width(names)
    for row in body:
        if len(row.cells) < width or _filled(row.cells[width:]):
            named_by = f"the header on line {header.line}" if header.line else "`columns`"
            cause = f"it has {len(row.cells)} cells, and {named_by} names {width}"
            raise BadData(cause, file=file, place=f"line {row.line}", fix=f"{BadData.FIX}; {_TITLE_FIX}")
    used = [column for column in range(width) if names[column] or any(row.cells[column] for row in body)]
    for name, count in Counter(names[column] for column in used).items():
        if count > 1:
            cause = f"two columns have the name {name!r}"
            fix = f"rename one at its source; {_TITLE_FIX}"
            raise DuplicateColumn(cause, file=file, place=f"line {header.line}", fix=fix)
    return [{names[column]: row.cells[column] for column in used} for row in body]
