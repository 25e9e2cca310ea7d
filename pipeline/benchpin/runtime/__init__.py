"""Scenarios and databases of a benchpin release. Standard library only; nothing is opened on import."""

from .catalog import get_scenario, list_domains, list_scenarios
from .databases import load_db_artifact, resolve_shared_state
from .hashing import get_dict_hash
from .prompts import VOICE_ALPHANUMERIC_RULE, Actions, Persona, Resources, Task
from .scenario import EvaScenario, KnownIssue, Scenario, Tau2Scenario
from .store import FixtureError, UnknownNameError, get_eval_data_root

__all__ = [
    "VOICE_ALPHANUMERIC_RULE",
    "Actions",
    "EvaScenario",
    "FixtureError",
    "KnownIssue",
    "Persona",
    "Resources",
    "Scenario",
    "Task",
    "Tau2Scenario",
    "UnknownNameError",
    "get_dict_hash",
    "get_eval_data_root",
    "get_scenario",
    "list_domains",
    "list_scenarios",
    "load_db_artifact",
    "resolve_shared_state",
]
