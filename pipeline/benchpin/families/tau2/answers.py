"""Each task's gold actions, replayed with the runtime's model of the tools: for the answer key and for the audit."""

from typing import Any, NamedTuple

from benchpin.errors import BadData
from benchpin.families.domain import Domain
from benchpin.families.tau2 import layout, variants
from benchpin.runtime.benchmarks.tau2 import ANSWER_KEY
from benchpin.runtime.benchmarks.tau2.model import Replay
from benchpin.runtime.benchmarks.tau2.scoring import WORLDS, Answer, gold_calls
from benchpin.runtime.loading import patched
from benchpin.runtime.places import value_at
from benchpin.runtime.shapes import ShapeError
from benchpin.steps import File


class UnfitData(BadData):
    pass


class Solved(NamedTuple):
    position: int
    task: dict[str, Any]
    answer: Answer
    replay: Replay


def has_model(domain: Domain) -> bool:
    return variants.variant_of(domain) in WORLDS


def solved_tasks(domain: Domain) -> list[Solved]:
    """Without the tasks that set up their DB by calls, for which there is no model."""
    return domain.once("solved", lambda: _solve(domain))


def answer_key(domain: Domain) -> File | None:
    """None where the model does not fit the data. The audit then says why."""
    try:
        solved = solved_tasks(domain) if has_model(domain) else None
    except UnfitData:
        solved = None
    if solved is None:
        return None
    tasks = {
        each.task["id"]: {
            "changes": each.answer.changes,
            "failed_actions": [
                {"position": step.position, "name": step.call.name, "reason": str(step.failure)}
                for step in each.replay.failed
            ],
        }
        for each in solved
    }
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
            if not any(
                value_at(task, f"initial_state.{key}") for key in ("initialization_actions", "message_history")
            ):
                seed = patched(db, value_at(task, "initial_state.initialization_data.agent_data") or {})
                replay = world.replay(seed, gold_calls(task))
                solved.append(Solved(position, task, Answer(world, seed, replay.changes), replay))
    except ShapeError as misfit:
        raise UnfitData(str(misfit), file=f"{domain.name}/{layout.DB}") from None
    return solved
