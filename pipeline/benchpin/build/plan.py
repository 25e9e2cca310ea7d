"""Looks up all that a recipe names, so that a misspelling is found before any download."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from benchpin.build.code_files import build_code_digest
from benchpin.build.registry import Registry
from benchpin.errors import BenchpinError
from benchpin.families import Family
from benchpin.formats.earlier import CURRENT, Format
from benchpin.formats.manifest import Code, Patch
from benchpin.params import PARAMS_FILE, FileMapping, Params, Recipe
from benchpin.params.model import LeftOut
from benchpin.steps import Step

# It stands for the code that pulls, so that a new benchpin downloads nothing again. Change it when a pull of the
# same pins must give other files or another record.
_PULL_EPOCH = 4


@dataclass(frozen=True)
class PlannedMapping:
    """Holds a file mapping with the name of its source, and each of its steps with the step's options."""

    mapping: FileMapping
    source: str
    calls: list[tuple[Step, dict[str, Any]]]

    @property
    def label(self) -> str:
        return self.mapping.path or f"config {self.mapping.config}"

    @property
    def is_copy(self) -> bool:
        """Only a copy's glob takes hidden files. A step expects files of one kind, which a `.gitkeep` is not."""
        return all(step.name == "copy" for step, _ in self.calls)


@dataclass
class Found:
    """Holds what a build has learnt of upstream's records, for the commands that write it down."""

    lines: dict[int, dict[str, LeftOut]] = field(default_factory=dict)
    """For each entry of `leave_out` that names a line, that line in each file."""
    recipe: Recipe | None = None
    """The recipe with a mark for each position."""
    options: dict[str, Any] = field(default_factory=dict)
    """The keys of `scenarios` that record what upstream has."""
    holds: dict[str, str] = field(default_factory=dict)
    """The mark of each patch that needs one."""


@dataclass(frozen=True)
class BuildPlan:
    """Holds all that is needed to pull and build one domain."""

    domain: str
    params: Params
    recipe: Recipe
    family: Family
    mappings: list[PlannedMapping]
    schemas: dict[str, dict[str, Any]]
    code: list[Code]
    registry: Registry
    patches: Mapping[str, Patch] = field(default_factory=dict)
    """The domain's patches, by the names of their files."""
    format: Format = CURRENT
    """It is an earlier format when an earlier release is rebuilt."""
    is_current: bool = False
    """True for a workspace as it is now. What was released or committed earlier is built as it was."""
    tolerated: tuple[type[BenchpinError], ...] = ()
    """The faults that the command at hand mends itself."""
    found: Found = field(default_factory=Found)

    def refuse(self, error: BenchpinError) -> None:
        """Raises an error that an earlier benchpin let pass."""
        if self.is_current and not isinstance(error, self.tolerated):
            raise error

    @property
    def watch(self) -> list[str]:
        """Returns the globs of upstream's scoring code."""
        return [*self.family.watch(self.domain, self.recipe), *(self.recipe.watch or [])]

    def scoring_code(self, watched: Iterable[str], taken: Iterable[str]) -> list[str]:
        """A family watches the prompts' files too. A commit with only those that the recipe takes holds no code."""
        paths = set(watched)
        return sorted(paths) if self.recipe.watch or paths - set(taken) else []

    @cached_property
    def pull_fingerprint(self) -> str:
        """Returns a digest of all that decides what is pulled."""
        sources = {name: source.model_dump() for name, source in self.params.sources_of(self.domain).items()}
        keys = {"path", "optional", "config", "split", "extras"}
        reads = [[item.source, item.is_copy, item.mapping.model_dump(include=keys)] for item in self.mappings]
        left_out = [entry.file for entry in self.recipe.leave_out if entry.file and not entry.line]
        return fingerprint(_PULL_EPOCH, sources, reads, left_out, self.recipe.source, self.watch)

    @cached_property
    def build_fingerprint(self) -> str:
        """Returns a digest of all that decides what is built."""
        code = [package.model_dump() for package in self.code]
        cap = self.params.max_file_bytes
        # As text, since the order of the keys in a new value reaches the fixtures.
        patches = {name: json.dumps(patch.model_dump()) for name, patch in self.patches.items()}
        declared = [self.recipe.model_dump(), cap, self.schemas, patches]
        return fingerprint(build_code_digest(), self.pull_fingerprint, declared, code)

    def in_working_directory(self) -> AbstractContextManager[object]:
        """Changes to the folder that holds `extensions/`, and notes what is read, if the recipe has its own code."""
        return self.registry.extensions.running() if self.code else nullcontext()


def fingerprint(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


def make_plan(
    params: Params, domain: str, registry: Registry, patches: Mapping[str, Patch] | None = None
) -> BuildPlan:
    recipe = params.recipe(domain)
    registry = replace(registry, loaded={})
    with in_recipe(domain, "family"):
        family = registry.family(recipe.family)
    mappings = []
    for mapping in recipe.files:
        with in_recipe(domain, f"files, {mapping.path or mapping.config}"):
            calls = _checked_calls(mapping, family, registry)
        mappings.append(PlannedMapping(mapping, recipe.source_of(mapping), calls))
    schema_files = [mapping.schema_file for mapping in recipe.files]
    schemas = {path: registry.schema(path) for path in schema_files if path}
    return BuildPlan(domain, params, recipe, family, mappings, schemas, registry.code(), registry, patches or {})


@contextmanager
def in_recipe(domain: str, place: str) -> Iterator[None]:
    """Attributes any error that names no file to this place in the domain's recipe."""
    try:
        yield
    except BenchpinError as error:
        if not error.file:
            error.file = PARAMS_FILE
            error.place = f"domains.{domain}.{place}"
        raise


def _checked_calls(mapping: FileMapping, family: Family, registry: Registry) -> list[tuple[Step, dict[str, Any]]]:
    calls = [(registry.step(name, family), options) for name, options in mapping.calls()]
    for step, options in calls:
        step.check_options(options)
        if step.name == "materialize":
            registry.model(options["model"])
    return calls
