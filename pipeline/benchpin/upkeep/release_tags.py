"""Reads the numbers in upstream's tags, and tells which of them name releases."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

_PRE_RELEASE = re.compile(r"(?i)(?<![a-z])(a|b|rc|alpha|beta|pre|preview|dev|nightly|snapshot)(?![a-z])")
_PLAIN_SERIES = ("versions", "years")
_FIRST_YEAR = 1990


class Numbered(NamedTuple):
    series: str
    """Numbers compare only within one: 2024.1 is not above v1.2, nor data-3 above it."""
    number: Version
    is_final: bool


def numbered(tag: str) -> Numbered | None:
    """Returns nothing for a tag such as `latest`."""
    if not re.search("[0-9]", tag):
        return None
    if version := _plain_version(tag):
        return Numbered("years" if version.major >= _FIRST_YEAR else "versions", version, not version.is_prerelease)
    spelling = re.sub(r"[0-9]+(\.[0-9]+)*", "0", tag)
    return Numbered(spelling, Version(".".join(re.findall("[0-9]+", tag))), not _PRE_RELEASE.search(tag))


def releases_among(tags: Iterable[str], pinned: str | None) -> dict[str, Numbered]:
    """Returns the tags that count, the highest first: the plain versions, and those spelt like the pinned tag."""
    own = numbered(pinned or "")
    finals = {tag: found for tag in tags if (found := numbered(tag)) and found.is_final}
    falling = sorted(finals, key=lambda tag: (finals[tag].number, tag == pinned, tag), reverse=True)
    return {tag: finals[tag] for tag in falling if finals[tag].series in (*_PLAIN_SERIES, own and own.series)}


def _plain_version(tag: str) -> Version | None:
    number = re.sub(r"(?i)^(release|version)[-_/]?", "", tag)
    try:
        version = Version(number)
    except InvalidVersion:
        return None
    # A bare number may be anything, and what follows a hyphen is a pre-release in semantic versioning.
    return None if tag.isdigit() or ("-" in number and not version.is_prerelease) else version
