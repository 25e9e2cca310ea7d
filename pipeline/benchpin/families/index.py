"""`index.json`: a domain's scenarios in the one shape that the runtime, the scaffolds and the review all read."""

from typing import Any, Literal

from benchpin.errors import BenchpinError
from benchpin.families.domain import Domain
from benchpin.formats.json_format import FIX, write_json
from benchpin.runtime.scenario import value_at
from benchpin.validation.models import Model


class Persona(Model):
    role: str
    name: str | None = None
    background: str | None = None
    personality: str | None = None
    language: str | None = None


class Task(Model):
    goal: str
    background: str = ""


class Actions(Model):
    instructions: list[str] = []
    guidelines: list[str] = []


class Resources(Model):
    information: list[str] = []
    info_sections: dict[str, str] | None = None


class Side(Model):
    """The parts of one side's prompt. An entry's agent side is laid over the domain's."""

    persona: Persona | None = None
    task: Task | None = None
    actions: Actions | None = None
    resources: Resources | None = None


class Seed(Model):
    file: str
    inline: bool = False
    patch: str | None = None
    """The dotted path, in the record, of values to lay over the DB."""


class Policy(Model):
    """Text, or else files: one is taken whole, several are stripped and joined."""

    files: list[str]
    text: str | None = None


class Records(Model):
    """Where upstream's own records are: a file, the dotted path of the list in it, and that of each id."""

    file: str
    at: str = ""
    id: str = "id"

    def read(self, domain: Domain) -> dict[str, Any]:
        origin, records = domain.file(self.file).origin, value_at(domain.value(self.file), self.at)
        if not isinstance(records, list):
            raise BenchpinError("there is no list of records here", file=origin, place=self.at, fix=FIX)
        by_id: dict[str, Any] = {}
        for number, record in enumerate(records, 1):
            found, place = value_at(record, self.id), f"record {number}"
            if type(found) not in (str, int) or found == "":
                raise BenchpinError(f"{self.id!r} is not text or a whole number", file=origin, place=place, fix=FIX)
            if str(found) in by_id:
                raise BenchpinError(f"duplicate id {str(found)!r}", file=origin, place=place, fix=FIX)
            by_id[str(found)] = record
        return by_id


class Entry(Model):
    name: str
    aliases: list[str] = []
    upstream_id: str
    description: str
    class_name: str
    group: int
    policy: str
    seeds: dict[Literal["agent", "user"], Seed]
    success_signals: list[str]
    user: Side
    agent: Side | None = None


class ScaffoldStyle(Model):
    """How the domain's classes are written."""

    id_attribute: str = "upstream_id"
    """What NeMo's base class calls the id."""
    base_classes: dict[str, str]
    """NeMo's base class for each policy."""
    spell_out_user: bool
    """Whether a class holds the caller's text, as opposed to its base class reading it from the data."""


class Index(Model):
    format_version: Literal[1]
    family: str
    options: dict[str, Any]
    language: str | None
    max_duration: int
    records: Records
    policies: dict[str, Policy]
    agent: Side
    tools: list[dict[str, Any]]
    library: list[str]
    """Documents and templates that a harness may list and read."""
    scaffold: ScaffoldStyle
    scenarios: list[Entry]

    def to_json(self) -> bytes:
        # What is empty in the repeated parts is left out, which halves the file.
        lean = self.model_dump(include={"agent", "scenarios"}, exclude_defaults=True)
        return write_json(self.model_dump(exclude={"scenarios"}) | lean)
