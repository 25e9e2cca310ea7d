"""Writes runs of the sample as lines, and as the results that tau2 saves."""

from benchpin.families.tau2 import models
from benchpin.runtime import get_scenario, list_scenarios

from support.logs import gold_run, tau2_messages, tau2_ticks

CANCEL = {"name": "cancel_reservation", "arguments": {"reservation_id": "RES001"}}


def trials(task, outcomes):
    """Lines for a task of the airline: `+` passes, `-` fails, and `?` is undecided."""
    right = get_scenario(f"tau2_airline__{task}").gold_actions
    calls = {"+": right, "-": [CANCEL] * 2, "?": "unreadable"}
    return [{"scenario": f"tau2_airline__{task}", "tool_calls": calls[outcome]} for outcome in outcomes]


def simulation(scenario, form=tau2_messages, **fields):
    log = {"ticks" if form is tau2_ticks else "messages": list(form(*gold_run(scenario)))}
    ending = {"termination_reason": "user_stop", "reward_info": {"reward": 1.0, "nl_assertions": None}}
    return {"id": f"s{scenario.upstream_id}", "task_id": scenario.upstream_id, "trial": 0} | ending | log | fields


def results(domain="tau2_airline", named="airline", form=tau2_messages):
    """A perfect agent's results, as tau2 saves them: with every default of a task written out."""
    scenarios = list(map(get_scenario, list_scenarios(domain)))
    return {
        "info": {"environment_info": {"domain_name": named, "policy": scenarios[0].policy}},
        "tasks": [models.Task.model_validate(scenario.record).model_dump() for scenario in scenarios],
        "simulations": [simulation(scenario, form) for scenario in scenarios],
    }


def verdicts(result):
    return [each["passed"] for each in result["runs"]]
