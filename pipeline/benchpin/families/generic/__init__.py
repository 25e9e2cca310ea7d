"""Supports any other benchmark: the recipe says where its records are, and which fields make a scenario."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from benchpin.errors import BenchpinError
from benchpin.families import index, naming
from benchpin.families.base import Family, deferred
from benchpin.families.domain import Domain
from benchpin.families.generic.options import Options
from benchpin.families.generic.table import Table, facts, faults
from benchpin.families.generic.tasks import Tasks
from benchpin.families.records import Positions
from benchpin.formats.names import LICENSES_FOLDER
from benchpin.params import PARAMS_FILE
from benchpin.readers.models import explained
from benchpin.readers.paths import matching
from benchpin.runtime.listing import joined_record
from benchpin.runtime.places import dotted, without
from benchpin.runtime.questions import OUTWARDS
from benchpin.runtime.store import INDEX

_RECORDS_OF_UPSTREAM = ("unused", "unsplit", "paired")
"""These options only guard the build, so the index goes without them."""


def __getattr__(name: str) -> Any:
    """A plugin extends `generic.RULES`. They load late, since most stages run no rule."""
    if name != "RULES":
        raise AttributeError(name)
    return Generic.rules


class Generic(Family):
    """The family of every benchmark that has none of its own."""

    name = "generic"
    rules = deferred("benchpin.families.generic.rules", "RULES")
    ids_may_be_a_count = True

    def index(self, domain: Domain, options: dict[str, Any], language: str | None) -> index.Index:
        chosen = _checked(domain, options)
        for name in chosen.policy:
            domain.text(name)
        tasks = Tasks(domain, chosen)
        # A phone call keeps the order that NeMo runs in. Anything else keeps upstream's.
        ids = sorted(tasks.found, key=naming.natural) if chosen.goal else list(tasks.found)
        question = tasks.question()
        if question or any(path.startswith(OUTWARDS) for path in chosen.fields):
            format_version: Literal[1, 2, 3] = 3
        else:
            format_version = 1 if chosen.goal and tasks.are_listed and not (chosen.roles or chosen.attachments) else 2
        voice_agent = index.Side(persona=index.Persona(role="voice agent"), task=index.Task(goal="Help the caller."))
        return index.Index(
            format_version=format_version,
            family=self.name,
            options={key: value for key, value in options.items() if key not in _RECORDS_OF_UPSTREAM},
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
            question=question,
            left_out=sorted(tasks.left_out),
            scenarios=[tasks.entry(key, position, language) for position, key in enumerate(ids)],
        )

    def positions(self, domain: Domain, options: dict[str, Any]) -> Positions | None:
        chosen = _checked(domain, options)
        return Table(domain, chosen).positions() if chosen.file else None

    def check_upstream(
        self, domain: Domain, options: dict[str, Any], refuse: Callable[[BenchpinError], None]
    ) -> dict[str, Any]:
        chosen = _checked(domain, options)
        if not (chosen.file or chosen.folders):
            return {}
        table = Table(domain, chosen)
        found = facts(table, chosen)
        for fault in faults(table, chosen, found):
            refuse(fault)
        return found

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

    def unscored_files(self, domain: Domain) -> Sequence[str]:
        return [f"{LICENSES_FOLDER}**"]

    def unscored_fields(self, domain: Domain) -> Sequence[str]:
        return list(domain.value(INDEX)["options"].get("unscored", []))


def _checked(domain: Domain, options: dict[str, Any]) -> Options:
    place = ("domains", domain.name, "scenarios")
    with explained(Options, PARAMS_FILE, "see the manual's reference", lambda at: dotted((*place, *at))):
        return Options.model_validate(options)


def _record_files(domain: Domain) -> set[str]:
    stored = domain.value(INDEX)
    parts = (part for entry in stored["scenarios"] for part in entry.get("record", []))
    return domain.once("record files", lambda: {stored["records"]["file"], *(file for file, *_ in parts)})
