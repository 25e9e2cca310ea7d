"""Holds a package for each benchmark whose scoring is known. A domain's index names its scenarios' class."""

from typing import Any

from ..scenario import Scenario
from .eva import EvaScenario
from .tau2 import Tau2Scenario

_CLASSES = {cls.__name__: cls for cls in (Scenario, EvaScenario, Tau2Scenario)}
_IN_FORMAT_1 = {"eva": "EvaScenario", "tau2": "Tau2Scenario"}


def scenario_class(index: dict[str, Any]) -> type[Scenario]:
    return _CLASSES.get(index.get("scenario_class") or _IN_FORMAT_1.get(index["family"], ""), Scenario)
