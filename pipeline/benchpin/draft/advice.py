"""Turns the fix of an error into flags of `add`, since there is no recipe yet to write it in."""

import re
import shlex

from benchpin.draft.files import ChosenFiles
from benchpin.draft.request import OpenChoice, typed
from benchpin.draft.usual_names import ANSWER, ID, MAY_BE_ASKED, named
from benchpin.errors import BadData, BenchpinError
from benchpin.families import Domain
from benchpin.families.generic.attachments import BadAttachment
from benchpin.families.records import BadRecord
from benchpin.readers.csv_format import DuplicateColumn, UnclearDelimiter

_NO_HEADER = "if the first row is no header, name the columns, as in --columns question,answer"


def advise_flags(error: BenchpinError, chosen: ChosenFiles) -> None:
    if isinstance(error, UnclearDelimiter):
        error.fix = f"if each row is one cell, pass --delimiter none; else {typed('--delimiter', [error.delimiter])}"
    elif isinstance(error, DuplicateColumn):
        error.fix = f"{_NO_HEADER}; if it is one, also leave it out with --leave-out FILE:LINE REASON"
    elif isinstance(error, BadData):
        error.fix = "correct --columns, or the file" if "`columns`" in error.cause else "correct it at its source"
        if what := _what_to_leave_out(error, chosen):
            error.fix += f", or pass `--leave-out {shlex.quote(what)} REASON`"
        elif len(chosen.paths) > 1:
            error.fix += ", or narrow --path"
        if isinstance(error, BadAttachment):
            error.fix += "\nor go without the files that the records name, with --attachment none"
        elif chosen.answers and not isinstance(error, BadRecord):
            error.fix += "\nif the answers have no ids, leave out the same row of the other file too"


def _what_to_leave_out(error: BadData, chosen: ChosenFiles) -> str | None:
    """Returns the least that gets past the fault: its record, its line, or its file if its glob takes others."""
    if isinstance(error, BadRecord):
        return error.record
    path = error.file.partition(":")[2]
    line = re.match(r"line (\d+)", error.place)
    for taken in chosen.taken:
        if path in taken.paths and line and taken.has_a_record_per_line:
            return f"{path}:{line[1]}"
        if path in taken.paths and len(taken.paths) > 1:
            return path
    return None


def doubt_the_header(question: OpenChoice, domain: Domain, chosen: ChosenFiles) -> None:
    names = _header(domain, chosen)
    if names and not named(MAY_BE_ASKED | ANSWER | ID, names):
        question.fix = f"{_NO_HEADER}; else {question.fix}"


def _header(domain: Domain, chosen: ChosenFiles) -> list[str]:
    """Returns the names that the first table has from its first row."""
    tables = (file for file in domain.files.values() if file.origin.partition(":")[2] in chosen.with_a_header)
    return next((list(filter(None, file.value[0])) for file in tables if file.value), [])
