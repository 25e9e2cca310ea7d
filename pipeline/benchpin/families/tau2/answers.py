"""Replays each task's gold actions with the runtime's model of the tools, for the answer key and the audit."""

from typing import Any, NamedTuple

from benchpin.errors import BadData
from benchpin.families.domain import Domain
from benchpin.families.tau2 import layout, variants
from benchpin.runtime.benchmarks.tau2 import ANSWER_KEY
from benchpin.runtime.benchmarks.tau2.model import Answer, Replay, Step
from benchpin.runtime.benchmarks.tau2.scoring import WORLDS
from benchpin.runtime.benchmarks.tau2.tasks import gold_calls
from benchpin.runtime.loading import patched
from benchpin.runtime.places import value_at
from benchpin.runtime.shapes import ShapeError
from benchpin.steps import File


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
