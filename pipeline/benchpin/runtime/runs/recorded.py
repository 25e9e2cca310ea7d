"""Takes over the verdicts that tau2 recorded where a check needs a final DB or a judge, which its files lack."""

from typing import Any, NotRequired, TypedDict

from ..benchmarks.tau2.tasks import Task, criteria, gold_calls
from ..benchmarks.tau2.versions import meaning_of
from ..places import shown, value_at
from ..scoring import Check, Score

FULL_REWARD = 1 - 1e-6


class _DbCheck(TypedDict):
    db_match: bool


class _Action(TypedDict):
    name: str
    arguments: NotRequired[dict[str, Any] | None]


class _ActionCheck(TypedDict):
    action: _Action


class _Asserted(TypedDict):
    env_assertion: dict[str, Any]
    met: bool


class _Judged(TypedDict):
    nl_assertion: str
    met: bool


class Reward(TypedDict):
    reward: NotRequired[float | None]
    reward_breakdown: NotRequired[dict[str, float] | None]
    db_check: NotRequired[_DbCheck | None]
    action_checks: NotRequired[list[_ActionCheck] | None]
    info: NotRequired[Any]
    env_assertions: NotRequired[list[_Asserted] | None]
    nl_assertions: NotRequired[list[_Judged] | None]


def was_scored_by(task: Task, reward: Reward) -> bool:
    """Returns False if the gold that tau2 recorded with a run is not this task's, as where a file's ids are wrong."""
    recorded = [check["action"] for check in reward.get("action_checks") or []]
    if not recorded and value_at(reward, "info.action.note") != "No actions to evaluate":
        return True
    return [(action["name"], action.get("arguments") or {}) for action in recorded] == [
        (call.name, call.arguments) for call in gold_calls(task)
    ]


def with_recorded(score: Score, task: Task, reward: Reward, components: list[str]) -> Score:
    """Returns the score with the recorded verdicts in place of those `components` that it left undecided.

    If our replay passes a DB that tau2 failed on the same task, then tau2 had another seed or other tools.
    """
    checks: list[Check] = []
    for name in dict.fromkeys(check.name for check in score.checks):
        own = [check for check in score.checks if check.name == name]
        if name in components and all(check.verdict is None for check in own):
            own = [Check(name, met, why, "recorded") for met, why in _READERS[name](task, reward)] or own
        elif name == "DB" and own[0].verdict and value_at(reward, "db_check.db_match") is False:
            own = [
                Check(name, None, "our replay passes, but tau2 found the DB to differ; it may have had another seed")
            ]
        checks += own
    return score.with_checks(checks)


def _db(task: Task, reward: Reward) -> list[tuple[bool, str]]:
    if not (check := reward.get("db_check")):
        return []
    return [(check["db_match"], f"tau2 found the DB {'as expected' if check['db_match'] else 'to differ'}")]


def _env_assertions(task: Task, reward: Reward) -> list[tuple[bool, str]]:
    """Returns nothing unless each of the task's assertions is on record."""
    met = {
        meaning_of("ENV_ASSERTION", each["env_assertion"]): each["met"] for each in reward.get("env_assertions") or []
    }
    found = []
    for assertion in criteria(task).get("env_assertions") or []:
        verdict = met.get(meaning_of("ENV_ASSERTION", assertion))
        if verdict is None:
            return []
        what = f"{assertion['func_name']} of {shown(assertion.get('arguments') or {})}"
        found.append((verdict, f"tau2 found {what} {'met' if verdict else 'not met'}"))
    return found


def _nl_assertions(task: Task, reward: Reward) -> list[tuple[bool, str]]:
    """tau2 takes the assertions as its judge wrote them back, and never compares them with the task's."""
    found = [
        (each["met"], f"the judge {'agreed' if each['met'] else 'disagreed'}: {each['nl_assertion']}")
        for each in reward.get("nl_assertions") or []
    ]
    total = (reward.get("reward_breakdown") or {}).get("NL_ASSERTION")
    return found if found or total is None else [(total >= FULL_REWARD, f"tau2 gave the judge's part {total:g}")]


_READERS = {"DB": _db, "ENV_ASSERTION": _env_assertions, "NL_ASSERTION": _nl_assertions}
