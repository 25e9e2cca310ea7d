"""Compares the files that are there with the files that a manifest lists."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping

from .store import MANIFEST, Store


def differences(
    listed: Mapping[str, str], found: Iterable[str], read: Callable[[str], bytes | None]
) -> Iterator[tuple[str, str]]:
    """Each file that is missing, extra or altered, with which of those it is. `listed` maps names to SHA-256."""
    for name in sorted({*listed, *found}):
        data = read(name)
        if name not in listed:
            yield name, "is not in the manifest"
        elif data is None:
            yield name, "is missing"
        elif hashlib.sha256(data).hexdigest() != listed[name]:
            yield name, "differs from the manifest"


def check_store(store: Store) -> list[tuple[str, str]]:
    if store.manifest is None:
        raise FileNotFoundError(f"the data root {store.root} has no {MANIFEST} to check against")
    listed = {name: entry["sha256"] for name, entry in store.manifest["files"].items()}
    in_parts = store.manifest_bytes != store.stored(MANIFEST)
    own = {MANIFEST, *(store.load(MANIFEST)["parts"] if in_parts else [])}
    return list(differences(listed, (name for name in _walk(store, "") if name not in own), store.stored))


def _walk(store: Store, folder: str) -> Iterator[str]:
    for child in store.children(folder) or []:
        name = f"{folder}/{child}".lstrip("/")
        yield from [name] if store.children(name) is None else _walk(store, name)
