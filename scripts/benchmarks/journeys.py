"""What is measured: the commands that a maintainer, an auditor and a harness run, in the order of their work."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

PYTHON = shlex.quote(sys.executable)
TESTS = shlex.quote(str(Path(__file__).resolve().parents[2] / "tests"))
STAGES = ("fingerprint", "pull", "build", "audit", "scaffold", "document", "report", "publish")
NEMO_DOMAINS = "eva_airline tau2_airline tau2_retail tau2_telecom"
COMMIT = "git add --all && git commit --quiet --allow-empty --message Step"
COLD = 'rm -rf data dvc.lock .dvc/cache .dvc/tmp "$BENCHPIN_CACHE"'
WHEEL = f"PYTHONPATH=../site {PYTHON} -m eval_fixtures"


def script(name: str) -> str:
    return f"{PYTHON} {shlex.quote(str(Path(__file__).resolve().with_name(f'{name}.py')))}"


class Step(NamedTuple):
    """A command for bash, which runs in the workspace."""

    command: str
    name: str = ""
    """With none, it only prepares the next steps, and is not timed."""
    target: float | None = None
    """The most that it should take at the largest size, in times the yardstick."""
    prints_its_rows: bool = False


class Journey(NamedTuple):
    title: str
    sizes: tuple[int, ...]
    steps: Callable[[int], list[Step]]
    yardstick: str
    """A script that does the least with the same data."""
    needs: tuple[str, ...] = ()


def timed(arguments: str, name: str = "", target: float | None = None) -> Step:
    return Step(f"benchpin {arguments}", f"`{name or arguments}`", target)


def _life_of_a_release(domain: str, tasks: str, scenario: str, targets: dict[str, float]) -> list[Step]:
    """Starts from a workspace that has never been built, and whose source `up` is at v1."""
    return [
        Step("dvc remote add --default store ../store && benchpin upgrade"),
        Step("dvc repro", "A first `dvc repro`", targets.get("repro")),
        Step("dvc repro", "`dvc repro` with nothing to do"),
        *(timed(stage) for stage in STAGES),
        timed("check --record"),
        timed("check"),
        timed("upgrade"),
        Step(f"{script('workspaces')} key ../key.pem && dvc repro && {COMMIT}"),
        timed("sign --key ../key.pem", "sign"),
        timed("release"),
        Step("cp -r data/dist ../old && git init --quiet --bare ../origin && git remote add origin ../origin"),
        timed("verify ../old/*.tar.gz", "verify", targets.get("verify")),
        timed(f"explain {scenario}", "explain"),
        timed("outdated --json || test $? = 1", "outdated"),
        timed("bump up v2", "bump", targets.get("bump")),
        timed("diff ../old/*.tar.gz data/dist/*.tar.gz", "diff OLD.tar.gz NEW.tar.gz", targets.get("diff")),
        timed("diff $(git tag --list 'eval-fixtures@*') data/fixtures", "diff VERSION data/fixtures"),
        timed("diff --html ../old/*.tar.gz data/dist/*.tar.gz", "diff --html"),
        Step(f"{COMMIT} && benchpin release && cp -r data/fixtures/{domain} ../copy"),
        Step(f"{script('inputs')} edit ../copy/{tasks}"),
        timed(f"patch {domain} ../copy --reason 'A reason.'", "patch", targets.get("patch")),
        Step("benchpin bump", "`bump` of those patches"),
        Step(f"{COMMIT} && benchpin release && git push --quiet origin HEAD --tags"),
        timed("export table ../table", "export table"),
        timed("export upstream up ../upstream", "export upstream"),
        timed("export index ../index", "export index"),
        timed("mirror ../mirror", "mirror"),
        timed("withdraw 1.0.0 --reason 'A reason.'", "withdraw"),
        Step(f"{PYTHON} -m pip install --no-index --no-deps --target ../site data/dist/*.whl", "`pip install`"),
        Step(f"{WHEEL} list", "The wheel's `list`"),
        Step(f"{WHEEL} show {scenario}", "The wheel's `show`"),
        Step(f"{WHEEL} check", "The wheel's `check`"),
        Step(f"PYTHONPATH=../site {script('functions')} {domain}", "The wheel", prints_its_rows=True),
    ]


def _questions(count: int) -> list[Step]:
    return [
        Step(f"cd .. && {script('inputs')} questions {count}"),
        timed("init . --empty", "init"),
        timed("add ../up --ref v1 --path records.jsonl --license MIT --answer-is position", "add", 4),
        timed("accept up repeated-question --reason 'A reason.'", "accept"),
        *_life_of_a_release(
            "up", "records.jsonl", "up__q77", {"repro": 12, "verify": 3.5, "bump": 20, "diff": 4, "patch": 4}
        ),
        Step("mkdir ../bin && printf '#!/bin/sh\\n' >../bin/gh && chmod +x ../bin/gh"),
        Step(f"benchpin pin up v1 && git rm --quiet -r patches/up && benchpin bump && {COMMIT}"),
        Step("PATH=$PWD/../bin:$PATH benchpin propose", "`propose`, with a `gh` that does nothing"),
    ]


def _calls(count: int) -> list[Step]:
    return [
        Step(
            f"(cd .. && {script('inputs')} calls {count}) && benchpin init . --empty && {script('workspaces')} calls"
        ),
        timed("pin up v1", "pin"),
        *_life_of_a_release("up", "records.jsonl", "up__c77", {}),
    ]


_DEFAULT_PINS = 'for pin in $BENCH_PINS; do benchpin pin "${pin%%=*}" "${pin#*=}" || exit; done'


def _tau2(times: int) -> list[Step]:
    return [
        Step(f"benchpin init ../real && cd ../real && {_DEFAULT_PINS} && benchpin pull {NEMO_DOMAINS}"),
        Step(f"cd .. && {script('inputs')} tau2 {times} real/data/upstream && {script('inputs')} runs {times}"),
        Step(f"benchpin init . && {script('workspaces')} tau2 && benchpin pin up v1"),
        Step("sed -i.old 's/^version: .*/version: \"1.0.0\"/' params.yaml && rm params.yaml.old"),
        Step(f"{script('workspaces')} accept-all && benchpin pull && cp -r data/upstream ../pulled && {COLD}"),
        *_life_of_a_release("tau2_retail", "tasks.json", "tau2_retail__77", {}),
        Step(f"{WHEEL} score ../runs.jsonl", "The wheel's `score` of that many times 1,020 runs"),
        Step(f"{WHEEL} score ../trials.jsonl", "The wheel's `score` of that many times 1,000 trials of one task"),
        Step(f"{WHEEL} score ../results.json", "The wheel's `score` of that many times 40 of tau2's results"),
    ]


_MAKE_NEMO = "import pathlib, support.nemo; support.nemo.make_nemo(pathlib.Path('../nemo'))"


def _real(_: int) -> list[Step]:
    return [
        Step(f"benchpin init . && {_DEFAULT_PINS} && benchpin pull && cp -r data/upstream ../pulled && {COLD}"),
        Step("dvc repro", "`dvc repro` from empty caches"),
        Step("dvc repro --force", "`dvc repro --force`", 8),
        Step(f"benchpin init ../idle && {script('empty_graph')} ../idle && cd ../idle && dvc repro"),
        Step("cd ../idle && dvc repro --force", "The same with commands that do no work"),
        Step("dvc repro", "`dvc repro` with nothing to do"),
        Step("rm -r data/receipts/{tau2*,eva_airline*} data/fixtures/{tau2*,eva_airline}"),
        timed(f"build {NEMO_DOMAINS}", "build NEMO_DOMAINS", 0.65),
        timed("verify data/dist/*.tar.gz", "verify"),
        Step(f"PYTHONPATH={TESTS} {PYTHON} -c {shlex.quote(_MAKE_NEMO)}"),
        timed("export nemo ../nemo", "export nemo"),
        Step("cp data/upstream/tau2_airline/data/tau2/domains/airline/db.json .."),
        timed("shard ../db.json", "shard"),
        timed("route eva_records eva_2", "route"),
        timed("completion bash", "completion"),
        timed("--help"),
    ]


_PLAIN = f"{script('plain')} ../records.jsonl ../yardstick"
_BASELINE = f"{script('baseline')} ../pulled ../yardstick"
JOURNEYS = {
    "questions": Journey("Multiple-choice questions", (3000, 30_000), _questions, _PLAIN),
    "calls": Journey("Phone calls", (3000, 30_000), _calls, _PLAIN),
    "tau2": Journey(
        "NeMo's four domains, with each task and run so many times",
        (1, 10),
        _tau2,
        _BASELINE,
        ("BENCHPIN_MIRROR", "BENCHPIN_TEST_RUNS"),
    ),
    "real": Journey("The real release", (1,), _real, _BASELINE, ("BENCHPIN_MIRROR",)),
}
