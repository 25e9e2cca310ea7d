"""Supports any other benchmark: the recipe says where its records are, and which fields make a scenario."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from benchpin.errors import BenchpinError, InvalidValue, suggest
from benchpin.families import index, naming, records, speech
from benchpin.families.base import MAX_DURATION, Family
from benchpin.families.domain import Domain
from benchpin.families.records import Found
from benchpin.families.rules import Fault, RuleSet, duplicate_ids
from benchpin.params import PARAMS_FILE
from benchpin.readers.models import Model, explained
from benchpin.readers.paths import is_glob, matching
from benchpin.readers.values import walk
from benchpin.runtime.listing import joined_record
from benchpin.runtime.places import as_text, dotted, value_at, without
from benchpin.runtime.prompts import first_turn
from benchpin.runtime.store import INDEX

RULES = RuleSet()
_CLASSES_IN_A_MODULE = 200
_Names = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class Options(Model):
    file: _Names = []
    at: str = ""
    id: str | None = None
    answers: _Names = []
    folders: str | None = None
    splits: dict[str, _Names] = {}
    input: str | None = None
    expected: str | None = None
    tools: str | None = None
    goal: str | None = None
    persona: str | None = None
    instructions: list[str] = []
    information: list[str] = []
    policy: _Names = []
    db: str | None = None
    success_signals: list[str] | None = None
    max_duration: int = MAX_DURATION
    unscored: list[str] = []

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        if self.file and not (self.input or self.goal):
            raise InvalidValue("it does not say what a record asks", "add `input`, or `goal` for a phone call")
        if not self.goal and (self.persona or self.instructions or self.information):
            raise InvalidValue("`persona`, `instructions` and `information` are a caller's", "add `goal`")
        needs_records = self.goal or self.answers or (self.roles and not self.folders)
        if needs_records and not self.file:
            raise InvalidValue("the key 'file' is missing", "name the file of the records, or set `folders`")
        return self

    @property
    def roles(self) -> dict[str, str]:
        paths = {"input": self.input, "expected": self.expected, "tools": self.tools}
        return {role: path for role, path in paths.items() if path}


@RULES.error("duplicate-id")
def _duplicate_id(domain: Domain) -> Iterator[Fault]:
    stored = domain.value(INDEX)
    where = stored["records"]
    if not where["file"] or any("record" in entry for entry in stored["scenarios"]):
        return duplicate_ids([{"id": entry["upstream_id"]} for entry in stored["scenarios"]], INDEX)
    listed = value_at(domain.value(where["file"]), where["at"])
    return duplicate_ids([{"id": value_at(record, where["id"])} for record in listed], where["file"])


@RULES.warning("empty-input")
def _empty_input(domain: Domain) -> Iterator[Fault]:
    for key in ids_without_input(domain.value(INDEX)):
        yield Fault("its input is empty; a row of totals or of units is no task", INDEX, (), key)


def ids_without_input(stored: dict[str, Any]) -> list[str]:
    """Returns the ids whose input is empty. Outside a phone call, a description is the start of the input."""
    has_inputs = "input" in stored.get("roles", {}) and not stored.get("spoken", True)
    entries = stored["scenarios"] if has_inputs else []
    return [entry["upstream_id"] for entry in entries if not entry["description"]]


class Generic(Family):
    """The family of every benchmark that has none of its own."""

    name = "generic"
    rules = RULES

    def index(self, domain: Domain, options: dict[str, Any], language: str | None) -> index.Index:
        place = ("domains", domain.name, "scenarios")
        with explained(Options, PARAMS_FILE, "see the manual's reference", lambda at: dotted((*place, *at))):
            chosen = Options.model_validate(options)
        for name in chosen.policy:
            domain.text(name)
        tasks = _Tasks(domain, chosen)
        # A phone call keeps the order that NeMo runs in. Anything else keeps upstream's.
        ids = sorted(tasks.found, key=naming.natural) if chosen.goal else list(tasks.found)
        fits_format_1 = chosen.goal and tasks.are_listed and not chosen.roles
        voice_agent = index.Side(persona=index.Persona(role="voice agent"), task=index.Task(goal="Help the caller."))
        return index.Index(
            format_version=1 if fits_format_1 else 2,
            family=self.name,
            options=options,
            language=language,
            max_duration=chosen.max_duration,
            records=tasks.where,
            policies={"main": index.Policy(files=chosen.policy)},
            agent=voice_agent if chosen.goal else index.Side(),
            tools=[],
            library=[],
            scaffold=index.ScaffoldStyle(base_classes={}, spell_out_user=bool(chosen.goal)),
            spoken=bool(chosen.goal),
            roles=chosen.roles,
            left_out=sorted(tasks.left_out),
            scenarios=[tasks.entry(key, position, language) for position, key in enumerate(ids)],
        )

    def reads(self, options: dict[str, Any], file: str) -> bool:
        def names(key: str) -> list[str]:
            given = options.get(key)
            listed = given if isinstance(given, list) else [given]
            return [name for name in listed if isinstance(name, str)]

        seeds = [name.replace("{id}", "*") for name in names("db")]
        shards = [f"{name.removesuffix('.json')}/*.json" for name in seeds]
        patterns = [*names("file"), *names("answers"), *names("policy"), *seeds, *shards]
        return any(matching(pattern, [file]) for pattern in patterns)

    def records(self, domain: Domain) -> dict[str, Any]:
        entries = domain.value(INDEX)["scenarios"]
        if not any("record" in entry for entry in entries):
            return super().records(domain)
        return {entry["upstream_id"]: joined_record(entry["record"], domain.value) for entry in entries}

    def files_in_records(self, domain: Domain) -> set[str]:
        stored = domain.value(INDEX)
        task_files = {file for entry in stored["scenarios"] for file in entry.get("files", {}).values()}
        return task_files if stored["records"]["at"] else task_files | _record_files(domain)

    def comparable(self, domain: Domain, file: str) -> Any:
        at = domain.value(INDEX)["records"]["at"]
        return without(domain.db(file), at) if file in _record_files(domain) else domain.db(file)

    def unscored_fields(self, domain: Domain) -> Sequence[str]:
        return list(domain.value(INDEX)["options"].get("unscored", []))


def _record_files(domain: Domain) -> set[str]:
    stored = domain.value(INDEX)
    parts = (part for entry in stored["scenarios"] for part in entry.get("record", []))
    return domain.once("record files", lambda: {stored["records"]["file"], *(file for file, *_ in parts)})


class _Tasks:
    """The records that a recipe's options lead to, and the scenario that each makes."""

    def __init__(self, domain: Domain, chosen: Options) -> None:
        self._domain = domain
        self._chosen = chosen
        self._folders = records.task_folders(domain, chosen.folders) if chosen.folders else {}
        self._splits = {split: set(records.json_files(domain, names)) for split, names in chosen.splits.items()}
        self._no_caller = index.Side()
        self.left_out: set[str] = set()
        self.are_listed = False
        """Whether the records are one list with an id in each, so that an entry need not say where its own is."""
        self.where = index.Records(file="")
        if chosen.file:
            self.found = self._from_files()
            self._check_fields()
        else:
            self.left_out = domain.left_out & self._folders.keys()
            self.found = {key: Found({}, []) for key in self._folders if key not in self.left_out}

    def entry(self, key: str, position: int, language: str | None) -> index.Entry:
        domain = self._domain
        chosen = self._chosen
        found = self.found[key]
        user = self._caller(key, language) if chosen.goal else self._no_caller
        asked = user.task.goal if user.task else self._first_turn(key)
        seeds = self._seeds(key)
        if chosen.folders and key not in self._folders:
            raise self._fault(key, f"no folder under {chosen.folders} has the name of this id")
        default_signals = ["clean_exit"] if chosen.goal else []
        group_size = naming.GROUP_SIZE if chosen.goal else _CLASSES_IN_A_MODULE
        return index.Entry(
            name=f"{domain.name}__{naming.word(key)}",
            upstream_id=key,
            description=naming.summary(asked),
            class_name=f"{naming.camel(domain.name)}_{naming.word(key)}",
            group=position // group_size,
            policy="main",
            seeds=seeds,
            success_signals=default_signals if chosen.success_signals is None else chosen.success_signals,
            user=user,
            record=None if self.are_listed else found.parts,
            splits=[split for split, files in self._splits.items() if found.file in files] or None,
            files=self._folders.get(key),
        )

    def _seeds(self, key: str) -> dict[Any, index.Seed]:
        domain = self._domain
        if not self._chosen.db:
            return {}
        file = records.json_file(domain, self._chosen.db.replace("{id}", key))
        if not (file.lower().endswith(".json") and isinstance(domain.db(file), dict)):
            raise BenchpinError("a DB must be one JSON object", file=f"{domain.name}/{file}", fix="correct `db`")
        return {"agent": index.Seed(file=file, inline=True)}

    def _from_files(self) -> dict[str, Found]:
        domain = self._domain
        chosen = self._chosen
        files = records.json_files(domain, chosen.file)
        several = len(chosen.file) > 1 or is_glob(chosen.file[0])
        listed = list(records.candidates(domain, files, chosen.at, chosen.id))
        template = chosen.id or records.usual_id(listed, several_files=several)
        found = records.by_id(domain, listed, template, self.left_out)
        self.where = index.Records(file=files[0], at=chosen.at, id=template)
        is_list = isinstance(value_at(domain.value(files[0]), chosen.at), list)
        self.are_listed = is_list and not (several or chosen.answers or self.left_out or "{" in template)
        if not chosen.answers:
            return found
        answers, template = records.answers_in(domain, records.json_files(domain, chosen.answers), chosen.at, template)
        return records.joined(domain, found, records.by_id(domain, answers, template, self.left_out))

    def _check_fields(self) -> None:
        chosen = self._chosen
        if not self.found:
            return
        task_files = {name for files in self._folders.values() for name in files}
        values = [found.record for found in self.found.values()]
        for path in (*chosen.roles.values(), chosen.goal, chosen.persona, *chosen.instructions, *chosen.information):
            if path and path not in task_files and all(value_at(record, path) is None for record in values):
                known = {dotted(place[:depth]) for place, _ in walk(values[0]) for depth in (1, 2, 3)}
                raise BenchpinError(f"no record has the field {path!r}", fix=suggest(path, known))

    def _first_turn(self, key: str) -> str:
        return " ".join(as_text(message["content"]) for message in first_turn(self._input(key)))

    def _input(self, key: str) -> Any:
        for role, path in self._chosen.roles.items():
            if path in self._folders.get(key, {}):
                text = self._domain.text(self._folders[key][path])  # The runtime hands it out as text.
                if role == "input":
                    return text
        given = value_at(self.found[key].record, self._chosen.input) if self._chosen.input else ""
        if given is None:
            raise self._fault(key, f"the input {self._chosen.input!r} is missing")
        return given

    def _caller(self, key: str, language: str | None) -> index.Side:
        chosen = self._chosen
        record = self.found[key].record

        def lines(path: str | None) -> list[str]:
            return speech.lines(value_at(record, path)) if path else []

        goal = "\n".join(lines(chosen.goal))
        if not goal:
            raise self._fault(key, f"the goal {chosen.goal!r} is empty")
        facts = []
        for path in chosen.information:
            _, _, field = path.rpartition(".")
            facts += speech.lines(value_at(record, path), field, spell=True)
        personality = "\n".join(lines(chosen.persona)) or None
        return index.Side(
            persona=index.Persona(role="caller", personality=personality, language=language),
            task=index.Task(goal=goal),
            actions=index.Actions(guidelines=[line for path in chosen.instructions for line in lines(path)]),
            resources=index.Resources(information=facts),
        )

    def _fault(self, key: str, cause: str) -> BenchpinError:
        found = self.found[key]
        origin = self._domain.file(found.file).origin if found.parts else self._domain.name
        return records.BadRecord(cause, file=origin, place=f"id {key}", record=key)
