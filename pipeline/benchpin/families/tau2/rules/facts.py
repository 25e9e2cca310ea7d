"""Finds the facts about a person in a text by their shapes, whatever sentence they stand in."""

import calendar
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

MONTHS = {calendar.month_name[number].lower(): number for number in range(1, 13)}
MONTHS |= {calendar.month_abbr[number].lower(): number for number in range(1, 13)}

_EMAIL = re.compile(r"(?ai)[a-z\d]\w*(?:[.+-]\w+)*@(?:[\w-]+\.)+[a-z]+")
_USER_ID = re.compile(r"(?ai)\b(?!credit_card_|gift_card_)[a-z]+_[a-z]+_\d+\b")
_ZIP = re.compile(r"(?a)(?<![\w$#.-])(?:\d{5}|\d(?:[ -]\d){4})(?!\w|[.,]\d)")
_PHONE = re.compile(r"(?a)(?<!\w)(?:\+?1)?\(?(\d{3})(?:\) ?|[-. ])?(\d{3})[-. ]?(\d{4})(?!\w)")
_NAME = re.compile(r"(?a)\b(?=([A-Z][a-z]\w* [A-Z][a-z]\w*)\b)")
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(rf"(?ai)\b{pattern}\b")
    for pattern in (
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
        r"(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{4})",
        rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
        rf"{_DAY} (?:of )?{_MONTH},? (?P<year>\d{{4}})",
    )
]
_LATEST_BIRTH_YEAR = 2010  # A later date is that of a trip, an order or an account.


class Fact(NamedTuple):
    written: str
    value: str
    """The same for every way of writing it."""


def _emails(text: str) -> Iterator[Fact]:
    return (Fact(found, found.lower()) for found in _EMAIL.findall(text))


def _user_ids(text: str) -> Iterator[Fact]:
    return (Fact(found, found.lower()) for found in _USER_ID.findall(_EMAIL.sub(" ", text)))


def _zip_codes(text: str) -> Iterator[Fact]:
    return (Fact(found, re.sub("[ -]", "", found)) for found in _ZIP.findall(text))


def _phone_numbers(text: str) -> Iterator[Fact]:
    return (Fact(match[0], "".join(match.groups())) for match in _PHONE.finditer(text))


def _names(text: str) -> Iterator[Fact]:
    """Yields each two capitalized words, of which only some are names."""
    return (Fact(found, found.lower()) for found in _NAME.findall(text))


def _birth_dates(text: str) -> Iterator[Fact]:
    for pattern in _DATES:
        for match in pattern.finditer(text):
            month = MONTHS.get(match["month"].lower()) or int(match["month"])
            if int(match["year"]) <= _LATEST_BIRTH_YEAR:
                yield Fact(match[0], f"{match['year']}-{month}-{int(match['day'])}")


FINDERS: dict[str, Callable[[str], Iterator[Fact]]] = {
    "user id": _user_ids,
    "name": _names,
    "email": _emails,
    "zip code": _zip_codes,
    "birth date": _birth_dates,
    "phone number": _phone_numbers,
}


def values_in(text: str, kind: str) -> set[str]:
    return {fact.value for fact in FINDERS[kind](text)}
