"""Reads and digests the code that is an input of a build: benchpin's, a package's and that in `extensions/`."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import benchpin
from benchpin.formats.v3 import code_digest
from benchpin.runtime.store import is_junk_file

BUILDER = f"benchpin {benchpin.__version__}"
EXTENSIONS = "extensions"

_SECRETS = (".env", ".env.*", "*.key", "*.pem")
_LEFT_BY_TOOLS = (
    *("__pycache__", ".git", ".venv", ".*_cache", ".ipynb_checkpoints", ".idea", ".vscode"),
    *(".*.sw?", "*~", ".#*", "#*#", "Thumbs.db"),
)
# The `build` stage runs none of this code.
_AFTER_THE_BUILD = (
    *("audit/", "diff/", "draft/", "exports/", "release/", "report/", "verify/"),
    *("workspace/sample/", "workspace/versions/"),
)


@cache
def builder_files() -> dict[str, bytes]:
    """Returns benchpin's own files, which are the same for a checkout and for a wheel of it, on any machine."""
    return code_files(Path(benchpin.__file__).parent)


@cache
def builder_digest() -> str:
    return code_digest(builder_files())


@cache
def build_code_digest() -> str:
    """Returns the digest of the part of benchpin that builds a domain."""
    return code_digest({name: data for name, data in builder_files().items() if not name.startswith(_AFTER_THE_BUILD)})


def extension_files(folder: Path) -> dict[str, bytes]:
    """Returns the files that the archive of sources publishes, which leaves out any named like a secret."""
    return {name: data for name, data in code_files(folder).items() if _is_published(name)}


def unpublished_digest(folder: Path) -> str:
    """Digests the other files. No release names them, but a step may read one, so a change makes a build stale."""
    return code_digest({name: data for name, data in code_files(folder).items() if not _is_published(name)})


def code_files(root: Path) -> dict[str, bytes]:
    """Returns the files under `root`, with the line ends that git stores."""
    return {name: with_stored_line_ends(data) for name, data in files_on_disk(root).items()}


def files_on_disk(root: Path) -> dict[str, bytes]:
    """Returns a folder's files by their paths in it, or one file by its name."""
    found = _walk(root, name=root.name if root.is_file() else "", ancestors=())
    return {os.fsencode(name).decode(errors="surrogateescape"): path.read_bytes() for name, path in found}


def with_stored_line_ends(data: bytes) -> bytes:
    is_text = b"\0" not in data
    return data.replace(b"\r\n", b"\n") if is_text else data


def _is_published(name: str) -> bool:
    return name != "README.md" and not _matches(name.rpartition("/")[2], _SECRETS)


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _walk(path: Path, name: str, ancestors: tuple[Path, ...]) -> Iterator[tuple[str, Path]]:
    """Yields each file with its name. It follows links, as Python does, but not round a cycle."""
    if path.is_file():
        yield name, path
    elif path.is_dir() and path.resolve() not in ancestors:
        for child in path.iterdir():
            if not (is_junk_file(child.name) or _matches(child.name, _LEFT_BY_TOOLS)):
                yield from _walk(child, f"{name}/{child.name}".lstrip("/"), (*ancestors, path.resolve()))
