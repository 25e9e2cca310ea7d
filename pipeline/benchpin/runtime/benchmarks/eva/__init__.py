"""Defines EVA-Bench's scenarios."""

import hashlib
import json
from collections.abc import Iterator
from string import Formatter
from typing import Any

from ... import logs
from ...places import ABSENT, changes
from ...prompts import first_turn
from ...scenario import Scenario
from ...scoring import Check, Run, db_check, unlike_the_seed

VERSION = 2
"""Raise it with any change to EVA's verdicts."""
__all__ = ["EvaScenario", "get_dict_hash"]

_DECISIONS = (
    *("must_have_criteria", "nice_to_have_criteria", "negotiation_behavior", "resolution_condition"),
    *("failure_condition", "escalation_behavior", "edge_cases"),
)
FIELDS = {
    "user": {
        "current_date_time": "current_date_time",
        **{key: f"user_goal.{key}" for key in ("high_level_user_goal", "starting_utterance", "information_required")},
        **{key: f"user_goal.decision_tree.{key}" for key in _DECISIONS},
    },
    "agent": {"datetime": "current_date_time"},
}
"""For each field of EVA's templates that differs by task, its place in the record."""


class EvaScenario(Scenario):
    """Represents a scenario of EVA-Bench. Its `score` needs `db`, the final DB."""

    @property
    def current_date(self) -> str:
        """Returns the day of the call, as `YYYY-MM-DD`."""
        return str(self._store.load_db(self._path(self._entry["seeds"]["agent"]["file"]))["_current_date"])

    @property
    def expected_scenario_db(self) -> dict[str, Any]:
        """Returns the DB as a correct agent leaves it."""
        return dict(self._field("ground_truth.expected_scenario_db"))

    @property
    def tools(self) -> list[dict[str, Any]]:
        """Returns the tool specifications of the agent's YAML."""
        return list(self.agent_resources.tools.values())

    @property
    def tool_schemas(self) -> list[dict[str, Any]]:
        """Returns the tools as EVA offers them to a model: `{"type": "function", "function": {...}}`."""
        return [tool_schema(tool) for tool in self.tools]

    @property
    def input(self) -> Any:
        """Returns the record's `user_goal`."""
        return self._field("user_goal")

    @property
    def messages(self) -> list[dict[str, Any]]:
        """Returns the caller's opening words, as a chat message."""
        return first_turn(self._field("user_goal.starting_utterance"))

    @property
    def expected(self) -> Any:
        """Returns the same as `expected_scenario_db`."""
        return self.expected_scenario_db

    def _filled(self, side: str, template: str) -> str:
        values = self._listing.prompts["values"] | {name: self._field(path) for name, path in FIELDS[side].items()}
        return filled(template, values)

    def _checks(self, run: Run) -> Iterator[Check]:
        expected = self.expected_scenario_db
        if run.db is None:
            return undecided("it needs `db`, the final DB")
        kept = {name: table for name, table in self._seed().items() if name != "session" and expected.get(name)}
        doubt = unlike_the_seed("db", run.db, kept)
        return undecided(doubt) if doubt else checks(expected, run.db)

    def _versions(self) -> dict[str, int]:
        return super()._versions() | {"logs": logs.VERSION, "eva": VERSION}


def filled(template: str, values: dict[str, Any]) -> str:
    """Fills a template as EVA does. A field is only ever a key of `values`, while `str.format` reads attributes."""
    pieces = []
    for text, field, _, _ in Formatter().parse(template):
        value = None if field is None else values[field]
        pieces += [text, "" if value is None else str(value)]
    return "".join(pieces)


JSON_TYPES = {
    "list": "array",
    "dict": "object",
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
}
GROUPS = ("required_parameters", "optional_parameters")
_SCHEMA_KEYWORDS = ("description", "enum", "items", "properties", "additionalProperties")


def tool_schema(tool: dict[str, Any]) -> dict[str, Any]:
    required, optional = (
        [{"name": each} if isinstance(each, str) else each for each in tool.get(group) or []] for group in GROUPS
    )
    return {
        "type": "function",
        "function": {
            "name": tool["name"].partition(".")[0].lower().replace(" ", "_"),
            "description": f"{tool['name']}: {tool.get('description') or ''}",
            "parameters": {
                "type": "object",
                "properties": {parameter["name"]: property_schema(parameter) for parameter in (*required, *optional)},
                "required": [parameter["name"] for parameter in required],
            },
        },
    }


def property_schema(parameter: dict[str, Any]) -> dict[str, Any]:
    kind = parameter.get("type") or "string"
    schema = {"type": JSON_TYPES.get(str(kind), kind)}
    schema |= {key: parameter[key] for key in _SCHEMA_KEYWORDS if parameter.get(key) is not None}
    if schema["type"] == "array":
        schema.setdefault("items", {"type": "object"})
    return schema


def undecided(reason: str) -> Iterator[Check]:
    return (Check(name, None, reason) for name in ("SESSION", "DB"))


def checks(expected: dict[str, Any], db: dict[str, Any]) -> Iterator[Check]:
    wanted = _session(expected)
    found = _session(db)
    wrong = (key for key, value in wanted.items() if _lowercased(value) != _lowercased(found.get(key)))
    yield db_check("SESSION", ((("session", key), wanted[key], found.get(key, ABSENT)) for key in wrong))
    # The hash decides. Unlike a comparison of values, it takes a date object to equal its text.
    if get_dict_hash(db) == get_dict_hash(expected):
        yield Check("DB", True, "it has the expected hash")
    else:
        described = db_check("DB", changes(as_hashed(expected), as_hashed(db), into_lists=True))
        yield Check("DB", False, "it has another hash" if described.verdict else described.reason)


def _session(db: dict[str, Any]) -> dict[str, Any]:
    return db["session"] if isinstance(db.get("session"), dict) else {}


def _lowercased(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


_UNORDERED_LISTS = frozenset(
    {"standby_list", "notifications", "bookings", "system_accounts", "group_memberships", "asset_recoveries"}
)


def get_dict_hash(value: dict[str, Any]) -> str:
    """Returns EVA's and NeMo's hex SHA-256 of a DB. It ignores key order, the top `session`, and `1.0` for `1`."""
    text = json.dumps(as_hashed(value), sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(text.encode()).hexdigest()


def as_hashed(db: dict[str, Any]) -> dict[str, Any]:
    return {key: _normalized(table, key) for key, table in db.items() if key != "session"}


def _normalized(value: Any, key: object = None) -> Any:
    if isinstance(value, dict):
        return {name: _normalized(item, name) for name, item in value.items()}
    if isinstance(value, list):
        items = [_normalized(item) for item in value]
        if key in _UNORDERED_LISTS:
            items.sort(key=lambda item: json.dumps(item, sort_keys=True, default=str))
        return items
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, str) and value.strip().lower() in ("none", "null"):
        return None
    return value
