"""Changes the code that decides a verdict, in one small way at a time, and lists the changes that no test notices."""

import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from cosmic_ray.commands import init
from cosmic_ray.mutating import mutate_and_test
from cosmic_ray.work_db import use_db
from cosmic_ray.work_item import TestOutcome, WorkItem

CHECKOUT = Path(__file__).absolute().parents[2]
AREAS = tomllib.loads(Path(__file__).with_name("areas.toml").read_text(encoding="utf-8"))
OPERATORS = re.compile(
    r"benchpin/.*|core/(ReplaceTrueWithFalse|ReplaceFalseWithTrue|ZeroIterationForLoop"
    r"|ReplaceComparisonOperator_(Lt_LtE|LtE_Lt|Gt_GtE|GtE_Gt)|ReplaceBinaryOperator_(Add_Sub|Sub_Add|BitAnd_BitOr))"
)
TIMEOUT_SECONDS = 300


@click.command()
@click.argument("area", type=click.Choice(list(AREAS)))
@click.option("--only", type=click.Path(exists=True, path_type=Path), help="Try only the mutants in earlier output.")
def main(area: str, only: Path | None) -> None:
    """Print each mutant of AREA that survives its tests, and then the score."""
    wanted = only.read_text(encoding="utf-8") if only else None
    with TemporaryDirectory(prefix="benchpin-mutants-") as copy, chdir(copy):
        # Cosmic Ray edits the code in place, so it works on a copy.
        shutil.copytree(CHECKOUT, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "data", "*.pyc"))
        subprocess.run([sys.executable, "-m", "compileall", "-q", "pipeline"], check=True)
        command = _test_command(Path(copy), AREAS[area]["tests"])
        subprocess.run(command, check=True, stdout=sys.stderr)
        mutants = {_name_of(item): item for item in _mutants(AREAS[area]["code"])}
        chosen = {name: item for name, item in mutants.items() if wanted is None or name in wanted}
        killed = 0
        for name, item in chosen.items():
            result = mutate_and_test(item.mutations, " ".join(command), TIMEOUT_SECONDS)
            if result.test_outcome == TestOutcome.KILLED:
                killed += 1
            else:
                changed_lines = re.findall(r"(?m)^[-+] .*", result.diff or "")
                print(name, *changed_lines, sep="\n", flush=True)
    print(f"{area}: killed {killed} of {len(chosen)} mutants")


def _test_command(copy: Path, tests: list[str]) -> list[str]:
    environment = ["env", f"PYTHONPATH={copy}/pipeline", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"]
    # The test that killed the last mutant is likely to kill its neighbour too.
    options = ["--exitfirst", "--failed-first", "--quiet", "--assert=plain", "--tb=line", f"--basetemp={copy}/.tmp"]
    return [*environment, sys.executable, "-m", "pytest", *options, *tests]


def _mutants(patterns: list[str]) -> list[WorkItem]:
    modules = [path for pattern in patterns for path in sorted(Path("pipeline/benchpin").glob(pattern))]
    with use_db("mutants.sqlite") as database:
        init(modules, database, {})
        items = [item for item in database.work_items if OPERATORS.fullmatch(item.mutations[0].operator_name)]
    return sorted(items, key=lambda item: (item.mutations[0].module_path, item.mutations[0].start_pos))


def _name_of(item: WorkItem) -> str:
    [mutation] = item.mutations
    return f"{mutation.module_path}:{mutation.start_pos[0]}: {mutation.operator_name} #{mutation.occurrence} survived"


if __name__ == "__main__":
    main()
