"""These models describe tau2's files, with all keys that tau2 knows. Field order and defaults are tau2's too."""

import datetime as dt
from typing import Any, Literal

from pydantic import ConfigDict, Field, RootModel

from benchpin.readers.models import Model, OpenModel

Signal = Literal["none", "poor", "fair", "good", "excellent"]
Technology = Literal["none", "2G", "3G", "4G", "5G"]


class Plan(Model):
    plan_id: str
    name: str
    data_limit_gb: float
    price_per_month: float
    data_refueling_price_per_gb: float


class Address(Model):
    street: str
    city: str
    state: str
    zip_code: str


class PaymentMethod(Model):
    method_type: Literal["Credit Card", "Debit Card", "PayPal"]
    account_number_last_4: str
    expiration_date: str


class Customer(Model):
    customer_id: str
    full_name: str
    date_of_birth: str
    email: str
    phone_number: str
    address: Address
    account_status: Literal["Active", "Suspended", "Pending Verification", "Closed"] = "Pending Verification"
    payment_methods: list[PaymentMethod] = []
    line_ids: list[str] = []
    bill_ids: list[str] = []
    # tau2's default is a date in a datetime field, and is written as a date.
    created_at: dt.datetime = dt.date(2025, 1, 1)  # type: ignore[assignment]
    last_extension_date: dt.date | None = None
    goodwill_credit_used_this_year: float = 0.0


class Line(Model):
    line_id: str
    phone_number: str
    status: Literal["Active", "Suspended", "Pending Activation", "Closed"] = "Pending Activation"
    plan_id: str
    device_id: str | None = None
    data_used_gb: float = 0.0
    data_refueling_gb: float = 0.0
    roaming_enabled: bool = False
    contract_end_date: dt.date | None = None
    last_plan_change_date: dt.date | None = None
    last_sim_replacement_date: dt.date | None = None
    suspension_start_date: dt.date | None = None


class LineItem(Model):
    description: str
    amount: float
    date: dt.date
    item_type: str


class Bill(Model):
    bill_id: str
    customer_id: str
    period_start: dt.date
    period_end: dt.date
    issue_date: dt.date
    total_due: float
    due_date: dt.date
    line_items: list[LineItem] = []
    status: Literal["Draft", "Issued", "Awaiting Payment", "Paid", "Overdue", "Disputed"] = "Draft"


class Device(Model):
    device_id: str
    device_type: Literal["phone", "router", "tablet", "watch", "other"]
    model: str
    imei: str | None = None
    is_esim_capable: bool
    activated: bool = False
    activation_date: dt.datetime | None = None
    last_esim_transfer_date: dt.datetime | None = None


class TelecomDB(Model):
    plans: list[Plan] = []
    customers: list[Customer] = []
    lines: list[Line] = []
    bills: list[Bill] = []
    devices: list[Device] = []


class ApnSettings(Model):
    apn_name: Literal["internet", "broken"] = "internet"
    reset_at_reboot: bool = False
    mms_apn: str | None = "mms"
    mmsc_url: str | None = "http://mms.carrier.com/mms/wapenc"
    mms_proxy: str | None = None
    mms_port: int | None = None


class VpnDetails(Model):
    server_address: str | None = None
    protocol: str | None = None
    server_performance: Literal["unknown", "poor", "fair", "good", "excellent"] = "unknown"


class AppPermissions(Model):
    sms: bool = False
    storage: bool = False
    phone: bool = False
    network: bool = False


class AppStatus(Model):
    app_name: str
    permissions: AppPermissions = Field(default_factory=AppPermissions)


def _installed_apps() -> dict[str, AppStatus]:
    return {
        "messaging": AppStatus(app_name="messaging", permissions=AppPermissions(sms=True, storage=True, phone=True)),
        "browser": AppStatus(app_name="browser", permissions=AppPermissions(storage=True, network=True)),
    }


class Phone(Model):
    sim_card_status: Literal["active", "missing", "locked_pin", "locked_puk"] = "active"
    sim_card_missing: bool = False
    airplane_mode: bool = False
    network_signal_strength: Signal = "good"
    network_technology_connected: Technology = "5G"
    network_connection_status: Literal["connected", "searching", "no_service", "emergency_only"] = "connected"
    battery_level: int = 80
    data_enabled: bool = True
    roaming_enabled: bool = False
    network_mode_preference: Literal["4g_5g_preferred", "4g_only", "3g_only", "2g_only"] = "4g_5g_preferred"
    active_apn_settings: ApnSettings = Field(default_factory=ApnSettings)
    wifi_enabled: bool = False
    wifi_connected: bool = False
    wifi_ssid: str | None = None
    wifi_signal_strength: Signal = "none"
    wifi_calling_enabled: bool = False
    wifi_calling_mms_over_wifi: bool = False
    data_saver_mode: bool = False
    vpn_enabled_setting: bool = False
    vpn_connected: bool = False
    vpn_details: VpnDetails | None = None
    app_statuses: dict[str, AppStatus] = Field(default_factory=_installed_apps)


class PaymentRequest(Model):
    bill_id: str
    amount_due: float
    paid: bool = False


class Surroundings(Model):
    name: str | None = None
    phone_number: str | None = None
    is_abroad: bool = False
    roaming_allowed: bool = False
    signal_strength: dict[Technology, Signal] = {"2G": "poor", "3G": "fair", "4G": "good", "5G": "excellent"}
    mobile_data_usage_exceeded: bool = False
    line_active: bool = True
    payment_request: PaymentRequest | None = None


class TelecomUserDB(Model):
    device: Phone = Field(default_factory=Phone)
    surroundings: Surroundings = Field(default_factory=Surroundings)


_DEFERRED = ConfigDict(defer_build=True)


class Instructions(OpenModel):
    domain: str | None = None
    reason_for_call: str | None = None
    known_info: str | None = None
    unknown_info: str | None = None
    task_instructions: str | None = None


class UserScenario(OpenModel):
    persona: str | None = None
    instructions: Instructions | str


class Action(OpenModel):
    action_id: Any = None
    requestor: str | None = None
    name: str
    arguments: dict[str, Any] | None = None
    info: Any = None
    compare_args: Any = None


class EnvCall(OpenModel):
    env_type: Literal["user", "assistant"]
    func_name: str
    arguments: dict[str, Any] | None = None


class EnvAssertion(EnvCall):
    assert_value: bool = True
    message: Any = None


class Criteria(OpenModel):
    actions: list[Action] | None = None
    env_assertions: list[EnvAssertion] | None = None
    communicate_info: list[str] | None = None
    nl_assertions: list[str] | None = None
    reward_basis: list[str] | None = None


class InitializationData(OpenModel):
    agent_data: dict[str, Any] | None = None
    user_data: dict[str, Any] | None = None


class InitialState(OpenModel):
    initialization_data: InitializationData | None = None
    initialization_actions: list[EnvCall] | None = None
    message_history: Any = None


class Task(OpenModel):
    id: str
    description: Any = None
    user_scenario: UserScenario
    ticket: Any = None
    initial_state: InitialState | None = None
    evaluation_criteria: Criteria | None = None
    annotations: Any = None
    issues: Any = None
    user_tools: list[str] | None = None
    required_documents: list[str] | None = None


class Tasks(RootModel[list[Task]]):
    model_config = _DEFERRED


class Splits(OpenModel):
    base: list[str]


class Voice(OpenModel):
    configs: dict[str, dict[str, Any]]


class Database(RootModel[dict[str, dict[str, Any] | list[Any]]]):
    model_config = _DEFERRED


class Document(OpenModel):
    id: str
    title: str
    content: str


MODELS = {
    "tau2-tasks": Tasks,
    "tau2-splits": Splits,
    "tau2-voice": Voice,
    "tau2-db": Database,
    "tau2-document": Document,
    "tau2-telecom-db": TelecomDB,
    "tau2-telecom-user-db": TelecomUserDB,
}
