"""The two DB hashes. Each case spells out the text that the benchmark's rule would hash."""

import hashlib
import json
from datetime import date

import pytest
from benchpin.runtime import get_dict_hash, get_tau2_hash

ORDER_DEFAULTS = {
    "cancel_reason": None,
    "exchange_items": None,
    "exchange_new_items": None,
    "exchange_payment_method_id": None,
    "exchange_price_difference": None,
    "return_items": None,
    "return_payment_method_id": None,
}


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.parametrize(
    ("db", "text"),
    [
        pytest.param({"b": 1, "a": "é"}, r'{"a":"\u00e9","b":1}', id="keys are sorted, and text is escaped"),
        pytest.param({"session": 1, "a": {"session": 2}}, '{"a":{"session":2}}', id="only the top session goes"),
        pytest.param({"a": [2.0, 2.5, -0.0, True]}, '{"a":[2,2.5,0,true]}', id="whole floats are integers"),
        pytest.param({"a": [" None ", "NULL", "nil"]}, '{"a":[null,null,"nil"]}', id="words for null are null"),
        pytest.param({"a": [2, 1]}, '{"a":[2,1]}', id="a list keeps its order"),
        pytest.param({"a": {"bookings": [9, 10]}}, '{"a":{"bookings":[10,9]}}', id="bookings are sorted as text"),
        pytest.param(
            {"bookings": [{"a": 2, "b": 1}, {"b": 2, "a": 1}]},
            '{"bookings":[{"a":1,"b":2},{"a":2,"b":1}]}',
            id="key order does not affect that sorting",
        ),
        pytest.param({"a": date(2026, 1, 2)}, '{"a":"2026-01-02"}', id="a date is its text"),
    ],
)
def test_evas_hash(db, text):
    assert get_dict_hash(db) == sha256(text)


def test_tau2_hashes_an_unknown_db_as_it_is():
    db = {"session": [2.0, 1], "a": "none", "day": date(2026, 1, 2)}
    assert get_tau2_hash(db) == sha256('{"a": "none", "day": "2026-01-02", "session": [2.0, 1]}')


AIRLINE = {
    "flights": {"F": {"prices": [100.0, 0.5]}},
    "reservations": {"new": {"total_baggages": 2.0}, "old": {"status": "cancelled"}},
    "users": {"ada": {"payment_methods": {"gift": {"amount": 40}}}},
}
AIRLINE_DUMP = {
    "flights": {"F": {"prices": [100, 0.5]}},
    "reservations": {"new": {"total_baggages": 2, "status": None}, "old": {"status": "cancelled"}},
    "users": {"ada": {"payment_methods": {"gift": {"amount": 40.0}}}},
}
RETAIL = {
    "products": {"mug": {"price": 10, "available": True}},
    "users": {"ada": {"zip": "97"}},
    "orders": {"W": {"cancel_reason": "no longer needed", "items": [{"price": 10}]}},
}
RETAIL_DUMP = {
    "products": {"mug": {"price": 10.0, "available": True}},
    "users": {"ada": {"zip": "97"}},
    "orders": {"W": ORDER_DEFAULTS | {"cancel_reason": "no longer needed", "items": [{"price": 10.0}]}},
}
TELECOM = {
    "lines": [{"plan": "T1"}],
    "customers": [{"name": "Tom", "created_at": "2025-01-02T03:04:05"}],
    "devices": [{"activation_date": "2025-06-07T08:09:10", "last_esim_transfer_date": None}],
}
TELECOM_DUMP = {
    "lines": [{"plan": "T1"}],
    "customers": [{"name": "Tom", "created_at": "2025-01-02 03:04:05"}],
    "devices": [{"activation_date": "2025-06-07 08:09:10", "last_esim_transfer_date": None}],
}


@pytest.mark.parametrize(
    ("db", "dump"),
    [
        pytest.param(AIRLINE, AIRLINE_DUMP, id="airline has integers, float balances and a null status"),
        pytest.param(RETAIL, RETAIL_DUMP, id="retail has floats, and null fields on orders"),
        pytest.param(TELECOM, TELECOM_DUMP, id="telecom has a space between date and time"),
    ],
)
def test_tau2_hashes_a_known_db_as_its_models_dump_it(db, dump):
    assert get_tau2_hash(db) == sha256(json.dumps(dump, sort_keys=True))
