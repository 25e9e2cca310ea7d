"""Turns EVA's records into scenarios. The caller's prompt has every value of the goal, whatever its key is called."""

import re
from typing import Any

from benchpin.errors import BadData, BenchpinError
from benchpin.families import index, naming, speech
from benchpin.families.base import MAX_DURATION
from benchpin.families.domain import Domain
from benchpin.families.eva import layout
from benchpin.families.eva.layout import language_name
from benchpin.families.eva.prompts import upstream_prompts
from benchpin.params import PARAMS_FILE
from benchpin.readers.paths import check_file_stems
from benchpin.readers.values import sorted_keys
from benchpin.runtime.benchmarks.eva import GROUPS
from benchpin.runtime.places import value_at

_LABELS = {
    "must_have_criteria": "You must have",
    "nice_to_have_criteria": "You would like",
    "negotiation_behavior": "How to negotiate",
    "resolution_condition": "You are done when",
    "failure_condition": "When to give up",
    "escalation_behavior": "On escalating",
    "edge_cases": "Special case",
}
_NOW = "current_date_time"
_KNOWN_GOAL_KEYS = ("high_level_user_goal", "starting_utterance", "decision_tree", "information_required")


def make_index(domain: Domain, options: dict[str, Any], language: str | None) -> index.Index:
    if options:
        place = f"domains.{domain.name}.scenarios"
        raise BenchpinError("the family eva takes no options", file=PARAMS_FILE, place=place, fix="remove them")
    where = index.Records(file=layout.dataset_file(domain))
    agent_file = layout.agent_file(domain)
    records = where.read(domain)
    agent = domain.value(agent_file)
    check_file_stems(records, "id", domain.file(where.file).origin)
    entries = make_entries(domain, records, language)
    for entry in entries:
        today = domain.value(f"{entry.upstream_id}.json")["_current_date"]
        now = records[entry.upstream_id].get(_NOW)
        facts = [f"Today's date is {today}."]
        if now:
            facts.append(f"It is now {now}.")
        entry.agent = index.Side(resources=index.Resources(information=facts))
    tools = agent.get("tools", [])
    if not all(_are_named(tool.get(group) or []) for tool in tools for group in GROUPS):
        raise BadData("a tool has a parameter with no name", file=domain.file(agent_file).origin)
    return index.Index(
        format_version=2,
        family="eva",
        options=options,
        language=language,
        max_duration=MAX_DURATION,
        records=where,
        policies={"main": index.Policy(files=[agent_file], text=agent["instructions"].rstrip())},
        agent=index.Side(
            persona=index.Persona(role=agent["role"].rstrip(), language=_persona_language(language)),
            task=index.Task(goal=agent.get("description") or "Help the caller."),
            actions=index.Actions(guidelines=[*_language_guidelines(language), speech.END_THE_CALL]),
        ),
        tools=tools,
        library=[],
        scaffold=scaffold_style(domain.name),
        scenario_class="EvaScenario",
        prompts=upstream_prompts(domain, language),
        scenarios=entries,
    )


def _are_named(parameters: Any) -> bool:
    """Tells whether this is a list in which each parameter is a name, or an object with one."""
    if not isinstance(parameters, list):
        return False
    return all(isinstance(value_at(parameter, "name") or parameter, str) for parameter in parameters)


def _persona_language(tag: str | None) -> str | None:
    return language_name(tag) if tag else tag


def _language_guidelines(language: str | None) -> list[str]:
    if language is None or language.partition("-")[0] == "en":
        return []
    return [
        f"Always answer in {language_name(language)}, whatever language your tools return.",
        "Keep tool names and arguments in ASCII. People's names are the one exception.",
        "If a name is not found, try it in both scripts: as the caller writes it, and in Latin letters.",
        "Translate the names of places for the caller. Leave the names of products as they are.",
    ]


def scaffold_style(domain: str) -> index.ScaffoldStyle:
    base_classes = {"main": f"{naming.camel(domain)}BaseScenario"}
    return index.ScaffoldStyle(id_attribute="eva_id", base_classes=base_classes, spell_out_user=True)


def make_entries(domain: Domain, records: dict[str, Any], language: str | None) -> list[index.Entry]:
    ids = sorted(records, key=naming.natural)
    # NeMo drops the dots, and groups by the first part. Only ids like 1.1.2 stay apart that way.
    are_dotted = all(re.fullmatch(r"[0-9]{1,9}\.[0-9]+\.[0-9]+", key) for key in ids)
    return [
        index.Entry(
            name=f"{domain.name}__{naming.word(key)}",
            upstream_id=key,
            description=naming.summary(records[key]["user_goal"]["high_level_user_goal"]),
            class_name=naming.camel(domain.name) + (key.replace(".", "") if are_dotted else naming.word(key)),
            group=int(key.partition(".")[0]) if are_dotted else position // naming.GROUP_SIZE,
            policy="main",
            seeds={"agent": index.Seed(file=f"{key}.json", inline=True)},
            success_signals=["db_state_match", "clean_exit"],
            user=_user(records[key], layout.persona(domain, records[key]), language),
        )
        for position, key in enumerate(ids)
    ]


def callers_in_words(domain: Domain, entries: list[dict[str, Any]], language: str | None) -> list[dict[str, Any]]:
    """Returns an index's entries with each fact under a label that a person would read, for NeMo's classes."""
    records = index.Records(file=layout.dataset_file(domain)).read(domain)

    def caller(record: dict[str, Any]) -> dict[str, Any]:
        return _user(record, layout.persona(domain, record), language, in_words=True).model_dump(exclude_defaults=True)

    return [entry | {"user": caller(records[entry["upstream_id"]])} for entry in entries]


def _user(
    record: dict[str, Any], personality: str | None, language: str | None, *, in_words: bool = False
) -> index.Side:
    goal = sorted_keys(record["user_goal"])  # So that the order of upstream's keys changes no prompt.
    tree = goal["decision_tree"]
    labelled_first = {key: tree[key] for key in _LABELS if key in tree} | tree
    other_parts = {key: value for key, value in goal.items() if key not in _KNOWN_GOAL_KEYS}
    guidelines = [f"Speak only {language_name(language)}, though these notes are in English."] if language else []
    for key, value in (*labelled_first.items(), *other_parts.items()):
        guidelines += speech.lines(value, _LABELS.get(key, key), in_words=in_words)
    now = record.get(_NOW)
    return index.Side(
        persona=index.Persona(
            role="caller",
            name=record.get("user_config", {}).get("name"),
            personality=personality,
            language=_persona_language(language),
        ),
        task=index.Task(goal=goal["high_level_user_goal"], background=f"It is now {now}." if now else ""),
        actions=index.Actions(
            instructions=[
                f"Open the call with these words: {goal['starting_utterance']}",
                "Answer the agent's questions from what you know, and decide by the guidelines.",
                "Say goodbye when you are done, or when you give up.",
            ],
            guidelines=guidelines,
        ),
        resources=index.Resources(
            information=speech.lines(goal["information_required"], spell=True, in_words=in_words)
        ),
    )
