"""Tells which of tau2's own domains, here called variants, a folder holds, and lists what is known of each."""

import re

from benchpin.families.domain import Domain
from benchpin.families.tau2 import layout
from benchpin.runtime.benchmarks.tau2.scoring import WORLDS
from benchpin.runtime.places import select, value_at
from benchpin.runtime.store import INDEX

TABLES = {
    "airline": ("reservations", "flights", "users"),
    "retail": ("orders", "products", "users"),
    "telecom": ("lines", "customers"),
    "banking": ("accounts", "users"),
}
CALLER_HAS_TOOLS = {"airline": False, "retail": False, "telecom": True, "banking": True}
CODE = "src/tau2/domains"
MODELLED_CODE: dict[str, dict[str, tuple[str, ...]]] = {
    "airline": {
        "tools.py": ("adc5c09a155d82d91e2f0647682023419eaca2ea",),
        "data_model.py": ("1b65884c10349950a1fc31c8ad96a8d804e093a1",),
    },
    "retail": {
        "tools.py": ("eba01ab32dca0d4ef33328c22358b794d859f2b6", "182295868b2e2d5046309588e4d225d4ffa09552"),
        "data_model.py": ("e8cedd4c73c3c3865e86ef7dd9202ad2468d685b",),
    },
    "telecom": {
        "tools.py": ("c531b4c717233285271f3c4039961a6a8e562ed6",),
        "user_tools.py": ("a79447b0af1abbe23caeaaefa79b34432279f942",),
    },
}
"""The blob ids of the upstream code that the runtime's tools and assertions were written from."""

_TOOLS = {
    "telecom": (
        "disable_roaming",
        "enable_roaming",
        "get_bills_for_customer",
        "get_customer_by_id",
        "get_customer_by_name",
        "get_customer_by_phone",
        "get_data_usage",
        "get_details_by_id",
        "refuel_data",
        "resume_line",
        "send_payment_request",
        "suspend_line",
        "transfer_to_human_agents",
        "can_send_mms",
        "check_apn_settings",
        "check_app_permissions",
        "check_app_status",
        "check_data_restriction_status",
        "check_installed_apps",
        "check_network_mode_preference",
        "check_network_status",
        "check_payment_request",
        "check_sim_status",
        "check_status_bar",
        "check_vpn_status",
        "check_wifi_calling_status",
        "check_wifi_status",
        "connect_vpn",
        "disconnect_vpn",
        "grant_app_permission",
        "make_payment",
        "reboot_device",
        "reseat_sim_card",
        "reset_apn_settings",
        "run_speed_test",
        "set_apn_settings",
        "set_network_mode_preference",
        "toggle_airplane_mode",
        "toggle_data",
        "toggle_data_saver_mode",
        "toggle_roaming",
        "toggle_wifi",
        "toggle_wifi_calling",
    ),
    # Its agent finds the others in the documents.
    "banking": (
        "apply_for_credit_card",
        "call_discoverable_agent_tool",
        "call_discoverable_user_tool",
        "change_user_email",
        "get_credit_card_accounts_by_user",
        "get_referrals_by_user",
        "give_discoverable_user_tool",
        "log_verification",
        "request_human_agent_transfer",
        "submit_referral",
        "submit_transaction",
        "transfer_to_human_agents",
        "unlock_discoverable_agent_tool",
    ),
}

# For each variant: where an argument's id must be in the DB.
ARGUMENT_IDS = {
    "airline": {
        "user_id": "users.@",
        "reservation_id": "reservations.@",
        "flight_number": "flights.@",
        "payment_id": "users.*.payment_methods.@",
    },
    "retail": {
        "user_id": "users.@",
        "order_id": "orders.@",
        "product_id": "products.@",
        "item_id": "products.*.variants.@",
        "item_ids": "products.*.variants.@",
        "new_item_ids": "products.*.variants.@",
        "payment_method_id": "users.*.payment_methods.@",
        "email": "users.*.email",
    },
    "telecom": {
        "customer_id": "customers.*.customer_id",
        "line_id": "lines.*.line_id",
        "bill_id": "bills.*.bill_id",
        "overdue_bill_id": "bills.*.bill_id",
    },
    "banking": {
        "user_id": "users.data.@",
        "card_id": "debit_cards.data.@",
        "credit_card_account_id": "credit_card_accounts.data.@",
    },
}

# For each variant: where the DB refers to itself.
REFERENCES = {
    "airline": {
        "users.*.reservations.*": "reservations.@",
        "reservations.*.user_id": "users.@",
        "reservations.*.flights.*.flight_number": "flights.@",
    },
    "retail": {
        "users.*.orders.*": "orders.@",
        "orders.*.user_id": "users.@",
        "orders.*.items.*.product_id": "products.@",
        "orders.*.items.*.item_id": "products.*.variants.@",
        "orders.*.payment_history.*.payment_method_id": "users.*.payment_methods.@",
    },
    "telecom": {
        "customers.*.line_ids.*": "lines.*.line_id",
        "customers.*.bill_ids.*": "bills.*.bill_id",
        "lines.*.plan_id": "plans.*.plan_id",
        "lines.*.device_id": "devices.*.device_id",
        "bills.*.customer_id": "customers.*.customer_id",
    },
    "banking": {
        "accounts.data.*.user_id": "users.data.@",
        "debit_cards.data.*.user_id": "users.data.@",
        "debit_cards.data.*.account_id": "accounts.data.@",
        "credit_card_accounts.data.*.user_id": "users.data.@",
    },
}


def variant_of(domain: Domain, stated: str | None = None) -> str:
    """Returns the stated variant, else the one that upstream's folder, the name or the data shows, if any does."""
    return domain.once("variant", lambda: _named_variant(domain, stated) or _variant_by_data(domain))


def _named_variant(domain: Domain, stated: str | None) -> str:
    index = domain.value(INDEX) if INDEX in domain.files else None
    folder = _upstream_folder(domain) or domain.name.removeprefix("tau2_")
    named = stated or value_at(index, "variant") or folder.removesuffix("_knowledge")
    return named if isinstance(named, str) and named in TABLES else ""


def _upstream_folder(domain: Domain) -> str:
    origin = domain.files[layout.TASKS].origin if layout.TASKS in domain.files else ""
    return origin.partition("/domains/")[2].partition("/")[0]


def _variant_by_data(domain: Domain) -> str:
    """Many domains have `orders` or `reservations`, so it takes all of a variant's tables, and its tools too."""
    if not (domain.has_db(layout.DB) and layout.TASKS in domain.files):
        return ""
    db = domain.db(layout.DB)
    called = {str(name) for _, name in select(domain.value(layout.TASKS), "*.evaluation_criteria.actions.*.name")}
    for variant, tables in TABLES.items():
        if not (isinstance(db, dict) and db.keys() >= set(tables)):
            continue
        # Under a name such as `airline_v2`, a few strange tools are faults, and no sign of another domain.
        is_in_name = named_in(_upstream_folder(domain), domain.name) == variant
        strange = called - tools_of(variant)
        if not strange or (is_in_name and len(strange) < len(called) / 2):
            return variant
    return ""


def named_in(*texts: str) -> str | None:
    """Returns the first variant whose name is a word in one of these paths or names."""
    for text in texts:
        for variant in TABLES:
            if variant in re.split(r"[_/]", text):
                return variant
    return None


def tools_of(variant: str) -> set[str]:
    return {*WORLDS[variant].writes, *WORLDS[variant].reads} if variant in WORLDS else set(_TOOLS[variant])


def is_discoverable(tool: str) -> bool:
    return re.search(r"_[0-9]{4}$", tool) is not None
