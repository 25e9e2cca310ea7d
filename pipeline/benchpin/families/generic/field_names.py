"""Tells from its name or its values what kind of field one is."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from benchpin.readers.values import strings

_ID_WORDS = {"id", "uid", "uuid", "guid", "qid", "pid", "sid", "key", "idx", "ind", "index", "no", "number", "slug"}
_ABOUT_THE_ANSWER = re.compile(
    r"answer|label|target|solution|expla|rationale|reasoning|gold|correct|output|expected|reference|truth|\bcot\b"
)
_SAMPLE = 200
_LEAST_WORDS = 4


def words_of(name: str) -> list[str]:
    """Splits `answerKey`, `answer_key` and `Answer Key` alike, and `ans0` into `ans` and `0`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W\d_A-Za-z]+", name)]


def is_like_an_id(name: str) -> bool:
    words = words_of(name)
    return bool(words) and (words[-1] in _ID_WORDS or words[0] == "id" or words == ["name"])


def is_about_the_answer(name: str) -> bool:
    return bool(_ABOUT_THE_ANSWER.search(" ".join(words_of(name))))


def holds_prose(values: Iterable[Any]) -> bool:
    """Tells whether a field's values are sentences or code, and not labels. It looks at the first that have text."""
    texts = filter(None, (max((text for _, text in strings(value)), key=len, default="") for value in values))
    # Chinese and Thai put no spaces between words.
    counts = [len(text.split()) + sum(char >= "\u0e00" for char in text[:50]) / 3 for text in islice(texts, _SAMPLE)]
    return bool(counts) and sum(counts) / len(counts) >= _LEAST_WORDS


def lists_accepted_answers(name: str) -> bool:
    """Tells whether a list under this name holds answers of which any one is right."""
    return not {"answers", "references", "aliases", "ideal"}.isdisjoint(words_of(name))


def hints_at_a_split(name: str) -> bool:
    return bool(re.search(r"(?i)train|(?<!la)test|(?<![a-z])(dev|val|held|hold)", name))
