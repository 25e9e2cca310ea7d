"""Makes a small airline, shop, phone company and bank, in tau2-bench's layout."""

from typing import Any

from benchpin.readers.json_format import write_json

_TELECOM_DB = """\
[[customers]]
customer_id = "C1"
full_name = "Sample Caller"
date_of_birth = "1990-04-01"
email = "caller@sample.invalid"
phone_number = "555-0100"
created_at = 2024-03-01T09:30:00
line_ids = ["L1"]
address = { street = "1 Mast Road", city = "Relay", state = "OR", zip_code = "97000" }

[[plans]]
plan_id = "P1"
name = "Five gigabytes"
data_limit_gb = 5
price_per_month = 20
data_refueling_price_per_gb = 2.5

[[lines]]
line_id = "L1"
phone_number = "555-0100"
plan_id = "P1"
status = "Active"
contract_end_date = 2027-03-01
"""


def files() -> dict[str, bytes]:
    domains = {"airline": _airline(), "retail": _retail(), "telecom": _telecom(), "banking_knowledge": _banking()}
    encoded = {f"data/tau2/user_simulator/{name}": text.encode() for name, text in _guidelines().items()}
    for domain, contents in domains.items():
        for name, content in contents.items():
            data = content.encode() if isinstance(content, str) else write_json(content)
            encoded[f"data/tau2/domains/{domain}/{name}"] = data
    return encoded


def _guidelines() -> dict[str, str]:
    modes = {"": "You write to a company.\n", "_voice": "You phone a company.\n<PERSONA_GUIDELINES>\n"}
    tools = {"": "", "_tools": "Use your tools when the agent asks you to.\n"}
    return {
        f"simulation_guidelines{mode}{suffix}.md": f"{opening}{rule}Write ###STOP### when you are done.\n"
        for mode, opening in modes.items()
        for suffix, rule in tools.items()
    }


def _task(task_id: str, reason: str, *actions: tuple[str, dict[str, Any]], **criteria: Any) -> dict[str, Any]:
    instructions = {
        "domain": "sample",
        "task_instructions": "Be brief, and agree to what the agent proposes if it meets your need.",
        "reason_for_call": reason,
        "known_info": "Your user id is sample_user_0001.",
        "unknown_info": "You do not recall your email address.",
    }
    gold = [
        {"action_id": f"{task_id}_{at}", "name": name, "arguments": given} for at, (name, given) in enumerate(actions)
    ]
    return {
        "id": task_id,
        "description": {"purpose": "A sample task."},
        "user_scenario": {"instructions": instructions},
        "evaluation_criteria": {"actions": gold, "reward_basis": ["DB"], **criteria},
    }


def _task_files(tasks: list[dict[str, Any]], base: list[str] | None = None) -> dict[str, Any]:
    ids = [task["id"] for task in tasks]
    base = base or ids
    voices = {task_id: {"configs": {"control": {"persona_name": "calm_voice"}}} for task_id in ids}
    return {
        "tasks.json": tasks,
        "tasks_voice.json": {"base_seed": 7, "configs": voices},
        "split_tasks.json": {"train": base[:1], "test": base[1:], "base": base, "full": ids},
    }


def _airline() -> dict[str, Any]:
    """Returns an airline whose DB is over the sample's size limit, so that it is sharded."""
    numbers = range(1, 81)
    on_sale = {"status": "available", "available_seats": {"economy": 9}, "prices": {"economy": 120}}
    route = {"origin": "PDX", "destination": "SEA"}
    dates = {"2026-03-01": {"status": "landed"}, "2026-03-20": on_sale}
    flights = {f"HAT{n:03}": {"flight_number": f"HAT{n:03}", **route, "dates": dates} for n in numbers}
    users = {
        f"sample_user_{n:04}": {
            "user_id": f"sample_user_{n:04}",
            "name": {"first_name": "Sample", "last_name": f"Flyer{n}"},
            "dob": "1990-04-01",
            "membership": "regular",
            "payment_methods": {f"gift_card_{n}": {"source": "gift_card", "id": f"gift_card_{n}", "amount": 150.0}},
            "reservations": [f"RES{n:03}"],
        }
        for n in numbers
    }
    reservations = {
        f"RES{n:03}": {
            "reservation_id": f"RES{n:03}",
            "user_id": f"sample_user_{n:04}",
            **route,
            "flight_type": "one_way",
            "cabin": "business",
            "flights": [{**route, "flight_number": f"HAT{n:03}", "date": "2026-03-20", "price": 300}],
            "passengers": [{"first_name": "Sample", "last_name": f"Flyer{n}", "dob": "1990-04-01"}],
            "payment_history": [{"payment_id": f"gift_card_{n}", "amount": 300}],
            "created_at": "2024-05-01T09:00:00",
            "total_baggages": 0,
            "nonfree_baggages": 0,
            "insurance": "no",
        }
        for n in numbers
    }
    mine = {"reservation_id": "RES001"}
    bags = mine | {"total_baggages": 1, "nonfree_baggages": 0, "payment_id": "gift_card_1"}
    tasks = [
        _task("0", "You want to cancel reservation RES001.", ("cancel_reservation", mine)),
        _task("1", "You want to add a bag to reservation RES001.", ("update_reservation_baggages", bags)),
        _task("2", "You ask when reservation RES001 departs.", ("get_reservation_details", mine)),
    ]
    policy = "# Airline policy\n\nAsk for the user id first. Never cancel a trip that has been flown."
    db = {"flights": flights, "users": users, "reservations": reservations}
    return {"db.json": db, "policy.md": policy, **_task_files(tasks)}


def _retail() -> dict[str, Any]:
    prices = {"1000000001": 20.0, "1000000002": 24.5}
    variants = {item: {"item_id": item, "available": True, "price": price} for item, price in prices.items()}
    methods = {"paypal_1": {}, "credit_card_1": {}, "gift_card_1": {"balance": 10.0}}
    orders = {
        order: {
            "order_id": order,
            "user_id": "sample_user_0001",
            "status": status,
            "items": [{"product_id": "7000000001", "item_id": "1000000001", "price": 20.0}],
            "payment_history": [{"amount": 20.0, "payment_method_id": "paypal_1"}],
        }
        for order, status in (("#W1", "delivered"), ("#W2", "pending"))
    }
    user = {"user_id": "sample_user_0001", "orders": list(orders), "payment_methods": methods}
    db = {
        "products": {"7000000001": {"product_id": "7000000001", "name": "Kettle", "variants": variants}},
        "users": {"sample_user_0001": user},
        "orders": orders,
    }
    swap = {"item_ids": ["1000000001"], "new_item_ids": ["1000000002"], "payment_method_id": "gift_card_1"}
    cancel = ("cancel_pending_order", {"order_id": "#W2", "reason": "no longer needed"})
    exchange = ("exchange_delivered_order_items", {"order_id": "#W1"} | swap)
    look_up_unknown_product = ("get_product_details", {"product_id": "7000000009"})
    tasks = [
        _task("0", "You want the larger kettle for order #W1.", exchange),
        _task("1", "You want to cancel order #W2.", cancel, nl_assertions=["The agent says when the refund comes."]),
        _task("2", "You ask about toasters, then cancel #W2.", look_up_unknown_product, cancel),
    ]
    return {"db.json": db, "policy.md": "# Shop policy\n\nRefund to the original method.\n", **_task_files(tasks)}


def _telecom() -> dict[str, Any]:
    check = {"env_type": "user", "func_name": "assert_service_status", "arguments": {"expected_status": "connected"}}
    caller = {"name": "Sample Caller", "phone_number": "555-0100"}
    setup = [
        {"env_type": "user", "func_name": "turn_airplane_mode_on", "arguments": {}},
        {"env_type": "user", "func_name": "set_user_info", "arguments": caller},
    ]
    faults = {"flight_mode_on|sim_loose": "Hard", "left_out_of_base": "Easy", "flight_mode_on": "None"}
    ids = [f"[no_signal]{fault}[PERSONA:{persona}]" for fault, persona in faults.items()]
    toggle: tuple[str, dict[str, Any]] = ("toggle_airplane_mode", {})
    tasks = [
        _task(key, "Your phone shows no signal.", toggle, env_assertions=[check], reward_basis=["ENV_ASSERTION"])
        | {"initial_state": {"initialization_actions": setup}}
        for key in ids
    ]
    return {
        "db.toml": _TELECOM_DB,
        "user_db.toml": "[device]\nbattery_level = 55\n",
        "main_policy.md": "# Phone company policy\n\nIdentify the line before you change it.\n",
        "main_policy_solo.md": "# Phone company policy\n\nWork from the ticket.\n",
        "tech_support_workflow_solo.md": "# Workflow\n\n1. See whether flight mode is on.\n",
        "tech_support_manual.md": "# Manual\n\nFlight mode cuts every radio.\n",
        "tech_support_workflow.md": "# Workflow\n\n1. Ask whether flight mode is on.\n",
        **_task_files(tasks, base=[ids[2], ids[0]]),
    }


def _banking() -> dict[str, Any]:
    newcomer = {"users": {"data": {"u2": {"user_id": "u2", "email": "new@sample.invalid"}}}}
    tasks = [
        _task(f"task_00{n}", "", ("change_user_email", {"user_id": f"u{n}", "new_email": "moved@sample.invalid"}))
        | {"user_scenario": {"instructions": "You want to change your email address."}}
        | {"required_documents": ["doc_email_(general)+1"]}
        for n in (1, 2)
    ]
    tasks[1]["initial_state"] = {"initialization_data": {"agent_data": newcomer}}
    document = {"id": "doc_email_(general)+1", "title": "Email", "content": "Verify the caller, then change it."}
    return {
        "db.json": {"users": {"data": {"u1": {"user_id": "u1"}}, "notes": ""}, "accounts": {"data": {}, "notes": ""}},
        "documents/doc_email_(general)+1.json": document,
        "prompts/classic_rag.md": "{{component:header}}\n\nSearch the documents before you answer.\n",
        "prompts/components/header.md": "# Bank policy\n",
        **{f"tasks/{task['id']}.json": task for task in tasks},
        **_task_files(tasks),
    }
