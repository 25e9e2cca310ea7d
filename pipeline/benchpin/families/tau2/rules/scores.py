"""Scores the benchmark with its own scorer: the gold must pass in any right order, and an idle agent must fail."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from benchpin.errors import some
from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet
from benchpin.families.tau2 import variants
from benchpin.families.tau2.answers import Solved, has_model, solved_tasks
from benchpin.families.tau2.layout import TASKS
from benchpin.families.tau2.rules.faults import in_action, in_task
from benchpin.families.tau2.rules.ids import known_ids
from benchpin.runtime.benchmarks.tau2.model import Refused
from benchpin.runtime.benchmarks.tau2.scoring import actions, checks, criteria, gold_calls, reward_basis
from benchpin.runtime.benchmarks.tau2.telecom import ASSERTIONS
from benchpin.runtime.scoring import Call, Run, Score

RULES = RuleSet()
REPLAYED = RuleSet(applies=has_model)
_COMPONENTS = {"COMMUNICATE": "communicate_info", "NL_ASSERTION": "nl_assertions", "ENV_ASSERTION": "env_assertions"}
# Lists whose order a caller does not dictate. Those of one group are paired item by item.
_UNORDERED = (("item_ids", "new_item_ids"), ("payment_methods",), ("passengers",))


def _scores(domain: Domain, idle: bool) -> Iterator[tuple[int, dict[str, Any], Score]]:
    answers = {each.position: each.answer for each in solved_tasks(domain)} if has_model(domain) else {}
    for position, task in enumerate(domain.value(TASKS)):
        run = Run() if idle else Run(gold_calls(task), list(criteria(task).get("communicate_info") or []))
        if idle and position not in answers and not _gold_writes(task):
            run = Run(db={}, expected_db={})  # With no model of the tools, it is enough that none of them writes.
        yield position, task, Score.of(checks(task, run, answers.get(position)))


def _idle_scores(domain: Domain) -> list[tuple[int, dict[str, Any], Score]]:
    return domain.once("idle scores", lambda: list(_scores(domain, idle=True)))


def _gold_writes(task: dict[str, Any]) -> bool:
    return any(variants.writes(action["name"]) for action in actions(task))


def _on_criteria(domain: Domain, position: int, message: str, value: str | None = None) -> Fault:
    return in_task(domain, (position, "evaluation_criteria"), message, value)


@RULES.error("gold-fails")
def _gold_fails(domain: Domain) -> Iterator[Fault]:
    for position, _, score in _scores(domain, idle=False):
        for check in score.checks:
            if check.verdict is False:
                yield _on_criteria(domain, position, f"even the gold fails {check.name}: {check.reason}", check.name)


@RULES.error("cannot-be-scored")
def _cannot_be_scored(domain: Domain) -> Iterator[Fault]:
    for position, task in enumerate(domain.value(TASKS)):
        names = [each["func_name"] for each in criteria(task).get("env_assertions") or []]
        unknown = [component for component in reward_basis(task) if component not in ("DB", "ACTION", *_COMPONENTS)]
        unknown += [name for name in names if name not in ASSERTIONS and "ENV_ASSERTION" in reward_basis(task)]
        for name in unknown:
            yield _on_criteria(domain, position, f"{name} is not known, so no run of this task can pass", name)


@RULES.error("no-criteria")
def _no_criteria(domain: Domain) -> Iterator[Fault]:
    for position, task in enumerate(domain.value(TASKS)):
        if not any(criteria(task).get(key) for key in ("actions", *_COMPONENTS.values())):
            yield _on_criteria(domain, position, "the task has no scoring criteria at all")


@RULES.warning("idle-agent-passes")
def _idle_agent_passes(domain: Domain) -> Iterator[Fault]:
    for position, _, score in _idle_scores(domain):
        if score.passed:
            yield _on_criteria(domain, position, "an agent that does nothing passes")


@RULES.warning("idle-agent-passes-in-nemo")
def _idle_agent_passes_in_nemo(domain: Domain) -> Iterator[Fault]:
    for position, task, score in _idle_scores(domain):
        failed = {check.name for check in score.checks if check.verdict is False}
        # Where no gold action writes, the initial state is the final one, and so meets the assertions on it.
        nemo_checks_state = criteria(task).get("env_assertions") or reward_basis(task) != ["ACTION"]
        is_judged = criteria(task).get("nl_assertions") and variants.variant_of(domain) != "airline"
        if failed and "DB" not in failed and nemo_checks_state and not (_gold_writes(task) or is_judged):
            message = f"only {some(sorted(failed))} stops an idle agent, and NeMo does not check that"
            yield _on_criteria(domain, position, message)


@RULES.warning("only-the-judge-decides")
def _only_the_judge_decides(domain: Domain) -> Iterator[Fault]:
    for position, _, score in _idle_scores(domain):
        if {check.name for check in score.checks if not check.verdict} == {"NL_ASSERTION"}:
            yield _on_criteria(domain, position, "an idle agent meets all but the assertions that a model judges")


@RULES.warning("empty-reward-component")
def _empty_reward_component(domain: Domain) -> Iterator[Fault]:
    for position, task in enumerate(domain.value(TASKS)):
        for component in reward_basis(task):
            if component in _COMPONENTS and not criteria(task).get(_COMPONENTS[component]):
                message = f"{component} counts toward the reward, and {_COMPONENTS[component]} is empty"
                yield _on_criteria(domain, position, message, component)


@RULES.warning("unscored-assertions")
def _unscored_assertions(domain: Domain) -> Iterator[Fault]:
    for component, key in _COMPONENTS.items():
        tasks = [
            task for task in domain.value(TASKS) if criteria(task).get(key) and component not in reward_basis(task)
        ]
        if tasks:
            message = f"{len(tasks)} of the tasks have {key} that their reward_basis does not score"
            yield Fault(message, TASKS, value=component)


def _refusals(domain: Domain, rule: str) -> Iterator[Fault]:
    """Arguments that do not fit, and ids that the DB lacks, have rules of their own."""
    known = known_ids(domain)
    for solved in solved_tasks(domain):
        for step in solved.replay.failed:
            failure = step.failure
            if not isinstance(failure, Refused):
                continue
            named = [name for name, value in (step.call.arguments or {}).items() if value == failure.value]
            if any(name in known and failure.value not in known[name] for name in named):
                continue
            if rule == _kind_of_refusal(step.call.name, str(failure)):
                yield in_action(
                    domain, solved.position, step.position, f"{step.call.name} fails: {failure}", failure.value
                )


def _kind_of_refusal(tool: str, cause: str) -> str:
    if tool.startswith("return_") and cause.endswith("is return requested"):
        return "order-returned-twice"  # That rule finds it whether or not the first return succeeds.
    return "forbidden-refund" if cause.startswith("it refunds to") else "impossible-write"


@REPLAYED.error("impossible-write")
def _impossible_write(domain: Domain) -> Iterator[Fault]:
    return _refusals(domain, "impossible-write")


@REPLAYED.error("forbidden-refund")
def _forbidden_refund(domain: Domain) -> Iterator[Fault]:
    return _refusals(domain, "forbidden-refund")


@REPLAYED.warning("write-changes-nothing")
def _write_changes_nothing(domain: Domain) -> Iterator[Fault]:
    for solved in solved_tasks(domain):
        for step in solved.replay.steps:
            if not step.failure and not step.has_effect:
                message = f"{step.call.name} changes nothing, so an agent that skips it passes"
                yield in_action(domain, solved.position, step.position, message, step.call.name)


@REPLAYED.warning("order-decides")
def _order_decides(domain: Domain) -> Iterator[Fault]:
    for solved in solved_tasks(domain):
        world, seed, _ = solved.answer
        for position, what, calls in _reorderings(solved) if "DB" in reward_basis(solved.task) else []:
            is_as_good = len(world.replay(seed, calls).failed) == len(solved.replay.failed)
            db_only = {"evaluation_criteria": {"reward_basis": ["DB"]}}
            if is_as_good and not Score.of(checks(db_only, Run(calls), solved.answer)):
                message = f"with {what} in another order the DB differs, so a right agent can fail"
                yield in_action(domain, solved.position, position, message, what)


def _reorderings(solved: Solved) -> Iterator[tuple[int, str, list[Call]]]:
    """The gold, with one list reversed or with two independent writes swapped."""
    gold = gold_calls(solved.task)
    done = [step for step in solved.replay.steps if not step.failure]
    for step in done:
        given = step.call.arguments or {}
        for names in _UNORDERED:
            if len(given.get(names[0], [])) > 1:
                call = Call(step.call.name, given | {name: given[name][::-1] for name in names if name in given})
                what = f"the {names[0]} of {call.name}"
                yield step.position, what, [*gold[: step.position], call, *gold[step.position + 1 :]]
    for first, second in pairwise(done):
        if first.call.name == second.call.name == "book_reservation" or _subject(first.call) != _subject(second.call):
            calls = list(gold)
            calls[first.position] = second.call
            calls[second.position] = first.call
            yield first.position, f"the calls {first.call.name} and {second.call.name}", calls


def _subject(call: Call) -> Any:
    return next(filter(None, map((call.arguments or {}).get, ("order_id", "reservation_id", "user_id"))), None)
