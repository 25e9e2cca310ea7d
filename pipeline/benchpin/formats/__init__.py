"""Defines each format of a release. A release is read, rendered and checked by the rules of its own.

A released format is never edited, and imports nothing else of benchpin's: `verify` renders old releases again, and
compares every byte.
"""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from benchpin.errors import BenchpinError, suggest
from benchpin.formats import v1, v2, v3, v4
from benchpin.readers.json_format import read_json
from benchpin.readers.models import parsed
from benchpin.readers.schemas import SUFFIX, fast_schema
from benchpin.runtime.store import INDEX, MANIFEST


class Format(NamedTuple):
    """Holds all that differs between formats."""

    manifest: type[v1.Manifest]
    documents: Callable[[Any, Callable[[str], bytes]], dict[str, bytes]]
    """Renders the README and the notices from a manifest and a reader, which returns b"" for a missing file."""
    wheel_metadata: Callable[[Any], bytes]
    takes_dotfiles: Callable[[dict[str, Any]], bool]
    """Tells whether the glob of a recipe's file mapping matches a leading dot."""
    generated: tuple[str, ...]
    """Names a domain's files that come from its other files."""
    schema_folders: tuple[str, ...]

    def schema(self, name: str) -> dict[str, Any]:
        paths = _schema_paths(self.schema_folders)
        if name not in paths:
            raise BenchpinError(f"unknown schema {name!r}", fix=suggest(name, paths))
        return fast_schema(paths[name])


@cache
def _schema_paths(versions: tuple[str, ...]) -> dict[str, Path]:
    """Returns each schema's path by its name. Of two with one name, that of the first version counts."""
    folders = [Path(__file__).parent / version / "schemas" for version in reversed(versions)]
    return {path.name.removesuffix(SUFFIX): path for folder in folders for path in folder.glob(f"*{SUFFIX}")}


def _never_takes_dotfiles(mapping: dict[str, Any]) -> bool:
    return False


_FORMAT_1 = Format(
    manifest=v1.Manifest,
    documents=v1.documents,
    wheel_metadata=v1.wheel_metadata,
    takes_dotfiles=_never_takes_dotfiles,
    generated=(INDEX,),
    schema_folders=("v1",),
)
_FORMAT_2 = Format(
    manifest=v2.Manifest,
    documents=v2.documents,
    wheel_metadata=v2.wheel_metadata,
    takes_dotfiles=v2.takes_dotfiles,
    generated=(INDEX, "answer_key.json"),
    schema_folders=("v2", "v1"),
)
_FORMAT_3 = _FORMAT_2._replace(manifest=v3.Manifest, documents=v3.documents, schema_folders=("v3", "v2", "v1"))
CURRENT = _FORMAT_3._replace(manifest=v4.Manifest, schema_folders=("v4", "v3", "v2", "v1"))
FORMATS = {1: _FORMAT_1, 2: _FORMAT_2, 3: _FORMAT_3, 4: CURRENT}


def read_manifest(data: bytes) -> v1.Manifest:
    """Parses a manifest by the rules of the format that it states."""
    value = read_json(data, MANIFEST)
    version = value.get("format_version") if isinstance(value, dict) else None
    known = FORMATS.get(version, CURRENT) if isinstance(version, int) else CURRENT
    return parsed(known.manifest, value, MANIFEST, "get the release again")


def wheel_members(manifest: v1.Manifest, data: Mapping[str, bytes], code: Mapping[str, bytes]) -> dict[str, bytes]:
    return v1.wheel_members(manifest, data, code, FORMATS[manifest.format_version].wheel_metadata(manifest))
