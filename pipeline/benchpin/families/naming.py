"""Makes scenario names and class names from ids, whatever characters an id has."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from benchpin.families.index import Entry

MAX_NAME_BYTES = 255  # A name becomes a folder.
GROUP_SIZE = 10
_DIGEST_LENGTH = 8
_SUMMARY_LENGTH = 200
_NO_PART_OF_A_WORD = re.compile(r"[^A-Za-z0-9]")


def word(text: str) -> str:
    return _NO_PART_OF_A_WORD.sub("_", text)


@cache
def camel(text: str) -> str:
    return "".join(part.capitalize() for part in word(text).split("_"))


def natural(text: str) -> tuple[list[tuple[str, int, str]], str]:
    """Returns a key that sorts `2` before `10`, and `1.2` before `1.10`."""
    runs = re.findall(r"([^0-9]*)([0-9]*)", text)
    return [(letters, len(digits.lstrip("0")), digits.lstrip("0")) for letters, digits in runs], text


def summary(text: str) -> str:
    """Returns the leading sentences that fit in 200 characters."""
    start = " ".join(text.split(maxsplit=_SUMMARY_LENGTH))[:_SUMMARY_LENGTH]
    sentences, period, _ = start.rpartition(".")
    return sentences + period if period else start.rstrip()


def make_distinct(entries: list[Entry], reserved: Iterable[str]) -> None:
    """Adds a digest of the id to each name that is too long, or that several ids share.

    None of them keeps the shared name, so that a task which is added can never take over another's.
    """
    for attribute, taken in (("name", []), ("class_name", reserved)):
        counts = Counter(name.lower() for name in taken)
        counts.update(getattr(entry, attribute).lower() for entry in entries)
        for entry in entries:
            name = getattr(entry, attribute)
            salt = f"{entry.upstream_id}\0{entry.policy}"
            while len(name) > MAX_NAME_BYTES or counts[name.lower()] > 1:
                salt = hashlib.sha256(salt.encode(errors="surrogatepass")).hexdigest()[:_DIGEST_LENGTH]
                suffix = f"_{salt}"
                name = name[: MAX_NAME_BYTES - len(suffix)] + suffix
                counts[name.lower()] += 1
                setattr(entry, attribute, name)
