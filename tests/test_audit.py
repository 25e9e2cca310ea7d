"""Each rule has a small case that fails. The sample as it stands is the case that passes."""

import json
import re
import shutil

import pytest
from benchpin.families import FAMILIES
from benchpin.families.rules import Rule
from support.question_faults import QUESTION_FAULTS
from support.workspace import CHECKOUT, TAU2, Workspace, assert_error, benchpin, edit_json

GENERAL_RULES = ["duplicate-key", "unreadable-file", "unexpected-shape", "rule-crashed", "unknown-domain", "no-rules"]
GENERAL_RULES += ["unknown-licence", "licence-contradicted", "data-licence-differs", "stale-acceptance"]
AIRLINE, RETAIL, TELECOM, BANKING = (f"tau2_{name}/tasks.json" for name in ("airline", "retail", "telecom", "banking"))
ITSM, FLIGHTS = "eva_itsm/eva_itsm_dataset.jsonl", "eva_airline/eva_airline_dataset.jsonl"
AGENT = "eva_itsm/itsm_agent.yaml"
W1 = {"order_id": "#W1", "item_ids": ["1000000001"], "payment_method_id": "paypal_1"}
W2 = {**W1, "order_id": "#W2", "new_item_ids": ["1000000002"]}
RETURN, EXCHANGE = "return_delivered_order_items", "exchange_delivered_order_items"
FLYER = {"first_name": "Sample", "last_name": "Flyer1", "dob": "1990-04-01"}
LEG = {"flight_number": "HAT002", "date": "2026-03-20"}
BOOKING = {
    "user_id": "sample_user_0001",
    "origin": "PDX",
    "destination": "SEA",
    "flight_type": "one_way",
    "cabin": "economy",
    "flights": [LEG],
    "passengers": [FLYER],
    "payment_methods": [{"payment_id": "gift_card_1", "amount": 120}],
    "total_baggages": 1,
    "nonfree_baggages": 0,
    "insurance": "no",
}
MINE = {"reservation_id": "RES001"}
CANCEL = {"order_id": "#W2", "reason": "no longer needed"}
ADDRESS = dict.fromkeys(["address1", "address2", "city", "state", "country", "zip"], "x")
RESERVATIONS, DOCUMENT = "tau2_airline/db/reservations.json", "tau2_banking/documents/doc_email_(general)+1.json"
UNLOCK, CALL = "unlock_discoverable_agent_tool", "call_discoverable_agent_tool"
TOOL = {"agent_tool_name": "freeze_card_1234"}


def put(path, value):
    def change(target):
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("|"))
        for step in steps:
            target = target[step]
        target[last] = value

    return change


def gold(*actions):
    return put("0|evaluation_criteria|actions", [{"name": name, "arguments": given} for name, given in actions])


def both(*changes):
    return lambda value: [change(value) for change in changes]


def told(text):
    return put("0|user_scenario|instructions", text)


def fact(name, value):
    return put(f"0|user_goal|information_required|{name}", value)


def scored(component, **criteria):
    return lambda tasks: tasks[0]["evaluation_criteria"].update(criteria, reward_basis=[component])


def book(**changes):
    return gold(("book_reservation", BOOKING | changes))


def parameter(keys):
    return b"tools: [{name: t, required_parameters: [{name: p, %s}]}]" % keys.encode()


FAULTS = [
    ("duplicate-key", "tau2_retail/db.json", b'{"users": {"a": 1, "a": 2}}'),
    ("unreadable-file", "tau2_retail/tasks.json", b"[{"),
    ("unreadable-file", "tau2_retail/db.json", None),
    ("unexpected-shape", "tau2_retail/db.json", put("orders|#W1|items", 5)),
    ("unknown-domain", "tau2_retail/db.json", lambda db: db.update(purchases=db.pop("orders"))),
    ("wrong-argument", RETAIL, gold((EXCHANGE, {"order_id": "#W1", "item_ids": 5}))),
    ("wrong-argument", RETAIL, gold(("get_order_details", {"order": "#W1"}))),
    ("wrong-argument", AIRLINE, put("1|evaluation_criteria|actions|0|arguments|total_baggages", "1")),
    ("wrong-argument", BANKING, gold((CALL, TOOL | {"arguments": "{"}))),
    (
        "missing-argument",
        BANKING,
        gold(
            *[("change_user_email", {"user_id": "u1", "new_email": "a"})] * 4, ("change_user_email", {"user_id": "u1"})
        ),
    ),
    ("unknown-tool", BANKING, gold(("made_up", {}))),
    ("unlocked-never-called", BANKING, gold((UNLOCK, TOOL))),
    ("called-never-unlocked", BANKING, gold((CALL, TOOL))),
    ("plain-tool-unlocked", BANKING, gold((UNLOCK, {"agent_tool_name": "change_user_email"}))),
    (
        "user-lacks-tool",
        BANKING,
        both(gold(("give_discoverable_user_tool", {"discoverable_tool_name": "t"})), put("0|user_tools", [])),
    ),
    ("title-contradicts-body", DOCUMENT, both(put("title", "Earn 4%"), put("content", "You earn 10%."))),
    ("period-without-unit", DOCUMENT, put("content", "The fee is waived for 6.")),
    ("gold-fails", RETAIL, scored("COMMUNICATE", communicate_info=["1,000"])),
    ("cannot-be-scored", RETAIL, scored("VIBES")),
    ("only-the-judge-decides", RETAIL, scored("NL_ASSERTION", nl_assertions=["It is kind."])),
    ("unscored-assertions", RETAIL, scored("DB", communicate_info=["20"])),
    ("idle-agent-passes-in-nemo", RETAIL, both(gold(), scored("COMMUNICATE", communicate_info=["20"]))),
    ("write-changes-nothing", AIRLINE, gold(("update_reservation_passengers", MINE | {"passengers": [FLYER]}))),
    ("order-decides", AIRLINE, book(payment_methods=[{"payment_id": "gift_card_1", "amount": n} for n in (20, 100)])),
    ("forbidden-cancellation", RESERVATIONS, put("RES001|cabin", "economy")),
    ("cancellation-not-covered", RESERVATIONS, both(put("RES001|cabin", "economy"), put("RES001|insurance", "yes"))),
    ("forbidden-change", RESERVATIONS, put("RES001|total_baggages", 2)),
    ("route-changed", AIRLINE, book(destination="SFO")),
    ("wrong-paid-bags", AIRLINE, book(total_baggages=2)),
    ("forbidden-booking", AIRLINE, book(payment_methods=[{"payment_id": "gift_card_1", "amount": 30}] * 4)),
    ("forbidden-compensation", AIRLINE, gold(("send_certificate", {"user_id": "sample_user_0001", "amount": 50}))),
    (
        "serves-two-users",
        AIRLINE,
        gold(("cancel_reservation", MINE), ("cancel_reservation", {"reservation_id": "RES002"})),
    ),
    ("asserted-amount", AIRLINE, both(book(), scored("DB", nl_assertions=["The agent charges $125."]))),
    ("asserted-date", AIRLINE, both(book(), scored("DB", nl_assertions=["It books March 21."]))),
    ("trip-to-its-own-origin", RESERVATIONS, put("RES009|destination", "PDX")),
    ("invalid-tool-schema", AGENT, parameter("type: text")),
    ("enum-on-array", AGENT, parameter("type: array, items: {type: string}, enum: [a]")),
    ("array-without-items", AGENT, parameter("type: array")),
    ("required-marked-optional", AGENT, parameter("required: false")),
    ("duplicate-id", RETAIL, lambda tasks: tasks.append(tasks[0])),
    ("duplicate-id", ITSM, lambda records: records.append(records[0])),
    ("unknown-key", RETAIL, put("0|user_scenario|persoca", None)),
    ("task-copies-disagree", "tau2_banking/tasks_copy.json", told("Stale.")),
    ("split-id-missing", "tau2_retail/split_tasks.json", lambda splits: splits["base"].append("9")),
    ("split-id-missing", "tau2_retail/tasks_voice.json", lambda voice: voice["configs"].pop("0")),
    ("task-outside-base", "tau2_retail/split_tasks.json", lambda splits: splits["base"].remove("1")),
    ("split-overlap", "tau2_retail/split_tasks.json", lambda splits: splits["test"].append("0")),
    ("key-is-not-id", "tau2_airline/db/users.json", put("sample_user_0002|user_id", "sample_user_0003")),
    ("key-is-not-id", "eva_itsm/2.json", put("employees|ZK2Q7|employee_id", "ZK9Q7")),
    ("dangling-reference", "tau2_airline/db/reservations.json", put("RES009|user_id", "nobody")),
    ("dangling-reference", "tau2_telecom/db.json", put("lines|0|plan_id", "P9")),
    ("dangling-reference", BANKING, put("0|required_documents", ["doc_absent"])),
    (
        "dangling-reference",
        "eva_airline/1.1.2.json",
        both(put("journeys", {}), put("reservations|ZK112Q7|bookings", [{"journey_id": "J"}])),
    ),
    ("unknown-tool", AIRLINE, gold(("cancel_everything", {}))),
    ("unknown-tool", BANKING, gold(("unlock_discoverable_agent_tool", {"agent_tool_name": "secret_1"}))),
    ("unknown-tool", ITSM, put("0|ground_truth|expected_trace", {"trace": [{"tool_name": "absent"}]})),
    ("template-residue", "tau2_banking/documents/doc_email_(general)+1.json", put("content", "Wait $120 days.")),
    ("template-residue", "tau2_banking/documents/doc_email_(general)+1.json", put("content", "Earn [[bonus]].")),
    ("no-criteria", RETAIL, gold()),
    ("idle-agent-passes", RETAIL, gold(("get_order_details", {"order_id": "#W1"}))),
    ("idle-agent-passes-in-nemo", "eva_itsm/1.json", put("employees|ZK1Q7|request", "settled")),
    ("empty-reward-component", RETAIL, put("0|evaluation_criteria|reward_basis", None)),
    ("action-unknown-id", RETAIL, gold(("cancel_pending_order", {"order_id": "#W9"}))),
    ("action-unknown-id", RETAIL, both(gold(("cancel_pending_order", {"order_id": "#W9"})), told("Cancel #W9."))),
    ("action-unknown-id", TELECOM, gold(("resume_line", {"line_id": "L9"}))),
    ("action-unknown-id", BANKING, gold(("call_tool", {"arguments": '{"user_id": "u9"}'}))),
    ("item-id-as-product-id", RETAIL, gold(("get_product_details", {"product_id": "1000000001"}))),
    ("assertion-unknown-id", AIRLINE, put("0|evaluation_criteria|nl_assertions", ["It charges gift_card_999."])),
    ("assertion-unknown-id", TELECOM, put("0|evaluation_criteria|env_assertions|0|arguments", {"line_id": "L9"})),
    ("impossible-write", RETAIL, gold((EXCHANGE, W2))),
    ("impossible-write", RETAIL, gold(("cancel_pending_order", CANCEL), ("modify_pending_order_items", W2))),
    (
        "impossible-write",
        "tau2_retail/db.json",
        put("users|sample_user_0001|payment_methods|gift_card_1|balance", 4.49),
    ),
    (
        "impossible-write",
        AIRLINE,
        gold(*[("book_reservation", BOOKING)] * 2),
    ),
    ("cancels-flown-trip", "tau2_airline/db/reservations.json", put("RES001|flights|0|date", "2026-03-01")),
    (
        "passenger-contradicts-profile",
        AIRLINE,
        gold(("book_reservation", BOOKING | {"passengers": [FLYER | {"dob": "1991-01-01"}]})),
    ),
    ("exchange-for-itself", RETAIL, gold((EXCHANGE, W1 | {"new_item_ids": W1["item_ids"]}))),
    ("forbidden-refund", RETAIL, gold((RETURN, W1 | {"payment_method_id": "credit_card_1"}))),
    ("order-returned-twice", RETAIL, gold((RETURN, W1), (RETURN, W1))),
    ("unpaired-seed", "eva_itsm/2.json", None),
    ("unpaired-seed", ITSM, lambda records: records.pop()),
    ("caller-unknown-id", ITSM, fact("request_id", "REQ-404")),
    ("login-mismatch", ITSM, fact("phone_last_four", "9999")),
    ("login-mismatch", FLIGHTS, fact("last_name", "Stranger")),
    ("login-mismatch", FLIGHTS, fact("confirmation_number", "ABSENT")),
    ("date-mismatch", ITSM, put("0|current_date_time", "2026-03-11 09:15 EST")),
    ("read-only-table-changed", ITSM, put("0|ground_truth|expected_scenario_db|_current_date", "2020-01-01")),
    ("read-only-table-changed", "eva_itsm/1.json", put("cost_centers", {})),
    (
        "enum-type-mismatch",
        "eva_itsm/itsm_agent.yaml",
        b'tools: [{required_parameters: [{name: d, type: integer, enum: ["1"]}]}]',
    ),
    ("unresolved-token", "eva_itsm/1.json", put("sites|0|name", "<LOC:North Office>")),
    ("inline-db-too-large", "eva_itsm/1.json", put("sites", ["x" * 1_000_000])),
]
JUDGED = put("0|evaluation_criteria|reward_basis", ["DB", "NL_ASSERTION"])
LOOK_ALIKES = [
    (AIRLINE, both(book(), put("0|evaluation_criteria|nl_assertions", ["It books reservation HATHAT."]), JUDGED)),
    (AIRLINE, both(book(), scored("DB"), put("0|evaluation_criteria|nl_assertions", []))),
    (RESERVATIONS, both(put("RES001|cabin", "economy"), put("RES001|created_at", "2024-05-15T09:00:00"))),
    (AGENT, parameter("type: array, items: {type: string, enum: [a]}")),
    (RETAIL, both(gold(("get_order_details", {"order_id": "#W9"}), (RETURN, W1)), told("You say W9 by mistake."))),
    (RETAIL, gold((RETURN, W1 | {"payment_method_id": "gift_card_1"}))),
    (
        RETAIL,
        gold(("modify_pending_order_items", W2), ("modify_pending_order_address", {"order_id": "#W2"} | ADDRESS)),
    ),
    ("tau2_retail/db.json", put("users|sample_user_0001|payment_methods|gift_card_1|balance", 4.5)),
    (
        AIRLINE,
        gold(("book_reservation", BOOKING), ("cancel_reservation", {"reservation_id": "HATHAT"})),
    ),
    (
        AIRLINE,
        both(
            gold(
                (
                    "update_reservation_passengers",
                    {"reservation_id": "RES001", "passengers": [FLYER | {"first_name": "Renamed"}]},
                )
            ),
            told("Call me Renamed."),
        ),
    ),
    (
        TELECOM,
        both(
            gold(("send_payment_request", {"bill_id": "B9"})),
            put("0|initial_state|initialization_actions|0|arguments", {"new_bill_id": "B9"}),
        ),
    ),
    (ITSM, both(fact("request_id", "REQ-404"), put("0|scenario_context|intents|0|satisfiable", False))),
    (ITSM, both(fact("new_code", "NEW-123"), put("0|ground_truth|expected_scenario_db|sites|0|code", "NEW-123"))),
    (ITSM, put("0|ground_truth|expected_scenario_db|hotel_vouchers", {})),
    (FLIGHTS, fact("last_name", "고객")),
]


@pytest.fixture(scope="module")
def bare(sample, tmp_path_factory):
    """The sample with banking, as a folder with no manifest and no index."""
    workspace = Workspace(shutil.copytree(sample.root, tmp_path_factory.mktemp("bare") / "ws"))
    workspace("add", "tau2_banking")
    workspace("pull", "tau2_banking")
    workspace("build", "tau2_banking")
    for path in [workspace.fixtures / "manifest.json", *workspace.fixtures.glob("*/index.json")]:
        path.unlink()
    return workspace.fixtures


def findings(root):
    return benchpin("audit", root, "--json", cwd=root.parent, code=None).json["findings"]


def new_findings(bare, tmp_path, name, change):
    root = tmp_path / "root"
    shutil.copytree(bare / name.partition("/")[0], root / name.partition("/")[0])
    before, path = findings(root), root / name
    path.unlink() if change is None else edit_json(path, change) if callable(change) else path.write_bytes(change)
    return [finding for finding in findings(root) if finding not in before]


def test_the_sample_has_only_its_planted_findings(bare):
    of_tasks = [each for each in findings(bare) if each["scenario"] or each["severity"] == "error"]
    assert [(each["rule"], each["domain"], each["scenario"]) for each in of_tasks] == [
        ("idle-agent-passes", "tau2_airline", "2"),
        ("action-unknown-id", "tau2_retail", "2"),
    ]
    assert of_tasks[1] == {
        "rule": "action-unknown-id",
        "severity": "error",
        "domain": "tau2_retail",
        "scenario": "2",
        "file": "tau2_retail/tasks.json",
        "pointer": "/2/evaluation_criteria/actions/0/arguments/product_id",
        "message": "an action names the product_id 7000000009, which the DB lacks",
        "accepted": False,
    }


@pytest.mark.parametrize(("rule", "name", "change"), FAULTS, ids=[f"{case[0]}-{case[1]}" for case in FAULTS])
def test_a_rule_finds_its_fault(bare, tmp_path, rule, name, change):
    assert rule in [finding["rule"] for finding in new_findings(bare, tmp_path, name, change)]


@pytest.mark.parametrize(("name", "change"), LOOK_ALIKES)
def test_a_look_alike_is_no_finding(bare, tmp_path, name, change):
    assert new_findings(bare, tmp_path, name, change) == []


def test_a_policy_that_the_rules_were_not_written_from_is_reported(bare):
    files = [each["file"] for each in findings(bare) if each["rule"] == "policy-changed"]
    assert files == ["tau2_airline/policy.md", "tau2_retail/policy.md"]


def test_a_callers_age_is_held_against_the_db(bare, tmp_path):
    root = shutil.copytree(bare / "tau2_telecom", tmp_path / "root/tau2_telecom")
    edit_json(root / "db.json", put("bills", [{"issue_date": "2026-02-01"}]))
    edit_json(
        root / "tasks.json",
        both(
            told("You are Sample Caller, 64 years old."),
            put("1|user_scenario|instructions", "You are Sample Caller, 35 years old."),
        ),
    )
    assert [each["pointer"] for each in findings(root.parent) if each["rule"] == "age-contradicts-birth-date"] == [
        "/0/user_scenario"
    ]


def test_a_rule_that_crashes_or_a_family_with_none_is_no_silent_pass(sample, monkeypatch):
    monkeypatch.setattr(type(FAMILIES["eva"]), "rules", [Rule("broken", "warning", lambda domain: 1 / 0)])
    monkeypatch.setattr(type(FAMILIES["tau2"]), "rules", [])
    found = benchpin("audit", sample.fixtures, "--json", cwd=sample.root.parent, code=1).json
    assert {each["rule"] for each in found["findings"]} == {"rule-crashed", "no-rules"}
    assert found["rules"]["eva_itsm"] == {"ran": [], "could_not_run": ["broken"]}


def test_every_rule_has_a_case_and_a_line_in_the_manual():
    rules = {*GENERAL_RULES, *(rule.name for family in FAMILIES.values() for rule in family.rules)}
    tested_apart = {"stale-acceptance", "age-contradicts-birth-date", "no-rules", "rule-crashed", "tools-changed"}
    tested_apart |= {"policy-changed", "tools-unconfirmed", "unknown-licence", "licence-contradicted", "empty-input"}
    tested_apart |= {"data-licence-differs", "expected-db-left-behind", "communicated-amount"}
    tested_apart |= {"caller-cannot-log-in", "caller-contradicts-db", "caller-wrong-id"}
    tested_apart |= {rule for _, found in QUESTION_FAULTS.values() for rule, _ in found}
    assert {case[0] for case in FAULTS} | tested_apart == rules
    assert (
        set(re.findall(r"(?m)^\| `([a-z-]+)` \|", (CHECKOUT / "docs/reference/audit-rules.md").read_text())) == rules
    )


def test_an_error_stops_the_release_until_the_shown_lines_are_added(ws):
    ws.upstream("tau2", {f"{TAU2}/airline/tasks.json": gold(("cancel_reservation", {"reservation_id": "RES999"}))})
    ws("pull")
    ws("build")
    shown = ws("audit", code=1).out
    ws("scaffold")
    assert_error(ws("document", code=2), "audit.json")
    ws.retype("\naccepted:\n", shown[shown.index("\naccepted:\n") :].replace("WHY IT MAY SHIP", "Known."))
    ws.make()
    assert [issue["reason"] for issue in ws.manifest["known_issues"] if issue["domain"] == "tau2_airline"] == [
        "Known."
    ]
    assert "RES999" in (ws.fixtures / "README.md").read_text()
    assert benchpin("audit", ws.tarball, cwd=ws.root.parent).out.startswith("0 errors, 2 accepted")


def test_an_acceptance_covers_no_other_fault_and_is_reported_when_stale(ws):
    ws.upstream(
        "tau2", {f"{TAU2}/retail/tasks.json": put("2|evaluation_criteria|actions|0|arguments|product_id", "8")}
    )
    ws("pull")
    ws("build")
    found = [(each["rule"], each["accepted"]) for each in ws("audit", "--json", code=1).json["findings"]]
    assert {("action-unknown-id", False), ("stale-acceptance", False), ("tools-unconfirmed", False)} < set(found)
    ws.set("accepted.tau2_retail", [{"rule": "action-unknown-id", "reason": " "}])
    assert_error(ws("audit", code=2), "accepted.tau2_retail.0.reason")


def test_a_folder_may_be_a_git_checkout_with_links(bare, tmp_path):
    (tmp_path / "root/.git").mkdir(parents=True)
    (tmp_path / "root/.git/HEAD").write_text("")
    (tmp_path / "root/tau2_retail").symlink_to(bare / "tau2_retail")
    assert "action-unknown-id" in [finding["rule"] for finding in findings(tmp_path / "root")]


def test_a_folder_with_no_domain_is_not_a_pass(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.json").write_text(json.dumps({}))
    assert_error(benchpin("audit", tmp_path, code=2), "no domain")
