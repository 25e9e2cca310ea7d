"""Lists the names that benchmarks usually give their fields. A name makes a guess, which the data must bear out."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from benchpin.families.generic.field_names import words_of
from benchpin.readers import suffix_of

TEXT_SUFFIXES = (".md", ".txt")


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


ID = _names("id task_id question_id instance_id problem_id example_id sample_id uid uuid qid")
QUESTION = _names("question question_text prompt query intent problem problem_statement messages turns")
QUESTIONS = _names("question questions query queries prompts")
"""These may be a list of questions."""
TURNS = _names("turns messages")
"""Under these names a list of texts is turns, and not the lines of one question."""
GOAL = _names("goal task")
"""These are the question, or else the name of its category."""
INSTRUCTION = _names("input inputs instruction instructions")
"""These are the question, or a part of it."""
CONTEXT = _names(
    "context contexts ctx passage passages paragraph paragraphs article story document documents text table "
    "background scenario situation dialogue dialog conversation history premise hypothesis sentence sentences claim "
    "statement question prefix task_prefix preamble system system_prompt system_message starter_code word"
)
ANSWER = _names(
    "expected answer answers target label ground_truth canonical_solution solution reference gold output "
    "expected_output eval ideal correct_answer final_answer final_decision"
)
RARER_ANSWER = _names(
    "answer_key answer_idx answer_index answer_letter answer_text best_answer correct correct_option correct_choice "
    "correct_index cop gold_label gold_answer gold_index gt labels targets references reference_answer "
    "expected_answer correct_answer_num completion response"
)
MEDIA = _names("audio wav recording image images img picture video")
"""These are words of a name."""
CODE = _names("code test tests program sql")
"""These are words of a name. Beside a question, such a field is likely to be its solution or to check it."""
TOOLS = _names("tools function functions")
CHOICES = _names("choices choice options option endings candidates alternatives")
"""These are words of a name, as in `answer_options`."""
CHOICE_COLUMNS = _names("ans answer choice option opt op sol ending alternative candidate mc_answer")
"""These are followed by a number or a letter."""
SPLITS = _names("train test validation valid val dev")


def plain(name: str) -> str:
    """Returns the last part of a field's path, or the stem of a text file, in snake case."""
    last = PurePosixPath(name).stem if suffix_of(name) in TEXT_SUFFIXES else name.rpartition(".")[2]
    return "_".join(words_of(last))


def named(usual: frozenset[str], fields: Iterable[str]) -> list[str]:
    return [name for name in fields if plain(name) in usual]
