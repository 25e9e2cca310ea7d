"""Makes three small help desks in EVA's layouts: in git, on the hub, and with tokens for languages."""

import json
from collections.abc import Iterable
from typing import Any

from benchpin.readers.json_format import write_json, write_json_lines

_IDS = {"airline": ["1.1.2", "1.1.3", "2.1.1"], "itsm": ["1", "2", "10"], "medical_hr": ["1.1", "11", "A1"]}
_CONFIGS = {"itsm": "itsm", "medical": "medical_hr"}
_PERSONA = "You are calm, and you answer in short sentences."
_NAMES = {
    "en": {"first_name": "Sample", "last_name": "Caller"},
    "fr-CA": {"first_name": "Témoin", "last_name": "Exemple"},
    "ko": {"first_name": "견본", "last_name": "고객"},
}
_OPENINGS = {"en": "Hello, I need help.", "fr-CA": "Bonjour, j'ai besoin d'aide.", "ko": "안녕하세요, 도와주세요."}
_AGENT = """\
id: agent_{name}
role: You answer the {name} line.
description: Handles the sample's {name} calls.
instructions: |
  Check who is calling.{spaces}
  Then settle the request, and read the result back.
tools:
  - name: settle_request
    tool_type: write
    required_parameters:
      - {{name: days, type: string, enum: ["30", "60"]}}
"""
_CALLER = (
    "{user_persona}\nIt is {current_date_time}. {high_level_user_goal}\nBegin with: {starting_utterance}\n"
    "You know: {information_required}\nYou need: {must_have_criteria}\nYou would like: {nice_to_have_criteria}\n"
    "Bargain so: {negotiation_behavior}\nHang up only when: {resolution_condition}\n"
    "Give up when: {failure_condition}\n{escalation_behavior}\nAlso: {edge_cases}\n"
)
_TEMPLATES = {
    "agent": {
        "system_prompt": "It is {datetime}. {agent_personality}\n{agent_instructions}\nYou read a transcript.\n"
    },
    "realtime_agent": {"system_prompt": "It is {datetime}. {agent_personality}\n{agent_instructions}\nYou listen.\n"},
    "user_simulator": {f"system_prompt_{name}": _CALLER for name in _IDS},
}
_CONFIG_FILES = {
    "configs/user_behaviors.yaml": f"default: {_PERSONA}\n".encode(),
    "configs/prompts/simulation.yaml": write_json(_TEMPLATES),
}


def git_files(names: Iterable[str]) -> dict[str, bytes]:
    files = dict(_CONFIG_FILES)
    for name in names:
        cases = _in_english(name)
        files[f"data/{name}_dataset.jsonl"] = write_json_lines(record for record, _ in cases)
        files |= _agent_and_seeds(name, cases)
    return files


def hub_files() -> dict[str, bytes]:
    configs = [
        {"config_name": config, "data_files": [{"split": "test", "path": f"data/{config}.jsonl"}]}
        for config in _CONFIGS
    ]
    files = {"README.md": f"---\nlicense: mit\nconfigs: {json.dumps(configs)}\n---\n\nA sample.\n".encode()}
    for config, name in _CONFIGS.items():
        rows = [record | {"initial_scenario_database": db} for record, db in _in_english(name)]
        for row in rows:
            del row["user_config"]["user_persona"]
        files[f"data/{config}.jsonl"] = write_json_lines(rows)
    return files


def multilingual_files() -> dict[str, bytes]:
    alias = {"name": "North Office", "base": ["north"], "translations": {"fr-CA": ["bureau nord", "north"]}}
    files = dict(_CONFIG_FILES)
    for name, ids in _IDS.items():
        cases = [_case(name, key) for key in ids]
        for record, _ in cases:
            del record["user_goal"]["starting_utterance"]
            record["starting_utterances"] = _OPENINGS
            record["culture_overrides"] = _NAMES
            record["romanized_culture_overrides"] = {"ko": {"first_name": "Gyeonbon", "last_name": "Gogaek"}}
        files[f"data/{name}_aliases/north.json"] = write_json(alias)
        files[f"data/{name}_dataset.json"] = write_json([record for record, _ in cases])
        files |= _agent_and_seeds(name, cases)
    return files


def _agent_and_seeds(name: str, cases: list[Any]) -> dict[str, bytes]:
    agent = {f"configs/agents/{name}_agent.yaml": _AGENT.format(name=name, spaces="  ").encode()}
    return agent | {f"data/{name}_scenarios/{record['id']}.json": write_json(db) for record, db in cases}


def _in_english(name: str) -> list[Any]:
    text = json.dumps([_case(name, key) for key in _IDS[name]])
    names = {"FIRST_NAME": "Sample", "LAST_NAME": "Caller", "FIRST_NAME_ROMANIZED": "sample"}
    for token, meaning in (names | {"LOC:North Office": "North Office"}).items():
        text = text.replace(f"<{token}>", meaning)
    return list(json.loads(text))


def _case(name: str, key: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns a record and its seed DB. The date and the fee are values that a plain `load_dataset` would change."""
    code = f"ZK{key.replace('.', '')}Q7"
    person = {"last_name": "<LAST_NAME>", "email": "<FIRST_NAME_ROMANIZED>@sample.invalid"}
    if name == "airline":
        table = "reservations"
        id_field = "confirmation_number"
        details: dict[str, Any] = {"passengers": [person]}
    else:
        table = "employees"
        id_field = "employee_id"
        details = person | {"phone_last_four": "0100"}

    def db(status: str) -> dict[str, Any]:
        entry = {id_field: code, **details, "request": status, "fee": 0.3}
        return {"_current_date": "2026-03-10", table: {code: entry}, "sites": [{"name": "North Office"}]}

    goal = {
        "high_level_user_goal": f"You want your open {name} request settled today. You can go to <LOC:North Office>.",
        "starting_utterance": _OPENINGS["en"],
        "decision_tree": {
            "must_have_criteria": ["The request is settled on this call."],
            "nice_to_have_criteria": ["There is no fee."],
            "negotiation_behavior": ["If there is a fee, ask once to have it waived.", "Then accept it."],
            "resolution_condition": "The agent has read the result back.",
            "failure_condition": "The agent says twice that it cannot be done.",
            "escalation_behavior": "Do not ask for a supervisor.",
            "edge_cases": ["If you are offered anything else, decline."],
        },
        "information_required": {id_field: code, "last_name": "<LAST_NAME>", "phone_last_four": "0100"},
    }
    record = {
        "id": key,
        "current_date_time": "2026-03-10 09:15 EST",
        "user_goal": goal,
        "user_config": {"name": "<FIRST_NAME> <LAST_NAME>", "user_persona": _PERSONA},
        "scenario_context": {"intents": [{"intent": "Settle the request of <FIRST_NAME>", "satisfiable": True}]},
        "ground_truth": {"expected_scenario_db": db("settled") | {"session": {id_field: code}}},
    }
    return record, db("open")
