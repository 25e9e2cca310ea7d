"""A step and a family, written against benchpin 0.1.0."""

from benchpin.families import FAMILIES, Domain, Family, index, naming, speech
from benchpin.families.base import MAX_DURATION, stored_index
from benchpin.families.rules import Fault, RuleSet, select
from benchpin.steps import STEPS, Context, File, Result, Step, step

RULES = RuleSet()


@step("shout")
def shout(file: File, context: Context, ending: str = "") -> Result:
    return Result([File(file.name, file.data.upper() + ending.encode(), file.origin)], f"shouted in {context.domain}")


@step("number", gathers=True)
def number(files: list[File], context: Context) -> Result:
    rows = [{"id": f"n{at}", "ask": file.value["title"]} for at, file in enumerate(files)]
    return Result([File.of("rows.json", rows, files[0].origin)], "numbered them")


@RULES.warning("short-ask")
def short_ask(domain: Domain):
    for place, ask in select(domain.value(stored_index(domain).records.file), "*.ask"):
        yield Fault(f"{ask} is short", "rows.json", place, f"n{place[0]}", ask)


class Ledger(Family):
    name = "ledger"
    steps = (number,)
    rules = RULES

    def index(self, domain, options, language):
        assert "generic" in FAMILIES and all(isinstance(each, Step) for each in STEPS)
        where = index.Records(file="rows.json")
        entries = [
            index.Entry(
                name=f"{domain.name}__{naming.word(key)}",
                upstream_id=key,
                description=naming.summary(row["ask"]),
                class_name=naming.camel(f"{domain.name}_{key}"),
                group=0,
                policy="main",
                seeds={"agent": index.Seed(file="db.json", inline=True)},
                success_signals=["clean_exit"],
                user=index.Side(
                    persona=index.Persona(role="clerk"),
                    task=index.Task(goal=row["ask"]),
                    actions=index.Actions(guidelines=["Be brief."]),
                    resources=index.Resources(information=speech.lines({"code": "A17X"}, spell=True)),
                ),
            )
            for key, row in where.read(domain).items()
        ]
        return index.Index(
            format_version=1,
            family=self.name,
            options=options,
            language=language,
            max_duration=MAX_DURATION,
            records=where,
            policies={"main": index.Policy(files=["policy.md"])},
            agent=index.Side(persona=index.Persona(role="teller"), task=index.Task(goal="Keep the books.")),
            tools=[],
            library=[],
            scaffold=index.ScaffoldStyle(base_classes={}, spell_out_user=True),
            scenarios=entries,
        )
