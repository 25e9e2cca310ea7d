"""Holds a package for each benchmark whose scoring is known. A domain's index names its scenarios' class."""

from typing import Any

from ..earlier import SCENARIO_CLASSES
from ..scenario import Scenario
from .eva import EvaScenario
from .tau2 import Tau2Scenario

_CLASSES = {cls.__name__: cls for cls in (Scenario, EvaScenario, Tau2Scenario)}


def scenario_class(index: dict[str, Any]) -> type[Scenario]:
    return _CLASSES.get(index.get("scenario_class") or SCENARIO_CLASSES.get(index["family"], ""), Scenario)
