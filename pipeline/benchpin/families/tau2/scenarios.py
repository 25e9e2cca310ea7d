"""Makes tau2's scenarios, and their answer key by replaying the gold actions with the runtime's model of the tools."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from benchpin.errors import BadData, BenchpinError, suggest
from benchpin.families import index, naming, speech
from benchpin.families.base import MAX_DURATION
from benchpin.families.domain import Domain
from benchpin.families.tau2 import layout, variants
from benchpin.readers.models import require_shape
from benchpin.readers.values import sorted_keys
from benchpin.runtime.benchmarks.tau2 import ANSWER_KEY
from benchpin.runtime.benchmarks.tau2.caller import GUIDELINES
from benchpin.runtime.benchmarks.tau2.model import Answer, Replay, Step
from benchpin.runtime.benchmarks.tau2.scoring import WORLDS
from benchpin.runtime.benchmarks.tau2.tasks import criteria, gold_calls, reward_basis
from benchpin.runtime.loading import patched
from benchpin.runtime.places import select, value_at
from benchpin.runtime.shapes import ShapeError
from benchpin.steps import File

_DEFAULT_TEMPLATES = ("prompts/classic_rag_bm25_no_grep.md", "prompts/classic_rag.md")
_OPTIONS = ("caller_has_tools", "policy", "variant")
_CALLER_GUIDELINES = [
    "Invent nothing. Use only the facts in these notes.",
    "If you are asked for something that is not in these notes, say that you do not know it.",
    "Do not volunteer facts. Give each one when the agent asks for it.",
    "Once your goal is met, end the call.",
]
_COMPOSED_ID = re.compile(r"\[(?P<issue>[^\]]*)\](?P<faults>.*)\[PERSONA:(?P<persona>[^\]]*)\]", re.DOTALL)
_SECTIONS = {"known_info": "What you know", "unknown_info": "What you do not know"}


def make_index(domain: Domain, options: dict[str, Any], language: str | None) -> index.Index:
    if unknown := sorted(options.keys() - set(_OPTIONS)):
        raise BenchpinError(f"unknown key {unknown[0]!r}", fix=suggest(unknown[0], _OPTIONS))
    stated = options.get("variant")
    if stated not in (None, *variants.TABLES):
        raise BenchpinError(f"unknown variant {stated!r}", fix=suggest(options["variant"], variants.TABLES))
    domain.db(layout.DB)  # It raises if the DB is missing or unreadable.
    check_scored_parts(domain)
    variant = variants.variant_of(domain, stated)
    where = index.Records(file=layout.TASKS)
    tasks = where.read(domain)
    policies = _policies(domain, options.get("policy"))
    entries = list(_entries(domain, tasks, policies, language))
    return index.Index(
        format_version=2,
        family="tau2",
        options=options,
        language=language,
        max_duration=MAX_DURATION,
        records=where,
        policies=policies,
        agent=index.Side(
            persona=index.Persona(role="customer service agent"),
            task=index.Task(goal="Help the caller, within the policy that follows."),
            actions=index.Actions(guidelines=[speech.END_THE_CALL]),
        ),
        tools=[],
        library=[*layout.documents(domain), *domain.under("prompts", ".md")],
        scaffold=index.ScaffoldStyle(
            id_attribute="tau2_id",
            base_classes={policy: f"{naming.camel(_stem(domain.name, policy))}BaseScenario" for policy in policies},
            spell_out_user=False,
        ),
        scenario_class="Tau2Scenario",
        variant=variant or None,
        prompts=_prompts(domain, options.get("caller_has_tools", variants.CALLER_HAS_TOOLS.get(variant))),
        scenarios=entries,
    )


def _prompts(domain: Domain, caller_has_tools: Any) -> index.Prompts | None:
    guidelines = domain.under(GUIDELINES, ".md")
    files = [*guidelines, *sorted(name for name in domain.files if name.endswith("_solo.md"))]
    if guidelines and not isinstance(caller_has_tools, bool):
        cause = "tau2 chooses the caller's guidelines by whether the caller has tools, and that is not known"
        raise BenchpinError(cause, fix="set `caller_has_tools` here to true or false")
    return index.Prompts(files=files, values={"caller_has_tools": caller_has_tools}) if files else None


def _entries(
    domain: Domain, tasks: dict[str, Any], policies: Iterable[str], language: str | None
) -> Iterator[index.Entry]:
    ids = layout.usable_ids(domain, set(tasks))
    are_numbers = all(re.fullmatch(r"[0-9]{1,9}", task_id) for task_id in ids)
    ordered = sorted(ids, key=naming.natural if are_numbers else None)
    for position, task_id in enumerate(ordered):
        task = tasks[task_id]
        group_start = position - position % naming.GROUP_SIZE
        first_number = int(ordered[group_start]) if are_numbers else group_start
        user = _user(task, language)
        for policy in policies:
            name, class_name = _names(_stem(domain.name, policy), task_id)
            yield index.Entry(
                name=name,
                upstream_id=task_id,
                description=naming.summary(user.task.goal if user.task else ""),
                class_name=class_name,
                group=first_number // naming.GROUP_SIZE,
                policy=policy,
                seeds=_seeds(domain, task),
                success_signals=nemo_signals(domain, task),
                user=user,
            )


def check_scored_parts(domain: Domain) -> None:
    """Checks the parts that the runtime reads and the schemas leave open."""
    if layout.SPLITS in domain.files:
        require_shape(domain.value(layout.SPLITS), dict[str, list[str]], domain.file(layout.SPLITS).origin)
    for _, compared in select(domain.value(layout.TASKS), "*.evaluation_criteria.actions.*.compare_args"):
        require_shape({"compare_args": compared or []}, dict[str, list[str]], domain.file(layout.TASKS).origin)


def _policies(domain: Domain, template: str | None) -> dict[str, index.Policy]:
    if not template and "policy.md" not in domain.files:
        template = next((name for name in _DEFAULT_TEMPLATES if name in domain.files), None)
    if template:
        return {"main": _from_template(domain, str(template))}
    files = {"main": ["policy.md"]}
    if "main_policy.md" in domain.files:
        files = {
            "main": ["main_policy.md", "tech_support_manual.md"],
            "workflow": ["main_policy.md", "tech_support_workflow.md"],
        }
    for names in files.values():
        for name in names:
            domain.file(name)  # It raises if the file is missing.
    return {policy: index.Policy(files=names) for policy, names in files.items()}


def _from_template(domain: Domain, template: str) -> index.Policy:
    files = [template]

    def component(slot: re.Match[str]) -> str:
        kind, _, name = slot[1].partition(":")
        if kind != "component":
            cause = f"the slot {slot[0]} is the harness's to fill"
            raise BenchpinError(cause, file=f"{domain.name}/{template}", fix="choose another `scenarios.policy`")
        files.append(f"prompts/components/{name}.md")
        return domain.text(files[-1]).strip()

    text = re.sub(r"\{\{([^{}]*)\}\}", component, domain.text(template))
    return index.Policy(files=files, text=text)


def _stem(domain: str, policy: str) -> str:
    return domain if policy == "main" else f"{domain}_{policy}"


def _names(stem: str, task_id: str) -> tuple[str, str]:
    composed = _COMPOSED_ID.fullmatch(task_id)
    if composed is None:
        plain = naming.word(task_id)
        return f"{stem}__{plain}", naming.camel(stem) + plain[0].upper() + plain[1:]
    topics = [naming.word(topic) for topic in (composed["issue"], *composed["faults"].split("|")) if topic]
    persona = "" if composed["persona"] == "None" else naming.word(composed["persona"])
    name = "__".join(filter(None, [stem, *topics, persona.lower()]))
    return name, "".join(map(naming.camel, [stem, *topics])) + persona


def _user(task: dict[str, Any], language: str | None) -> index.Side:
    given = task["user_scenario"]["instructions"]
    given = {"reason_for_call": given} if isinstance(given, str) else sorted_keys(given)
    others = (key for key in given if key not in ("domain", "reason_for_call", "task_instructions"))
    sections = {_SECTIONS.get(key, key): "\n".join(speech.lines(given[key])) for key in others if given[key]}
    return index.Side(
        persona=index.Persona(role="customer", personality=task["user_scenario"].get("persona"), language=language),
        task=index.Task(goal=given.get("reason_for_call") or ""),
        actions=index.Actions(guidelines=[*speech.lines(given.get("task_instructions")), *_CALLER_GUIDELINES]),
        resources=index.Resources(info_sections=sections or None),
    )


def _seeds(domain: Domain, task: dict[str, Any]) -> dict[Any, index.Seed]:
    seeds = {}
    for side, file in (("agent", layout.DB), ("user", layout.USER_DB)):
        patch = f"initial_state.initialization_data.{side}_data"
        if domain.has_db(file):
            seeds[side] = index.Seed(file=file, patch=patch if value_at(task, patch) else None)
    return seeds


def nemo_signals(domain: Domain, task: dict[str, Any]) -> list[str]:
    """Returns the checks that NeMo makes of a run of this task."""
    if criteria(task).get("env_assertions"):
        signals = ["db_state_assertion"]
    elif reward_basis(task) == ["ACTION"]:
        signals = ["is_action_match"]
    else:
        signals = ["db_state_match"]
    is_judged = variants.variant_of(domain) != "airline"  # NeMo never judges airline's assertions.
    if is_judged and criteria(task).get("nl_assertions"):
        signals.append("nl_assertion")
    return [*signals, "clean_exit"]


class UnfitData(BadData):
    """The DB lacks something that the model of the tools needs."""


class Solved(NamedTuple):
    """A task whose gold actions have been replayed."""

    position: int
    task: dict[str, Any]
    answer: Answer
    replay: Replay

    @property
    def successful_steps(self) -> list[Step]:
        return [step for step in self.replay.steps if not step.failure]


def has_model(domain: Domain) -> bool:
    return variants.variant_of(domain) in WORLDS


def solved_tasks(domain: Domain) -> list[Solved]:
    """Returns all tasks but those that set up their DB by calls, for which there is no model."""
    return domain.once("solved", lambda: _solve(domain))


def answer_key(domain: Domain) -> File | None:
    """Returns the answer key, or None if no model fits the data. The audit then says why."""
    if not has_model(domain):
        return None
    try:
        all_solved = solved_tasks(domain)
    except UnfitData:
        return None
    tasks = {}
    for solved in all_solved:
        failed = [
            {"position": step.position, "name": step.call.name, "reason": str(step.failure)}
            for step in solved.replay.failed
        ]
        tasks[solved.task["id"]] = {"changes": solved.answer.changes, "failed_actions": failed}
    key = {"format_version": 2, "tools": variants.variant_of(domain), "tasks": tasks}
    return File.of(ANSWER_KEY, key, f"{domain.name}/{ANSWER_KEY}")


def _solve(domain: Domain) -> list[Solved]:
    world = WORLDS[variants.variant_of(domain)]
    db = domain.db(layout.DB)
    solved = []
    try:
        if lacking := sorted(world.shape.__annotations__.keys() - db.keys()):
            raise ShapeError((lacking[0],), "is missing")
        for position, task in enumerate(domain.value(layout.TASKS)):
            initial_state = value_at(task, "initial_state")
            if value_at(initial_state, "initialization_actions") or value_at(initial_state, "message_history"):
                continue
            seed = patched(db, value_at(initial_state, "initialization_data.agent_data") or {})
            replay = world.replay(seed, gold_calls(task))
            solved.append(Solved(position, task, Answer(world, seed, replay.changes), replay))
    except ShapeError as error:
        raise UnfitData(str(error), file=f"{domain.name}/{layout.DB}") from None
    return solved
