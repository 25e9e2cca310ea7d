"""Times each function of an installed wheel, in a process of its own. Prints its name, seconds and peak memory.

usage: functions.py DOMAIN
"""

import importlib
import json
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

fixtures: Any = importlib.import_module("eval_fixtures")
domain = sys.argv[1]


def seeded(scenario: Any) -> Any:
    state: dict[str, Any] = {}
    scenario.setup_shared_state(state, "agent")
    return fixtures.resolve_shared_state(state)


def attributes(scenario: Any) -> list[Any]:
    return [getattr(scenario, name) for name in dir(scenario) if not name.startswith("_")]


# Each runs first in its process, and so pays for all that it reads.
FIRST: dict[str, Callable[[str], object]] = {
    "list_domains": lambda _: fixtures.list_domains(),
    "list_scenarios": lambda _: fixtures.list_scenarios(domain, sound=True),
    "get_scenario": fixtures.get_scenario,
    "get_scenario and both prompts": lambda name: prompts(fixtures.get_scenario(name)),
    "import of a class": lambda _: importlib.import_module(f"eval_fixtures.scenarios.{domain}.group_0x"),
    "load_data of the index": lambda _: fixtures.load_data(f"{domain}/index.json"),
}
if domain.startswith("tau2"):
    FIRST["load_db_artifact"] = lambda _: fixtures.load_db_artifact(f"{domain}/db")
    FIRST["get_tau2_hash of that DB"] = lambda _: fixtures.get_tau2_hash(fixtures.load_db_artifact(f"{domain}/db"))
    FIRST["get_dict_hash of that DB"] = lambda _: fixtures.get_dict_hash(fixtures.load_db_artifact(f"{domain}/db"))


def prompts(scenario: Any) -> list[str]:
    return [scenario.get_user_prompt(), scenario.get_agent_prompt()]


# These are the mean over up to 100 scenarios, after one has read the files.
LATER: dict[str, Callable[[Any], object]] = {
    "get_scenario": lambda scenario: fixtures.get_scenario(scenario.name),
    "both prompts": prompts,
    "every attribute": attributes,
    "setup_shared_state and resolve_shared_state": seeded,
    "score": lambda scenario: scenario.score(getattr(scenario, "gold_actions", []), []),
}


def scenario_names() -> list[str]:
    names: list[str] = fixtures.list_scenarios(domain)
    return names[:: len(names) // 100 + 1]


def measure(function: str, is_first: bool, names: list[str]) -> tuple[float, int]:  # noqa: FBT001
    work = FIRST[function] if is_first else LATER[function]
    arguments = names[-1:] if is_first else list(map(fixtures.get_scenario, names))
    if not is_first:
        work(arguments[0])
    started = time.perf_counter()
    for argument in arguments:
        work(argument)
    return (time.perf_counter() - started) / len(arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        names = pool.apply(scenario_names)
        rows = {f"first call: {name}": pool.apply(measure, (name, True, names)) for name in FIRST}
        rows |= {f"later calls: {name}": pool.apply(measure, (name, False, names)) for name in LATER}
    print(json.dumps(rows))
