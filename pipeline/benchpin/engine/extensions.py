"""Imports a module from a workspace's `extensions/`."""

import importlib
import os
import sys
from pathlib import Path
from types import ModuleType

from benchpin.engine.code import extension_files
from benchpin.spec.v3 import code_digest

_imported_from: dict[str, str] = {}
"""The folder of extensions that is on `sys.path`, with its digest at the time."""


def extensions_digest(folder: Path) -> str:
    return code_digest(extension_files(folder))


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
