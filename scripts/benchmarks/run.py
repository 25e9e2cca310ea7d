"""Takes a workspace through every command, at each size, and prints the times, the memory and their ratios."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from scripts.benchmarks.journeys import JOURNEYS, Journey

YARDSTICK = "The yardstick"
_RSS_PER_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""
    ratio: float = 1
    """To the time of the yardstick."""


def run(command: str, home: Path) -> tuple[Cost, bytes]:
    """Returns what a command cost, and what it printed."""
    environment = os.environ | {"BENCHPIN_CACHE": f"{home}/cache", "DVC_SITE_CACHE_DIR": f"{home}/dvc"}
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(["bash", "-c", command], cwd=home / "ws", env=environment, stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        log.seek(0)
        printed = log.read()
    if process.returncode:
        sys.exit(f"`{command}` failed in {home / 'ws'}:\n{printed[-2000:].decode(errors='replace')}")
    return Cost(seconds, usage.ru_maxrss / _RSS_PER_MB), printed


def travel(journey: Journey, size: int, home: Path) -> Iterator[tuple[str, Cost]]:
    """A shared machine changes its speed, so a step with a target is compared with the yardstick on both sides."""
    (home / "ws").mkdir(parents=True)
    yardsticks: list[Cost] = []

    def measure_the_yardstick() -> None:
        shutil.rmtree(home / "yardstick", ignore_errors=True)
        yardsticks.append(run(journey.yardstick, home)[0])

    for step in journey.steps(size):
        if step.target or (step.name and not yardsticks):
            measure_the_yardstick()
        cost, printed = run(step.command, home)
        if step.target:
            measure_the_yardstick()
        costs = {step.name: cost} if step.name else {}
        if step.prints_its_rows:
            rows = json.loads(printed).items()
            costs = {f"{step.name}, {name}": Cost(seconds, rss / _RSS_PER_MB) for name, (seconds, rss) in rows}
        for name, each in costs.items():
            yield name, each._replace(ratio=each.seconds / median(near.seconds for near in yardsticks[-2:]))
    yield from ((YARDSTICK, cost) for cost in yardsticks)


def measure(journey: Journey, size: int, runs: int, keep: Path | None) -> dict[str, Cost]:
    costs = defaultdict(list)
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            home = Path(tempfile.mkdtemp(prefix=f"{size}-", dir=keep or folder))
            for name, cost in travel(journey, size, home):
                costs[name].append(cost)
                if sys.stderr.isatty() or keep:
                    print(f"{size:,}: {name}: {_shown(cost)}, {cost.ratio:.2f}x", file=sys.stderr)
    return {name: Cost(*map(median, zip(*each, strict=True))) for name, each in costs.items()}


def table(journey: Journey, by_size: dict[int, dict[str, Cost]]) -> Iterator[str]:
    smallest, largest = by_size[min(by_size)], by_size[max(by_size)]
    has_growth = len(by_size) > 1
    targets = {step.name: step.target for step in journey.steps(max(by_size))} if max(by_size) in journey.sizes else {}
    headings = [*(f"At {size:,}" for size in by_size), "Growth"] if has_growth else ["Cost"]
    headings = [journey.title, *headings, "Times the yardstick", "Target"]
    yield _row(headings)
    yield _row(["---"] * len(headings))
    for name, cost in largest.items():
        cells = [name, *(_shown(costs[name]) for costs in by_size.values())]
        cells += [f"{cost.seconds / smallest[name].seconds:.1f}x"] if has_growth else []
        target = targets.get(name)
        verdict = f"{target}x, {'met' if cost.ratio <= target else 'missed'}" if target else ""
        yield _row([*cells, f"{cost.ratio:.2f}x", verdict])


def _shown(cost: Cost) -> str:
    duration = f"{cost.seconds:.3g} s" if cost.seconds >= 0.1 else f"{1000 * cost.seconds:.3g} ms"
    return f"{duration}, {cost.megabytes:.0f} MB"


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--runs", type=int, default=1, help="print the median of so many")
    parser.add_argument("--only", action="append", choices=JOURNEYS, help="may repeat")
    parser.add_argument("--size", action="append", type=int, help="with --only: in place of its sizes; may repeat")
    parser.add_argument("--pin", action="append", default=[], metavar="SOURCE=REF", help="a pin to move first")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the workspaces there, to profile them")
    options = parser.parse_args()
    os.environ["BENCH_PINS"] = " ".join(options.pin)
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "bench", f"GIT_{role}_EMAIL": "bench@sample.invalid"}
    for name in options.only or JOURNEYS:
        journey = JOURNEYS[name]
        if missing := [variable for variable in journey.needs if not os.environ.get(variable)]:
            print(f"note: {name} is left out, since it needs {' and '.join(missing)}", file=sys.stderr)
            continue
        by_size = {size: measure(journey, size, options.runs, options.keep) for size in options.size or journey.sizes}
        print(*table(journey, by_size), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
