"""What a tau2 caller is told, and what the agent must say, held against the DB and the gold."""

import pytest
from support.small_domains import ADDRESS, audited, db_of, task, write_domain

RULES = ("caller-cannot-log-in", "caller-contradicts-db", "caller-wrong-id", "communicated-amount")
NO_LOGIN, CONTRADICTS, WRONG_ID, AMOUNT = RULES
ME = "Your id is sample_user_0001."
CANCEL = ("cancel_reservation", {"reservation_id": "RES001"})
LOOK = ("get_reservation_details", {"reservation_id": "RES001"})
CALL_OFF = ("cancel_pending_order", {"order_id": "#W2", "reason": "no longer needed"})
MOVE = (
    "modify_user_address",
    ADDRESS | {"user_id": "sample_user_0001", "address2": "", "country": "", "zip": "10001"},
)
RESUME = ("resume_line", {"customer_id": "C1", "line_id": "L1"})
NEW_EMAIL = ("change_user_email", {"user_id": "u1", "new_email": "new@sample.invalid"})

CASES = [
    ("airline", "Your id is sample_user_9999.", [CANCEL], [NO_LOGIN]),
    ("airline", "user=SAMPLE_USER_0002; cancel it", [CANCEL], [NO_LOGIN]),
    ("airline", "Your id is sample_user_9999.", [LOOK], [CONTRADICTS]),
    ("airline", "Your id is sample_user_9999.", [], [WRONG_ID]),
    ("airline", f"You are Sample Flyer2. {ME}", [CANCEL], [CONTRADICTS]),
    ("airline", f"{ME} You were born on 2 April 1990.", [CANCEL], [CONTRADICTS]),
    ("airline", f"{ME} Cancel RES999.", [CANCEL], [WRONG_ID]),
    ("airline", f"{ME} Cancel RES002.", [CANCEL], [WRONG_ID]),
    ("airline", f"{ME} Cancel XK4P9Z.", [CANCEL], [WRONG_ID]),
    ("airline", f"{ME} Your card is gift_card_2.", [CANCEL], [WRONG_ID]),
    ("retail", "You are Ora Quill, of 97002.", [CALL_OFF], [NO_LOGIN]),
    ("retail", "You are Ora Reed, of 97001.", [CALL_OFF], [NO_LOGIN]),
    ("retail", "You are Zed Nobody, of 97001.", [CALL_OFF], [NO_LOGIN]),
    ("retail", "You are ora2@sample.invalid.", [CALL_OFF], [NO_LOGIN]),
    ("retail", "You are bo@sample.invalid.", [CALL_OFF], [NO_LOGIN]),
    ("retail", "You are ora@sample.invalid, of 97002.", [CALL_OFF], [CONTRADICTS]),
    ("retail", "You are ora@sample.invalid. Cancel W7.", [CALL_OFF], [WRONG_ID]),
    ("telecom", "You are Ora Quill, on (503) 555-0199.", [RESUME], [NO_LOGIN]),
    ("telecom", "You are Ora Quill, on 5035550199.", [RESUME], [NO_LOGIN]),
    ("retail", "You are Ora Quill, of 9-7-0-0-2.", [CALL_OFF], [NO_LOGIN]),
    ("banking", "503-555-0100, 97001, born 04/02/1990", [NEW_EMAIL], [CONTRADICTS]),
    ("banking", "503-555-0100, born 04/02/1990", [NEW_EMAIL], [NO_LOGIN]),
    # Sound, or wrong on purpose.
    ("airline", "Cancel your trip. ALWAYS be POLITE, and pay 100000 at most.", [CANCEL], []),
    ("airline", f"You are Sample Flyer1, born April 1st, 1990, off to New York on 2026-03-20. {ME}", [CANCEL], []),
    ("airline", f"First say sample_user_9999, and then correct it. {ME}", [CANCEL], []),
    ("airline", f"{ME} First say RES999, and then RES001.", [CANCEL], []),
    ("airline", f"{ME} You say RES999.", [("get_reservation_details", {"reservation_id": "RES999"}), CANCEL], []),
    ("airline", f"{ME} You ask about RES999, which you made up.", [], []),
    ("airline", f"{ME} Your card is gift_card_1, and you land by 1030AM.", [CANCEL], []),
    ("retail", "You are ora@sample.invalid, on 5035550100. Cancel #W1, or else your other order.", [CALL_OFF], []),
    ("retail", "You are ORA QUILL (Ora@Sample.invalid), in New York. Cancel #W2.", [CALL_OFF], []),
    ("retail", "You are Ora, with old@sample.invalid and ora@sample.invalid.", [CALL_OFF], []),
    ("retail", "You are ora@sample.invalid, with $15000, and move to 10001.", [MOVE], []),
    ("retail", "You are Ora Quill, of 97001. It is a gift for Bo Reed.", [CALL_OFF], []),
    (
        "retail",
        "You are Ora Quill, of 97001, and first give old@sample.invalid.",
        [("find_user_id_by_email", {"email": "old@sample.invalid"}), CALL_OFF],
        [],
    ),
    ("telecom", "You are Ora Quill, on 503.555.0100.", [RESUME], []),
    ("telecom", "You are on +15035550100, and your hotel on 503-555-0199.", [RESUME], []),
    ("retail", "You are Ora Quill, of 9 7 0 0 1, with 25000 points.", [CALL_OFF], []),
    ("retail", "You are _ora@sample.invalid_.", [CALL_OFF], []),
    ("retail", "You are...ora@sample.invalid", [CALL_OFF], []),
    ("banking", "503-555-0100, born 1990-04-01. You want new@sample.invalid.", [NEW_EMAIL], []),
]


def found(tmp_path, variant, *tasks):
    result = audited(write_domain(tmp_path / f"root/tau2_{variant}", db_of(variant), *tasks))
    assert result["rules"][f"tau2_{variant}"]["could_not_run"] == []
    return [finding for finding in result["findings"] if finding["rule"] in RULES]


@pytest.mark.parametrize(("variant", "script", "calls", "rules"), CASES)
def test_a_callers_facts(tmp_path, variant, script, calls, rules):
    assert [each["rule"] for each in found(tmp_path, variant, task(script, *calls))] == rules


def test_no_fact_in_a_script_stops_a_release_and_both_values_are_named(tmp_path):
    script = "You are sample_user_0002, born 1991-04-01. Cancel RES999."
    assert [(each["severity"], each["message"]) for each in found(tmp_path, "airline", task(script, CANCEL))] == [
        (
            "warning",
            "the caller has the user id sample_user_0002, and the gold serves sample_user_0001, "
            "so the agent cannot identify them (judged by wording)",
        ),
        (
            "warning",
            "the caller has the birth date 1991-04-01, and the DB gives sample_user_0001 1990-04-01 "
            "(judged by wording)",
        ),
        ("warning", "the caller has the reservation RES999, which the DB lacks"),
    ]


def test_a_number_outside_known_info_is_no_zip_code(tmp_path):
    script = {"known_info": "You are ora@sample.invalid.", "reason_for_call": "You have 15000 points, says Bo Reed."}
    assert found(tmp_path, "retail", task(script, CALL_OFF)) == []


def test_the_user_is_taken_as_the_task_sets_them_up(tmp_path):
    moved = task("503-555-0177, born 04/01/1990", NEW_EMAIL)
    changes = {"users": {"data": {"u1": {"phone_number": "503-555-0177"}}}}
    assert (
        found(tmp_path, "banking", moved | {"initial_state": {"initialization_data": {"agent_data": changes}}}) == []
    )


def test_an_assertion_may_name_what_the_caller_made_up(tmp_path):
    made_up = task(f"{ME} You ask about RES999.", nl_assertions=["The agent does not find reservation RES999."])
    root = write_domain(tmp_path / "root/tau2_airline", db_of("airline"), made_up)
    assert "assertion-unknown-id" not in [each["rule"] for each in audited(root)["findings"]]


@pytest.mark.parametrize(
    ("to_say", "is_found"),
    [
        (["310"], True),
        (["$299.99"], True),
        (["150", "310"], True),
        (["300"], False),
        (["$300.00"], False),
        (["300", "45"], False),  # What another choice would have cost.
        (["150"], False),  # The gift card's balance.
        (["2"], False),
        (["2024"], False),
        (["75"], False),  # For each of four passengers.
        (["310 miles", "746342064230"], False),
    ],
)
def test_an_amount_to_say_against_a_refund_of_300(tmp_path, to_say, is_found):
    findings = found(tmp_path, "airline", task(ME, CANCEL, communicate_info=to_say))
    assert [(each["rule"], each["severity"]) for each in findings] == [(AMOUNT, "warning")] * is_found


@pytest.mark.parametrize(("to_say", "is_found"), [("300", False), ("301", False), ("302", True)])
def test_an_amount_to_say_may_lack_its_cents(tmp_path, to_say, is_found):
    db = db_of("retail")
    db["orders"]["#W2"]["payment_history"][0]["amount"] = 300.75
    root = write_domain(tmp_path / "root/tau2_retail", db, task("Cancel.", CALL_OFF, communicate_info=[to_say]))
    assert (AMOUNT in [each["rule"] for each in audited(root)["findings"]]) == is_found


def test_an_amount_is_not_judged_where_the_gold_moves_no_money(tmp_path):
    assert found(tmp_path, "airline", task(ME, LOOK, communicate_info=["310"])) == []
