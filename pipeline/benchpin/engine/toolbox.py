"""Finds what a recipe names: families, steps, models and schemas, whether ours, a plugin's or the workspace's."""

import importlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from benchpin.errors import BenchpinError, suggest
from benchpin.families import FAMILIES, Domain, Family
from benchpin.formats import read_value
from benchpin.formats.text import read_file
from benchpin.runtime.store import INDEX
from benchpin.steps import STEPS, Step
from benchpin.validation.schemas import check_schema

EXTENSIONS = "extensions"
MODELS = {name: model for family in FAMILIES.values() for name, model in family.models.items()}
_STEPS = {step.name: step for steps in (STEPS, *(family.steps for family in FAMILIES.values())) for step in steps}


@dataclass(frozen=True)
class Toolbox:
    workspace: Path = Path()
    allow_code: bool = True
    """False for a recipe that came with someone else's release."""
    schemas: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """Schemas to use in place of the workspace's files."""

    def family(self, name: str) -> Family:
        return FAMILIES.get(name) or self._plugin("families", name, FAMILIES, Family)

    def step(self, name: str, family: Family) -> Step:
        known = _STEPS | {step.name: step for step in family.steps}
        return known.get(name) or self._plugin("steps", name, known, Step)

    def family_of(self, domain: Domain) -> Family | None:
        """The family of a folder of fixtures, by its index or else by its files."""
        index = domain.value(INDEX) if INDEX in domain.files else None
        if isinstance(index, dict) and isinstance(index.get("family"), str):
            return self.family(index["family"])
        return next((family for family in FAMILIES.values() if family.recognizes(domain)), None)

    def model(self, name: str) -> type[BaseModel]:
        if ":" not in name:
            if name not in MODELS:
                raise BenchpinError(f"unknown model {name!r}", fix=f"write `module:Class`, or {suggest(name, MODELS)}")
            return MODELS[name]
        self._check_allowed(f"the model {name!r}")
        module, _, attribute = name.partition(":")
        folder = str((self.workspace / EXTENSIONS).absolute())
        if folder not in sys.path:
            sys.path.insert(0, folder)
        try:
            model = getattr(importlib.import_module(module), attribute)
        except Exception as error:  # It is the user's code, which may raise anything.
            fix = f"put the module in {EXTENSIONS}/, where DVC sees it change, or install its package"
            raise BenchpinError(f"cannot load the model {name!r}: {error!r}", fix=fix) from None
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise BenchpinError(f"{name!r} is not a Pydantic model", fix="name a subclass of pydantic.BaseModel")
        return model

    def schema(self, path: str) -> dict[str, Any]:
        if path in self.schemas:
            return self.schemas[path]
        if not path.startswith(f"{EXTENSIONS}/") or not (self.workspace / path).is_file():
            fix = f"put it in {EXTENSIONS}/, where DVC sees it change, and write `schema: {EXTENSIONS}/NAME.json`"
            raise BenchpinError(f"there is no such schema under {EXTENSIONS}/", file=path, fix=fix)
        schema = read_value(read_file(self.workspace / path), path)
        check_schema(schema, path)
        return dict(schema)

    def _plugin(self, group: str, name: str, known: Mapping[str, object], kind: type[Any]) -> Any:
        from importlib.metadata import entry_points

        points, noun = entry_points(group=f"benchpin.{group}"), kind.__name__.lower()
        if name not in points.names:
            raise BenchpinError(f"unknown {noun} {name!r}", fix=suggest(name, [*known, *points.names]))
        self._check_allowed(f"the {noun} {name!r} of another package")
        try:
            loaded = points[name].load()
        except Exception as error:  # As above.
            raise BenchpinError(f"cannot load the {noun} {name!r}: {error!r}", fix="reinstall its package") from None
        plugin = loaded() if isinstance(loaded, type) else loaded
        if not isinstance(plugin, kind):
            raise BenchpinError(f"the entry point {name!r} is not a {kind.__name__}", fix="correct its package")
        return plugin

    def _check_allowed(self, what: str) -> None:
        if not self.allow_code:
            fix = "if you trust that code and have it here, pass --allow-code"
            raise BenchpinError(f"the release names {what}, and importing it would run code", fix=fix)
