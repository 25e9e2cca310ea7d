"""Each component of a score, and the pass rates of a file of runs, on data roots that need no build."""

import json
from datetime import date
from decimal import Decimal
from types import MappingProxyType, SimpleNamespace

import pytest
from benchpin.runtime import Check, Score
from benchpin.runtime.benchmarks.tau2.tasks import gold_calls, normalized
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.errors import BadRun
from benchpin.runtime.runs.command import score_files
from benchpin.runtime.runs.text import describe
from benchpin.runtime.store import open_store

PAYMENT = {"amount": 5.0, "payment_method_id": "card"}
ORDER = {"user_id": "ada", "status": "pending", "items": [], "payment_history": [PAYMENT]}
CANCELLED = ORDER | {
    "status": "cancelled",
    "cancel_reason": "no longer needed",
    "payment_history": [PAYMENT, PAYMENT | {"transaction_type": "refund"}],
}
SHOP = {"products": {}, "users": {"ada": {"payment_methods": {"card": {}}}}, "orders": {"W1": ORDER, "W2": ORDER}}
SHOP_WITH_W1_CANCELLED = SHOP | {"orders": {"W1": CANCELLED, "W2": ORDER}}
CANCEL_W1 = {"t1": {"changes": {"orders": {"W1": CANCELLED}}}}
CONNECTED = {"device": {"network_connection_status": "connected"}}
OFFLINE = {"device": {"network_connection_status": "no_service"}}


@pytest.fixture
def add_domain(tmp_path, monkeypatch):
    """Writes a domain whose one task has the id `t1`, and returns its scenario."""
    monkeypatch.setenv("EVAL_DATA_ROOT", str(tmp_path))

    def add(domain, task, *, seed=None, patch=None, answers=None):
        seeds = {"agent": {"file": "db.json", "patch": "patch"} if patch else {"file": "db.json"}}
        entry = {"name": f"{domain}__1", "upstream_id": "t1", "description": "", "success_signals": [], "seeds": seeds}
        index = {
            "format_version": 2,
            "family": domain.partition("_")[0],
            "language": None,
            "max_duration": 60,
            "records": {"file": "tasks.json", "at": "", "id": "id"},
            "answer_key": None if answers is None else "key.json",
            "scenarios": [entry],
        }
        tasks = [{"id": "t1", "patch": patch, **task}]
        files = {"index": index, "tasks": tasks, "db": seed or {}, "key": {"tools": "retail", "tasks": answers}}
        (tmp_path / domain).mkdir()
        for name, value in files.items():
            (tmp_path / domain / f"{name}.json").write_text(json.dumps(value))
        return make_scenario(open_store(), domain, entry["name"])

    return add


@pytest.fixture
def tau2(add_domain):
    return lambda *basis, **criteria: add_domain("tau2_shop", tau2_task(*basis, **criteria))


@pytest.fixture
def shop(add_domain):
    """A scenario whose only criterion is that the order W1 gets cancelled."""
    return add_domain("tau2_shop", tau2_task("DB"), seed=SHOP, answers=CANCEL_W1)


@pytest.fixture
def eva(add_domain):
    return lambda expected: add_domain("eva_desk", {"ground_truth": {"expected_scenario_db": expected}})


def tau2_task(*basis, **criteria):
    return {"evaluation_criteria": {"reward_basis": basis, "actions": [], **criteria}}


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


def cancel(order_id, reason="no longer needed"):
    return call("cancel_pending_order", order_id=order_id, reason=reason)


def verdicts(score):
    return [(check.name, check.verdict) for check in score.checks]


@pytest.mark.parametrize(
    ("components", "passed"),
    [([], True), ([True, True], True), ([True, None], None), ([True, False], False), ([None, False], False)],
)
def test_a_failure_outweighs_an_undecided_component_which_outweighs_a_pass(components, passed):
    score = Score.of(Check("ANY", verdict, "") for verdict in components)
    assert score.passed is passed
    assert bool(score) is bool(passed)


def test_a_benchmark_without_known_rules_is_undecided(add_domain):
    assert add_domain("quiz", {}).score().passed is None


@pytest.mark.parametrize("argument", ["db", "user_db", "expected_db"])
def test_a_db_that_is_no_dict_is_an_error_and_not_a_verdict(shop, argument):
    with pytest.raises(TypeError, match=f"^{argument} must be a dict"):
        shop.score(**{argument: "db.json"})


@pytest.mark.parametrize("criteria", [None, {}, {"reward_basis": None}])
def test_the_default_basis_is_db_and_communicate(add_domain, criteria):
    scenario = add_domain("tau2_shop", {"evaluation_criteria": criteria})
    assert verdicts(scenario.score([])) == [("DB", True), ("COMMUNICATE", True)]
    assert scenario.score().passed is None


@pytest.mark.parametrize(
    ("criteria", "passed"),
    [({"actions": None}, True), ({"actions": []}, False), ({"actions": None, "env_assertions": []}, False)],
)
def test_only_a_task_with_null_actions_and_assertions_lets_the_agent_write_anything(add_domain, criteria, passed):
    scenario = add_domain("tau2_shop", tau2_task("DB", **criteria), seed=SHOP, answers={"t1": {"changes": {}}})
    assert scenario.score([cancel("W1")]).passed is passed
    assert ("actions" in normalized(scenario.record)["evaluation_criteria"]) is not passed  # `diff` compares this.


def test_only_the_basis_is_scored_and_each_of_its_items_is_a_check(tau2):
    scenario = tau2("COMMUNICATE", communicate_info=["red", "blue"], actions=[call("refund")], nl_assertions=["Kind."])
    assert verdicts(scenario.score(said=["red"])) == [("COMMUNICATE", True), ("COMMUNICATE", False)]


def test_an_empty_basis_scores_nothing(tau2):
    score = tau2(communicate_info=["red"]).score([])
    assert (score.passed, score.checks) == (True, [])


@pytest.mark.parametrize("component", ["COMMUNICATE", "ACTION", "ENV_ASSERTION", "NL_ASSERTION"])
def test_a_component_with_nothing_to_check_holds(tau2, component):
    assert verdicts(tau2(component).score([])) == [(component, True)]


def test_an_unknown_component_is_undecided(tau2):
    assert verdicts(tau2("POLITENESS").score()) == [("POLITENESS", None)]


@pytest.mark.parametrize(
    ("info", "said", "passed"),
    [
        pytest.param("Gate B", ["Hello.", "Go to GATE b now."], True, id="in any case, in any utterance"),
        pytest.param("1020", ["It is $1,020."], True, id="the utterance loses its commas"),
        pytest.param("1,020", ["It is $1,020."], False, id="the information keeps its commas"),
        pytest.param("gate b", ["gate ", "b"], False, id="split over two utterances"),
        pytest.param("gate b", "Gate B.", True, id="one utterance without a list"),
        pytest.param("gate b", [None, "Gate B."], True, id="after a turn without words"),
        pytest.param("gate b", [], False, id="silence"),
        pytest.param("gate b", None, None, id="words that were not given"),
    ],
)
def test_communicate(tau2, info, said, passed):
    assert tau2("COMMUNICATE", communicate_info=[info]).score(said=said).passed is passed


@pytest.mark.parametrize(
    ("compare_args", "calls", "passed"),
    [
        pytest.param(None, [call("refund", bill="B1", amount=5)], True, id="the gold call"),
        pytest.param(None, [], False, id="no call"),
        pytest.param(None, None, None, id="calls that were not given"),
        pytest.param(None, [call("bank.refund", bill="B1")], None, id="a prefixed name"),
        pytest.param(None, [call("bank.refund") | {"error": "No such tool."}], False, id="a name that was refused"),
        pytest.param([], [{"name": "refund", "arguments": '"{}"'}], None, id="arguments encoded twice"),
        pytest.param(None, [call("charge", bill="B1", amount=5)], False, id="another tool"),
        pytest.param(None, [call("refund", bill="B1", amount=6)], False, id="another value"),
        pytest.param(None, [call("refund", bill="B2"), call("refund", bill="B1")], True, id="a second attempt"),
        pytest.param(None, [call("refund", bill="B1")], True, id="only what the run passed is compared"),
        pytest.param(None, [call("refund", bill="B1", note=None)], False, id="an argument that gold lacks"),
        pytest.param(["bill"], [call("refund", bill="B1", amount=6)], True, id="an uncompared argument differs"),
        pytest.param(["bill"], [call("refund", bill="B2", amount=5)], False, id="a compared argument differs"),
        pytest.param(["bill"], [call("refund", amount=5)], False, id="a compared argument is missing"),
        pytest.param([], [call("refund", bill="B2")], True, id="no argument is compared"),
        pytest.param([], [{"name": "refund"}], True, id="a call without arguments"),
        pytest.param([], [{"name": "refund", "arguments": "{"}], False, id="arguments that do not parse"),
        pytest.param([], [{"name": "refund", "arguments": "[]"}], False, id="arguments that are no object"),
    ],
)
def test_action(tau2, compare_args, calls, passed):
    gold = call("refund", bill="B1", amount=5) | {"compare_args": compare_args}
    assert tau2("ACTION", actions=[gold]).score(calls).passed is passed


def test_nemos_response_cannot_show_that_a_read_was_not_made(tau2):
    scenario = tau2("ACTION", actions=[call("get_bill"), call("refund"), call("transfer_to_human_agents")])
    assert [check.verdict for check in scenario.score(nemo_response=[{"actions": []}]).checks] == [None, False, False]


def test_every_gold_action_is_needed_in_any_order(tau2):
    scenario = tau2("ACTION", actions=[{"name": "reboot"}, call("refund", bill="B1")])
    assert scenario.score([call("refund", bill="B1"), call("reboot")]).passed is True
    assert verdicts(scenario.score([call("reboot", hard=True), call("refund")])) == [
        ("ACTION", False),
        ("ACTION", True),
    ]


@pytest.mark.parametrize(
    ("fields", "dbs", "passed"),
    [
        pytest.param({}, {"user_db": CONNECTED}, True, id="true, as is the default"),
        pytest.param({}, {"user_db": OFFLINE}, False, id="false, against the default"),
        pytest.param({"assert_value": True}, {"user_db": OFFLINE}, False, id="false, but must be true"),
        pytest.param({"assert_value": False}, {"user_db": OFFLINE}, True, id="false, and must be false"),
        pytest.param({"assert_value": False}, {"user_db": CONNECTED}, False, id="true, but must be false"),
        pytest.param({}, {"db": CONNECTED, "user_db": OFFLINE}, False, id="the user's side is user_db"),
        pytest.param({"env_type": "assistant"}, {"db": CONNECTED, "user_db": OFFLINE}, True, id="the agent's is db"),
        pytest.param({}, {"db": CONNECTED}, None, id="without that side's DB"),
        pytest.param({"assert_value": False}, {"user_db": {}}, None, id="a DB of another shape"),
        pytest.param({"func_name": "assert_happy"}, {"user_db": CONNECTED}, None, id="an unknown assertion"),
    ],
)
def test_env_assertion(tau2, fields, dbs, passed):
    arguments = {"expected_status": "connected"}
    assertion = {"env_type": "user", "func_name": "assert_service_status", "arguments": arguments} | fields
    assert tau2("ENV_ASSERTION", env_assertions=[assertion]).score(**dbs).passed is passed


@pytest.mark.parametrize(("answer", "passed"), [(True, True), (False, False), (None, None), ("no", None)])
def test_nl_assertion_is_decided_only_by_a_judge_that_says_true_or_false(tau2, answer, passed):
    scenario = tau2("NL_ASSERTION", nl_assertions=["The agent is kind."])
    assert scenario.score(judge={"The agent is kind.": answer}.get).passed is passed
    assert scenario.score().passed is None


@pytest.mark.parametrize(
    ("calls", "passed"),
    [
        pytest.param([cancel("W1")], True, id="the gold call"),
        pytest.param([cancel("W9"), call("calculate"), cancel("W1")], True, id="after a failure and a read"),
        pytest.param([], False, id="no call"),
        pytest.param(None, None, id="calls that were not given"),
        pytest.param([cancel("W1", "ordered by mistake")], False, id="another reason"),
        pytest.param([cancel("W1"), cancel("W2")], False, id="one write too many"),
    ],
)
def test_db_replays_the_calls(shop, calls, passed):
    assert shop.score(calls).passed is passed


@pytest.mark.parametrize(
    ("ended", "passed"),
    [("user_stop", True), ("agent_stop", True), ("max_steps", False), ("agent_error", False), ("max_step", None)],
)
def test_a_run_that_ended_early_fails_and_its_db_is_still_checked(shop, ended, passed):
    assert verdicts(shop.score([cancel("W1")], ended=ended)) == [("DB", True), ("ENDED", passed)]


def test_a_log_that_cannot_be_read_leaves_undecided_only_a_benchmark_that_reads_logs(tau2, eva):
    scenario = tau2("ACTION", "NL_ASSERTION", actions=[call("refund")], nl_assertions=["Kind."])
    assert verdicts(scenario.score("refund", judge=pytest.fail)) == [("ACTION", None), ("NL_ASSERTION", None)]
    assert scenario.score("refund", ended="timeout").passed is False
    assert eva({}).score("refund", db={}).passed is True


@pytest.mark.parametrize(
    ("set_up", "number", "passed"),
    [
        ("set_user_info", "555-0100", [True, False]),
        ("set_user_info", None, [None, None]),
        ("other", None, [True, False]),
    ],
)
def test_a_phone_that_was_never_set_up_is_not_judged(add_domain, set_up, number, passed):
    assertion = {"env_type": "user", "func_name": "assert_service_status"}
    task = tau2_task("ENV_ASSERTION", env_assertions=[assertion | {"arguments": {"expected_status": "connected"}}])
    scenario = add_domain("tau2_phone", task | {"initial_state": {"initialization_actions": [{"func_name": set_up}]}})
    phones = [phone | {"surroundings": {"phone_number": number}} for phone in (CONNECTED, OFFLINE)]
    assert [scenario.score(user_db=phone).passed for phone in phones] == passed


@pytest.mark.parametrize(
    "calls",
    [
        pytest.param(cancel("W1"), id="one call without a list"),
        pytest.param([{"function": cancel("W1")}], id="nested"),
        pytest.param([cancel("W1") | {"arguments": json.dumps(cancel("W1")["arguments"])}], id="arguments as JSON"),
        pytest.param([SimpleNamespace(function=SimpleNamespace(**cancel("W1")))], id="an SDK's object"),
        pytest.param([MappingProxyType(cancel("W1"))], id="a mapping that is no dict"),
    ],
)
def test_a_call_may_come_in_any_form(shop, calls):
    assert shop.score(calls).passed is True


def test_db_replays_on_the_seed_with_the_tasks_own_records(add_domain):
    seed = SHOP | {"orders": {"W1": ORDER | {"status": "delivered", "items": {}}}}
    patch = {"orders": {"W1": {"status": "pending", "items": []}, "W2": ORDER}}
    scenario = add_domain("tau2_shop", tau2_task("DB"), seed=seed, patch=patch, answers=CANCEL_W1)
    assert scenario.expected_scenario_db == SHOP_WITH_W1_CANCELLED
    assert scenario.score([cancel("W1")]).passed is True


def test_db_passes_an_idle_run_if_the_answer_only_repeats_the_seed(add_domain):
    answers = {"t1": {"changes": {"orders": {"W1": ORDER}}}}
    assert add_domain("tau2_shop", tau2_task("DB"), seed=SHOP, answers=answers).score([]).passed is True


def test_the_answer_is_replayed_from_the_tasks_actions_if_it_has_any():
    [gold] = gold_calls(tau2_task(actions=[call("refund", bill="B1")]))
    assert (gold.name, gold.arguments) == ("refund", {"bill": "B1"})
    assert gold_calls(tau2_task(actions=None)) == []


def test_db_fails_a_run_that_does_not_create_a_record(add_domain):
    answers = {"t1": {"changes": {"orders": {"W3": ORDER}}}}
    assert add_domain("tau2_shop", tau2_task("DB"), seed=SHOP, answers=answers).score([]).passed is False


@pytest.mark.parametrize(("gold_difference", "passed"), [(-0.0, True), (0.0, False), (-1e-9, False)])
def test_a_replayed_db_must_have_the_very_hash(add_domain, gold_difference, passed):
    # The new mug is cheaper by float error alone, so the difference rounds to -0.0.
    order = ORDER | {"status": "delivered", "items": [{"product_id": "mug", "item_id": "red", "price": 0.1 + 0.2}]}
    products = {"mug": {"variants": {"blue": {"available": True, "price": 0.3}}}}
    exchanged = order | {
        "status": "exchange requested",
        "exchange_items": ["red"],
        "exchange_new_items": ["blue"],
        "exchange_payment_method_id": "card",
        "exchange_price_difference": gold_difference,
        "cancel_reason": None,
    }
    seed = SHOP | {"products": products, "orders": {"W1": order}}
    answers = {"t1": {"changes": {"orders": {"W1": exchanged}}}}
    scenario = add_domain("tau2_shop", tau2_task("DB"), seed=seed, answers=answers)
    arguments = {"order_id": "W1", "item_ids": ["red"], "new_item_ids": ["blue"], "payment_method_id": "card"}
    assert scenario.score([call("exchange_delivered_order_items", **arguments)]).passed is passed


def test_a_db_without_tau2s_bug_in_swaps_is_not_judged(add_domain):
    def item(key, priced_as):
        return {"product_id": key[0], "item_id": key, "price": prices[priced_as], "options": {"size": priced_as}}

    prices = {"a1": 1.0, "a2": 2.0, "b1": 10.0, "b2": 20.0}
    products = {name: {"variants": {f"{name}2": item(f"{name}2", f"{name}2") | {"available": True}}} for name in "ab"}
    order = ORDER | {"items": [item("a1", "a1"), item("b1", "b1")]}
    paid = [PAYMENT, PAYMENT | {"transaction_type": "payment", "amount": 11.0}]

    def swapped(first_priced_as):
        items = [item("a2", first_priced_as), item("b2", "b2")]
        return {
            "orders": {"W1": order | {"status": "pending (item modified)", "items": items, "payment_history": paid}}
        }

    seed = SHOP | {"products": products, "orders": {"W1": order}}
    scenario = add_domain("tau2_shop", tau2_task("DB"), seed=seed, answers={"t1": {"changes": swapped("b2")}})
    assert [scenario.score(db=seed | swapped(each)).passed for each in ("b2", "a2", "b1")] == [True, None, False]
    swap = {"order_id": "W1", "item_ids": ["a1", "b1"], "new_item_ids": ["a2", "b2"], "payment_method_id": "card"}
    [check] = scenario.score([call("modify_pending_order_items", **swap)], db=seed | swapped("a2")).checks
    assert check.verdict is None and "NeMo" in check.reason


@pytest.mark.parametrize(
    "tables",
    [
        pytest.param({"orders": {"W1": {"user_id": "ada", "status": "pending", "items": []}}}, id="no history"),
        pytest.param({"users": {"ada": {"payment_methods": None}}}, id="null for the payment methods"),
    ],
)
def test_db_is_undecided_if_the_seed_lacks_what_a_tool_needs(add_domain, tables):
    scenario = add_domain("tau2_shop", tau2_task("DB"), seed=SHOP | tables, answers=CANCEL_W1)
    assert scenario.score([cancel("W1")]).passed is None


@pytest.mark.parametrize("answers", [None, {}], ids=["no answer key", "not in the answer key"])
def test_without_an_answer_db_needs_both_the_final_and_the_expected_db(add_domain, answers):
    scenario = add_domain("tau2_shop", tau2_task("DB"), seed=SHOP, answers=answers)
    assert scenario.expected_scenario_db is None
    assert scenario.score([cancel("W1")]).passed is None
    assert scenario.score(db=SHOP).passed is None
    assert scenario.score(expected_db=SHOP).passed is None
    assert scenario.score(db=SHOP, expected_db=SHOP).passed is True


def test_a_final_db_is_judged_by_the_answer_key_unless_other_evidence_contradicts_it(shop):
    assert shop.score(db=SHOP_WITH_W1_CANCELLED).passed is True
    assert shop.score([cancel("W1")], db=SHOP_WITH_W1_CANCELLED, expected_db=SHOP_WITH_W1_CANCELLED).passed is True
    assert shop.score([], db=SHOP).passed is shop.score(db=SHOP).passed is False
    assert shop.score([cancel("W1")], db=SHOP).passed is None
    assert shop.score([], db=SHOP_WITH_W1_CANCELLED).passed is None
    assert shop.score(db=SHOP, expected_db=SHOP).passed is None


@pytest.mark.parametrize(
    ("expected", "final", "passed"),
    [
        pytest.param({"a": [{"b": 0.3}]}, {"a": [{"b": 0.1 + 0.2}]}, True, id="float error inside a list"),
        pytest.param({"a": 0}, {"a": 1e-6}, True, id="a millionth more"),
        pytest.param({"a": 0}, {"a": -1e-6}, True, id="a millionth less"),
        pytest.param({"a": 5}, {"a": 5.00001}, False, id="more"),
        pytest.param({"a": 5}, {"a": 4.99999}, False, id="less"),
        pytest.param({"a": 2**60 + 1}, {"a": int(str(2**60 + 1))}, True, id="an integer that no float holds"),
        pytest.param({"a": 1}, {"a": True}, False, id="true for 1"),
        pytest.param({"a": True}, {"a": 1}, False, id="1 for true"),
        pytest.param({"a": 1}, {"a": "1"}, False, id="text for a number"),
        pytest.param({"a": {"b": 1}}, {"a": [1]}, False, id="a list for an object"),
        pytest.param({"a": []}, {"a": ""}, False, id="text for a list"),
        pytest.param({"a": ""}, {"a": []}, False, id="a list for text"),
        pytest.param({"a": "b"}, {"a": {"b": 1}}, False, id="an object for text"),
        pytest.param({"a": None}, {"b": None}, True, id="an absent key is null"),
        pytest.param({"a": 1}, {}, False, id="a missing key"),
        pytest.param({}, {"a": 1}, False, id="an extra key"),
        pytest.param({"a": [1]}, {"a": [1, None]}, False, id="an absent item is not null"),
        pytest.param({"a": [1, 2]}, {"a": [2, 1]}, False, id="another order"),
    ],
)
def test_a_db_may_differ_from_the_answer_key_only_by_float_error_and_nulls(add_domain, expected, final, passed):
    scenario = add_domain("tau2_shop", tau2_task("DB"), seed={"t": {"r": expected}}, answers={"t1": {"changes": {}}})
    assert scenario.score(db={"t": {"r": final}}).passed is passed


@pytest.mark.parametrize(
    ("expected", "final", "passed"),
    [
        pytest.param({"a": 1, "b": [{"c": 2.5}]}, {"b": [{"c": 2.5}], "a": 1}, True, id="another order of keys"),
        pytest.param({"a": ["2026-01-02"]}, {"a": (date(2026, 1, 2),)}, True, id="other values with the same text"),
        pytest.param({"a": [50]}, {"a": [50.0]}, False, id="a float for an integer"),
        pytest.param({"a": 1}, {"a": True}, False, id="true for 1"),
        pytest.param({"a": 0.3}, {"a": 0.1 + 0.2}, False, id="float error"),
        pytest.param({"a": None}, {}, False, id="an absent key for null"),
        pytest.param({}, {"a": "ABSENT"}, False, id="an extra key"),
    ],
)
def test_two_dbs_from_the_harnesss_own_tools_must_have_one_hash(tau2, expected, final, passed):
    assert tau2("DB").score(db=final, expected_db=expected).passed is passed


@pytest.mark.parametrize(
    ("session", "holds"),
    [
        pytest.param({"user": "Ada", "level": 2}, True, id="the same"),
        pytest.param({"user": "ADA", "level": 2}, True, id="another case"),
        pytest.param({"user": "Ada", "level": 2, "more": 1}, True, id="more keys"),
        pytest.param({"user": "Ben", "level": 2}, False, id="other text"),
        pytest.param({"user": "Ada", "level": 1}, False, id="another number"),
        pytest.param({"user": "Ada"}, False, id="a missing key"),
        pytest.param(None, False, id="no session"),
    ],
)
def test_evas_session(eva, session, holds):
    score = eva({"session": {"user": "Ada", "level": 2}}).score(db={"session": session})
    assert verdicts(score) == [("SESSION", holds), ("DB", True)]


@pytest.mark.parametrize(
    ("ticket", "holds"),
    [
        pytest.param({"due": "2026-01-02", "rank": 1}, True, id="the same"),
        pytest.param({"due": date(2026, 1, 2), "rank": 1.0}, True, id="other values with the same hash"),
        pytest.param({"due": "2026-01-03", "rank": 1}, False, id="another value"),
        pytest.param({"due": "2026-01-02", "rank": 1, "note": None}, False, id="null is not an absent key"),
        pytest.param({"due": "2026-01-02", "rank": Decimal(1)}, False, id="equal values with another hash"),
    ],
)
def test_evas_db_is_decided_by_its_hash(eva, ticket, holds):
    score = eva({"ticket": {"due": "2026-01-02", "rank": 1}}).score(db={"ticket": ticket})
    assert verdicts(score) == [("SESSION", True), ("DB", holds)]


def test_eva_is_undecided_without_the_final_db(eva):
    assert verdicts(eva({}).score()) == [("SESSION", None), ("DB", None)]


@pytest.fixture
def score_runs(tmp_path):
    def score(*runs):
        path = tmp_path / "runs.jsonl"
        path.write_text("\n\n".join(map(json.dumps, runs)))
        return score_files([path])

    return score


def test_a_domains_pass_rate_is_of_its_decided_runs(tau2, eva, score_runs):
    tau2("DB")
    eva({})
    undecided = {"scenario": "tau2_shop__1"}
    passing = undecided | {"db": {}, "expected_db": {}}
    failing = undecided | {"db": {}, "expected_db": {"a": 1}}
    result = score_runs(passing, failing, {"scenario": "eva_desk__1"}, passing, undecided, undecided, passing)
    assert [run["passed"] for run in result["runs"]] == [True, False, None, True, None, None, True]
    keys = ("passed", "failed", "undecided", "pass_rate", "patched", "own_steps", "sound")
    assert {domain: [figures[key] for key in keys] for domain, figures in result["domains"].items()} == {
        "tau2_shop": [3, 1, 2, 0.75, 6, ["unknown"], None],
        "eva_desk": [0, 0, 1, None, 1, ["unknown"], None],
    }
    assert result["release"] is None and "of no release" in describe(result)


@pytest.mark.parametrize(
    ("run", "scenario"),
    [
        ({"scenario": "tau2_shop__1"}, "tau2_shop__1"),
        ({"domain": "tau2_shop", "task": "t1"}, "tau2_shop__1"),
        ({"domain": "shop", "task": "t1"}, "tau2_shop__1"),
        pytest.param({"domain": "desk", "task": "t1"}, "desk__1", id="a whole name outranks a short one"),
    ],
)
def test_a_run_is_scored_by_the_scenario_that_it_names(add_domain, score_runs, run, scenario):
    for domain in ("tau2_shop", "tau2_desk", "desk"):
        add_domain(domain, {})
    assert score_runs(run)["runs"][0]["scenario"] == scenario


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ([], "holds no runs"),
        ([["tau2_shop__1"]], "not a JSON object"),
        ([{"domain": "tau2_shop"}], 'no "scenario"'),
        ([{"domain": "tau2_shop", "task": "t9"}], "0 scenarios"),
        ([{"domain": "shop", "task": "t1"}], "2 scenarios"),
    ],
)
def test_a_file_with_a_run_that_names_no_one_scenario_gives_no_rate(add_domain, score_runs, runs, cause):
    for domain in ("tau2_shop", "eva_shop"):
        add_domain(domain, {})
    with pytest.raises(BadRun, match=cause):
        score_runs(*runs)
