"""Defines EVA-Bench's scenarios."""

from collections.abc import Iterator
from typing import Any

from ...prompts import first_turn
from ...scenario import Scenario
from ...scoring import Check, Run, unlike_the_seed
from .hashing import get_dict_hash
from .scoring import checks, undecided
from .tools import tool_schema

__all__ = ["EvaScenario", "get_dict_hash"]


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

    def _checks(self, run: Run) -> Iterator[Check]:
        expected = self.expected_scenario_db
        if run.db is None:
            return undecided("it needs `db`, the final DB")
        kept = {name: table for name, table in self._seed().items() if name != "session" and expected.get(name)}
        doubt = unlike_the_seed("db", run.db, kept)
        return undecided(doubt) if doubt else checks(expected, run.db)
