"""Runs a recipe's own code as it would run in a clone or for an auditor, and notes every file that it opens."""

import importlib
import os
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import benchpin
from benchpin.build.code_files import EXTENSIONS, files_on_disk, with_stored_line_ends
from benchpin.disk import under, write_folder
from benchpin.formats.digests import code_digest

_OF_THE_SYSTEM = ("/usr", "/lib", "/etc", "/proc", "/sys", "/System", "/Library", "/nix/store", "C:/Windows")
_OF_A_LIBRARY = ("site-packages", "dist-packages", ".dist-info", ".egg-info")
_copies: dict[str, TemporaryDirectory[str]] = {}
"""The copies of `extensions/` by their digests. They last until the program ends."""


class Extensions:
    """One recipe's use of `extensions/`. It imports the modules anew, so that no other recipe's reads count."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace.absolute()
        self._modules: dict[str, ModuleType] = {}
        self._other_threads: set[int | None] = set()
        self._read: set[str] = set()
        self._created: set[str] = set()

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Every file of the folder, with the line ends that git stores."""
        return {name: with_stored_line_ends(data) for name, data in self._on_disk.items()}

    @property
    def folder(self) -> Path:
        return self._home / EXTENSIONS

    @contextmanager
    def running(self) -> Iterator[None]:
        """Makes the modules importable, and changes to the folder that holds `extensions/`."""
        if self in _listeners():
            yield
            return
        entry = str(self.folder)
        bytecode = sys.pycache_prefix, sys.dont_write_bytecode
        # Bytecode is trusted by size and second, so it can outlive a quick edit. None is read or written here.
        sys.pycache_prefix, sys.dont_write_bytecode = str(self.folder / ".no-bytecode"), True
        sys.path.insert(0, entry)
        importlib.invalidate_caches()
        imported_before = set(sys.modules)
        sys.modules.update(self._modules)
        self._other_threads = {thread.ident for thread in threading.enumerate()} - {threading.get_ident()}
        _listeners().append(self)
        try:
            with chdir(self._home):
                yield
        finally:
            _listeners().remove(self)
            ours = [name for name in sys.modules.keys() - imported_before if self.holds(sys.modules[name])]
            self._modules = {name: sys.modules.pop(name) for name in ours}
            sys.path[:] = [other for other in sys.path if other != entry]
            sys.pycache_prefix, sys.dont_write_bytecode = bytecode

    def holds(self, module: ModuleType | None) -> bool:
        attributes = vars(module) if isinstance(module, ModuleType) else {}
        places = [attributes["__file__"]] if attributes.get("__file__") else attributes.get("__path__", [])
        return any(Path(place).is_relative_to(self.folder) for place in places)

    def note_opened(self, file: str | bytes | os.PathLike[str], flags: int) -> None:
        if threading.get_ident() not in self._other_threads:
            is_created = flags & (os.O_TRUNC | os.O_EXCL)
            (self._created if is_created else self._read).add(os.path.abspath(os.fsdecode(file)))  # noqa: PTH100

    def sort_what_was_read(self, pinned: Iterable[Path]) -> tuple[list[str], list[Path]]:
        """Returns the names of the files of `extensions/` that were read, and the other files that nothing pins."""
        by_path = {under(self.folder, name): name for name in sorted(self.files, reverse=True)}
        by_target = {path.resolve(): name for path, name in by_path.items()}
        roots: list[Path | str] = [
            *pinned,
            *benchpin.__path__,
            sysconfig.get_path("stdlib"),
            sys.prefix,
            sys.base_prefix,
        ]
        environment = [Path(root).resolve() for root in (*roots, *_OF_THE_SYSTEM)]
        names = set()
        unpinned = []
        for path in filter(Path.is_file, map(Path, sorted(self._read - self._created))):
            if name := by_path.get(path) or by_target.get(path.resolve()):
                names.add(name)
            elif not self._is_part_of(environment, path.resolve()):
                unpinned.append(path.relative_to(self._home) if path.is_relative_to(self._home) else path)
        return sorted(names), unpinned

    def _is_part_of(self, environment: list[Path], path: Path) -> bool:
        """A workspace may itself lie under such a folder, and its files are then no part of that."""
        home = self._home.resolve()
        roots = [root for root in environment if not (path.is_relative_to(home) and home.is_relative_to(root))]
        return any(part.endswith(_OF_A_LIBRARY) for part in path.parts) or any(map(path.is_relative_to, roots))

    @cached_property
    def _on_disk(self) -> dict[str, bytes]:
        return files_on_disk(self._workspace / EXTENSIONS)

    @cached_property
    def _home(self) -> Path:
        """The workspace, or a copy where a step could see line ends in `extensions/` that git does not store."""
        data_files = [name for name in self.files if not name.endswith(".py")]
        if all(self.files[name] == self._on_disk[name] for name in data_files):
            return self._workspace
        digest = code_digest(self.files)
        if digest not in _copies:
            _copies[digest] = TemporaryDirectory(prefix="benchpin-")
            write_folder(Path(_copies[digest].name, EXTENSIONS), self.files)
        return Path(_copies[digest].name)


@cache
def _listeners() -> list[Extensions]:
    """Returns those that are running. Python cannot remove an audit hook, so there is one, from the first use on."""
    listeners: list[Extensions] = []

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if listeners and event in ("open", "sqlite3.connect") and isinstance(arguments[0], str | bytes | os.PathLike):
            listeners[-1].note_opened(arguments[0], arguments[2] if event == "open" else 0)

    sys.addaudithook(on_event)
    return listeners
