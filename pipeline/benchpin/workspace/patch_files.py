"""Reads and renders the files under `patches/`, which has a folder for each domain."""

import json
from collections.abc import Iterable
from pathlib import Path

from benchpin.build.code_files import files_on_disk
from benchpin.errors import BenchpinError, some
from benchpin.formats.manifest import Patch
from benchpin.patches.change import BadPatch
from benchpin.patches.positions import DeclaredPatch
from benchpin.readers.json_format import read_json
from benchpin.readers.models import parsed

PATCHES = "patches"
_NO_PATCHES = ("README.md", ".gitkeep", ".gitignore", ".gitattributes")


def read_patches(root: Path, domain: str) -> dict[str, Patch]:
    """Returns a domain's patches by their paths in the workspace."""
    patches: dict[str, Patch] = {}
    for name, data in sorted(files_on_disk(root / PATCHES / domain).items()):
        if _is_a_patch(name):
            path = f"{PATCHES}/{domain}/{name}"
            try:
                value = read_json(data, path)
            except BenchpinError as error:  # A reader takes broken data for upstream's.
                raise BadPatch(error.cause, file=path, place=error.place) from None
            patches[path] = parsed(DeclaredPatch, value, path, "see Patches in the manual's reference")
    return patches


def check_all_are_read(root: Path, domains: Iterable[str]) -> None:
    """Refuses what is under `patches/`, and is no patch of any of these domains."""
    folders = tuple(f"{domain}/" for domain in domains)
    names = [name for name in sorted(files_on_disk(root / PATCHES)) if name.rpartition("/")[2] not in _NO_PATCHES]
    if strays := [f"{PATCHES}/{name}" for name in names if not (name.startswith(folders) and _is_a_patch(name))]:
        cause = f"{some(strays)} would not be applied, since a patch is a .json file in the folder of a domain"
        raise BenchpinError(cause, fix="correct the name, or move the file out of patches/")


def rendered(patch: Patch, holds: str | None) -> bytes:
    """Writes each operation on a line of its own, so that a reviewer sees the old value right above the new."""
    members = []
    for key, value in (patch.model_dump(exclude_defaults=True) | ({"holds": holds} if holds else {})).items():
        if isinstance(value, list):
            items = ",\n".join(f"    {json.dumps(item, ensure_ascii=False)}" for item in value)
            members.append(f'  "{key}": [\n{items}\n  ]')
        else:
            members.append(f'  "{key}": {json.dumps(value, ensure_ascii=False)}')
    # UTF-8 cannot hold half of a surrogate pair, and its escape is JSON's too.
    return ("{\n" + ",\n".join(members) + "\n}\n").encode(errors="backslashreplace")


def _is_a_patch(name: str) -> bool:
    return name.lower().endswith(".json")
