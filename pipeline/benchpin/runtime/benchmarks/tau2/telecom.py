"""Implements telecom's assertions. Each reads the final DB of one side."""

from collections.abc import Callable
from typing import Any

VERSION = 1
"""Raise it with any change to these assertions."""
Db = dict[str, Any]

_SPEEDS = {"2G": 0.25, "3G": 3.0, "4G": 55.0, "5G": 275.0}
_SIGNALS = {"poor": 0.2, "fair": 0.5, "good": 0.8, "excellent": 1.0}
_SPEED_NAMES = ((100, "excellent"), (25, "good"), (5, "fair"), (1, "poor"), (0, "very poor"))


def assert_service_status(db: Db, expected_status: str) -> bool:
    return bool(db["device"]["network_connection_status"] == expected_status)


def assert_mobile_data_status(db: Db, expected_status: bool) -> bool:
    return _data_works(db) == expected_status


def assert_can_send_mms(db: Db, expected_status: bool) -> bool:
    device = db["device"]
    permissions = device["app_statuses"].get("messaging", {}).get("permissions", {})
    can_send = (
        _data_works(db)
        and device["network_technology_connected"] != "2G"
        and not (device["wifi_calling_enabled"] and device["wifi_calling_mms_over_wifi"])
        and device["active_apn_settings"].get("mmsc_url") is not None
        and bool(permissions.get("sms") and permissions.get("storage"))
    )
    return can_send == expected_status


def assert_internet_speed(db: Db, expected_speed: float, expected_desc: str | None = None) -> bool:
    speed = _speed(db["device"]) if _data_works(db) else 0.0
    name = next(name for threshold, name in _SPEED_NAMES if speed >= threshold) if speed else "no connection"
    return speed >= expected_speed and (expected_desc is None or expected_desc.lower() == name)


def assert_data_refueling_amount(db: Db, customer_id: str, line_id: str, expected_amount: float) -> bool:
    line = {line["line_id"]: line for line in db["lines"]}[line_id]
    return bool(abs(line["data_refueling_gb"] - expected_amount) < 1e-6)


def assert_no_overdue_bill(db: Db, overdue_bill_id: str) -> bool:
    return all(bill["status"] == "Paid" for bill in db["bills"] if bill["bill_id"] == overdue_bill_id)


def _data_works(db: Db) -> bool:
    device = db["device"]
    surroundings = db["surroundings"]
    return bool(
        not device["airplane_mode"]
        and device["network_signal_strength"] != "none"
        and device["network_connection_status"] != "no_service"
        and device["data_enabled"]
        and not surroundings["mobile_data_usage_exceeded"]
        and (not surroundings["is_abroad"] or (device["roaming_enabled"] and surroundings["roaming_allowed"]))
    )


def _speed(device: Db) -> float:
    speed = _SPEEDS.get(device["network_technology_connected"], 0.0) * _SIGNALS[device["network_signal_strength"]]
    if device["vpn_connected"] and (device.get("vpn_details") or {}).get("server_performance") == "poor":
        speed *= 0.1
    return speed * 0.2 if device["data_saver_mode"] else speed


_ASSERTIONS: list[Callable[..., bool]] = [
    assert_service_status,
    assert_mobile_data_status,
    assert_can_send_mms,
    assert_internet_speed,
    assert_data_refueling_amount,
    assert_no_overdue_bill,
]
ASSERTIONS = {assertion.__name__: assertion for assertion in _ASSERTIONS}
