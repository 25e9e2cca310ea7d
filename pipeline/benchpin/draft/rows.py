"""Looks for the lines of CSV and TSV that may have lost a record, or made one that is none."""

from collections.abc import Iterator

from benchpin.draft.files import ChosenFiles
from benchpin.families import Domain
from benchpin.families.records import BadRecord
from benchpin.steps.convert import Rows


def check_no_header_is_repeated(domain: Domain, chosen: ChosenFiles) -> None:
    with_a_header = chosen.with_a_header
    for file in (file for file in _tables(domain) if file.origin.partition(":")[2] in with_a_header):
        for position, record in enumerate(file.value):
            address = f"{file.name}#{position}"
            if list(record) == list(record.values()) and address not in domain.left_out:
                place = f"record {position + 1}"
                raise BadRecord("it repeats the header", file=file.origin, place=place, record=address)


def doubts_about_quotes(domain: Domain) -> Iterator[str]:
    for file in (file for file in _tables(domain) if file.joined):
        cause = f"a quote on line {file.joined[0]} of {file.origin} joins lines that could each be a record"
        yield f"{cause}: if one cell really spans them, say `--multiline`"


def notes_on_titles(domain: Domain) -> Iterator[str]:
    for file in _tables(domain):
        for line, text in file.titles.items():
            yield f"{file.origin}: line {line} is taken for a title, and skipped: {text!r}"


def _tables(domain: Domain) -> list[Rows]:
    return [file for file in domain.files.values() if isinstance(file, Rows)]
