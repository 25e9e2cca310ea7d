"""Lets what a drafted recipe has built veto its guesses, and sums it up."""

from collections.abc import Iterator
from typing import Any

from benchpin.draft.fields import ChosenFields, asking
from benchpin.draft.files import ChosenFiles
from benchpin.draft.request import FieldFlags
from benchpin.draft.usual_names import ID, plain
from benchpin.errors import counted, some
from benchpin.families import Domain, records
from benchpin.families.generic.options import Options
from benchpin.families.generic.questions import Question, is_predictable, questions_of
from benchpin.families.generic.rules import RULES, asks_questions, conflicts_of
from benchpin.families.records import BadRecord
from benchpin.readers.csv_format import Table
from benchpin.runtime.catalog import make_scenario, splits_of
from benchpin.runtime.listing import Listing
from benchpin.runtime.prompts import first_turn
from benchpin.runtime.store import INDEX
from benchpin.steps.convert import Rows

_ROLES = ("id", "input", "turns", "choices", "classes", "expected", "answer_is", "tools", "attachments")
_VETOES = {
    "empty-input": "input",
    "answer-depends-on-field": "input",
    "answer-not-a-choice": "expected",
    "placeholder-answer": "expected",
}
"""Each of these findings vetoes a role, unless a flag has given it."""


def tested(domain: Domain, chosen: ChosenFields, flags: FieldFlags) -> list[str]:
    """Returns what the audit will warn of. Where that may be our reading's fault and not upstream's, it asks."""
    doubts = list(_doubts(domain, chosen, flags))
    notes = []
    for rule in RULES:
        faults = [] if rule.applies and not rule.applies(domain) else list(rule.check(domain))
        if not faults:
            continue
        first = faults[0]
        tasks = (
            f"{counted(len(faults), 'task')} with {rule.name}, such as {first.scenario}: " if first.scenario else ""
        )
        role = _VETOES.get(rule.name)
        if role and not getattr(flags, role):
            doubts.append(f"{tasks}{first.message} (--{role}, or --leave-out ID REASON)")
        notes.append(tasks + first.message)
    if doubts:
        raise asking(doubts, chosen.table)
    return notes


def _doubts(domain: Domain, chosen: ChosenFields, flags: FieldFlags) -> Iterator[str]:
    if not (asks_questions(domain) and "expected" in chosen.scenarios):
        return
    conflicts = conflicts_of(domain)
    telling = [name for name in conflicts.telling_fields if name not in chosen.set_aside]
    if conflicts.lack_part_of_the_question and telling:
        yield (
            f"{counted(conflicts.count, 'record')} share their input with one that has another answer, so the "
            f"question may lack a part (--input, --choices); if it is whole, say --unused for {some(telling)}"
        )
    elif conflicts.are_common and not flags.input and _has_other_fields(chosen):
        yield f"{counted(conflicts.count, 'record')} share their input with one that has another answer (--input)"
    if any(_ends_with_its_answer(question) for question in questions_of(domain)):
        yield "the last turn that the model is given is the answer itself (--turns, --input, --expected)"
    if flags.shuffle is None and is_predictable([question.right for question in questions_of(domain)]):
        yield "the right choice is always in one position: keep that (`--no-shuffle`), or reorder them (`--shuffle`)"


def _has_other_fields(chosen: ChosenFields) -> bool:
    """A part of the question may have been taken for the id, unless that has a usual name."""
    used = Options.model_validate(chosen.scenarios).fields
    return any(name not in used and plain(name) not in ID for name in (*chosen.table.outer, *chosen.table.own))


def _ends_with_its_answer(question: Question) -> bool:
    return first_turn(question.input)[-1:] == [{"role": "assistant", "content": question.answer}]


def without_scenarios(domain: Domain, files: ChosenFiles) -> Iterator[str]:
    """Names the chosen files that give no scenario."""
    if files.unread:
        yield f"no scenario comes from {some(files.unread)}, which benchpin cannot read"
    if files.records and not files.folders:
        used = {place[0] for _, place in records.place_of(domain, domain.value(INDEX))}
        if empty := [name for name in records.json_files(domain, files.records) if name not in used]:
            yield f"no scenario comes from {some(empty)}, for want of records"


def summary(listing: Listing, scenarios: dict[str, Any]) -> dict[str, Any]:
    first = make_scenario(listing.store, listing.domain, next(iter(listing.entries)))
    return {
        "fields": {key: scenarios.get(key) for key in _ROLES},
        "unused": scenarios["unused"],
        "splits": list(splits_of(listing)),
        "count": counted(len(listing.entries), "scenario"),
        "scenarios": len(listing.entries),
        "example": {key: getattr(first, key) for key in ("name", "input", "choices", "expected", "right_choices")},
    }


def check_no_header_is_repeated(domain: Domain, chosen: ChosenFiles) -> None:
    with_a_header = chosen.with_a_header
    for file in (file for file in _tables(domain) if file.origin.partition(":")[2] in with_a_header):
        for position, record in enumerate(file.value):
            address = f"{file.name}#{position}"
            if list(record) == list(record.values()) and address not in domain.left_out:
                place = f"record {position + 1}"
                raise BadRecord("it repeats the header", file=file.origin, place=place, record=address)


def doubts_about_quotes(domain: Domain) -> Iterator[str]:
    for origin, table in (pair for pair in _csv_tables(domain) if pair[1].joined):
        cause = f"a quote on line {table.joined[0]} of {origin} joins lines that could each be a record"
        yield f"{cause}: if one cell really spans them, say `--multiline`"


def notes_on_titles(domain: Domain) -> Iterator[str]:
    for origin, table in _csv_tables(domain):
        for line, text in table.titles.items():
            yield f"{origin}: line {line} is taken for a title, and skipped: {text!r}"


def _tables(domain: Domain) -> list[Rows]:
    return [file for file in domain.files.values() if isinstance(file, Rows)]


def _csv_tables(domain: Domain) -> list[tuple[str, Table]]:
    return [(file.origin, file.table) for file in _tables(domain) if file.table]
