"""What each airline call does to a small DB. The sums are worked out from tau2's rules."""

from copy import deepcopy

import pytest
from benchpin.runtime.benchmarks.tau2.airline import AIRLINE
from benchpin.runtime.benchmarks.tau2.model import lax_float, lax_int, with_changes
from benchpin.runtime.logs import Call
from hypothesis import example, given
from hypothesis import strategies as st
from pydantic import TypeAdapter

ADA = {"first_name": "Ada", "last_name": "Vale", "dob": "1980-01-02"}
BEN = {"dob": "1982-03-04", "first_name": "Ben", "last_name": "Vale"}  # The order of keys must not matter.
CAL = {"first_name": "Cal", "last_name": "Vale", "dob": "2010-05-06"}
OUT = {"flight_number": "OUT", "date": "2024-06-01"}
BACK = {"flight_number": "BACK", "date": "2024-06-08"}
OUT_ROUTE = {"origin": "AAA", "destination": "BBB"}
BACK_ROUTE = {"origin": "BBB", "destination": "AAA"}


def day(*, economy, business, status="available"):
    seats = {"economy": 9, "business": 2}
    return {"status": status, "prices": {"economy": economy, "business": business}, "available_seats": seats}


def payment(method, amount):
    return {"payment_id": method, "amount": amount}


# The reservation's two passengers paid 80 each for a flight that now costs 100.
RESERVATION = OUT_ROUTE | {
    "user_id": "ada",
    "cabin": "economy",
    "flights": [OUT | OUT_ROUTE | {"price": 80}],
    "passengers": [ADA, BEN],
    "payment_history": [payment("gift", 160), payment("card", 50)],
    "total_baggages": 2,
    "nonfree_baggages": 1,
}
OUT_DATES = {
    "2024-06-01": day(economy=100, business=300),
    "2024-06-02": day(economy=60, business=300),
    "2024-06-03": day(economy=100, business=300, status="cancelled"),
    "2024-06-04": day(economy=100, business=300) | {"prices": {}},
}
METHODS = {
    "card": {"source": "credit_card"},
    "gift": {"source": "gift_card", "amount": 100.0},
    "voucher": {"source": "certificate", "amount": 150.0},
}
SEED = {
    "flights": {
        "OUT": OUT_ROUTE | {"dates": OUT_DATES},
        "BACK": BACK_ROUTE | {"dates": {"2024-06-08": day(economy=70, business=200)}},
    },
    "reservations": {"R1": RESERVATION},
    "users": {"ada": {"payment_methods": METHODS, "reservations": ["R1"]}},
}


def book(**arguments):
    trip = OUT_ROUTE | {"flight_type": "one_way", "cabin": "economy", "flights": [OUT], "passengers": [ADA]}
    extras = {"total_baggages": 0, "nonfree_baggages": 0, "insurance": "no"}
    payer = {"user_id": "ada", "payment_methods": [payment("card", 100)]}
    return Call("book_reservation", trip | extras | payer | arguments)


def change_bags(paid_bags, method):
    counts = {"total_baggages": 5, "nonfree_baggages": paid_bags}
    return Call("update_reservation_baggages", {"reservation_id": "R1", "payment_id": method, **counts})


def change_flights(flights, cabin="economy", method="card"):
    arguments = {"reservation_id": "R1", "cabin": cabin, "flights": flights, "payment_id": method}
    return Call("update_reservation_flights", arguments)


def change_passengers(*passengers):
    return Call("update_reservation_passengers", {"reservation_id": "R1", "passengers": list(passengers)})


def send_certificate(amount):
    return Call("send_certificate", {"user_id": "ada", "amount": amount})


def cancel(reservation_id="R1"):
    return Call("cancel_reservation", {"reservation_id": reservation_id})


def db_after(*calls):
    seed = deepcopy(SEED)
    replay = AIRLINE.replay(seed, calls)
    assert seed == SEED, "a replay must leave its seed alone"
    assert replay.failed == []
    return with_changes(seed, replay.changes)


def test_a_booking_makes_a_reservation_and_takes_the_seats():
    # Two passengers at 100 + 70 and 30 for insurance each, and three paid bags at 50.
    payments = [payment("card", 550)]
    trip = {"flight_type": "round_trip", "passengers": [ADA, BEN], "insurance": "yes"}
    bags = {"total_baggages": 4, "nonfree_baggages": 3}
    expected = deepcopy(SEED)
    expected["users"]["ada"]["reservations"] = ["R1", "HATHAT"]
    expected["flights"]["OUT"]["dates"]["2024-06-01"]["available_seats"]["economy"] = 7
    expected["flights"]["BACK"]["dates"]["2024-06-08"]["available_seats"]["economy"] = 7
    expected["reservations"]["HATHAT"] = {
        "reservation_id": "HATHAT",
        "user_id": "ada",
        "cabin": "economy",
        "flights": [OUT | OUT_ROUTE | {"price": 100}, BACK | BACK_ROUTE | {"price": 70}],
        "payment_history": payments,
        "created_at": "2024-05-15T15:00:00",
        **OUT_ROUTE,
        **trip,
        **bags,
    }
    assert db_after(book(flights=[OUT, BACK], payment_methods=payments, **trip, **bags)) == expected


def test_a_booking_debits_a_gift_card_and_uses_up_a_certificate():
    db = db_after(book(payment_methods=[payment("gift", 30), payment("voucher", 60), payment("card", 10)]))
    assert db["users"]["ada"]["payment_methods"] == {
        "card": {"source": "credit_card"},
        "gift": {"source": "gift_card", "amount": 70},
    }


def test_a_booking_may_take_the_last_seats_and_a_gift_cards_whole_balance():
    payments = [payment("gift", 100), payment("card", 500)]
    db = db_after(book(cabin="business", passengers=[ADA, BEN], payment_methods=payments))
    assert db["flights"]["OUT"]["dates"]["2024-06-01"]["available_seats"] == {"economy": 9, "business": 0}
    assert db["users"]["ada"]["payment_methods"]["gift"]["amount"] == 0


def test_bookings_take_the_free_ids_in_order():
    assert db_after(book(), book(), book())["users"]["ada"]["reservations"] == ["R1", "HATHAT", "HATHAU", "HATHAV"]


def test_a_booking_drops_unknown_nested_fields_and_takes_a_whole_float_for_an_integer():
    sloppy = book(flights=[OUT | {"seat": "1A"}], passengers=[ADA | {"age": 44}], total_baggages=0.0)
    assert repr(db_after(sloppy)) == repr(db_after(book()))


def test_cancelling_negates_each_payment_and_returns_no_money_or_seats():
    history = [payment("gift", 160), payment("card", 50), payment("gift", -160), payment("card", -50)]
    cancelled = RESERVATION | {"status": "cancelled", "payment_history": history}
    assert db_after(cancel()) == SEED | {"reservations": {"R1": cancelled}}


def test_cancelling_again_negates_the_refunds_too():
    history = db_after(cancel(), cancel())["reservations"]["R1"]["payment_history"]
    assert [entry["amount"] for entry in history] == [160, 50, -160, -50, -160, -50, 160, 50]


def test_certificates_take_the_free_ids_in_order():
    assert db_after(send_certificate(25), send_certificate(50.5))["users"]["ada"]["payment_methods"] == METHODS | {
        "certificate_3221322": {"source": "certificate", "id": "certificate_3221322", "amount": 25},
        "certificate_3221323": {"source": "certificate", "id": "certificate_3221323", "amount": 50.5},
    }


@pytest.mark.parametrize(
    ("paid_bags", "method", "charges", "gift_balance"),
    [
        pytest.param(4, "card", [150], 100, id="three more bags by card"),
        pytest.param(3, "gift", [100], 0, id="two more bags empty the gift card"),
        pytest.param(1, "gift", [], 100, id="as many bags cost nothing"),
        pytest.param(0, "gift", [], 100, id="fewer bags are not refunded"),
    ],
)
def test_each_added_paid_bag_costs_50(paid_bags, method, charges, gift_balance):
    db = db_after(change_bags(paid_bags, method))
    history = RESERVATION["payment_history"] + [payment(method, amount) for amount in charges]
    changed = {"total_baggages": 5, "nonfree_baggages": paid_bags, "payment_history": history}
    assert db["reservations"]["R1"] == RESERVATION | changed
    assert db["users"]["ada"]["payment_methods"]["gift"]["amount"] == gift_balance


@pytest.mark.parametrize(
    ("flights", "cabin", "fares", "charge"),
    [
        pytest.param([OUT, BACK], "economy", [80, 70], 2 * 70, id="a kept leg keeps its old fare"),
        pytest.param([OUT], "business", [300], 2 * (300 - 80), id="in another cabin every leg is new"),
        pytest.param([OUT | {"date": "2024-06-02"}], "economy", [60], 2 * (60 - 80), id="a cheaper day is refunded"),
    ],
)
def test_a_change_of_flights_costs_each_passenger_the_difference_and_moves_no_seats(flights, cabin, fares, charge):
    routes = {"OUT": OUT_ROUTE, "BACK": BACK_ROUTE}
    legs = [leg | routes[leg["flight_number"]] | {"price": fare} for leg, fare in zip(flights, fares, strict=True)]
    history = [*RESERVATION["payment_history"], payment("card", charge)]
    changed = RESERVATION | {"flights": legs, "cabin": cabin, "payment_history": history}
    assert db_after(change_flights(flights, cabin)) == SEED | {"reservations": {"R1": changed}}


def test_a_refund_credits_a_gift_card():
    db = db_after(change_flights([OUT | {"date": "2024-06-02"}], method="gift"))
    assert db["users"]["ada"]["payment_methods"]["gift"]["amount"] == 140


def test_passengers_are_replaced():
    assert db_after(change_passengers(CAL, ADA))["reservations"]["R1"] == RESERVATION | {"passengers": [CAL, ADA]}


FAILING_CALLS = {
    "an unknown user": book(user_id="nobody"),
    "an unknown reservation": cancel("R9"),
    "an unknown flight": book(flights=[OUT | {"flight_number": "NONE"}]),
    "a date without that flight": book(flights=[OUT | {"date": "2024-12-24"}]),
    "a cancelled flight": book(flights=[OUT | {"date": "2024-06-03"}]),
    "a cabin without a fare": book(flights=[OUT | {"date": "2024-06-04"}]),
    "too few seats": book(cabin="business", passengers=[ADA, BEN, CAL], payment_methods=[payment("card", 900)]),
    "paying too little": book(payment_methods=[payment("card", 99)]),
    "paying too much": book(payment_methods=[payment("card", 101)]),
    "another's payment method": book(payment_methods=[payment("stolen", 100)]),
    "an overdrawn gift card": book(insurance="yes", payment_methods=[payment("gift", 130)]),
    "an overdrawn certificate": book(flights=[OUT, BACK], payment_methods=[payment("voucher", 170)]),
    "an unknown flight type": book(flight_type="multi_city"),
    "a fraction of a bag": book(total_baggages=0.5),
    "an endless number of bags": book(total_baggages=float("inf")),
    "text for a number in a sum": book(nonfree_baggages="0"),
    "text for the paid bags of a change": change_bags("2", "card"),
    "a fraction of a dollar": book(payment_methods=[payment("card", "99.5"), payment("gift", 0.5)]),
    "more bags than a float holds": change_bags(10**400, "gift"),
    "more money than a float holds": send_certificate(10**400),
    "null for a number": book(total_baggages=None),
    "a number for text": book(origin=5),
    "a list for text": book(origin=["AAA"]),
    "one passenger without a list": book(passengers=ADA, payment_methods=[payment("card", 300)]),
    "an empty object for a list": book(passengers={}, payment_methods=[]),
    "text for a passenger": book(passengers=["Ada Vale"]),
    "a passenger without a birthday": book(passengers=[{"first_name": "Ada", "last_name": "Vale"}]),
    "a word for an amount": send_certificate("plenty"),
    "an unknown argument": book(meal="vegan"),
    "a missing argument": Call("send_certificate", {"user_id": "ada"}),
    "arguments that are no object": Call("cancel_reservation", None),
    "bags that overdraw a gift card": change_bags(4, "gift"),
    "bags paid by certificate": change_bags(2, "voucher"),
    "a change to a cancelled flight": change_flights([OUT | {"date": "2024-06-03"}]),
    "fewer passengers": change_passengers(ADA),
    "more passengers": change_passengers(ADA, BEN, CAL),
}


@pytest.mark.parametrize("case", FAILING_CALLS)
def test_a_call_that_fails_changes_nothing_and_the_replay_goes_on(case):
    replay = AIRLINE.replay(SEED, [FAILING_CALLS[case], send_certificate(25)])
    assert [step.position for step in replay.failed] == [0]
    assert with_changes(SEED, replay.changes) == db_after(send_certificate(25))


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        (book(payment_methods=[payment("gift", "100.0")]), book(payment_methods=[payment("gift", 100)])),
        (book(total_baggages=" 3"), book(total_baggages=3)),
        (book(total_baggages=True, nonfree_baggages=False), book(total_baggages=1)),
        (book(nonfree_baggages=0.0), book()),
        (send_certificate("50.5"), send_certificate(50.5)),
        (send_certificate(True), send_certificate(1)),
    ],
)
def test_a_number_is_converted_where_it_goes_into_a_new_record(odd, plain):
    assert repr(db_after(odd)) == repr(db_after(plain))


@given(st.text("0123456789 .+-e", max_size=6).filter(lambda text: "0-" not in text) | st.floats() | st.booleans())
@example("1_000")
@example("290.")
@example("٢٩")
@example("-Infinity")
@example(None)
def test_numbers_are_converted_as_pydantic_does(value):
    def outcome(convert):
        try:
            return repr(convert(value))
        except ValueError:
            return "refused"

    assert outcome(lax_int) == outcome(TypeAdapter(int).validate_python)
    assert outcome(lax_float) == outcome(TypeAdapter(float).validate_python)


@pytest.mark.parametrize("counts", [(2.0, 1), (2, 1.0), (2, True), ("2", 1), (None, 1)])
def test_changed_counts_of_bags_are_stored_as_they_came(counts):
    call = change_bags(1, "card")
    call.arguments.update(total_baggages=counts[0], nonfree_baggages=counts[1])
    stored = AIRLINE.as_hashed("reservations", AIRLINE.replay(SEED, [call]).changes["reservations"]["R1"])
    assert repr((stored["total_baggages"], stored["nonfree_baggages"])) == repr(counts)


def test_half_a_bag_costs_a_whole_sum():
    assert repr(db_after(change_bags(1.5, "card"))["reservations"]["R1"]["payment_history"][-1]["amount"]) == "25"


def test_what_a_call_did_before_it_failed_stays_done():
    replay = AIRLINE.replay(SEED, [change_bags(1.25, "gift")])
    assert len(replay.failed) == 1 and list(replay.changes) == ["users"]
    assert replay.changes["users"]["ada"]["payment_methods"]["gift"]["amount"] == 87.5


@pytest.mark.parametrize("call", [book(), send_certificate(25)], ids=["reservation", "certificate"])
def test_there_is_no_id_for_a_fourth(call):
    replay = AIRLINE.replay(SEED, [call] * 4)
    assert [step.position for step in replay.failed] == [3]
    assert with_changes(SEED, replay.changes) == db_after(call, call, call)


def test_a_replay_tells_which_writes_had_an_effect_and_lists_no_change_that_was_undone():
    read = Call("get_user_details", {"user_id": "ada"})
    swap, swap_back = change_passengers(BEN, ADA), change_passengers(ADA, BEN)
    replay = AIRLINE.replay(SEED, [read, swap, swap, cancel("R9"), swap_back])
    assert {step.position: step.has_effect for step in replay.steps} == {1: True, 2: False, 3: False, 4: True}
    assert replay.changes == {}
