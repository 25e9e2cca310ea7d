"""Runs each pair of commands in turn, several times, and prints the medians and their ratios."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scripts.benchmarks.pairs import PAIRS, STAGES, Job, script


def measure(job: Job, scratch: Path) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    folder = scratch / job.workspace
    if job.before:
        subprocess.run(["bash", "-c", job.before], cwd=folder, check=True)
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(["bash", "-c", job.command], cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = status
        log.seek(0)
        printed = log.read().decode()
    if status:
        sys.exit(f"`{job.command}` failed:\n{printed[-2000:]}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return float(printed) if job.times_itself else seconds, peak_bytes / 1e6


def prepare(workspace: str, scratch: Path, pins: list[str]) -> None:
    if workspace == "real":
        commands = ["benchpin init real", "cd real", *(f"benchpin pin {pin.replace('=', ' ')}" for pin in pins)]
        commands.append("dvc repro")
    elif workspace == "large":
        prepare("real", scratch, pins)
        commands = [f"{script('enlarge')} real large"]
    elif workspace == "empty":
        commands = ["benchpin init empty", f"{script('empty_graph')} empty", "cd empty", "dvc repro"]
    else:
        commands = [f"{script('many_records')} {workspace}", f"cd {workspace}"]
        commands += [f"benchpin {stage}" for stage in STAGES]
    if not (scratch / workspace).exists():
        measure(Job("", " && ".join(commands)), scratch)


def row(work: str, unit: str, ours: float, theirs: float, target: float | None) -> str:
    if unit == "s" and theirs < 0.1:
        unit = "ms"
        ours = 1000 * ours
        theirs = 1000 * theirs
    ratio = ours / theirs
    verdict = f"{target}x, {'met' if ratio <= target else 'missed'}" if target else ""
    return f"| {work} | {ours:.3g} {unit} | {theirs:.3g} {unit} | {ratio:.2f}x | {verdict} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", action="append", choices=PAIRS, help="may repeat")
    parser.add_argument("--pin", action="append", default=[], metavar="SOURCE=REF", help="a pin to move first")
    options = parser.parse_args()
    if not os.environ.get("BENCHPIN_MIRROR"):
        parser.error("set BENCHPIN_MIRROR, so that the network is not what is measured")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        chosen = options.only or list(PAIRS)
        if "score" in chosen and not os.environ.get("BENCHPIN_TEST_RUNS"):
            chosen.remove("score")
            print("note: the rows of `score` need the runs in BENCHPIN_TEST_RUNS", file=sys.stderr)
        os.environ |= {"BENCHPIN_CACHE": f"{folder}/cache", "DVC_SITE_CACHE_DIR": f"{folder}/dvc"}
        print("| Work | benchpin | Compared with | Ratio | Target |\n| --- | --- | --- | --- | --- |")
        for pair in (pair for name in chosen for pair in PAIRS[name]):
            for job in (pair.ours, pair.theirs):
                prepare(job.workspace, scratch, options.pin)
            runs = [(*measure(pair.ours, scratch), *measure(pair.theirs, scratch)) for _ in range(options.runs)]
            our_time, our_memory, their_time, their_memory = map(statistics.median, zip(*runs, strict=True))
            if pair.time_target or not pair.memory_target:
                print(row(pair.work, "s", our_time, their_time, pair.time_target), flush=True)
            if pair.memory_target:
                work = f"{'The same' if pair.time_target else pair.work}: peak memory"
                print(row(work, "MB", our_memory, their_memory, pair.memory_target), flush=True)


if __name__ == "__main__":
    main()
