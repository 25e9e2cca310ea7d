"""Lists the names that benchmarks usually give their fields. Only a name makes a guess, and the data may veto it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from string import ascii_lowercase

from benchpin.families.generic.table import TEXT_SUFFIXES, words_of
from benchpin.readers import suffix_of


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


ID = _names("id task_id question_id instance_id problem_id example_id sample_id uid uuid qid")
QUESTION = _names("question question_text prompt query problem problem_statement messages turns")
INSTRUCTION = _names("instruction instructions task_prefix system_prompt")
INPUT = _names("input inputs")
ASKING = QUESTION | INSTRUCTION | INPUT
PASSAGE = _names("context passage paragraph article story")
ALONE = _names("text sentence utterance goal task intent")
"""These are the question only where no other field could be."""
ANSWER = _names(
    "expected answer answers target label ground_truth canonical_solution solution reference gold output "
    "expected_output eval ideal correct_answer final_answer answer_key answer_idx answer_index answer_letter "
    "answer_text best_answer correct correct_option correct_choice correct_index cop gold_label gold_answer "
    "gold_index gt labels targets references reference_answer expected_answer completion response"
)
CHOICES = _names("choices choice options option answer_choices answer_options endings candidates alternatives")
TOOLS = _names("tools function functions")
FILES = _names("file files file_name filename attachment attachments")
CONVERSATION = _names("turns messages conversation dialogue dialog chat history utterances log")
TURNS = _names("turns messages")
"""Under these names a list of texts is turns, and not the lines of one question."""
RECORDS = _names("data examples items instances questions records rows samples tasks problems")
SPLITS = _names("train training test testing validation valid val dev devel development")

NOT_FOR_THE_MODEL = _names("test tests entry_point license licence canary citation answer_info")
MAY_BE_ASKED = ASKING | PASSAGE | ALONE | _names("code word hint table scenario system")
"""However short its values are, such a field may be a part of the question."""
# These are words of a name.
EXPLANATION = _names("explanation rationale reasoning cot")
METADATA = _names("metadata meta category subject topic domain type level difficulty source title tags version name")
MEDIA = _names("audio wav recording clip image images img picture video")
_CHOICE_COLUMNS = _names("ans answer choice option opt op sol ending alternative candidate mc_answer")


def plain(name: str) -> str:
    """Returns the last part of a field's path, or the stem of a text file, in snake case."""
    last = PurePosixPath(name).stem if suffix_of(name) in TEXT_SUFFIXES else name.rpartition(".")[2]
    return "_".join(words_of(last))


def named(usual: frozenset[str], fields: Iterable[str]) -> list[str]:
    return [name for name in fields if plain(name) in usual]


def has_word(usual: frozenset[str], name: str) -> bool:
    return not usual.isdisjoint(plain(name).split("_"))


def runs_of_columns(fields: list[str]) -> Iterator[list[str]]:
    """Yields columns of choices, such as A, B and C; or ans0 and ans1; or opa and opb."""
    runs: dict[str, dict[str, str]] = {}
    for name in fields:
        parts = re.fullmatch(r"(.*?)_?([0-9]+|[a-z])", plain(name))
        if parts and (parts[1] in _CHOICE_COLUMNS or (not parts[1] and parts[2].isalpha())):
            runs.setdefault(parts[1], {})[parts[2]] = name
    for by_mark in runs.values():
        numbers = [str(number) for number in range(len(by_mark) + 1)]
        for marks in (numbers[:-1], numbers[1:], list(ascii_lowercase[: len(by_mark)])):
            if len(marks) > 1 and set(marks) == by_mark.keys():
                yield [by_mark[mark] for mark in marks]
