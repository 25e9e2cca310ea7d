"""What a family supplies. The defaults suit a benchmark of which only `index.json` is known."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from pydantic import BaseModel

from benchpin.families.domain import Domain
from benchpin.families.index import Index, Records
from benchpin.families.rules import Rule
from benchpin.runtime.store import INDEX
from benchpin.steps import File, Step

MAX_DURATION = 900


class Family:
    name: ClassVar[str] = ""
    steps: ClassVar[Sequence[Step]] = ()
    rules: ClassVar[Sequence[Rule]] = ()
    models: ClassVar[Mapping[str, type[BaseModel]]] = {}
    """By the names of their files in `schemas/`."""
    shared_dbs: ClassVar[Sequence[str]] = ()
    """The DBs of a whole domain. One over the cap is sharded by table."""

    def index(self, domain: Domain, options: dict[str, Any], language: str | None) -> Index:
        """Lists the scenarios. `options` is the recipe's `scenarios`."""
        return stored_index(domain)

    def recognizes(self, domain: Domain) -> bool:
        """Whether a folder with no index is this family's."""
        return False

    def schema_for(self, domain: str, file: str) -> str | None:
        return None

    def where_records(self, domain: Domain) -> Records | None:
        return stored_index(domain).records if INDEX in domain.files else None

    def records(self, domain: Domain) -> dict[str, Any]:
        """Upstream's records by id, in a form in which what differs differs in meaning."""
        where = self.where_records(domain)
        return where.read(domain) if where and where.file in domain.files else {}

    def files_in_records(self, domain: Domain) -> set[str]:
        """The files that `records` stands for."""
        where = self.where_records(domain)
        return {where.file} if where and not where.at else set()

    def comparable(self, domain: Domain, file: str) -> Any:
        """A shared file or DB, in a form in which what differs differs in meaning."""
        return domain.db(file)

    def unscored_fields(self, domain: Domain) -> Sequence[str]:
        """Dotted paths in a record that reach no prompt, seed or score."""
        return ()

    def unscored_files(self, domain: Domain) -> Sequence[str]:
        """Globs of the shared files that reach no prompt, seed or score."""
        return ()

    def languages(self, file: File) -> list[str]:
        """The languages that an upstream file of records offers."""
        return []

    def expected_change(self, record: dict[str, Any]) -> list[str]:
        """What a right agent does to the DB, for one of `records`."""
        return []


def stored_index(domain: Domain) -> Index:
    file = domain.file(INDEX)
    return Index.from_json(file.data, file.origin, "build the domain again")
