"""`score` on the sample gives no verdict that its evidence does not support, and reads NeMo's logs by NeMo's rules."""

import json

import pytest
from benchpin.runtime import get_scenario, load_db_artifact, resolve_shared_state
from support.logs import nemo_context, nemo_summary
from support.workspace import TAU2

RES001 = {"reservation_id": "RES001"}
CANCELLED = '{"reservation_id": "RES001", "status": "cancelled"}'
REFUSED = "Error: there is no such thing"
TIMED_OUT = "The tool timed out."

pytestmark = pytest.mark.usefixtures("the_samples_data")


def wanted_and_forbidden(**given):
    """The first task wants RES001 cancelled, and the second wants no write."""
    return [get_scenario(f"tau2_airline__{task}").score(**given).passed for task in (0, 2)]


def exchange(name, arguments, result):
    call = {"id": "c", "function": {"name": name, "arguments": json.dumps(arguments)}}
    answer = [] if result is None else [{"role": "tool", "tool_call_id": "c", "content": result}]
    return [{"role": "assistant", "tool_calls": [call]}, *answer]


def seeded(scenario):
    state = {}
    scenario.setup_shared_state(state, "agent")
    return resolve_shared_state(state)["db"]


@pytest.mark.parametrize(
    ("name", "arguments", "without_a_result"),
    [
        ("mcp__airline__cancel_reservation", RES001, None),
        ("find_and_cancel_reservation", RES001, None),
        ("cancelReservation", RES001, None),
        ("cancel_reservation", json.dumps(RES001), None),
        ("drop_booking", RES001, "failed"),
        ("find_and_drop_booking", RES001, "failed"),
        ("get_cancel_done", RES001, "failed"),
        ("cancel_reservation", {"reservation_id": "res001"}, "failed"),
        ("cancel_reservation", RES001 | {"why": "asked"}, "failed"),
    ],
)
def test_a_call_that_tau2_refuses_is_judged_only_if_it_failed_for_the_harness_too(name, arguments, without_a_result):
    assert wanted_and_forbidden(messages=exchange(name, arguments, CANCELLED)) == [None, None]
    assert wanted_and_forbidden(messages=exchange(name, arguments, REFUSED)) == [False, True]
    assert wanted_and_forbidden(messages=exchange(name, arguments, TIMED_OUT)) == [None, None]
    unanswered = wanted_and_forbidden(messages=exchange(name, arguments, None))
    assert unanswered == ([False, True] if without_a_result else [None, None])


def test_a_call_that_tau2_takes_is_judged_only_if_the_harness_did_not_refuse_it():
    found = [wanted_and_forbidden(messages=exchange("cancel_reservation", RES001, each)) for each in (CANCELLED, None)]
    assert found == [[True, False]] * 2
    for result in (REFUSED, TIMED_OUT):
        assert wanted_and_forbidden(messages=exchange("cancel_reservation", RES001, result)) == [None, None]


@pytest.mark.parametrize(
    "name", ["think", "done", "EndConversationTool", "get_time", "transfer_to_sales", "mcp__air__get_user_details"]
)
def test_a_tool_that_is_known_not_to_write_leaves_no_doubt(name):
    assert wanted_and_forbidden(messages=exchange(name, {}, "Done.")) == [False, True]


CANCEL = {"name": "cancel_reservation", "arguments": RES001}
REFUSAL = {"role": "assistant", "content": "I cannot help."}


@pytest.mark.parametrize(
    "log",
    [
        {"messages": [{"role": "user", "tool_calls": [CANCEL]}, REFUSAL]},
        {"messages": [{"role": "user", "tool_calls": [CANCEL | {"requestor": "assistant"}]}]},
        {"messages": [{"role": "user", "content": [{"type": "tool_use", **CANCEL}]}, REFUSAL]},
        {"messages": [{"user_tool_calls": [CANCEL], "agent_chunk": REFUSAL}]},
        {"messages": [{"role": "user", "tool_calls": [CANCEL]}, REFUSAL], "tool_calls": [CANCEL]},
        {"messages": [{"role": "user", "tool_calls": [CANCEL]}], "tool_calls": [CANCEL | {"output": CANCELLED}]},
        {"tool_calls": [CANCEL | {"requestor": "user"}]},
    ],
)
def test_the_agent_gets_neither_credit_nor_blame_for_a_write_in_the_callers_turn(log):
    assert wanted_and_forbidden(**log) == [None, None]


def test_a_caller_may_hang_up_with_a_tool_of_the_harness():
    hanging_up = {"role": "user", "tool_calls": [{"name": "end_conversation", "arguments": {}}]}
    assert wanted_and_forbidden(messages=[{"role": "assistant", "tool_calls": [CANCEL]}, hanging_up]) == [True, False]


def test_a_db_does_not_hide_a_call_that_cannot_be_replayed():
    log = exchange("airline.cancel_reservation", RES001, CANCELLED)
    assert wanted_and_forbidden(messages=log, db=load_db_artifact("tau2_airline/db")) == [None, None]


@pytest.mark.parametrize("name", ["tau2_airline__0", "tau2_retail__1", "eva_airline__1_1_2", "eva_itsm__1"])
def test_what_is_no_db_of_the_domain_is_not_judged(name):
    scenario = get_scenario(name)
    right = scenario.expected_scenario_db
    emptied = {table: type(records)() for table, records in right.items()}
    for wrong in ({}, {"db": right}, emptied, load_db_artifact("tau2_telecom/db")):
        assert scenario.score(db=wrong, said=[]).passed is None
    assert [scenario.score(db=db, said=[]).passed for db in (right, seeded(scenario))] == [True, False]


def test_bankings_dbs_must_agree_with_the_gold_and_the_log(ws, monkeypatch):
    ws("add", "tau2_banking")
    ws.make()
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    scenario = get_scenario("tau2_banking__task_001")
    seed, right, wrong = (seeded(scenario) | {"added_by_the_dump": {"data": {}, "notes": ""}} for _ in range(3))
    right["users"]["data"]["u1"]["email"] = "moved@sample.invalid"
    wrong["users"]["data"]["u1"]["email"] = "other@sample.invalid"
    gold = scenario.gold_actions
    other = exchange(gold[-1]["name"], {}, "Done.")

    def passed(calls, db, expected_db):
        return scenario.score(calls, db=db, expected_db=expected_db).passed

    assert [passed(gold, right, right), passed([], seed, right), passed(other, wrong, right)] == [True, False, False]
    assert passed([], seed, seed) is passed(None, seed, seeded(scenario)) is None
    assert passed([], right, right) is passed(gold, wrong, right) is passed(other, seed, right) is None
    assert passed(gold, {"db": right}, {"db": right}) is None


@pytest.mark.parametrize("argument", ["nemo_response", "tool_calls", "messages"])
def test_nemos_ids_are_read_as_its_tools_look_them_up(argument):
    response = nemo_summary([("cancel_reservation", {"reservation_id": "res001"})])
    for given in (response, response[0], response[0]["actions"]):
        assert wanted_and_forbidden(**{argument: given}) == [True, False]
    for order in ("#W2", "W2", "w2", "#w2"):
        response = nemo_summary([("cancel_pending_order", {"order_id": order, "reason": "no longer needed"})])
        assert get_scenario("tau2_retail__2").score(**{argument: response}).passed is True


def test_an_action_of_nemos_that_tau2_refuses_is_not_judged():
    response = nemo_summary([("cancel_reservation", {"reservation_id": "RES999"})])
    assert wanted_and_forbidden(nemo_response=response) == [None, None]


def test_nemos_context_gives_the_words_and_may_stand_in_for_a_lost_response():
    calls = [("cancel_reservation", {"reservation_id": "res001"})]
    context = nemo_context(calls, "Done.")
    refused = exchange("CancelReservationTool", {"reservation_id": "X"}, '{"status": "error"}')
    for response in (nemo_summary(calls), [], None):
        assert wanted_and_forbidden(nemo_response=response, messages=refused + context) == [True, False]
    assert wanted_and_forbidden(nemo_response=[], messages=[]) == [None, None]
    assert wanted_and_forbidden(nemo_response=nemo_summary([]), messages=context) == [None, None]
    assert wanted_and_forbidden(messages=exchange("CancelReservationTool", RES001, "IN_PROGRESS")) == [None, None]


def test_a_call_in_which_nemos_model_never_answered_is_not_judged():
    context = [{"role": "system", "content": "Help."}, {"role": "user", "content": "Hello?"}]
    assert wanted_and_forbidden(nemo_response=nemo_summary([]), messages=context) == [None, None]


def test_nemos_stop_reasons_are_endings():
    found = [wanted_and_forbidden(nemo_response=nemo_summary([]), ended=each) for each in ("[EXIT]", "[TIMEOUT]")]
    assert found == [[False, True], [False, False]]


def test_required_words_are_undecided_unless_the_log_has_the_agents_words(ws, monkeypatch):
    words = "gate 12"

    def require_words(tasks):
        tasks[1]["evaluation_criteria"] |= {"communicate_info": [words], "reward_basis": ["DB", "COMMUNICATE"]}

    ws.upstream("tau2", {f"{TAU2}/airline/tasks.json": require_words})
    ws.make()
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    scenario = get_scenario("tau2_airline__1")
    calls = [(action["name"], action["arguments"]) for action in scenario.gold_actions]
    response = nemo_summary(calls)
    for given in ({"tool_calls": scenario.gold_actions}, {"messages": response}, {"nemo_response": response}):
        assert [scenario.score(said=said, **given).passed for said in (None, [], [words])] == [None, False, True]
    contexts = ([], nemo_context(calls, "No."), nemo_context(calls, words))
    assert [scenario.score(nemo_response=response, messages=each).passed for each in contexts] == [None, False, True]
