"""Compares the files that are there with the files that should be."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from typing import Literal, TypeVar

from .store import MANIFEST, Store, is_junk_file

T = TypeVar("T")
Difference = Literal["extra", "missing", "altered"]
AGAINST_MANIFEST: dict[Difference, str] = {
    "extra": "is not in the manifest",
    "missing": "is missing",
    "altered": "differs from the manifest",
}


def differences(expected: Mapping[str, T], found: Mapping[str, T]) -> Iterator[tuple[str, Difference]]:
    """Yields each file that is extra, missing or altered. Both mappings hold bytes, or both hold digests."""
    for name in sorted({*expected, *found}):
        if name not in expected:
            if not is_junk_file(name):
                yield name, "extra"
        elif name not in found:
            yield name, "missing"
        elif expected[name] != found[name]:
            yield name, "altered"


def check_store(store: Store) -> list[tuple[str, str]]:
    """Returns the name and the problem of each file that does not match the manifest."""
    if store.manifest is None:
        raise FileNotFoundError(f"the data root {store.root} has no {MANIFEST} to check against")
    listed = {name: entry["sha256"] for name, entry in store.manifest["files"].items()}
    in_parts = store.manifest_bytes != store.stored(MANIFEST)
    own = {MANIFEST, *(store.load(MANIFEST)["parts"] if in_parts else [])}
    names = (name for name in _walk(store.children, "") if name not in own)
    found = {name: hashlib.sha256(store.stored(name) or b"").hexdigest() for name in names}
    return [(name, AGAINST_MANIFEST[difference]) for name, difference in differences(listed, found)]


def _walk(children: Callable[[str], list[str] | None], folder: str) -> Iterator[str]:
    for child in children(folder) or []:
        name = f"{folder}/{child}".lstrip("/")
        yield from [name] if children(name) is None else _walk(children, name)
