"""Code as an input of a build: the files and digests of benchpin, of a package and of `extensions/`."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import benchpin
from benchpin.runtime.store import is_litter
from benchpin.spec.v3 import code_digest

BUILDER = f"benchpin {benchpin.__version__}"
EXTENSIONS = "extensions"

_SECRETS = (".env", ".env.*", "*.key", "*.pem")
# They lie above the engine in the layers of imports, and the `build` stage runs none of them.
_AFTER_THE_BUILD = ("checking/", "editing/", "exports/", "release/", "review/", "sample/", "scaffolds/")


@cache
def builder_files() -> dict[str, bytes]:
    """The same for a checkout and for a wheel of it, on any machine."""
    return code_files(Path(benchpin.__file__).parent)


@cache
def builder_digest() -> str:
    return code_digest(builder_files())


@cache
def build_code_digest() -> str:
    """The digest of the part of benchpin that builds a domain."""
    return code_digest({name: data for name, data in builder_files().items() if not name.startswith(_AFTER_THE_BUILD)})


def extension_files(folder: Path) -> dict[str, bytes]:
    """The archive of sources publishes these, so what is named like a secret is left out."""
    return {
        name: data
        for name, data in code_files(folder).items()
        if name != "README.md" and not any(fnmatchcase(name.rpartition("/")[2], secret) for secret in _SECRETS)
    }


def code_files(root: Path) -> dict[str, bytes]:
    """A folder's files by their paths in it, or one file by its name. Text has the line ends that git stores."""
    files = {}
    for name, path in _walk(root, root.name if root.is_file() else "", ()):
        data = path.read_bytes()
        is_text = b"\0" not in data
        files[os.fsencode(name).decode(errors="surrogateescape")] = data.replace(b"\r\n", b"\n") if is_text else data
    return files


def _walk(path: Path, name: str, above: tuple[Path, ...]) -> Iterator[tuple[str, Path]]:
    """Links are followed, as Python follows them."""
    if path.is_file():
        yield name, path
    elif path.is_dir() and (real := path.resolve()) not in above:
        for child in path.iterdir():
            is_cache = child.name in ("__pycache__", ".git", ".venv") or child.name.endswith("_cache")
            if not (is_litter(child.name) or (is_cache and child.name.startswith((".", "__")))):
                yield from _walk(child, f"{name}/{child.name}".lstrip("/"), (*above, real))
