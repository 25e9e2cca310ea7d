"""What is measured: each command, what it is compared with, and the target for their ratio."""

import shlex
import sys
from pathlib import Path
from typing import NamedTuple

PYTHON = shlex.quote(sys.executable)
STAGES = ("pull", "build", "audit", "scaffold", "document", "report", "publish")


def script(name: str) -> str:
    return f"{PYTHON} {shlex.quote(str(Path(__file__).resolve().with_name(f'{name}.py')))}"


class Job(NamedTuple):
    workspace: str
    command: str
    before: str = ""
    """Not timed."""
    times_itself: bool = False


class Pair(NamedTuple):
    work: str
    ours: Job
    theirs: Job
    time_target: float | None = None
    memory_target: float | None = None
    """A pair that has only this target gets no row for its time."""


def _calls(workspace: str, arguments: str) -> Job:
    return Job(workspace, f"EVAL_DATA_ROOT=data/fixtures {script('calls')} {arguments}", times_itself=True)


_BUILD = "benchpin build eva_airline tau2_airline tau2_retail tau2_telecom"
_BASELINE = Job("real", f"{script('baseline')} data/upstream ../baseline", "rm -rf ../baseline")
_VERIFY = "benchpin verify data/dist/*.tar.gz"
_COLD = 'rm -rf data dvc.lock .dvc/cache .dvc/tmp "$BENCHPIN_CACHE"'
_HOLD = "import json; held = [json.loads(line) for line in open('data/upstream/many/records.jsonl')]"
_AT_SCALE = {**{stage: f"benchpin {stage}" for stage in STAGES}, "verify": _VERIFY}

PAIRS = {
    "force": [
        Pair(
            "`dvc repro --force` with the downloads cached, against the baseline script",
            Job("real", "dvc repro --force"),
            _BASELINE,
            8,
        )
    ],
    "noop": [
        Pair(
            "`dvc repro` with nothing to do, against the empty graph",
            Job("real", "dvc repro"),
            Job("empty", "dvc repro"),
            1.1,
        )
    ],
    "build": [
        Pair(
            "`build` of the four NeMo domains, against the baseline script",
            Job("real", _BUILD, "rm -rf data/receipts/{tau2*,eva_airline*} data/fixtures/{tau2*,eva_airline}"),
            _BASELINE,
            0.65,
            0.6,
        )
    ],
    "verify": [Pair("`verify` with the sources, against the baseline script", Job("real", _VERIFY), _BASELINE, 2)],
    "cold": [
        Pair(
            "`dvc repro` from empty caches, against the empty graph, forced",
            Job("real", "dvc repro", _COLD),
            Job("empty", "dvc repro --force"),
        )
    ],
    "help": [
        Pair(
            "`benchpin --help`, against `import click`",
            Job("real", "benchpin --help"),
            Job("real", f"{PYTHON} -c 'import click'"),
            2,
        )
    ],
    "scale": [
        Pair(
            "`build` of ten times the tasks and rows, against the usual size",
            Job("large", _BUILD),
            Job("real", _BUILD),
            12,
            10,
        )
    ],
    "score": [
        Pair(
            f"`score` of one {domain} run, against `load_db_artifact`",
            _calls("real", f"score tau2_{domain}"),
            _calls("real", f"load tau2_{domain}"),
            0.1,
        )
        for domain in ("airline", "retail")
    ],
    "report": [
        Pair(
            "`report` of 10,000 calls, against 2,500",
            Job("calls-10000", "benchpin report"),
            Job("calls-2500", "benchpin report"),
            4.5,
        )
    ],
    "scenario": [
        Pair(
            "`get_scenario` and its prompts among 100,000, against 1,000",
            _calls("calls-100000", "scenario"),
            _calls("calls-1000", "scenario"),
            2,
        )
    ],
    "stages": [
        Pair(
            f"`{name}` of 100,000 calls, against 10,000", Job("calls-100000", command), Job("calls-10000", command), 12
        )
        for name, command in _AT_SCALE.items()
    ],
    "memory": [
        Pair(
            f"The largest stage at 100,000 {kind}, against a process that holds them parsed",
            Job(f"{kind}-100000", " && ".join(_AT_SCALE[stage] for stage in STAGES)),
            Job(f"{kind}-100000", f"{PYTHON} -c {shlex.quote(_HOLD)}"),
            memory_target=4,
        )
        for kind in ("questions", "calls")
    ],
}
