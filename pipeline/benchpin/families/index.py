"""Defines `index.json`: a domain's scenarios in the one shape that the runtime, scaffolds, diff and report read."""

from typing import Any, Literal

from benchpin.errors import BadData
from benchpin.families.domain import Domain
from benchpin.readers.json_format import write_json_with_list
from benchpin.readers.models import Model
from benchpin.runtime.places import value_at

_LATER_KEYS = (
    "scenario_class",
    "variant",
    "prompts",
    "spoken",
    "roles",
    "question",
    "answer_key",
    "left_out",
    "build",
)
AnswerReading = Literal["marks", "label", "text", "position", "number"]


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
    """Where upstream's own records are: a file, the dotted path of the list in it, and that of each id.

    The file is empty in a domain that has no records.
    """

    file: str
    at: str = ""
    id: str = "id"

    def read(self, domain: Domain) -> dict[str, Any]:
        """Returns the records by id."""
        origin = domain.file(self.file).origin
        records = value_at(domain.value(self.file), self.at)
        if not isinstance(records, list):
            raise BadData("there is no list of records here", file=origin, place=self.at)
        by_id: dict[str, Any] = {}
        for number, record in enumerate(records, 1):
            key = value_at(record, self.id)
            place = f"record {number}"
            if type(key) not in (str, int) or key == "":
                raise BadData(f"{self.id!r} is not text or a whole number", file=origin, place=place)
            if str(key) in by_id:
                raise BadData(f"duplicate id {str(key)!r}", file=origin, place=place)
            by_id[str(key)] = record
        return by_id


class Entry(Model):
    """One scenario."""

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
    record: list[list[str | int]] | None = None
    """Where its id alone does not find the record: the file and place of each part of it."""
    splits: list[str] | None = None
    files: dict[str, str] | None = None
    """The task's own files: each name in its folder, with the file in the domain."""


class ScaffoldStyle(Model):
    """How the domain's classes are written."""

    id_attribute: str = "upstream_id"
    """What NeMo's base class calls the id."""
    base_classes: dict[str, str]
    """NeMo's base class for each policy."""
    spell_out_user: bool
    """Whether a class holds the caller's text, as opposed to its base class reading it from the data."""


class Question(Model):
    """The fields of a question that one field does not hold."""

    parts: list[str] = []
    """The fields of the input, where `roles` names none."""
    choices: list[str] = []
    """The field that lists the choices, or a column for each."""
    classes: list[str] = []
    """The choices of every task that has none of its own."""
    answer_is: AnswerReading | None = None
    """How the answer names a choice."""


class Prompts(Model):
    """What upstream's own prompts are made from, besides a task's record."""

    files: list[str]
    templates: dict[Literal["user", "agent"], dict[str, str]] = {}
    """By side and mode, where the runtime cannot read them from those files."""
    values: dict[str, Any] = {}
    """What is the same for every task."""


class Build(Model):
    """Which build a domain is. `patch` refuses a copy of another."""

    files: str
    """A digest of the domain's files from upstream, as they are stored."""
    patches: list[str]
    """A digest of each patch that they have."""


class Index(Model):
    format_version: Literal[1, 2, 3]
    """An index may state the earliest format that has all that it uses. Format 3 adds `question`, and `../`."""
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
    scenario_class: str | None = None
    """The runtime's class for these scenarios."""
    variant: str | None = None
    """Which of the benchmark's own domains this is."""
    prompts: Prompts | None = None
    spoken: bool = True
    """Whether a scenario is a phone call."""
    roles: dict[str, str] = {}
    """The field, or the task's file, that holds its `input`, `expected` or `tools`."""
    question: Question | None = None
    answer_key: str | None = None
    left_out: list[str] = []
    build: Build | None = None
    scenarios: list[Entry]

    def to_json(self) -> bytes:
        # What is empty in the repeated parts is left out, which halves the file.
        lean = self.model_dump(include={"agent", *_LATER_KEYS}, exclude_defaults=True)
        head = self.model_dump(exclude={"scenarios", *_LATER_KEYS}) | lean
        entries = (entry.model_dump(exclude_defaults=True) for entry in self.scenarios)
        return write_json_with_list(head, "scenarios", entries)
