"""Finds the answers that stand for none, and those whose form is not that of the others."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from benchpin.families.generic.questions import Question
from benchpin.families.generic.repeats import answer_of, groups_of
from benchpin.readers.values import walk
from benchpin.runtime.questions import is_blank

_LEAST_EQUAL_ANSWERS = 5
_LEAST_EQUAL_CHOICES = 12  # A right choice in one position so often is no chance.
_LEAST_USUAL_FOR_EACH_ODD = 7
_FREE_TEXT = "text"
_FORMS_OF_TEXT = {
    "a number": re.compile(r"[-+]?[$€£]?(\d[\d,]*\.?\d*|\.\d+)([eE][-+]?\d+|/\d+)?%?"),
    "a letter in brackets": re.compile(r"\([A-Z]\)"),
    "a letter": re.compile(r"[A-Z]"),
    "yes or no": re.compile(r"(?i)yes|no"),
    "true or false": re.compile(r"(?i)true|false"),
}
_LAST_LINES_MARK = re.compile(r"(?:^|\n)([#=>]{2,}) [^\n]*\Z")


def withheld(questions: list[Question]) -> Iterator[Question]:
    """Yields the tasks of each split whose answers are all one value."""
    answered = [question for question in questions if not is_blank(question.answer)]
    splits = groups_of(answered, lambda question: tuple(question.splits))
    # Some benchmarks always list the right choice first.
    has_one_position = len({tuple(question.right) for question in answered}) == 1
    for split in splits:
        first = split[0]
        if len(set(map(answer_of, split))) == 1:
            least = 2 if _says_nothing(first.answer) or (first.choices and not first.right) else _LEAST_EQUAL_ANSWERS
        elif first.right and not has_one_position and all(question.right == first.right for question in split):
            least = _LEAST_EQUAL_CHOICES
        else:
            continue
        if len(split) >= least:
            yield from split


def _says_nothing(answer: Any) -> bool:
    return all(leaf in (None, -1, "-1") or not re.search(r"\w", str(leaf)) for _, leaf in walk(answer))


def odd_forms(questions: list[Question]) -> Iterator[tuple[Question, str]]:
    """Yields each of the few answers of a file that lack the form of all its others, with that form."""
    answered = [question for question in questions if not is_blank(question.answer) and not question.choices]
    for group in groups_of(answered, lambda question: question.file if question.place else ""):
        forms = [_form_of(question.answer) for question in group]
        [(usual, count)] = Counter(forms).most_common(1)
        odd = [question for question, form in zip(group, forms, strict=True) if form != usual]
        if usual == _FREE_TEXT:  # Any text fits among text.
            odd = [question for question in odd if isinstance(question.answer, list | dict)]
            count = len(group) - len(odd)
        if len(odd) <= min(count / _LEAST_USUAL_FOR_EACH_ODD, max(3, count / 100)):
            yield from ((question, usual) for question in odd)


def _form_of(answer: Any) -> str:
    if not isinstance(answer, str):
        return {list: "a list", dict: "an object", bool: "true or false"}.get(type(answer), "a number")
    text = answer.strip()
    if mark := _LAST_LINES_MARK.search(text):
        return f"text whose last line starts with {mark[1]}"
    return next((form for form, pattern in _FORMS_OF_TEXT.items() if pattern.fullmatch(text)), _FREE_TEXT)
