"""Prints the mean seconds of one call of the runtime, on the data root in EVAL_DATA_ROOT.

usage: calls.py scenario | load DOMAIN | score DOMAIN
"""

import gzip
import json
import os
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchpin.runtime import get_scenario, list_scenarios, load_db_artifact


def render(name: str) -> tuple[str, str]:
    scenario = get_scenario(name)
    return scenario.get_user_prompt(), scenario.get_agent_prompt()


def scorings(domain: str) -> list[Callable[[], object]]:
    """Of the runs in BENCHPIN_TEST_RUNS."""
    with gzip.open(Path(os.environ["BENCHPIN_TEST_RUNS"], "tau2-runs.jsonl.gz")) as lines:
        runs = [run for run in map(json.loads, lines) if f"tau2_{run['domain']}" == domain]
    return [partial(get_scenario(f"{domain}__{run['task']}").score, run["tool_calls"], run["said"]) for run in runs]


calls: list[Callable[[], object]]
if sys.argv[1] == "scenario":
    calls = [partial(render, name) for name in random.Random(0).choices(list_scenarios(), k=5000)]
elif sys.argv[1] == "load":
    calls = [partial(load_db_artifact, f"{sys.argv[2]}/db")] * 10
else:
    calls = scorings(sys.argv[2])

calls[0]()  # The first call reads the files.
started = time.perf_counter()
for call in calls:
    call()
print((time.perf_counter() - started) / len(calls))
