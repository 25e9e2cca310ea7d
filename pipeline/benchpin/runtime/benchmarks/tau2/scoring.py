"""Computes tau2's reward, which is the product of the components that a task's `reward_basis` names."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ...places import ABSENT, select, shown, value_at
from ...scoring import Check, Run
from . import nemo
from .airline import AIRLINE
from .final_db import check_by_answer, check_by_expected_db
from .model import Answer, may_stand_for
from .retail import RETAIL
from .tasks import ITEMS_OF, Task, compares_dbs, criteria, gold_calls, reward_basis
from .telecom import ASSERTIONS

VERSION = 5
"""Raise it with any change to the verdicts of any of tau2's domains."""
WORLDS = {"airline": AIRLINE, "retail": RETAIL}
LEFT_OUT = "infrastructure_error"
"""tau2 leaves a run that ended so out of its figures."""
_STOPS = ("user_stop", "agent_stop")
_EARLY_ENDS = (
    "max_steps",
    "timeout",
    "too_many_errors",
    "agent_error",
    "user_error",
    "context_window_exceeded",
    "unexpected_error",
    LEFT_OUT,
)
ENDINGS = (*_STOPS, *_EARLY_ENDS)


def checks(task: Task, run: Run, answer: Answer | None, seed: dict[str, Any]) -> Iterator[Check]:
    """Yields at least one check for each component of the task's reward basis, and one of how the run ended."""
    doubt = run.unreadable
    if run.user_db is not None and _was_never_set_up(task, run.user_db):
        doubt = "`user_db` was never set up, as surroundings.phone_number is null; run `initialization_actions` first"
    if run.calls is not None:
        run = replace(run, calls=[nemo.as_tau2_takes_it(call) for call in run.calls])
    found = [
        check
        for component in reward_basis(task)
        for check in (
            [Check(component, None, doubt)] if doubt else _check_component(component, task, run, answer, seed)
        )
    ]
    yield from found
    if run.ended is not None:
        yield _check_ending(run.ended)
    elif run == Run() and all(check.verdict for check in found):
        yield Check("ENDED", None, "nothing was given that shows a run")


def _check_component(component: str, task: Task, run: Run, answer: Answer | None, seed: dict[str, Any]) -> list[Check]:
    if component == "DB" and compares_dbs(task):
        return [check_by_answer(answer, run) if answer else check_by_expected_db(gold_calls(task), seed, run)]
    if component == "DB":
        return [Check(component, True, "the task's `actions` are null, so tau2 compares no DB")]
    if component not in _ITEM_CHECKS:
        return [Check(component, None, "this component is not known")]
    items = criteria(task).get(ITEMS_OF[component]) or []
    found = [Check(component, *_ITEM_CHECKS[component](item, run)) for item in items]
    return found or [Check(component, True, "the task has nothing to check")]


def is_an_early_end(value: Any) -> bool:
    return nemo.ENDINGS.get(str(value), value) in _EARLY_ENDS


def _check_ending(ended: Any) -> Check:
    ended = nemo.ENDINGS.get(str(ended), ended)
    if ended in _STOPS:
        return Check("ENDED", True, f"it ended with {shown(ended)}")
    if ended in _EARLY_ENDS:
        return Check("ENDED", False, f"it ended with {shown(ended)}, for which tau2 gives 0")
    return Check("ENDED", None, f"{shown(ended)} is none of tau2's termination reasons: {', '.join(ENDINGS)}")


def _check_communicate(text: str, run: Run) -> tuple[bool | None, str]:
    if run.said is None:
        return None, f"it needs the agent's words, as `messages` or `said`, to look for {text!r}"
    was_said = any(text.lower() in utterance.lower().replace(",", "") for utterance in run.said)
    return was_said, f"the agent {'said' if was_said else 'never said'} {text!r}"


def _check_action(action: dict[str, Any], run: Run) -> tuple[bool | None, str]:
    name = action["name"]
    gold = action.get("arguments") or {}
    compare_args = action.get("compare_args")

    def matches(given: dict[str, Any]) -> bool:
        return all(
            given.get(key, ABSENT) == gold.get(key, ABSENT)
            for key in (given if compare_args is None else compare_args)
        )

    if run.calls is None:
        return None, f"it needs the log, as `messages` or `tool_calls`, to look for {name}"
    if any(call.name == name and call.arguments is not None and matches(call.arguments) for call in run.calls):
        return True, f"{name} was called"
    if unclear := [call.name for call in run.calls if may_stand_for(call, name)]:
        return None, f"{unclear[0]} may be a call of {name}; log it under that name, with its arguments as an object"
    if run.beside_summary is not None and not nemo.is_listed(name):
        return None, f"NeMo's response lists no call that only reads, such as {name}"
    return False, f"{name} was not called with {shown(gold)}"


def _check_env_assertion(assertion: dict[str, Any], run: Run) -> tuple[bool | None, str]:
    name = assertion["func_name"]
    arguments = assertion.get("arguments") or {}
    label, db = ("user_db", run.user_db) if assertion["env_type"] == "user" else ("db", run.db)
    if name not in ASSERTIONS:
        return None, f"the assertion {name} is not known"
    if db is None:
        return None, f"{name} needs `{label}`, the final DB of that side"
    try:
        value = ASSERTIONS[name](db, **arguments)
    except (LookupError, TypeError, AttributeError) as error:  # The harness's DB may be of any shape.
        return None, f"{name} cannot be read from `{label}`: {error!r}"
    return value == assertion.get("assert_value", True), f"{name} of {shown(arguments)} is {shown(value)}"


def _check_nl_assertion(assertion: str, run: Run) -> tuple[bool | None, str]:
    if run.judge is None:
        return None, f"it needs `judge`: {assertion}"
    verdict = run.judge(assertion)
    if verdict is None:
        return None, f"the judge gave no verdict: {assertion}"
    if verdict not in (True, False):
        return None, f"the judge gave {verdict!r}, which is neither true nor false: {assertion}"
    return bool(verdict), f"the judge {'agreed' if verdict else 'disagreed'}: {assertion}"


_ITEM_CHECKS: dict[str, Callable[[Any, Run], tuple[bool | None, str]]] = {
    "COMMUNICATE": _check_communicate,
    "ACTION": _check_action,
    "ENV_ASSERTION": _check_env_assertion,
    "NL_ASSERTION": _check_nl_assertion,
}


def _was_never_set_up(task: Task, user_db: dict[str, Any]) -> bool:
    """Returns whether the task's set-up gives the phone a number, and it has none. The seed's phone has no fault."""
    set_up = [name for _, name in select(task, "initial_state.initialization_actions.*.func_name")]
    return "set_user_info" in set_up and value_at(user_db, "surroundings.phone_number") is None
