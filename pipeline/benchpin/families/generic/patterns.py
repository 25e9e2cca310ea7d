"""Finds tasks that ask the same, and answers that are withheld or odd. Each pass is linear in the tasks."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

from benchpin.families.domain import Domain
from benchpin.families.generic.questions import Question, as_key, questions_of
from benchpin.families.generic.table import holds_prose, is_about_the_answer, is_like_an_id
from benchpin.readers.values import walk
from benchpin.runtime.questions import is_blank
from benchpin.runtime.store import INDEX

T = TypeVar("T")
_MOST_FIELDS = 3
_LEAST_GROUPS_FOR_A_PATTERN = 3
_SHARE_THAT_IS_NO_ACCIDENT = 0.1


def groups_of(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


wording_of = attrgetter("wording")
answer_of = attrgetter("answer_key")


def loose_wording_of(question: Question) -> str:
    """Ignores case and spacing too. In code those matter, so only an equal answer shows such tasks to be one."""
    words = question.wording.replace("\\n", " ").replace("\\t", " ").replace('"', ' " ').casefold().split()
    return " ".join(words)


def that_ask_something(questions: Iterable[Question]) -> list[Question]:
    return [each for each in questions if not is_blank(each.input) or each.choices or each.setting[-1]]


class Conflicts:
    """Holds the groups of tasks that ask the same and expect different answers."""

    def __init__(self, domain: Domain, withheld: Iterable[Question]) -> None:
        self._stored = domain.value(INDEX)
        self._questions = questions_of(domain)
        skipped = {question.id for question in withheld}
        answered = [each for each in self._questions if not is_blank(each.answer) and each.id not in skipped]
        self.groups = _in_conflict(groups_of(that_ask_something(answered), wording_of))
        self.count = sum(map(len, self.groups))

    @cached_property
    def telling_fields(self) -> list[str]:
        """Returns a few unused fields that tell nearly all of these tasks apart, or none if there are no such."""
        candidates = self._unused_fields()
        chosen: list[str] = []
        left = self.groups
        while candidates and len(chosen) < _MOST_FIELDS:
            split = {name: _split_by(left, name) for name in candidates}
            best = min(candidates, key=lambda name: (sum(map(len, split[name])), not self._is_prose(name)))
            if sum(map(len, split[best])) == sum(map(len, left)):
                break
            chosen.append(best)
            left = split[best]
            if sum(map(len, left)) <= self.count * _SHARE_THAT_IS_NO_ACCIDENT:
                return chosen
        return []

    @property
    def are_common(self) -> bool:
        return self.count > len(self._questions) * _SHARE_THAT_IS_NO_ACCIDENT

    @property
    def lack_part_of_the_question(self) -> bool:
        """Tells whether the input is incomplete, as opposed to a few records being wrong."""
        is_repeated = len(self.groups) > 1 or self.count == len(self._questions)
        return (
            is_repeated
            and bool(self.telling_fields)
            and (self.are_common or any(map(self._is_prose, self.telling_fields)))
        )

    @property
    def differ_in_a_setting(self) -> bool:
        """Tells whether one field that tasks share, such as the page to start from, explains every group."""
        if len(self.groups) < _LEAST_GROUPS_FOR_A_PATTERN or len(self.telling_fields) != 1:
            return False
        [name] = self.telling_fields
        distinct = {as_key(question.fields.get(name)) for question in self._questions}
        is_shared = len(distinct) <= len(self._questions) / 2
        return is_shared and not _split_by(self.groups, name) and not self.lack_part_of_the_question

    def _unused_fields(self) -> list[str]:
        question = self._stored.get("question", {})
        used = {*self._stored["roles"].values(), *question.get("parts", []), *question.get("choices", [])}
        holders = {path.partition(".")[0] for path in used}
        names = dict.fromkeys(name for group in self.groups for each in group for name in each.fields)
        unused = [name for name in names if name and name not in used and name not in holders]
        return [name for name in unused if not is_about_the_answer(name) and not is_like_an_id(name)]

    def _is_prose(self, name: str) -> bool:
        return holds_prose(question.fields.get(name) for group in self.groups for question in group)


def _in_conflict(groups: Iterable[list[Question]]) -> list[list[Question]]:
    return [group for group in groups if len(group) > 1 and len(set(map(answer_of, group))) > 1]


def _split_by(groups: list[list[Question]], name: str) -> list[list[Question]]:
    """Returns the conflicts that remain once this field is part of the question."""
    parts = (part for group in groups for part in groups_of(group, lambda each: as_key(each.fields.get(name))))
    return _in_conflict(parts)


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
