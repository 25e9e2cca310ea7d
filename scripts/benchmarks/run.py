"""Runs each pair of commands in turn, several times, and prints the medians and their ratios."""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PYTHON = shlex.quote(sys.executable)
BUILD = "benchpin build eva_airline tau2_airline tau2_retail tau2_telecom"
BASELINE = f"{PYTHON} {shlex.quote(str(HERE / 'baseline.py'))} data/upstream ../baseline"
COLD = 'rm -rf data dvc.lock .dvc/cache .dvc/tmp "$BENCHPIN_CACHE"'


class Job(NamedTuple):
    folder: str
    command: str
    before: str = ""
    """Not timed."""


class Pair(NamedTuple):
    work: str
    ours: Job
    theirs: Job
    time_target: float
    memory_target: float | None = None


PAIRS = {
    "build": Pair(
        "`build` of the four NeMo domains, against the baseline script",
        Job("real", BUILD, "rm -rf data/receipts/{tau2*,eva_airline*} data/fixtures/{tau2*,eva_airline}"),
        Job("real", BASELINE, "rm -rf ../baseline"),
        0.75,
        0.7,
    ),
    "noop": Pair(
        "`dvc repro` with nothing to do, against the empty graph",
        Job("real", "dvc repro"),
        Job("empty", "dvc repro"),
        1.3,
    ),
    "cold": Pair(
        "`dvc repro` from empty caches, against the empty graph, forced",
        Job("real", "dvc repro", COLD),
        Job("empty", "dvc repro --force"),
        4,
    ),
    "help": Pair(
        "`benchpin --help`, against `import click`",
        Job("real", "benchpin --help"),
        Job("real", f"{PYTHON} -c 'import click'"),
        2,
    ),
    "verify": Pair(
        "`verify` of the tarball, against the baseline script",
        Job("real", "benchpin verify data/dist/*.tar.gz"),
        Job("real", BASELINE, "rm -rf ../baseline"),
        2,
    ),
    "scale": Pair(
        "`build` of ten times the tasks and rows, against the usual size",
        Job("large", BUILD),
        Job("real", BUILD),
        12,
        10,
    ),
}


def measure(job: Job, scratch: Path) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    folder = scratch / job.folder
    if job.before:
        subprocess.run(["bash", "-c", job.before], cwd=folder, check=True)
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(["bash", "-c", job.command], cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        if status:
            log.seek(0)
            sys.exit(f"`{job.command}` failed:\n{log.read().decode()[-2000:]}")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def prepare(scratch: Path, pins: list[str], chosen: list[str]) -> None:
    commands = [
        "benchpin init real",
        "cd real",
        *(f"benchpin pin {pin.replace('=', ' ')}" for pin in pins),
        "dvc repro",
    ]
    if {"noop", "cold"} & set(chosen):
        commands += ["cd ..", "benchpin init empty", f"{PYTHON} {shlex.quote(str(HERE / 'empty_graph.py'))} empty"]
        commands += ["cd empty", "dvc repro"]
    if "scale" in chosen:
        commands += ["cd ..", f"{PYTHON} {shlex.quote(str(HERE / 'enlarge.py'))} real large"]
    measure(Job("", " && ".join(commands)), scratch)


def row(work: str, unit: str, ours: float, theirs: float, target: float) -> str:
    verdict, digits = "met" if ours / theirs <= target else "missed", 2 if unit == "s" else 0
    figures = f"{ours:.{digits}f} {unit} | {theirs:.{digits}f} {unit} | {ours / theirs:.2f}x"
    return f"| {work} | {figures} | {target}x, {verdict} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", action="append", choices=PAIRS, help="may repeat")
    parser.add_argument("--pin", action="append", default=[], metavar="SOURCE=REF", help="a pin to move first")
    options = parser.parse_args()
    if not os.environ.get("BENCHPIN_MIRROR"):
        parser.error("set BENCHPIN_MIRROR, so that the network is not what is measured")
    with tempfile.TemporaryDirectory() as folder:
        scratch, chosen = Path(folder), options.only or list(PAIRS)
        os.environ |= {"BENCHPIN_CACHE": f"{folder}/cache", "DVC_SITE_CACHE_DIR": f"{folder}/dvc"}
        prepare(scratch, options.pin, chosen)
        print("| Work | benchpin | Compared with | Ratio | Target |\n| --- | --- | --- | --- | --- |")
        for pair in (PAIRS[name] for name in chosen):
            runs = [(*measure(pair.ours, scratch), *measure(pair.theirs, scratch)) for _ in range(options.runs)]
            our_time, our_memory, their_time, their_memory = map(statistics.median, zip(*runs, strict=True))
            print(row(pair.work, "s", our_time, their_time, pair.time_target), flush=True)
            if pair.memory_target:
                print(row("The same, peak memory", "MB", our_memory, their_memory, pair.memory_target), flush=True)


if __name__ == "__main__":
    main()
