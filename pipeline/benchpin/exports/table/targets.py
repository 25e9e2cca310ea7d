"""Gives each task a target that Inspect AI's scorers pass for a right reply alone, or says why it has none."""

import re
import string
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any, NamedTuple

from benchpin.families.generic.field_names import lists_accepted_answers
from benchpin.families.generic.questions import is_predictable
from benchpin.runtime import Scenario
from benchpin.runtime.places import as_text
from benchpin.runtime.prompts import first_turn
from benchpin.runtime.questions import is_marked, letter_of, shuffled

_MOST_LABELS = 200
_FINAL_ANSWER = re.compile(r"\n#### (.+)\Z")
_NO_ANSWER = "with no answer to grade by"
_BY_RULE = {
    "placeholder-answer": "whose answer seems to be withheld, until you accept `placeholder-answer`",
    "right-choice-twice": "whose right choice also stands as a wrong one",
}


class Graded(NamedTuple):
    scenario: Scenario
    targets: list[str]
    """Any one of them is right. A task that has none cannot be graded."""
    choices: Sequence[str] = ()
    why_not: str = _NO_ANSWER


def graded(scenarios: list[Scenario], index: dict[str, Any], digest: str) -> list[Graded]:
    tasks = list(_each_by_itself(scenarios, index, digest))
    by_text = [task for task in tasks if task.targets and not task.choices]
    if not (pair := _label_inside_another([target for task in by_text for target in task.targets[:1]])):
        return tasks
    why_not = f"with labels of which {pair[1]!r} would pass for {pair[0]!r}, until the recipe lists them as `classes`"
    return [task if task.choices or not task.targets else Graded(task.scenario, [], why_not=why_not) for task in tasks]


def _label_inside_another(answers: list[str]) -> tuple[str, str] | None:
    """The text scorers look for a target inside the reply, so they cannot tell `safe` from `unsafe`."""
    labels = sorted({_stripped(answer).casefold() for answer in answers})
    are_words = all(any(map(str.isalpha, label)) for label in labels)
    if not are_words or len(labels) > min(_MOST_LABELS, len(answers) / 2):
        return None
    return next(((short, long) for short, long in permutations(labels, 2) if short in long), None)


def _each_by_itself(scenarios: list[Scenario], index: dict[str, Any], digest: str) -> Iterator[Graded]:
    rights = [scenario.right_choices for scenario in scenarios]
    must_reorder = is_predictable(rights) and index["options"].get("shuffle") is not False
    for scenario, right in zip(scenarios, rights, strict=True):
        if reasons := [_BY_RULE[warning.rule] for warning in scenario.warnings if warning.rule in _BY_RULE]:
            yield Graded(scenario, [], why_not=reasons[0])
        elif not index.get("spoken", True) and _has_later_turns(scenario.input):
            yield Graded(scenario, [], why_not="of several turns, which one reply cannot answer")
        elif choices := scenario.choices:
            choices, positions = shuffled(choices, right) if must_reorder else (choices, right)
            yield Graded(scenario, [",".join(map(letter_of, positions))] if positions else [], choices)
        elif index.get("spoken", True) and "expected" not in index.get("roles", {}):
            # An empty target would pass any reply, and no reply has this one.
            yield Graded(scenario, [f"No text passes this call; grade it with Scenario.score ({digest[:16]})"])
        else:
            yield _by_its_answer(scenario, index)


def _has_later_turns(given: Any) -> bool:
    if not isinstance(given, list) or not all(isinstance(turn, list | str) for turn in given):
        return False
    return any(message["role"] == "user" for turn in given[1:] for message in first_turn(turn))


def _by_its_answer(scenario: Scenario, index: dict[str, Any]) -> Graded:
    answer = scenario.expected
    reading = index["options"].get("answer_is")
    is_any = reading == "any" or (not reading and lists_accepted_answers(index.get("roles", {}).get("expected", "")))
    found = _texts_in(answer) if is_any else answer
    answers = found if isinstance(found, list) and reading != "whole" else [found]
    if len(answers) > 1 and not is_any:
        return Graded(scenario, [], why_not="whose answer is a list, until `answer_is` is `any` or `whole`")
    if not reading and any(isinstance(each, list | dict) for each in answers):
        return Graded(scenario, [], why_not="whose answer is a structure, until `answer_is: whole` asks for its JSON")
    texts = [text for each in answers if each is not None for text in _spellings(each)]
    # `match` strips punctuation from both sides, and an empty target ends every reply.
    targets = list(dict.fromkeys(text for text in texts if _stripped(text)))
    is_punctuation = any(isinstance(each, str) and each.strip() for each in answers)
    return Graded(scenario, targets, why_not="whose answer is only punctuation" if is_punctuation else _NO_ANSWER)


def _spellings(answer: Any) -> Iterator[str]:
    """A right reply needs no point in a whole number, and of a worked answer, such as GSM8K's, only the result."""
    yield as_text(answer)
    if isinstance(answer, float) and answer.is_integer():
        yield str(int(answer))
    elif isinstance(answer, str) and (result := _FINAL_ANSWER.search(answer.rstrip())):
        yield result[1]


def _texts_in(answer: Any) -> Any:
    """SQuAD and its like give each accepted answer as `text`, beside its place in the passage."""

    def text_of(item: Any) -> Any:
        return item.get("text", item) if isinstance(item, dict) and not is_marked(item) else item

    return list(map(text_of, answer)) if isinstance(answer, list) else text_of(answer)


def _stripped(text: str) -> str:
    return text.strip().strip(string.whitespace + string.punctuation)
