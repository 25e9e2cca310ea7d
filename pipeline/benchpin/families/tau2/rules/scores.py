"""Scores the benchmark with its own scorer: the gold must pass in any right order, and an idle agent must fail."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from benchpin.errors import some
from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet
from benchpin.families.tau2.layout import LISTED_CRITERIA, TASKS
from benchpin.families.tau2.rules.calls import known_ids
from benchpin.families.tau2.rules.retail import RETURN
from benchpin.families.tau2.rules.shared import in_action, in_task, writes_of
from benchpin.families.tau2.scenarios import Solved, has_model, nemo_signals, solved_tasks
from benchpin.runtime.benchmarks.tau2.final_db import check_by_answer
from benchpin.runtime.benchmarks.tau2.model import Answer, Record, Refused, Step
from benchpin.runtime.benchmarks.tau2.retail import may_refund_to
from benchpin.runtime.benchmarks.tau2.scoring import checks
from benchpin.runtime.benchmarks.tau2.tasks import ITEMS_OF, criteria, gold_calls, reward_basis
from benchpin.runtime.benchmarks.tau2.telecom import ASSERTIONS
from benchpin.runtime.logs import Call
from benchpin.runtime.scoring import Run, Score

RULES = RuleSet()
REPLAYED = RuleSet(applies=has_model)
# Lists whose order a caller does not dictate. Those of one group are paired item by item.
_UNORDERED = (("item_ids", "new_item_ids"), ("payment_methods",), ("passengers",))


def _answers(domain: Domain) -> dict[int, Answer]:
    """Returns the answer of each task that has one, by the task's position."""
    return {solved.position: solved.answer for solved in solved_tasks(domain)} if has_model(domain) else {}


def _idle_scores(domain: Domain) -> list[tuple[int, dict[str, Any], Score]]:
    """Returns each task with its position and the score of an agent that does nothing."""

    def score_all() -> Iterator[tuple[int, dict[str, Any], Score]]:
        answers = _answers(domain)
        for position, task in enumerate(domain.value(TASKS)):
            run = Run([], [])
            if position not in answers and not writes_of(task):
                # With no model of the tools, it is enough that none of them writes.
                run = Run([], [], db={}, expected_db={})
            yield position, task, Score.of(checks(task, run, answers.get(position), {}))

    return domain.once("idle scores", lambda: list(score_all()))


def _on_criteria(domain: Domain, position: int, message: str, value: str | None = None) -> Fault:
    return in_task(domain, (position, "evaluation_criteria"), message, value)


@RULES.error("gold-fails")
def _gold_fails(domain: Domain) -> Iterator[Fault]:
    answers = _answers(domain)
    for position, task in enumerate(domain.value(TASKS)):
        gold = Run(gold_calls(task), said=list(criteria(task).get("communicate_info") or []))
        for check in Score.of(checks(task, gold, answers.get(position), {})).checks:
            if check.verdict is False:
                yield _on_criteria(domain, position, f"even the gold fails {check.name}: {check.reason}", check.name)


@RULES.error("cannot-be-scored")
def _cannot_be_scored(domain: Domain) -> Iterator[Fault]:
    for position, task in enumerate(domain.value(TASKS)):
        assertions = [assertion["func_name"] for assertion in criteria(task).get("env_assertions") or []]
        unknown = [name for name in reward_basis(task) if name not in ("DB", *ITEMS_OF)]
        if "ENV_ASSERTION" in reward_basis(task):
            unknown += [name for name in assertions if name not in ASSERTIONS]
        for name in unknown:
            yield _on_criteria(domain, position, f"{name} is not known, so no run of this task can pass", name)


@RULES.error("no-criteria")
def _no_criteria(domain: Domain) -> Iterator[Fault]:
    for position, task in enumerate(domain.value(TASKS)):
        if not any(criteria(task).get(key) for key in ITEMS_OF.values()):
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
        if not failed or "DB" in failed or writes_of(task):
            continue
        if {"is_action_match", "nl_assertion"}.isdisjoint(nemo_signals(domain, task)):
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
            if component in LISTED_CRITERIA and not criteria(task).get(LISTED_CRITERIA[component]):
                message = f"{component} counts toward the reward, and {LISTED_CRITERIA[component]} is empty"
                yield _on_criteria(domain, position, message, component)


@RULES.warning("unscored-assertions")
def _unscored_assertions(domain: Domain) -> Iterator[Fault]:
    for component, key in LISTED_CRITERIA.items():
        with_assertions = [task for task in domain.value(TASKS) if criteria(task).get(key)]
        unscored = [task for task in with_assertions if component not in reward_basis(task)]
        if unscored:
            message = f"{len(unscored)} of the tasks have {key} that their reward_basis does not score"
            yield Fault(message, TASKS, value=component)


def _refusals(domain: Domain) -> Iterator[tuple[Step, Fault]]:
    """Yields the gold calls that a tool refuses. Wrong arguments and unknown ids have rules of their own."""
    known = known_ids(domain)
    for solved in solved_tasks(domain):
        for step in solved.replay.failed:
            if not isinstance(step.failure, Refused):
                continue
            culprit = step.failure.value
            names = [name for name, value in (step.call.arguments or {}).items() if value == culprit]
            is_unknown_id = any(name in known and culprit not in known[name] for name in names)
            if not is_unknown_id:
                message = f"{step.call.name} fails: {step.failure}"
                yield step, in_action(domain, solved.position, step.position, message, culprit)


def _order_to_return(step: Step) -> Record:
    """Returns the order that a call returns, as it was before. It is empty for any other call."""
    if step.call.name != RETURN:
        return {}
    return step.before.find("orders", (step.call.arguments or {})["order_id"]) or {}


def _is_forbidden_refund(step: Step) -> bool:
    order = _order_to_return(step)
    if order.get("status") != "delivered":
        return False
    try:
        return not may_refund_to(step.before, order, (step.call.arguments or {})["payment_method_id"])
    except Refused:  # The user has no such payment method, which makes the write impossible.
        return False


@REPLAYED.error("impossible-write")
def _impossible_write(domain: Domain) -> Iterator[Fault]:
    for step, fault in _refusals(domain):
        # `order-returned-twice` finds a second return, whether or not the first one succeeds.
        is_second_return = _order_to_return(step).get("status") == "return requested"
        if not is_second_return and not _is_forbidden_refund(step):
            yield fault


@REPLAYED.error("forbidden-refund")
def _forbidden_refund(domain: Domain) -> Iterator[Fault]:
    return (fault for step, fault in _refusals(domain) if _is_forbidden_refund(step))


@REPLAYED.warning("write-changes-nothing")
def _write_changes_nothing(domain: Domain) -> Iterator[Fault]:
    for solved in solved_tasks(domain):
        for step in solved.successful_steps:
            if not step.has_effect:
                message = f"{step.call.name} changes nothing, so an agent that skips it passes"
                yield in_action(domain, solved.position, step.position, message, step.call.name)


@REPLAYED.warning("order-decides")
def _order_decides(domain: Domain) -> Iterator[Fault]:
    for solved in solved_tasks(domain):
        if "DB" not in reward_basis(solved.task):
            continue
        world, seed, _ = solved.answer
        for position, what, calls in _reorderings(solved):
            is_as_good = len(world.replay(seed, calls).failed) == len(solved.replay.failed)
            if is_as_good and not check_by_answer(solved.answer, Run(calls)).verdict:
                message = f"with {what} in another order the DB differs, so a right agent can fail"
                yield in_action(domain, solved.position, position, message, what)


def _reorderings(solved: Solved) -> Iterator[tuple[int, str, list[Call]]]:
    """Yields the gold calls with one list reversed, or with two independent writes swapped."""
    gold = gold_calls(solved.task)
    for step in solved.successful_steps:
        given = step.call.arguments or {}
        for names in _UNORDERED:
            if len(given.get(names[0], [])) > 1:
                reversed_lists = {name: given[name][::-1] for name in names if name in given}
                calls = list(gold)
                calls[step.position] = Call(step.call.name, given | reversed_lists)
                yield step.position, f"the {names[0]} of {step.call.name}", calls
    for first, second in pairwise(solved.successful_steps):
        if first.call.name == second.call.name == "book_reservation" or _subject(first.call) != _subject(second.call):
            calls = list(gold)
            calls[first.position] = second.call
            calls[second.position] = first.call
            yield first.position, f"the calls {first.call.name} and {second.call.name}", calls


def _subject(call: Call) -> Any:
    """Returns the id of the record that a call acts on."""
    given = call.arguments or {}
    return given.get("order_id") or given.get("reservation_id") or given.get("user_id") or None
