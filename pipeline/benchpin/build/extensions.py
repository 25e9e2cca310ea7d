"""Imports a module from a workspace's `extensions/`, so that it runs as it would in a clone or for an auditor."""

import importlib
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from benchpin.build.code_files import EXTENSIONS, code_files, extension_files, files_on_disk, with_stored_line_ends
from benchpin.disk import write_folder
from benchpin.formats.v3 import code_digest

_imported_from: dict[str, str] = {}
"""The folder of extensions that is on `sys.path`, with its digest at the time."""

_copies: dict[str, TemporaryDirectory[str]] = {}
"""The copies of `extensions/` by their digests. They last until the program ends."""


def extensions_digest(folder: Path) -> str:
    return code_digest(extension_files(folder))


def folder_to_run_in(home: Path) -> Path:
    """Returns `home`, or a copy of it where a step could see line ends in `extensions/` that git does not store."""
    on_disk = files_on_disk(home / EXTENSIONS)
    data_files = [data for name, data in on_disk.items() if not name.endswith(".py") and name != "README.md"]
    if all(data == with_stored_line_ends(data) for data in data_files):
        return home
    files = code_files(home / EXTENSIONS)
    digest = code_digest(files)
    if digest not in _copies:
        _copies[digest] = TemporaryDirectory(prefix="benchpin-")
        write_folder(Path(_copies[digest].name, EXTENSIONS), files)
    return Path(_copies[digest].name)


def import_extension(folder: Path, name: str) -> ModuleType:
    """Imports a module from the folder as it is now, even if another revision's was imported before."""
    _put_on_path(folder)
    # Bytecode is trusted by size and second, so it can outlive a quick edit. None is read or written here.
    before = sys.pycache_prefix, sys.dont_write_bytecode
    sys.pycache_prefix = str(folder / ".no-bytecode")
    sys.dont_write_bytecode = True
    try:
        return importlib.import_module(name)
    finally:
        sys.pycache_prefix, sys.dont_write_bytecode = before


def _put_on_path(folder: Path) -> None:
    """Puts the folder on `sys.path`, and forgets the modules of any earlier folder or earlier state of this one."""
    entry = str(folder.absolute())
    digest = code_digest(code_files(folder))
    if _imported_from.get(entry) == digest and entry in sys.path:
        return
    for earlier in _imported_from:
        sys.path[:] = [other for other in sys.path if other != earlier]
        for name, module in list(sys.modules.items()):
            if is_loaded_from(module, Path(earlier)):
                del sys.modules[name]
    _imported_from.clear()
    _imported_from[entry] = digest
    sys.path.insert(0, entry)
    importlib.invalidate_caches()


def is_loaded_from(module: ModuleType | None, folder: Path) -> bool:
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(file, str) and file.startswith(f"{folder.absolute()}{os.sep}")
