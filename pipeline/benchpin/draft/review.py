"""Tests a drafted recipe on what it built, and sums it up."""

from collections.abc import Iterator
from typing import Any

from benchpin.draft.fields import ChosenFields
from benchpin.draft.files import ChosenFiles
from benchpin.draft.request import FieldFlags, OpenChoice, typed
from benchpin.errors import counted, some
from benchpin.families import Domain, records
from benchpin.families.generic.questions import questions_of
from benchpin.families.generic.rules import RULES, asks_questions, conflicts_of, ids_without_input
from benchpin.params import PARAMS_FILE
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.listing import Listing
from benchpin.runtime.store import INDEX

_HOW_TO_GET_SCENARIOS = (
    "benchpin reads JSON, JSON Lines, CSV, TSV, YAML, TOML and Parquet, and --path FOLDER makes each folder a task; "
    "for any other form, write a step in extensions/ that returns the records, and name its output under `scenarios`"
)
_LEAST_IN_ONE_POSITION = 5
_ROLES = ("id", "input", "choices", "classes", "expected", "answer_is", "tools", "attachments")


def tested(domain: Domain, chosen: ChosenFields, flags: FieldFlags) -> Iterator[str]:
    """Yields what the audit will warn of. Where that shows a guessed input to be incomplete, it asks instead."""
    if asks_questions(domain) and "expected" in chosen.scenarios:
        conflicts = conflicts_of(domain)
        given = chosen.scenarios.get("input", [])
        whole = typed("--input", [*conflicts.telling_fields, *([given] if isinstance(given, str) else given)])
        if conflicts.lack_part_of_the_question:
            share = f"{counted(conflicts.count, 'record')} share their input with one that has another answer"
            cause = f"{share}, and differ in {some(conflicts.telling_fields)}"
            if not flags.input:
                raise OpenChoice(cause, f"name each field that the model is given, as with {whole}")
            yield f"{cause}; the whole question may be {whole}"
        positions = [tuple(question.right) for question in questions_of(domain) if question.right]
        if len(positions) >= _LEAST_IN_ONE_POSITION and len(set(positions)) == 1:
            yield "the right choice is always in the same position, so a harness must shuffle the choices"
    if empty := ids_without_input(domain.value(INDEX)):
        fix = f"if that is a row of totals or the like, list it under `leave_out` in {PARAMS_FILE}"
        yield f"the input is empty in {counted(len(empty), 'record')} ({some(empty)}); {fix}"
    for rule in RULES:
        is_told_above = rule.name == "empty-input"
        faults = [] if is_told_above or (rule.applies and not rule.applies(domain)) else list(rule.check(domain))
        if faults and faults[0].scenario:
            first = faults[0]
            yield f"{counted(len(faults), 'task')} with {rule.name}, such as {first.scenario}: {first.message}"
        elif faults:
            yield faults[0].message


def without_scenarios(domain: Domain, files: ChosenFiles) -> Iterator[str]:
    """Names the chosen files that give no scenario."""
    if files.unread:
        yield f"no scenario comes from {some(files.unread)}. {_HOW_TO_GET_SCENARIOS}"
    if files.records and not files.folders:
        used = {place[0] for _, place in records.place_of(domain, domain.value(INDEX))}
        if empty := [name for name in records.json_files(domain, files.records) if name not in used]:
            yield f"no scenario comes from {some(empty)}, for want of records; --at says where they are"


def summary(listing: Listing, chosen: ChosenFields, file_count: int) -> dict[str, Any]:
    example = None
    count = counted(file_count, "file") + " and no scenarios"
    if listing.entries:
        first = make_scenario(listing.store, listing.domain, next(iter(listing.entries)))
        example = {key: getattr(first, key) for key in ("name", "input", "choices", "expected", "right_choices")}
        count = counted(len(listing.entries), "scenario")
    return {
        "fields": {key: chosen.scenarios.get(key) for key in _ROLES},
        "unused": chosen.unused,
        "splits": list(chosen.scenarios.get("splits", {})),
        "count": count,
        "scenarios": len(listing.entries),
        "example": example,
    }
