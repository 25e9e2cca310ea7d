"""Checks banking's gold actions against the way in which its tools are discovered."""

from collections.abc import Iterator

from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet
from benchpin.families.tau2 import variants
from benchpin.families.tau2.layout import TASKS
from benchpin.families.tau2.rules.calls import GoldCall, all_calls
from benchpin.families.tau2.rules.shared import in_action, only
from benchpin.runtime.benchmarks.tau2.tasks import reward_basis

RULES = RuleSet(applies=only("banking"))
_UNLOCK = "unlock_discoverable_agent_tool"
_CALL = "call_discoverable_agent_tool"
_GIVE = "give_discoverable_user_tool"
_USER_CALL = "call_discoverable_user_tool"


def _scored_by_db(domain: Domain) -> list[GoldCall]:
    return [call for call in all_calls(domain) if "DB" in reward_basis(domain.value(TASKS)[call.task])]


@RULES.error("unlocked-never-called")
def _unlocked_never_called(domain: Domain) -> Iterator[Fault]:
    calls = _scored_by_db(domain)
    called = {(call.task, call.discovered) for call in calls if call.name == _CALL}
    for call in calls:
        if call.name == _UNLOCK and (call.task, call.discovered) not in called:
            message = f"{call.discovered} is unlocked and never called; the DB records calls, so using it fails"
            yield in_action(domain, call.task, call.position, message, call.discovered)


@RULES.error("called-never-unlocked")
def _called_never_unlocked(domain: Domain) -> Iterator[Fault]:
    unlocked = set()
    for call in _scored_by_db(domain):
        if call.name == _UNLOCK:
            unlocked.add((call.task, call.discovered))
        if call.name == _CALL and (call.task, call.discovered) not in unlocked:
            message = f"{call.discovered} is called before it is unlocked, so the call fails"
            yield in_action(domain, call.task, call.position, message, call.discovered)


@RULES.error("plain-tool-unlocked")
def _plain_tool_unlocked(domain: Domain) -> Iterator[Fault]:
    for call in all_calls(domain):
        if call.name == _UNLOCK and not variants.is_discoverable(call.discovered or ""):
            message = f"it unlocks {call.discovered}, which is not a discoverable tool"
            yield in_action(domain, call.task, call.position, message, call.discovered)


@RULES.error("user-lacks-tool")
def _user_lacks_tool(domain: Domain) -> Iterator[Fault]:
    reported = set()
    for call in all_calls(domain):
        user_tools = domain.value(TASKS)[call.task].get("user_tools")
        involves_user = call.name == _GIVE or call.action.get("requestor") == "user"
        if not involves_user or user_tools is None:
            continue
        needed = _USER_CALL if call.name == _GIVE else call.name
        if needed not in user_tools and (call.task, needed) not in reported:
            reported.add((call.task, needed))
            message = f"the user must call {call.discovered or needed}, and `user_tools` lacks {needed}"
            yield in_action(domain, call.task, call.position, message, needed)
