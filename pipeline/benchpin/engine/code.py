"""Code as an input of a build: the digests of benchpin, of plugins and of `extensions/`, and loading the last."""

import hashlib
import importlib
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

import benchpin
from benchpin.runtime.store import is_litter

EXTENSIONS = "extensions"

_imported_from: dict[str, str] = {}
"""The folder of extensions that is on `sys.path`, with its digest at the time."""


@cache
def builder_digest() -> str:
    """The same for a checkout and for a wheel of it, on any machine."""
    return package_digest(benchpin)


def package_digest(module: ModuleType) -> str:
    top = sys.modules[module.__name__.partition(".")[0]]
    return _digest(map(Path, getattr(top, "__path__", None) or [top.__file__ or ""]))


def extensions_digest(folder: Path) -> str:
    return _digest([folder], skip="README.md")


def import_extension(folder: Path, name: str) -> ModuleType:
    """From the folder as it is now, even where another revision's was imported before."""
    wanted = {str(folder.absolute()): extensions_digest(folder)}
    if wanted != _imported_from or not wanted.keys() <= set(sys.path):
        for earlier in _imported_from:
            sys.path[:] = [entry for entry in sys.path if entry != earlier]
            for key in [key for key, module in sys.modules.items() if lies_in(module, Path(earlier))]:
                del sys.modules[key]
        _imported_from.clear()
        _imported_from.update(wanted)
        sys.path[:0] = wanted
        importlib.invalidate_caches()
    # Bytecode is trusted by size and second, so it can outlive a quick edit. None is read or written here.
    before = sys.pycache_prefix, sys.dont_write_bytecode
    sys.pycache_prefix, sys.dont_write_bytecode = str(folder / ".no-bytecode"), True
    try:
        return importlib.import_module(name)
    finally:
        sys.pycache_prefix, sys.dont_write_bytecode = before


def lies_in(module: ModuleType | None, folder: Path) -> bool:
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(file, str) and file.startswith(f"{folder.absolute()}{os.sep}")


def _digest(roots: Iterable[Path], skip: str = "") -> str:
    digest = hashlib.sha256()
    for name, path in sorted(pair for root in roots for pair in _files(root, "", ()) if pair[0] != skip):
        content = hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).digest()
        digest.update(os.fsencode(name) + b"\0" + content)
    return digest.hexdigest()


def _files(path: Path, name: str, above: tuple[Path, ...]) -> Iterator[tuple[str, Path]]:
    """Links are followed, as Python follows them."""
    if path.is_file():
        yield name, path
    elif path.is_dir() and (real := path.resolve()) not in above:
        for child in path.iterdir():
            is_cache = child.name in ("__pycache__", ".git", ".venv") or child.name.endswith("_cache")
            if not (is_litter(child.name) or (is_cache and child.name.startswith((".", "__")))):
                yield from _files(child, f"{name}/{child.name}".lstrip("/"), (*above, real))
