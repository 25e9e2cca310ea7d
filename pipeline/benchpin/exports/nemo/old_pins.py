"""Finds the places where NeMo's own files name a pin or a digest that an export leaves behind."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from benchpin.exports.nemo.checkout import EVALUATION, Checkout
from benchpin.formats import v1, v3
from benchpin.params import load_params
from benchpin.workspace.graph import TEMPLATE
from benchpin.workspace.tools import git

_SHORTEST_ID = 7


class Mention(NamedTuple):
    file: str
    line: int
    names: str
    """What it names, in words."""


class _Outdated(NamedTuple):
    text: str
    """What git looks for."""
    is_in: Callable[[str, str], bool]
    """Takes a file's name and one of its lines."""
    names: str


def mentions_of_old_pins(
    checkout: Checkout, old: v1.Manifest | None, new: v3.Manifest, replaced: Mapping[str, bytes]
) -> list[Mention]:
    """`replaced` has the old bytes of the data files that change."""
    outdated = [*_pins(old, new), *_digests(old, new, replaced)]
    if not outdated:
        return []
    options = ("--no-index", "--exclude-standard", "-I", "--line-number", "--no-column", "--no-color", "-z", "-F")
    patterns = "".join(f"{each.text}\n" for each in outdated).encode()
    found = git(checkout.root, "grep", *options, "--no-full-name", "-f", "-", stdin=patterns, ok_codes=(0, 1))
    mentions = []
    for file, number, line in re.findall(r"([^\0]+)\0(\d+)\0(.*)\n", found):
        names = next((each.names for each in outdated if each.text in line and each.is_in(file, line)), None)
        if names:
            mentions.append(Mention(file, int(number), names))
    return mentions


def _pins(old: v1.Manifest | None, new: v3.Manifest) -> Iterator[_Outdated]:
    """Before its first export a checkout has no manifest, but the shipped pins are those that NeMo began with."""
    shipped = load_params(TEMPLATE)
    pins = []
    for domain in new.domains:
        pins += [(name, source.commit, source.ref) for name, source in shipped.sources_of(domain).items()]
        if old and domain in old.domains:
            read = {receipt.source for receipt in old.domains[domain].receipts}
            pins += [(name, source.commit, source.ref) for name, source in old.sources.items() if name in read]
    for name, commit, ref in dict.fromkeys(pins):
        if commit in (source.commit for source in new.sources.values()):
            continue
        yield _hex(commit, f"the old commit of {name}")
        is_still_its_ref = name in new.sources and new.sources[name].ref == ref
        if ref and re.search(r"\d", ref) and not is_still_its_ref:
            yield _tag(ref, name)


def _digests(old: v1.Manifest | None, new: v3.Manifest, replaced: Mapping[str, bytes]) -> Iterator[_Outdated]:
    for name, data in replaced.items():
        if name != v3.RELEASE_MANIFEST:
            yield _hex(hashlib.sha256(data).hexdigest(), f"the old digest of {name}")
    was = old.exported_from if isinstance(old, v3.Manifest) else None
    if was and not (new.exported_from and new.exported_from.manifest_sha256 == was.manifest_sha256):
        yield _hex(was.manifest_sha256, "the digest of the old release")


def _hex(digits: str, names: str) -> _Outdated:
    def is_in(file: str, line: str) -> bool:
        return any(digits.startswith(word) for word in re.findall(rf"\b[0-9a-f]{{{_SHORTEST_ID},}}\b", line))

    return _Outdated(digits[:_SHORTEST_ID], is_in, names)


def _tag(ref: str, source: str) -> _Outdated:
    """A tag such as 0.1.3 may be any package's version, so it counts only in prose, or beside the source's name."""

    def is_in(file: str, line: str) -> bool:
        is_whole = re.search(rf"(?<![0-9.]){re.escape(ref)}(?!\w|\.\d)", line)
        is_prose = file.startswith(f"{EVALUATION}/") and file.endswith(".md")
        names_it = source.partition("_")[0] in re.split(r"[^a-z0-9]+", f"{file} {line}".lower())
        return bool(is_whole) and (is_prose or names_it)

    return _Outdated(ref, is_in, f"the old tag {ref} of {source}")
