"""Names and class names from ids, whatever an id holds."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable

from benchpin.families.index import Entry

MAX_NAME_BYTES = 255  # A name becomes a folder.
GROUP_SIZE = 10


def word(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "_", text)


def camel(text: str) -> str:
    return "".join(part.capitalize() for part in word(text).split("_"))


def natural(text: str) -> tuple[list[tuple[str, int, str]], str]:
    """Sorts `2` before `10`, and `1.2` before `1.10`."""
    runs = re.findall(r"([^0-9]*)([0-9]*)", text)
    return [(letters, len(digits.lstrip("0")), digits.lstrip("0")) for letters, digits in runs], text


def summary(text: str) -> str:
    """The sentences that fit in 200 characters."""
    start = " ".join(text.split(None, 200))[:200]
    return start[: start.rfind(".") + 1] or start.rstrip()


def make_distinct(entries: list[Entry], reserved: Iterable[str]) -> None:
    """A name that is too long, or that several ids share, gets a digest of its id.

    None of them keeps the shared name, so that a task which is added can never take over another's.
    """
    for attribute, taken in (("name", []), ("class_name", reserved)):
        counts = Counter(name.lower() for name in (*taken, *(getattr(entry, attribute) for entry in entries)))
        for entry in entries:
            name = getattr(entry, attribute)
            salt = f"{entry.upstream_id}\0{entry.policy}"
            while len(name) > MAX_NAME_BYTES or counts[name.lower()] > 1:
                salt = hashlib.sha256(salt.encode(errors="surrogatepass")).hexdigest()[:8]
                name = f"{name[: MAX_NAME_BYTES - 9]}_{salt}"
                counts[name.lower()] += 1
            setattr(entry, attribute, name)
