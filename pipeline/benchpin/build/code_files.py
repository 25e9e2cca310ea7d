"""Finds and digests the code that is an input of a build: benchpin's, `extensions/`, and the packages they import."""

import ast
import fnmatch
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType

import benchpin
from benchpin.formats.digests import code_digest
from benchpin.runtime.store import is_junk_file

BUILDER = f"benchpin {benchpin.__version__}"
EXTENSIONS = "extensions"


def _any_of(*globs: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)))


_LEFT_BY_TOOLS = _any_of(
    *("__pycache__", ".git", ".venv", ".*_cache", ".ipynb_checkpoints", ".idea", ".vscode"),
    *(".*.sw?", "*~", ".#*", "#*#", "Thumbs.db"),
)
# The `build` stage runs none of this code.
_AFTER_THE_BUILD = (
    *("audit/", "diff/", "draft/", "exports/", "release/", "report/", "upkeep/", "verify/"),
    "workspace/versions/",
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


def code_files(root: Path) -> dict[str, bytes]:
    """Returns the files under `root`, with the line ends that git stores."""
    return {name: with_stored_line_ends(data) for name, data in files_on_disk(root).items()}


def files_on_disk(root: Path) -> dict[str, bytes]:
    """Returns a folder's files by their paths in it, or one file by its name."""
    if not root.is_dir():
        return {root.name: root.read_bytes()} if root.is_file() else {}
    found = _walk(str(root), prefix="", ancestors=())
    return {os.fsencode(name).decode(errors="surrogateescape"): Path(path).read_bytes() for name, path in found}


def with_stored_line_ends(data: bytes) -> bytes:
    is_text = b"\0" not in data
    return data.replace(b"\r\n", b"\n") if is_text else data


def _walk(folder: str, prefix: str, ancestors: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Yields each file's name and path. It follows links, as Python does, but not round a cycle."""
    real_folder = os.path.realpath(folder)
    if real_folder in ancestors:
        return
    for entry in list(os.scandir(folder)):  # Every stage does this, and pathlib takes three times as long.
        if is_junk_file(entry.name) or _LEFT_BY_TOOLS.match(entry.name):
            continue
        if entry.is_symlink() and not Path(entry).exists():
            continue
        if entry.is_file():
            yield prefix + entry.name, entry.path
        elif entry.is_dir():
            yield from _walk(entry.path, f"{prefix}{entry.name}/", (*ancestors, real_folder))


# The attestation has their versions. They stay out of a release, so that two machines build the same one.
_BENCHPINS_OWN = {
    *("benchpin", "jsonschema", "msgspec", "pyarrow", "tomli", "yaml"),
    *("annotated_types", "pydantic", "pydantic_core", "typing_extensions"),
}


def imported_packages(module: ModuleType, extensions: Path) -> list[str]:
    """Returns the top-level packages that a module imports, except its own, `extensions` and the standard library.

    Imports inside functions count too. Those of an installed library are not followed.
    """
    own = _top(module.__name__)
    # A module that was imported under a computed name shows only among the globals.
    in_globals = [value.__name__ for value in vars(module).values() if isinstance(value, ModuleType)]
    pending = [module.__name__, *(name for name in in_globals if _top(name) != own)]
    seen: set[str] = set()
    packages: set[str] = set()
    while pending:
        name = pending.pop()
        top = _top(name)
        if name in seen or top in _BENCHPINS_OWN:
            continue
        seen.add(name)
        locations = locations_of(top)
        is_ours = top == own or any(path.is_relative_to(extensions.absolute()) for path in locations)
        if not locations or (top in sys.stdlib_module_names and not is_ours):
            continue
        if not is_ours:
            packages.add(top)
        if is_ours or not _is_installed(locations):
            parent = name.rpartition(".")[0] or top
            pending += [parent, *_imports_of(name, locations)]
    return sorted(packages)


def package_digest(module: str) -> str:
    """Returns the digest of the top-level package that holds a module, or of the one file that it is."""
    top = _top(module)
    locations = locations_of(top)
    if versions := _versions_if_compiled(top, locations):
        return code_digest(versions)
    return code_digest({name: data for path in locations for name, data in code_files(path).items()})


def _versions_if_compiled(top: str, locations: list[Path]) -> dict[str, bytes]:
    """Returns the versions that stand for an installed, compiled library, whose files differ on each machine."""
    if not _is_installed(locations):
        return {}
    from importlib.metadata import packages_distributions, version

    files = (file for path in locations for file in (path, *path.rglob("*")))
    if not any(file.suffix in (".so", ".pyd") for file in files):
        return {}
    return {name: version(name).encode() for name in packages_distributions().get(top, [])}


def _top(module: str) -> str:
    return module.partition(".")[0]


def locations_of(module: str) -> list[Path]:
    """Returns the folders of a module's top-level package, or the one file that it is, without importing it."""
    try:
        spec = find_spec(_top(module))
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations is not None:
        return [Path(folder) for folder in spec.submodule_search_locations]
    return [Path(spec.origin)] if spec.has_location and spec.origin else []


def _is_installed(locations: list[Path]) -> bool:
    return all(path.parent.name in ("site-packages", "dist-packages") for path in locations)


def _imports_of(module: str, locations: list[Path]) -> Iterator[str]:
    inside = module.split(".")[1:]
    for location in locations:
        path = location.joinpath(*inside)
        if (path / "__init__.py").is_file():
            yield from _imports_in(path / "__init__.py", module)
        elif path.with_suffix(".py").is_file():
            yield from _imports_in(path.with_suffix(".py"), module.rpartition(".")[0])


def _imports_in(file: Path, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # Python cannot import it either.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            match node.args:
                case [ast.Constant(str(name)), *_] if all(part.isidentifier() for part in name.split(".")):
                    yield name
