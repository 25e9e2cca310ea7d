"""Loads and scores a benchpin release's scenarios. It needs only the standard library, and opens nothing on import."""

from .benchmarks.eva import EvaScenario, get_dict_hash
from .benchmarks.tau2 import Tau2Scenario, get_tau2_hash
from .catalog import get_scenario, list_domains, list_scenarios
from .errors import FixtureError, UnknownNameError
from .listing import KnownIssue, Patch
from .loading import load_data, load_db_artifact, resolve_shared_state
from .prompts import VOICE_ALPHANUMERIC_RULE, Actions, Persona, Resources, Task
from .scenario import Scenario
from .scoring import Check, Score
from .store import get_eval_data_root

__all__ = [
    "VOICE_ALPHANUMERIC_RULE",
    "Actions",
    "Check",
    "EvaScenario",
    "FixtureError",
    "KnownIssue",
    "Patch",
    "Persona",
    "Resources",
    "Scenario",
    "Score",
    "Task",
    "Tau2Scenario",
    "UnknownNameError",
    "get_dict_hash",
    "get_eval_data_root",
    "get_scenario",
    "get_tau2_hash",
    "list_domains",
    "list_scenarios",
    "load_data",
    "load_db_artifact",
    "resolve_shared_state",
]
