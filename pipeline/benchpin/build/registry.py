"""Finds what a recipe names: families, steps, models and schemas, whether ours, a plugin's or the workspace's."""

import importlib
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BaseModel

from benchpin.build.code_files import EXTENSIONS, imported_packages, locations_of, package_digest
from benchpin.build.extensions import Extensions
from benchpin.errors import BenchpinError, some, suggest
from benchpin.families import FAMILIES, Domain, Family
from benchpin.formats.digests import code_digest
from benchpin.formats.manifest import PATCH_STEP, Code, Receipt
from benchpin.readers import read_value
from benchpin.readers.schemas import check_schema
from benchpin.readers.text import read_file
from benchpin.runtime.store import INDEX
from benchpin.steps import STEPS, Step
from benchpin.steps.base import as_step

IMPORT_PREFIX = "import "
"""The prefix for a package that a recipe does not name, but that its code imports."""

_FAMILY_STEPS = [step for family in FAMILIES.values() for step in family.steps]
BUILTIN_STEPS = {step.name: step for step in (*STEPS, *_FAMILY_STEPS)}
IMPLICIT_STEPS = ("copy", "utf-8", "leave-out", PATCH_STEP)
"""A receipt may list these steps though the recipe does not."""


def builtin_models() -> dict[str, type[BaseModel]]:
    return {name: model for family in FAMILIES.values() for name, model in family.models.items()}


def is_builtin_step(step: str, options: Mapping[str, Any]) -> bool:
    has_foreign_model = ":" in str(options.get("model"))
    return step in BUILTIN_STEPS and not has_foreign_model


def foreign_steps(*receipts: Receipt) -> list[str]:
    """Returns the steps in which code other than benchpin's had upstream's data in its hands."""
    steps = (step for receipt in receipts if receipt.source for step in receipt.steps)
    named = (step for step in steps if step.name not in IMPLICIT_STEPS)
    return sorted({step.name for step in named if not is_builtin_step(step.name, step.options)})


class CodeNotAllowed(BenchpinError):
    """A release's recipe names other people's code, and the user has not agreed to run it."""


class CodeMissing(BenchpinError):
    """A recipe names code that cannot be imported here."""


class PluginMissing(CodeMissing):
    def __init__(self, noun: str, name: str, known: Iterable[str]) -> None:
        super().__init__(f"unknown {noun} {name!r}", fix=suggest(name, known))
        self.name = f"{noun} {name}"


class CodeFailed(BenchpinError):
    """A plugin or an extension raised an exception, or read a file that nothing pins."""


@dataclass(frozen=True)
class Registry:
    """Looks up the names in recipes, and records the digest of all code that it imports for them."""

    workspace: Path = Path()
    allow_code: bool = True
    """False for a recipe that came with someone else's release."""
    schemas: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """Schemas to use in place of the workspace's files."""
    extensions_in: Path | None = None
    """The folder that holds `extensions/`, if it is not the workspace."""
    loaded: dict[str, Code] = field(default_factory=dict)
    """The code that was imported so far, by what a recipe calls it."""
    _pinned_places: list[Path] = field(default_factory=list, init=False)
    """Where that code lies, if it is outside `extensions/`."""

    def family(self, name: str) -> Family:
        return FAMILIES.get(name) or self._plugin("families", name, FAMILIES, Family)

    def step(self, name: str, family: Family) -> Step:
        if ":" in name:
            return as_step(name, self._extension("step", name))
        known = BUILTIN_STEPS | {step.name: step for step in family.steps}
        return known.get(name) or self._plugin("steps", name, known, Step)

    def family_of(self, domain: Domain) -> Family | None:
        """Returns the family of a folder of fixtures, by its index or else its files, if that is known here."""
        index = domain.value(INDEX) if INDEX in domain.files else None
        name = index.get("family") if isinstance(index, dict) else None
        if not isinstance(name, str):
            return next((family for family in FAMILIES.values() if family.recognizes(domain)), None)
        try:
            return self.family(name)
        except CodeMissing:
            return None

    def model(self, name: str) -> type[BaseModel]:
        if ":" not in name:
            models = builtin_models()
            if name not in models:
                raise BenchpinError(f"unknown model {name!r}", fix=f"write `module:Class`, or {suggest(name, models)}")
            return models[name]
        model = self._extension("model", name)
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise BenchpinError(f"{name!r} is not a Pydantic model", fix="name a subclass of pydantic.BaseModel")
        return model

    def schema(self, path: str) -> dict[str, Any]:
        if path in self.schemas:
            return self.schemas[path]
        file = (self.extensions_in or self.workspace) / path
        if not path.startswith(f"{EXTENSIONS}/") or not file.is_file():
            fix = f"put it in {EXTENSIONS}/, and write `schema: {EXTENSIONS}/NAME.json`"
            raise BenchpinError(f"there is no such schema under {EXTENSIONS}/", file=path, fix=fix)
        schema = read_value(read_file(file), path)
        check_schema(schema, path)
        return dict(schema)

    @cached_property
    def extensions(self) -> Extensions:
        return Extensions(self.extensions_in or self.workspace)

    def code(self) -> list[Code]:
        """Returns what was loaded. Until a build shows which files it uses, all of `extensions/` stands for those."""
        if not self.loaded:
            return []
        folder = Code(name=f"{EXTENSIONS}/", package=EXTENSIONS, sha256=code_digest(self.extensions.files))
        return [*(self.loaded[name] for name in sorted(self.loaded)), folder]

    def extensions_used(self) -> dict[str, bytes]:
        """Returns the files of `extensions/` that the code has imported or read. It may read no other unpinned one."""
        if not self.loaded:
            return {}
        names, unpinned = self.extensions.sort_what_was_read(self._pinned_places)
        if unpinned:
            raise CodeFailed(
                f"its code reads {some(unpinned)}, which nothing pins, so an edit would go unseen and unproven",
                fix=f"move that into {EXTENSIONS}/, which publishes it; or take it from a source, with `with`",
            )
        return {name: self.extensions.files[name] for name in names}

    def _extension(self, noun: str, name: str) -> Any:
        """Imports the object that a recipe names as `module:attribute`."""
        self._check_allowed(f"the {noun} {name!r}")
        module_name, _, attribute = name.partition(":")
        with self.extensions.running():
            try:
                module = importlib.import_module(module_name)
                found = getattr(module, attribute)
            except Exception as error:  # It is the user's code, which may raise anything.
                fix = f"put the module in {EXTENSIONS}/, or install its package"
                raise CodeMissing(f"cannot load the {noun} {name!r}: {error!r}", fix=fix) from None
            if name in self.loaded:  # A step asks for its model once for each file, and digests are slow.
                return found
            if self.extensions.holds(module):
                self._note(name, EXTENSIONS, code_digest(self.extensions.files))
            else:
                self._note_package(name, module_name, module_name)
            self._note_imports(module)
        return found

    def _plugin(self, group: str, name: str, known: Mapping[str, object], kind: type[Any]) -> Any:
        """Loads an installed package's entry point in the group `benchpin.<group>`."""
        from importlib.metadata import entry_points

        points = entry_points(group=f"benchpin.{group}")
        noun = kind.__name__.lower()
        self._check_allowed(f"the {noun} {name!r} of another package")
        if name not in points.names:
            raise PluginMissing(noun, name, [*known, *points.names])
        point = points[name]
        try:
            with self.extensions.running():
                loaded = point.load()
        except Exception as error:  # A plugin may raise anything.
            raise CodeMissing(f"cannot load the {noun} {name!r}: {error!r}", fix="reinstall its package") from None
        plugin = loaded() if isinstance(loaded, type) else loaded
        if not isinstance(plugin, kind):
            raise BenchpinError(f"the entry point {name!r} is not a {kind.__name__}", fix="correct its package")
        package = f"{point.dist.name} {point.dist.version}" if point.dist else point.module
        # Which object the entry point names is written in the package's metadata, and not in its code.
        target = code_digest({name: f"{point.module}:{point.attr}".encode()})
        self._note_package(f"{noun} {name}", package, point.module)
        self._note(f"entry point of {noun} {name}", package, target)
        self._note_imports(sys.modules[point.module])
        return plugin

    def _note_imports(self, module: ModuleType) -> None:
        with self.extensions.running():
            for package in imported_packages(module, self.extensions.folder):
                self._note_package(IMPORT_PREFIX + package, package, package)

    def _note_package(self, name: str, package: str, module: str) -> None:
        self._pinned_places.extend(locations_of(module))
        self._note(name, package, package_digest(module))

    def _note(self, name: str, package: str, digest: str) -> None:
        self.loaded[name] = Code(name=name, package=package, sha256=digest)

    def _check_allowed(self, what: str) -> None:
        if not self.allow_code:
            fix = "if you trust that code and have it here, pass --allow-code"
            raise CodeNotAllowed(f"the release names {what}, and importing it would run code", fix=fix)
