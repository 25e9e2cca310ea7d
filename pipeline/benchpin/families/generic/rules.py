"""Audits any benchmark of questions and answers."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from benchpin.errors import counted, some
from benchpin.families import naming
from benchpin.families.domain import Domain
from benchpin.families.generic.patterns import (
    Conflicts,
    answer_of,
    groups_of,
    loose_wording_of,
    odd_forms,
    that_ask_something,
    withheld,
    wording_of,
)
from benchpin.families.generic.questions import Question, questions_of
from benchpin.families.rules import Fault, RuleSet, duplicate_ids
from benchpin.runtime.places import as_text, shown, value_at
from benchpin.runtime.questions import is_blank
from benchpin.runtime.store import INDEX

RULES = RuleSet()
_TRAIN = "train"


def asks_questions(domain: Domain) -> bool:
    stored = domain.value(INDEX)
    has_attachments = bool(stored["options"].get("attachments"))
    return not stored.get("spoken", True) and (_has_inputs(stored) or "question" in stored or has_attachments)


def _has_inputs(stored: dict[str, Any]) -> bool:
    return "input" in stored.get("roles", {}) or "parts" in stored.get("question", {})


def _has_answers(domain: Domain) -> bool:
    return asks_questions(domain) and "expected" in domain.value(INDEX).get("roles", {})


def _has_choices(domain: Domain) -> bool:
    return _has_answers(domain) and "answer_is" in domain.value(INDEX).get("question", {})


@RULES.error("duplicate-id")
def _duplicate_id(domain: Domain) -> Iterator[Fault]:
    stored = domain.value(INDEX)
    where = stored["records"]
    if not where["file"] or any("record" in entry for entry in stored["scenarios"]):
        return duplicate_ids([{"id": entry["upstream_id"]} for entry in stored["scenarios"]], INDEX)
    listed = value_at(domain.value(where["file"]), where["at"])
    return duplicate_ids([{"id": value_at(record, where["id"])} for record in listed], where["file"])


@RULES.warning("empty-input")
def _empty_input(domain: Domain) -> Iterator[Fault]:
    for key in ids_without_input(domain.value(INDEX)):
        yield Fault("its input is empty; a row of totals or of units is no task", INDEX, (), key)


def ids_without_input(stored: dict[str, Any]) -> list[str]:
    """Returns the ids whose input is empty. Outside a phone call, a description is the start of the input."""
    entries = stored["scenarios"] if _has_inputs(stored) and not stored.get("spoken", True) else []
    if stored["options"].get("attachments"):  # A recording may be the whole question.
        entries = [entry for entry in entries if not entry.get("files")]
    return [entry["upstream_id"] for entry in entries if not entry["description"]]


@RULES.warning("repeated-question", asks_questions)
def _repeated_question(domain: Domain) -> Iterator[Fault]:
    for group in _repeats(domain):
        for first, *others in groups_of(group, lambda question: _TRAIN in question.splits):
            for question in others:
                yield _fault(question, f"it repeats the task {first.id}", _gist(question))


@RULES.warning("question-in-train", asks_questions)
def _question_in_train(domain: Domain) -> Iterator[Fault]:
    found: dict[str, tuple[Question, Question]] = {}
    if any(_TRAIN in question.splits for question in questions_of(domain)):
        exact = groups_of(that_ask_something(questions_of(domain)), wording_of)
        for group in (*_repeats(domain), *exact):
            trained = next((question for question in group if _TRAIN in question.splits), None)
            held_out = [question for question in group if question.splits and _TRAIN not in question.splits]
            if trained:
                found |= {question.id: (question, trained) for question in held_out}
    for question, trained in found.values():
        message = f"it is in {some(question.splits)}, and in train as the task {trained.id}"
        yield _fault(question, message, _gist(question))


@RULES.warning("conflicting-answers", _has_answers)
def _conflicting_answers(domain: Domain) -> Iterator[Fault]:
    conflicts = conflicts_of(domain)
    if conflicts.differ_in_a_setting:
        return
    lacking = f"; they differ in {some(conflicts.telling_fields)}" if conflicts.lack_part_of_the_question else ""
    for group in conflicts.groups:
        first, second, *_ = groups_of(group, answer_of)
        in_first = {question.id for question in first}
        for question in group:
            other = second[0] if question.id in in_first else first[0]
            message = f"the task {other.id} asks the same, and has another answer{lacking}"
            yield _fault(question, message, _gist(question))


@RULES.warning("answer-depends-on-field", _has_answers)
def _answer_depends_on_field(domain: Domain) -> Iterator[Fault]:
    conflicts = conflicts_of(domain)
    if conflicts.differ_in_a_setting:
        [name] = conflicts.telling_fields
        ids = some(question.id for group in conflicts.groups for question in group)
        tasks = f"{counted(conflicts.count, 'task')} ({ids})"
        message = f"{tasks} share their input with one that has another answer, and differ in {name}"
        yield Fault(message, conflicts.groups[0][0].file, value=name)


@RULES.warning("missing-answer", _has_answers)
def _missing_answer(domain: Domain) -> Iterator[Fault]:
    for question in questions_of(domain):
        is_a_list = isinstance(question.answer, list) and bool(question.answer)
        if all(map(is_blank, question.answer)) if is_a_list else is_blank(question.answer):
            yield _fault(question, "it has no answer", None)
        elif question.right and not any(question.choices[position].text.strip() for position in question.right):
            yield _fault(question, "its right choice is blank", None)


@RULES.warning("placeholder-answer", _has_answers)
def _placeholder_answer(domain: Domain) -> Iterator[Fault]:
    for question in _withheld(domain):
        answer = shown(question.answer)
        yield _fault(question, f"every answer of {some(question.splits) or 'the domain'} is {answer}", answer)


@RULES.warning("answer-not-a-choice", _has_choices)
def _answer_not_a_choice(domain: Domain) -> Iterator[Fault]:
    placeholders = {question.id for question in _withheld(domain)}
    usually_has_choices = sum(bool(each.choices) for each in questions_of(domain)) > len(questions_of(domain)) * 0.9
    for question in questions_of(domain):
        if question.right or is_blank(question.answer) or question.id in placeholders:
            continue
        answer = shown(question.answer)
        if question.choices or (usually_has_choices and len(as_text(question.answer)) == 1):
            yield _fault(
                question, f"its answer {answer} names none of {counted(len(question.choices), 'choice')}", answer
            )


@RULES.warning("right-choice-twice", _has_choices)
def _right_choice_twice(domain: Domain) -> Iterator[Fault]:
    for question in questions_of(domain):
        texts = [choice.text.strip() for choice in question.choices]
        if len(set(texts)) == len(texts):
            continue
        wrong = {text for position, text in enumerate(texts) if position not in question.right}
        for text in dict.fromkeys(texts[position] for position in question.right if texts[position] in wrong):
            yield _fault(question, f"the right choice {shown(text)} also stands as a wrong one", shown(text))


@RULES.warning("odd-answer-form", _has_answers)
def _odd_answer_form(domain: Domain) -> Iterator[Fault]:
    for question, usual in odd_forms(questions_of(domain)):
        answer = shown(question.answer)
        yield _fault(question, f"its answer is {answer}, where nearly every other is {usual}", answer)


def conflicts_of(domain: Domain) -> Conflicts:
    return domain.once("conflicts", lambda: Conflicts(domain, _withheld(domain)))


def _withheld(domain: Domain) -> list[Question]:
    return domain.once("withheld", lambda: list(withheld(questions_of(domain))))


def _repeats(domain: Domain) -> list[list[Question]]:
    """Returns the groups of tasks that ask the same, and have the same answer."""

    def gather() -> list[list[Question]]:
        asking = that_ask_something(questions_of(domain))
        answers = Counter(map(answer_of, asking))
        sharing_an_answer = (question for question in asking if answers[answer_of(question)] > 1)
        groups = groups_of(sharing_an_answer, lambda question: (loose_wording_of(question), answer_of(question)))
        return [group for group in groups if len(group) > 1]

    return domain.once("repeats", gather)


def _gist(question: Question) -> str:
    return naming.summary(as_text(question.input)[-200:])


def _fault(question: Question, message: str, value: str | None) -> Fault:
    return Fault(message, question.file, question.place, question.id, value)
