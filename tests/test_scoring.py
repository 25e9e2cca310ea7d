"""`score` on the built sample. test_scoring_*.py test each rule, and test_real_scores.py upstream's verdicts."""

import json
from concurrent.futures import ThreadPoolExecutor

import pyarrow
import pytest
from benchpin.families.tau2.variants import CODE
from benchpin.runtime import get_scenario, get_tau2_hash, list_scenarios, load_data, load_db_artifact
from hypothesis import assume, given
from hypothesis import strategies as st
from support.inspect_eval import accuracy_under_inspect_ai
from support.logs import gold_run
from support.strategies import json_values, reshaped
from support.workspace import TAU2, assert_error

CANCEL = {"name": "cancel_pending_order", "arguments": {"order_id": "#W2", "reason": "no longer needed"}}

pytestmark = pytest.mark.usefixtures("the_samples_data")


def verdicts(score):
    return score.passed, [(check.name, check.verdict) for check in score.checks]


def test_eva_needs_the_session_and_the_db():
    scenario = get_scenario("eva_itsm__1")
    right = scenario.expected_scenario_db
    assert verdicts(scenario.score(db=right)) == (True, [("SESSION", True), ("DB", True)])
    assert scenario.score(db=right | {"session": {"employee_id": "zk1q7", "more": 1}}).passed
    assert verdicts(scenario.score(db=right | {"session": {}})) == (False, [("SESSION", False), ("DB", True)])
    idle = scenario.score(db=load_db_artifact("eva_itsm/1"))
    assert idle.checks[1].reason == 'employees.ZK1Q7.request is "open", expected "settled"'
    assert scenario.score().passed is None


def test_writes_are_replayed_in_any_form_and_failed_ones_change_nothing():
    scenario = get_scenario("tau2_retail__1")
    nested = {"type": "function", "function": CANCEL | {"arguments": json.dumps(CANCEL["arguments"])}}
    noise = [CANCEL | {"arguments": "{"}, CANCEL | {"arguments": {"order_id": 2}}, {"name": "absent"}]
    assert all(scenario.score(tool_calls=calls).passed for calls in ([CANCEL], [nested], [*noise, CANCEL, CANCEL]))
    assert scenario.score(tool_calls=noise).passed is False
    assert "orders.#W2.status" in scenario.score([]).checks[0].reason


def test_calls_that_a_table_has_padded_with_nulls_are_not_judged():
    score = get_scenario("tau2_retail__1").score
    calls = [{"name": "get_user_details", "arguments": {"user_id": "sample_user_0001"}}, CANCEL]
    padded = score(pyarrow.array(calls).to_pylist())
    assert padded.passed is None and '["user_id"]' in padded.checks[0].reason
    assert score([CANCEL | {"arguments": CANCEL["arguments"] | {"note": None}}]).passed is False


def test_a_harness_with_its_own_tools_is_judged_by_meaning():
    scenario = get_scenario("tau2_retail__0")
    db = scenario.expected_scenario_db
    assert get_tau2_hash(db) != get_tau2_hash(load_db_artifact("tau2_retail/db"))
    db["orders"]["#W1"] |= {"exchange_price_difference": 4.5 + 1e-9, "cancel_reason": None}
    assert scenario.score(db=db).passed
    db["orders"]["#W1"]["exchange_price_difference"] = 4.51
    assert scenario.score(db=db).passed is False


def test_no_component_is_skipped_into_a_pass(ws, monkeypatch):
    def score_all(tasks):
        basis = ["DB", "COMMUNICATE", "ACTION", "NL_ASSERTION"]
        tasks[1]["evaluation_criteria"] |= {"reward_basis": basis, "communicate_info": ["1020"]}

    ws.upstream("tau2", {f"{TAU2}/retail/tasks.json": score_all})
    ws.make()
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    score, said = get_scenario("tau2_retail__1").score, ["You get $1,020 back."]
    judges = (None, lambda text: True, lambda text: False, lambda text: "no")
    assert [score([CANCEL], said, judge=judge).passed for judge in judges] == [None, True, False, None]
    assert verdicts(score([CANCEL], [])) == (
        False,
        [("DB", True), ("COMMUNICATE", False), ("ACTION", True), ("NL_ASSERTION", None)],
    )


@given(data=st.data())
def test_whatever_a_model_emits_is_judged(data):
    scenario = get_scenario(data.draw(st.sampled_from(list_scenarios("tau2_retail") + list_scenarios("tau2_airline"))))
    gold = scenario.gold_actions[-1]
    arguments = data.draw(st.lists(reshaped(gold["arguments"]) | json_values, max_size=3))
    calls = [{"name": gold["name"], "arguments": each} for each in arguments]
    assume(not any(isinstance(each, str) and each.lstrip().startswith('"') for each in arguments))  # Encoded twice.
    assert scenario.score(tool_calls=calls, said=[data.draw(st.text())]).passed in (True, False)
    assert scenario.score(tool_calls=scenario.gold_actions).passed


def test_scoring_in_threads():
    scenario = get_scenario("tau2_retail__1")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: scenario.score([CANCEL] * (n % 2)).passed, range(200))) == [False, True] * 100


def test_the_answer_key_is_plain_json():
    key = load_data("tau2_retail/answer_key.json")["tasks"]["1"]
    assert (key["changes"]["orders"]["#W2"]["status"], key["failed_actions"]) == ("cancelled", [])


def test_other_tool_code_upstream_stops_the_release(ws):
    ws.upstream("tau2", {f"{CODE}/retail/tools.py": b"# Not what the model was written for."})
    for stage in ("pull", "build", "scaffold"):
        ws(stage)
    assert "retail/tools.py is not the code that the answer key" in ws("audit", code=1).out
    assert_error(ws("document", code=2), "audit.json")


def test_an_evaluation_by_inspect_ai_scores_its_own_messages(tmp_path, monkeypatch):
    scenarios = list(map(get_scenario, list_scenarios("tau2_airline")))
    assert accuracy_under_inspect_ai(scenarios, gold_run, tmp_path, monkeypatch) == 1.0
    cancels = ([("cancel_reservation", {"reservation_id": "RES001"})], "Done.")
    assert accuracy_under_inspect_ai(scenarios, lambda _: cancels, tmp_path, monkeypatch) == pytest.approx(1 / 3)
