"""A user's own benchmark: the recipe says which fields make a scenario."""

from collections.abc import Iterator, Sequence
from typing import Any

from benchpin.errors import BenchpinError, suggest
from benchpin.families import index, naming, speech
from benchpin.families.base import MAX_DURATION, Family, stored_index
from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet, duplicate_ids
from benchpin.formats import suffix_of
from benchpin.params import PARAMS_FILE
from benchpin.runtime.scenario import value_at
from benchpin.validation.models import Model, explained
from benchpin.values import dotted, walk

RULES = RuleSet()


class Options(Model):
    file: str
    at: str = ""
    id: str = "id"
    goal: str
    persona: str | None = None
    instructions: list[str] = []
    information: list[str] = []
    policy: list[str] | str = []
    db: str | None = None
    success_signals: list[str] = ["clean_exit"]
    max_duration: int = MAX_DURATION
    unscored: list[str] = []


@RULES.error("duplicate-id")
def _duplicate_id(domain: Domain) -> Iterator[Fault]:
    where = stored_index(domain).records
    records = value_at(domain.value(where.file), where.at)
    return duplicate_ids([{"id": value_at(record, where.id)} for record in records], where.file)


class Generic(Family):
    name = "generic"
    rules = RULES

    def index(self, domain: Domain, options: dict[str, Any], language: str | None) -> index.Index:
        place = ("domains", domain.name, "scenarios")
        with explained(Options, PARAMS_FILE, "see the manual's reference", lambda at: dotted((*place, *at))):
            chosen = Options.model_validate(options)
        policy = [chosen.policy] if isinstance(chosen.policy, str) else chosen.policy
        for name in policy:
            domain.text(name)
        where = index.Records(file=_json_file(domain, chosen.file), at=chosen.at, id=chosen.id)
        records = where.read(domain)
        for path in filter(None, [chosen.goal, chosen.persona, *chosen.instructions, *chosen.information]):
            if records and all(value_at(record, path) is None for record in records.values()):
                known = {dotted(at[:depth]) for at, _ in walk(next(iter(records.values()))) for depth in (1, 2, 3)}
                cause = f"no record has the field {path!r}"
                raise BenchpinError(cause, file=PARAMS_FILE, place=dotted(place), fix=suggest(path, known))
        ids = sorted(records, key=naming.natural)
        return index.Index(
            format_version=1,
            family=self.name,
            options=options,
            language=language,
            max_duration=chosen.max_duration,
            records=where,
            policies={"main": index.Policy(files=policy)},
            agent=index.Side(persona=index.Persona(role="voice agent"), task=index.Task(goal="Help the caller.")),
            tools=[],
            library=[],
            scaffold=index.ScaffoldStyle(base_classes={}, spell_out_user=True),
            scenarios=[_entry(domain, chosen, language, key, records[key], at) for at, key in enumerate(ids)],
        )

    def unscored_fields(self, domain: Domain) -> Sequence[str]:
        return list(stored_index(domain).options.get("unscored", []))


def _entry(domain: Domain, chosen: Options, language: str | None, key: str, record: Any, at: int) -> index.Entry:
    def lines(path: str | None) -> list[str]:
        return speech.lines(value_at(record, path)) if path else []

    goal = "\n".join(lines(chosen.goal))
    if not goal:
        cause, origin = f"the goal {chosen.goal!r} is empty", domain.file(chosen.file).origin
        raise BenchpinError(cause, file=origin, place=f"id {key}", fix="give the record a goal at its source")
    facts = [speech.lines(value_at(record, path), path.rpartition(".")[2], spell=True) for path in chosen.information]
    seed = _json_file(domain, chosen.db.replace("{id}", key)) if chosen.db else None
    if seed and not (seed.endswith(".json") and isinstance(domain.db(seed), dict)):
        raise BenchpinError("a DB must be one JSON object", file=f"{domain.name}/{seed}", fix="correct `db`")
    return index.Entry(
        name=f"{domain.name}__{naming.word(key)}",
        upstream_id=key,
        description=naming.summary(goal),
        class_name=f"{naming.camel(domain.name)}_{naming.word(key)}",
        group=at // naming.GROUP_SIZE,
        policy="main",
        seeds={"agent": index.Seed(file=seed, inline=True)} if seed else {},
        success_signals=chosen.success_signals,
        user=index.Side(
            persona=index.Persona(
                role="caller", personality="\n".join(lines(chosen.persona)) or None, language=language
            ),
            task=index.Task(goal=goal),
            actions=index.Actions(guidelines=[line for path in chosen.instructions for line in lines(path)]),
            resources=index.Resources(information=[line for group in facts for line in group]),
        ),
    )


def _json_file(domain: Domain, name: str) -> str:
    if suffix_of(name) not in (".json", ".jsonl"):
        fix = "convert it with the step `toml` or `yaml`, and name the result"
        raise BenchpinError("the runtime reads only JSON and JSON Lines", file=f"{domain.name}/{name}", fix=fix)
    return name
