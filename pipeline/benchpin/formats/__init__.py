"""What a release is, in each format. A release is read, rendered and checked by the rules of its own.

A released format is never edited, and imports nothing else of benchpin's: `verify` renders old releases again, and
compares every byte.
"""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from benchpin.errors import BenchpinError, suggest
from benchpin.formats import v1, v2, v3
from benchpin.readers.json_format import read_json
from benchpin.readers.models import parsed
from benchpin.readers.schemas import SUFFIX, fast_schema
from benchpin.runtime.store import INDEX, MANIFEST


class Format(NamedTuple):
    manifest: type[v1.Manifest]
    documents: Callable[[Any, Callable[[str], bytes]], dict[str, bytes]]
    """The README and the notices, from a manifest and a reader of the release, which gives b"" for a missing file."""
    wheel_metadata: Callable[[Any], bytes]
    takes_dotfiles: Callable[[dict[str, Any]], bool]
    """Whether the glob of a recipe's file mapping matches a leading dot."""
    generated: tuple[str, ...]
    """A domain's files that come from its other files."""
    schema_folders: tuple[str, ...]

    def schema(self, name: str) -> dict[str, Any]:
        paths = _schema_paths(self.schema_folders)
        if name not in paths:
            raise BenchpinError(f"unknown schema {name!r}", fix=suggest(name, paths))
        return fast_schema(paths[name])


@cache
def _schema_paths(versions: tuple[str, ...]) -> dict[str, Path]:
    """By name. Of two with one name, that of the first version counts."""
    folders = [Path(__file__).parent / version / "schemas" for version in reversed(versions)]
    return {path.name.removesuffix(SUFFIX): path for folder in folders for path in folder.glob(f"*{SUFFIX}")}


FORMATS = {
    1: Format(v1.Manifest, v1.documents, v1.wheel_metadata, lambda mapping: False, (INDEX,), ("v1",)),
    2: Format(
        v2.Manifest, v2.documents, v2.wheel_metadata, v2.takes_dotfiles, (INDEX, "answer_key.json"), ("v2", "v1")
    ),
    3: Format(
        v3.Manifest, v3.documents, v2.wheel_metadata, v2.takes_dotfiles, (INDEX, "answer_key.json"), ("v2", "v1")
    ),
}
CURRENT = FORMATS[3]


def read_manifest(data: bytes) -> v1.Manifest:
    value = read_json(data, MANIFEST)
    version = value.get("format_version") if isinstance(value, dict) else None
    known = FORMATS.get(version, CURRENT) if isinstance(version, int) else CURRENT
    return parsed(known.manifest, value, MANIFEST, "get the release again")


def wheel_members(manifest: v1.Manifest, data: Mapping[str, bytes], code: Mapping[str, bytes]) -> dict[str, bytes]:
    return v1.wheel_members(manifest, data, code, FORMATS[manifest.format_version].wheel_metadata(manifest))
