"""The sample's tau2 domains as plain folders, each with one task of a test's own."""

import json

from benchpin.families.tau2 import sample as tau2

from support.workspace import TAU2, benchpin

ADDRESS = {"address1": "4 Kiln Lane", "city": "Relay", "state": "OR", "zip": "97001"}
SHOPPERS = {
    "sample_user_0001": {"name": {"first_name": "Ora", "last_name": "Quill"}, "email": "ora@sample.invalid"},
    "sample_user_0002": {"name": {"first_name": "Bo", "last_name": "Reed"}, "email": "bo@sample.invalid"},
}
SAVER = {
    "user_id": "u1",
    "name": "Ora Quill",
    "address": "4 Kiln Lane, Relay, OR 97001",
    "email": "ora@sample.invalid",
    "phone_number": "503-555-0100",
    "date_of_birth": "04/01/1990",
}


def db_of(variant):
    if variant == "telecom":
        caller = {"customer_id": "C1", "full_name": "Ora Quill", "date_of_birth": "1990-04-01", "line_ids": ["L1"]}
        lines = [{"line_id": "L1", "phone_number": "503-555-0100"}]
        return {"customers": [caller | {"phone_number": "503-555-0100"}], "lines": lines}
    if variant == "banking":
        return {"users": {"data": {"u1": SAVER}}, "accounts": {"data": {}}}
    db = json.loads(tau2.files()[f"{TAU2}/{variant}/db.json"])
    if variant == "retail":
        for key, facts in SHOPPERS.items():
            empty = {"user_id": key, "orders": [], "payment_methods": {}}
            db["users"][key] = db["users"].get(key, empty) | facts | {"address": ADDRESS}
    return db


def task(script, *calls, **criteria):
    gold = [{"name": name, "arguments": given} for name, given in calls]
    scoring = {"actions": gold, "reward_basis": ["DB"], **criteria}
    return {"id": "t", "user_scenario": {"instructions": script}, "evaluation_criteria": scoring}


def write_domain(folder, db, *tasks):
    folder.mkdir(parents=True)
    (folder / "db.json").write_text(json.dumps(db))
    (folder / "tasks.json").write_text(json.dumps(tasks))
    (folder / "policy.md").write_text("Be fair.")
    return folder.parent


def audited(root):
    return benchpin("audit", root, "--json", cwd=root.parent, code=None).json
