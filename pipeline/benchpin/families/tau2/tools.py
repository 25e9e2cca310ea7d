"""tau2's worlds, told apart by their tables, and the tools and references of each."""

from typing import Any

_TELL_TALE_TABLES = {"reservations": "airline", "orders": "retail", "lines": "telecom", "accounts": "banking"}
_READS = ("get_", "find_", "search_", "list_", "check_", "can_", "run_", "calculate", "think", "transfer_to_human")

TOOLS = {
    "airline": """
        book_reservation calculate cancel_reservation get_flight_status get_reservation_details get_user_details
        list_all_airports search_direct_flight search_onestop_flight send_certificate transfer_to_human_agents
        update_reservation_baggages update_reservation_flights update_reservation_passengers
    """,
    "retail": """
        calculate cancel_pending_order exchange_delivered_order_items find_user_id_by_email find_user_id_by_name_zip
        get_item_details get_order_details get_product_details get_user_details list_all_product_types
        modify_pending_order_address modify_pending_order_items modify_pending_order_payment modify_user_address
        return_delivered_order_items transfer_to_human_agents
    """,
    "telecom": """
        disable_roaming enable_roaming get_bills_for_customer get_customer_by_id get_customer_by_name
        get_customer_by_phone get_data_usage get_details_by_id refuel_data resume_line send_payment_request
        suspend_line transfer_to_human_agents
        can_send_mms check_apn_settings check_app_permissions check_app_status check_data_restriction_status
        check_installed_apps check_network_mode_preference check_network_status check_payment_request
        check_sim_status check_status_bar check_vpn_status check_wifi_calling_status check_wifi_status connect_vpn
        disconnect_vpn grant_app_permission make_payment reboot_device reseat_sim_card reset_apn_settings
        run_speed_test set_apn_settings set_network_mode_preference toggle_airplane_mode toggle_data
        toggle_data_saver_mode toggle_roaming toggle_wifi toggle_wifi_calling
    """,
}

# For each world: where an argument's id must stand in the DB.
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

# For each world: where the DB refers to itself.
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


def world_of(db: dict[str, Any]) -> str:
    return next((world for table, world in _TELL_TALE_TABLES.items() if table in db), "")


def writes(tool: str) -> bool:
    return not tool.startswith(_READS)
