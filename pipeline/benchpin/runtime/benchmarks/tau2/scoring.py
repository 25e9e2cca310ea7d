"""Computes tau2's reward, which is the product of the components that a task's `reward_basis` names."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...places import ABSENT, changes, shown
from ...scoring import Check, Run, db_check
from ...shapes import ShapeError
from .airline import AIRLINE
from .model import Changes, World, with_changes
from .retail import RETAIL
from .tasks import Task, criteria, reward_basis
from .telecom import ASSERTIONS, was_never_set_up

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
_TOLERANCE = 1e-6


class Answer(NamedTuple):
    """Says what a task's DB must become, in a domain whose tools are modelled."""

    world: World
    seed: dict[str, Any]
    changes: Changes


def checks(task: Task, run: Run, answer: Answer | None) -> Iterator[Check]:
    """Yields at least one check for each component of the task's reward basis, and one of how the run ended."""
    doubt = run.unreadable
    if run.user_db is not None and was_never_set_up(task, run.user_db):
        doubt = "`user_db` was never set up, as surroundings.phone_number is null; run `initialization_actions` first"
    for component in reward_basis(task):
        if doubt:
            yield Check(component, None, doubt)
        elif component == "DB":
            yield _check_db(run, answer)
        elif component in _ITEM_CHECKS:
            key, check = _ITEM_CHECKS[component]
            items = criteria(task).get(key) or []
            yield from (Check(component, *check(item, run)) for item in items)
            if not items:
                yield Check(component, True, "the task has nothing to check")
        else:
            yield Check(component, None, "this component is not known")
    if run.ended is not None:
        yield _check_ending(run.ended)


def _check_ending(ended: Any) -> Check:
    if ended in _STOPS:
        return Check("ENDED", True, f"it ended with {shown(ended)}")
    if ended in _EARLY_ENDS:
        return Check("ENDED", False, f"it ended with {shown(ended)}, for which tau2 gives 0")
    return Check("ENDED", None, f"{shown(ended)} is none of tau2's termination reasons: {', '.join(ENDINGS)}")


def _check_db(run: Run, answer: Answer | None) -> Check:
    if run.db is not None and answer is not None:
        return _compare_with_tolerance(with_changes(answer.seed, answer.changes), run.db)
    if run.db is not None and run.expected_db is not None:
        return _compare_as_hashed(run.expected_db, run.db)
    if answer is None:
        return Check("DB", None, "the release has no answer key for this task, so it needs `db` and `expected_db`")
    world, seed, expected = answer
    for call in run.calls:
        if padding := world.padding_of(call):
            cause = (
                f"{call.name} has nulls for other tools' arguments, as Arrow and Parquet add them: {shown(padding)}"
            )
            return Check("DB", None, f"{cause}; store the arguments as JSON text")
    try:
        found = world.replay(seed, run.calls).changes
    except ShapeError as shape_error:
        return Check("DB", None, f"the calls cannot be replayed, since in the seed DB {shape_error}")
    changed_keys = {(table, key): None for each in (expected, found) for table in each for key in each[table]}
    differences = (
        difference
        for table, key in changed_keys
        for difference in changes(
            _dumped(answer, expected, table, key),
            _dumped(answer, found, table, key),
            place=(table, key),
            alike=lambda old, new: repr(old) == repr(new),  # To the hash, 0.0 is not -0.0.
            into_lists=True,
        )
    )
    return db_check("DB", differences)


def _dumped(answer: Answer, changed: Changes, table: str, key: str) -> Any:
    record = changed.get(table, {}).get(key) or answer.seed[table].get(key)
    return ABSENT if record is None else answer.world.as_hashed(table, record)


def _compare_as_hashed(expected: dict[str, Any], db: dict[str, Any]) -> Check:
    """Compares two DBs from the same tools by the text that tau2 hashes, in which `50.0` is not `50`."""

    def alike(old: Any, new: Any) -> bool:
        if old is ABSENT or new is ABSENT:
            return False
        return json.dumps(old, sort_keys=True, default=str) == json.dumps(new, sort_keys=True, default=str)

    return db_check("DB", changes(expected, db, alike=alike, into_lists=True))


def _compare_with_tolerance(expected: dict[str, Any], db: dict[str, Any]) -> Check:
    """Compares a harness's DB with the answer key. An absent key is null, and amounts may differ by float error."""

    def alike(old: Any, new: Any) -> bool:
        if type(old) in (int, float) and type(new) in (int, float):
            return bool(old == new or old - _TOLERANCE <= new <= old + _TOLERANCE)
        return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)

    def is_real_difference(place: tuple[str | int, ...], old: Any, new: Any) -> bool:
        return isinstance(place[-1], int) or not all(value is None or value is ABSENT for value in (old, new))

    found = changes(expected, db, alike=alike, into_lists=True)
    return db_check("DB", (difference for difference in found if is_real_difference(*difference)))


def _check_communicate(text: str, run: Run) -> tuple[bool | None, str]:
    was_said = any(text.lower() in utterance.lower().replace(",", "") for utterance in run.said)
    return was_said, f"the agent {'said' if was_said else 'never said'} {text!r}"


def _check_action(action: dict[str, Any], run: Run) -> tuple[bool | None, str]:
    gold = action.get("arguments") or {}
    compare_args = action.get("compare_args")

    def matches(given: dict[str, Any]) -> bool:
        return all(
            given.get(key, ABSENT) == gold.get(key, ABSENT)
            for key in (given if compare_args is None else compare_args)
        )

    calls = (call.arguments for call in run.calls if call.name == action["name"])
    was_called = any(arguments is not None and matches(arguments) for arguments in calls)
    return was_called, f"{action['name']} was {'called' if was_called else 'not called with ' + shown(gold)}"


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


_ITEM_CHECKS: dict[str, tuple[str, Any]] = {
    "COMMUNICATE": ("communicate_info", _check_communicate),
    "ACTION": ("actions", _check_action),
    "ENV_ASSERTION": ("env_assertions", _check_env_assertion),
    "NL_ASSERTION": ("nl_assertions", _check_nl_assertion),
}
