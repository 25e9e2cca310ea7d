"""Telecom's assertions, on a phone that works but for the settings that each case changes."""

import pytest
from benchpin.runtime.benchmarks.tau2.telecom import ASSERTIONS

DEVICE = {
    "airplane_mode": False,
    "network_signal_strength": "excellent",
    "network_connection_status": "connected",
    "network_technology_connected": "5G",
    "data_enabled": True,
    "roaming_enabled": False,
    "data_saver_mode": False,
    "vpn_connected": False,
    "vpn_details": None,
    "wifi_calling_enabled": False,
    "wifi_calling_mms_over_wifi": False,
    "active_apn_settings": {"mmsc_url": "http://mms.sample.invalid"},
    "app_statuses": {"messaging": {"permissions": {"sms": True, "storage": True}}},
}
SURROUNDINGS = {"is_abroad": False, "roaming_allowed": False, "mobile_data_usage_exceeded": False}
POOR_SERVER = {"server_performance": "poor"}


def phone(**settings):
    return {
        "device": {key: settings.get(key, value) for key, value in DEVICE.items()},
        "surroundings": {key: settings.get(key, value) for key, value in SURROUNDINGS.items()},
    }


def phone_on(technology, signal, **settings):
    return phone(network_technology_connected=technology, network_signal_strength=signal, **settings)


def phone_with_permissions(**permissions):
    return phone(app_statuses={"messaging": {"permissions": permissions}})


def test_the_service_status_is_the_connections():
    db = phone(network_connection_status="searching")
    assert ASSERTIONS["assert_service_status"](db, expected_status="searching") is True
    assert ASSERTIONS["assert_service_status"](db, expected_status="connected") is False


@pytest.mark.parametrize(
    ("db", "works"),
    [
        pytest.param(phone(), True, id="at home"),
        pytest.param(phone(airplane_mode=True), False, id="airplane mode"),
        pytest.param(phone(network_signal_strength="none"), False, id="no signal"),
        pytest.param(phone(network_connection_status="no_service"), False, id="no service"),
        pytest.param(phone(data_enabled=False), False, id="data off"),
        pytest.param(phone(mobile_data_usage_exceeded=True), False, id="data used up"),
        pytest.param(phone(is_abroad=True, roaming_enabled=True, roaming_allowed=True), True, id="roaming"),
        pytest.param(phone(is_abroad=True, roaming_enabled=True), False, id="roaming not allowed"),
        pytest.param(phone(is_abroad=True, roaming_allowed=True), False, id="roaming off"),
    ],
)
def test_whether_mobile_data_works(db, works):
    assert ASSERTIONS["assert_mobile_data_status"](db, expected_status=works) is True
    assert ASSERTIONS["assert_mobile_data_status"](db, expected_status=not works) is False


@pytest.mark.parametrize(
    ("db", "can_send"),
    [
        pytest.param(phone(), True, id="all in order"),
        pytest.param(phone(data_enabled=False), False, id="no data"),
        pytest.param(phone_on("2G", "excellent"), False, id="2G"),
        pytest.param(phone(wifi_calling_enabled=True), True, id="only calls over wifi"),
        pytest.param(phone(wifi_calling_mms_over_wifi=True), True, id="MMS over wifi, but wifi calling off"),
        pytest.param(phone(wifi_calling_enabled=True, wifi_calling_mms_over_wifi=True), False, id="MMS over wifi"),
        pytest.param(phone(active_apn_settings={"mmsc_url": None}), False, id="no MMSC"),
        pytest.param(phone_with_permissions(sms=False, storage=True), False, id="no SMS permission"),
        pytest.param(phone_with_permissions(sms=True, storage=False), False, id="no storage permission"),
        pytest.param(phone(app_statuses={}), False, id="no messaging app"),
    ],
)
def test_whether_an_mms_can_be_sent(db, can_send):
    assert ASSERTIONS["assert_can_send_mms"](db, expected_status=can_send) is True
    assert ASSERTIONS["assert_can_send_mms"](db, expected_status=not can_send) is False


@pytest.mark.parametrize(
    ("db", "speed", "name"),
    [
        pytest.param(phone_on("5G", "excellent"), 275, "Excellent", id="5G"),
        pytest.param(phone_on("4G", "good"), 55 * 0.8, "good", id="4G, good signal"),
        pytest.param(phone_on("4G", "poor"), 55 * 0.2, "fair", id="4G, poor signal"),
        pytest.param(phone_on("3G", "fair"), 3 * 0.5, "poor", id="3G, fair signal"),
        pytest.param(phone_on("2G", "excellent"), 0.25, None, id="2G"),
        pytest.param(phone(data_saver_mode=True), 275 * 0.2, "good", id="data saver"),
        pytest.param(phone(vpn_connected=True, vpn_details=POOR_SERVER), 275 * 0.1, "good", id="poor VPN"),
        pytest.param(phone(vpn_connected=True), 275, "excellent", id="VPN without details"),
        pytest.param(phone(vpn_details=POOR_SERVER), 275, "excellent", id="poor VPN, not connected"),
        pytest.param(phone(data_enabled=False), 0, None, id="no data"),
    ],
)
def test_the_internet_speed_and_its_name(db, speed, name):
    is_as_fast = ASSERTIONS["assert_internet_speed"]
    assert is_as_fast(db, expected_speed=speed) is True
    assert is_as_fast(db, expected_speed=speed + 0.01) is False
    assert is_as_fast(db, expected_speed=speed, expected_desc=name) is True
    assert is_as_fast(db, expected_speed=speed, expected_desc="another name") is False


def test_no_connection_is_not_a_very_poor_one():
    is_very_poor = {"expected_speed": 0, "expected_desc": "very poor"}
    assert ASSERTIONS["assert_internet_speed"](phone_on("2G", "poor"), **is_very_poor) is True
    assert ASSERTIONS["assert_internet_speed"](phone(data_enabled=False), **is_very_poor) is False


@pytest.mark.parametrize(
    ("line", "amount", "holds"),
    [
        ("L2", 2, True),
        ("L2", 2 + 1e-7, True),
        ("L2", 2 + 1e-5, False),
        ("L2", 2 - 1e-5, False),
        ("L1", 2, False),
        ("L1", 1e-6, False),
    ],
)
def test_the_refuelled_data_is_off_by_less_than_a_millionth(line, amount, holds):
    db = {"lines": [{"line_id": "L1", "data_refueling_gb": 0.0}, {"line_id": "L2", "data_refueling_gb": 2.0}]}
    arguments = {"customer_id": "C1", "line_id": line, "expected_amount": amount}
    assert ASSERTIONS["assert_data_refueling_amount"](db, **arguments) is holds


@pytest.mark.parametrize(("bill", "holds"), [("paid", True), ("overdue", False), ("unknown", True)])
def test_a_bill_is_not_overdue_if_it_is_paid_or_does_not_exist(bill, holds):
    db = {"bills": [{"bill_id": "paid", "status": "Paid"}, {"bill_id": "overdue", "status": "Overdue"}]}
    assert ASSERTIONS["assert_no_overdue_bill"](db, overdue_bill_id=bill) is holds
