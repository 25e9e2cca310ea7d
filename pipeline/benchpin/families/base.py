"""Defines what a family supplies. The defaults suit a benchmark of which only `index.json` is known."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pydantic import BaseModel

from benchpin.errors import BenchpinError, suggest
from benchpin.families.domain import Domain
from benchpin.families.index import Index, Records
from benchpin.families.records import Positions
from benchpin.families.rules import Rule
from benchpin.params import Recipe
from benchpin.readers.schemas import SUFFIX, fast_schema
from benchpin.runtime.places import Place, without
from benchpin.runtime.store import INDEX
from benchpin.steps import File, Step

MAX_DURATION = 900
FAMILIES_FOLDER = Path(__file__).parent


class Solution(NamedTuple):
    """What a correct agent does in one task."""

    changes: list[tuple[Place, Any, Any]] | None
    """Each field of the DB that changes, with both values. None where that is not known."""
    actions: list[tuple[str, str | None]]
    """Each gold action, and why it fails if it does."""


class ForkLayout(NamedTuple):
    """Where a fork of a benchmark keeps a folder for each domain."""

    folder: str
    tasks: str
    """The file that each such folder has."""
    optional: Sequence[str]
    """The files that upstream's early versions lack, and so their forks."""


WayBack = Callable[[list[File], list[File], list[File]], list[Any]]
"""Takes a step's inputs, its outputs, and those outputs with patches. Returns the value that each input needs."""


class Family:
    """A kind of benchmark. A subclass sets `name` and implements `index`; all else is optional."""

    name: ClassVar[str] = ""
    steps: ClassVar[Sequence[Step]] = ()
    ways_back: ClassVar[Mapping[str, WayBack]] = {}
    """For `export upstream`, by the names of those of its steps that a patch can be carried back through."""
    rules: ClassVar[Sequence[Rule]] = ()
    models: ClassVar[Mapping[str, type[BaseModel]]] = {}
    """The Pydantic models, by the names of their files in `schemas/`."""
    shared_dbs: ClassVar[Sequence[str]] = ()
    """The DBs that a whole domain shares. One over the size limit is sharded by table."""
    ids_may_be_a_count: ClassVar[bool] = False
    """Whether upstream may number its records anew, where their ids are consecutive numbers."""
    fork_layout: ClassVar[ForkLayout | None] = None
    task_tables: ClassVar[Mapping[str, str]] = {}
    """For a shared file that has an entry under each task's id, the JSON pointer of those entries."""

    def index(self, domain: Domain, options: dict[str, Any], language: str | None) -> Index:
        """Lists the scenarios. `options` is the recipe's `scenarios`."""
        return stored_index(domain)

    def positions(self, domain: Domain, options: dict[str, Any]) -> Positions | None:
        """Returns the records, if some of their names may be only positions."""
        return None

    def check_upstream(
        self, domain: Domain, options: dict[str, Any], refuse: Callable[[BenchpinError], None]
    ) -> dict[str, Any]:
        """Calls `refuse` where the options do not fit upstream's files. Returns the options that record those."""
        return {}

    def answer_key(self, domain: Domain) -> File | None:
        """Returns `answer_key.json`, if the right results of the tasks must be worked out."""
        return None

    def reads(self, options: dict[str, Any], file: str) -> bool:
        """Tells whether a file must parse, and is saved as UTF-8. Any other file is copied byte for byte."""
        return True

    def watch(self, domain: str, recipe: Recipe) -> list[str]:
        """Returns globs of the code that upstream scores with."""
        return []

    def advice(self, domain: str, missing: str, exists: Callable[[str], bool]) -> tuple[str, str] | None:
        """Returns the cause and the fix, if an upstream file is missing for a reason that the family knows."""
        return None

    def recipe_changes(
        self,
        domain: str,
        recipe: dict[str, Any],
        is_read: Callable[[dict[str, Any]], bool],
        exists: Callable[[str], bool],
    ) -> dict[str, Any]:
        """Returns the keys of a recipe that must change at a new pin, as `params.yaml` has them. None deletes one.

        `is_read` tells whether an entry of `files` reads the source that moves, and `exists` whether it has a path.
        """
        return {}

    def check_export(self, domain: Domain, paths: list[str], read: Callable[[str], bytes | None]) -> None:
        """Raises if upstream's harness would misread a folder. `paths` are the domain's files there."""

    def runs_in(self, folder: Path) -> Iterable[str]:
        """Returns the ids of the runs that upstream's harness has saved in an exported folder."""
        return ()

    def check_shape(self, domain: Domain) -> None:
        """Raises a BenchpinError if the data is not what the rules expect. It tells bad data from a rule's bug."""

    def recognizes(self, domain: Domain) -> bool:
        """Tells whether a folder with no index is this family's."""
        return False

    def schema_for(self, domain: str, file: str) -> str | None:
        """Returns the name in `models` of the schema that a file must match."""
        return None

    def where_records(self, domain: Domain) -> Records | None:
        """Returns where upstream's records are, or None if the domain has none."""
        if INDEX not in domain.files:
            return None
        where = Records(**domain.value(INDEX)["records"])
        return where if where.file else None

    def records(self, domain: Domain) -> dict[str, Any]:
        """Returns upstream's records by id, normalized so that any difference is one of meaning."""
        where = self.where_records(domain)
        return where.read(domain) if where and where.file in domain.files else {}

    def files_in_records(self, domain: Domain) -> set[str]:
        """Returns the files whose whole content is in `records`."""
        where = self.where_records(domain)
        return {where.file} if where and not where.at else set()

    def comparable(self, domain: Domain, file: str) -> Any:
        """Returns a shared file or DB without the records, normalized so that any difference is one of meaning."""
        where = self.where_records(domain)
        return without(domain.db(file), where.at) if where and where.file == file else domain.db(file)

    def unscored_fields(self, domain: Domain) -> Sequence[str]:
        """Returns the dotted paths in a record that affect a score only through a prompt. `*` is any list item."""
        return ()

    def scored_columns(self, domain: Domain) -> Sequence[str] | None:
        """Returns the only keys of a record that a prompt or a score reads, or None if a harness may read any."""
        return None

    def ignores_types_of_numbers(self, domain: Domain) -> bool:
        """Tells whether the benchmark is known to read `1` and `1.0` alike."""
        return False

    def unscored_files(self, domain: Domain) -> Sequence[str]:
        """Returns globs of the shared files that affect no prompt, seed or score."""
        return ()

    def languages(self, file: File) -> list[str]:
        """Returns the languages that an upstream file of records offers."""
        return []

    def solution(self, domain: Domain, upstream_id: str, record: dict[str, Any]) -> Solution:
        """Returns what a correct agent does in one of `records`, for the report page."""
        return Solution(None, [])

    def pass_conditions(self, record: dict[str, Any]) -> list[str]:
        """Returns a line for each thing by which a run of one of `records` is judged, to show beside its solution."""
        return []


def stored_index(domain: Domain) -> Index:
    file = domain.file(INDEX)
    return Index.from_json(file.data, file.origin, "build the domain again")


@cache
def schema_named(name: str) -> dict[str, Any]:
    """Returns one of our JSON Schemas. Releases name them, so none may come to refuse what it once took."""
    paths = {path.name.removesuffix(SUFFIX): path for path in FAMILIES_FOLDER.rglob(f"schemas/*{SUFFIX}")}
    if name not in paths:
        raise BenchpinError(f"unknown schema {name!r}", fix=suggest(name, paths))
    return fast_schema(paths[name])


class _Deferred:
    def __init__(self, module: str, name: str) -> None:
        self._module = module
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        return getattr(import_module(self._module), self._name)


def deferred(module: str, name: str) -> Any:
    """Returns a class attribute that stands for a name in a module, and imports the module when it is read."""
    return _Deferred(module, name)
