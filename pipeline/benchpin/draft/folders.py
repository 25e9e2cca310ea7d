"""Chooses the input and the answer of a benchmark whose tasks are folders."""

from typing import Any

from benchpin.draft import usual_names
from benchpin.draft.fields import ChosenFields, one_or_more
from benchpin.draft.files import ChosenFiles
from benchpin.draft.request import NONE, FieldFlags, the_only
from benchpin.draft.table import names_of
from benchpin.errors import BenchpinError
from benchpin.families import Domain, records
from benchpin.readers import suffix_of


def choose_for_folders(domain: Domain, chosen: ChosenFiles, flags: FieldFlags) -> ChosenFields:
    """Each is a text file that every task has, or a field of the file that describes the task."""
    first, *others = records.task_folders(domain, chosen.folders or "").values()
    common = [name for name in first if all(name in folder for folder in others)]
    texts = [name for name in common if suffix_of(name) in usual_names.TEXT_SUFFIXES]
    try:
        fields = names_of(
            list(records.candidates(domain, records.json_files(domain, chosen.records), "", "{@folder}"))
        )
    except BenchpinError:  # A broken file may be the very point of a task.
        fields = []
    names = [*fields, *texts]

    def pick(what: str, flag: str, given: list[str], usual: frozenset[str]) -> list[str]:
        if given:
            return [name for name in given if name != NONE or NONE in names]
        guessed = the_only(what, flag, usual_names.named(usual, names))
        return [guessed] if guessed else []

    questions = usual_names.QUESTION | usual_names.INSTRUCTION | usual_names.GOAL
    asked = pick("the input", "--input", list(flags.input), questions)
    if asked and not flags.input:
        asked = [name for name in usual_names.named(usual_names.CONTEXT, names) if name not in asked] + asked
    roles = {
        "input": asked,
        "choices": pick("the choices", "--choices", list(flags.choices), frozenset(["choices"]).intersection(fields)),
        "expected": pick("the answer", "--expected", [flags.expected] if flags.expected else [], usual_names.ANSWER),
        "tools": pick("the tools", "--tools", [flags.tools] if flags.tools else [], usual_names.TOOLS),
    }
    scenarios: dict[str, Any] = {"folders": chosen.folders}
    uses_a_field = any(name not in first for picked in roles.values() for name in picked)
    if asked and chosen.records and uses_a_field:
        scenarios |= {"file": chosen.records[0], "id": "{@folder}"}
    else:
        roles = {role: [name for name in picked if name not in fields] for role, picked in roles.items()}
    scenarios |= {role: one_or_more(picked) for role, picked in roles.items() if picked}
    if flags.answer_is:
        scenarios["answer_is"] = flags.answer_is
    used = {name for picked in roles.values() for name in picked}
    return ChosenFields(scenarios, unused=[name for name in names if name not in used])
