"""The versions of the runtime's parts, by which `diff` says whether scores compare."""

import json
import re
import runpy
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from benchpin import runtime
from support.logs import gold_run, openai_chat
from support.workspace import CHECKOUT, run

SCRIPT = "scripts/record_scoring.py"
record = SimpleNamespace(**runpy.run_path(CHECKOUT / SCRIPT))


def test_each_edit_to_the_runtime_has_been_judged():
    assert record.open_questions(CHECKOUT) == []
    recorded = json.loads((CHECKOUT / record.RECORD).read_bytes())
    assert recorded == record.parts_now(CHECKOUT), f"run {SCRIPT}"


class TestTheRecord:
    @pytest.fixture
    def copy(self, tmp_path):
        shutil.copytree(CHECKOUT / record.RUNTIME, tmp_path / record.RUNTIME)
        for name in (SCRIPT, record.RECORD):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            shutil.copy(CHECKOUT / name, tmp_path / name)
        return tmp_path

    def edit(self, copy, module, addition):
        with (copy / record.RUNTIME / module).open("a") as file:
            file.write(f"\n{addition}\n")

    def set_version(self, copy, module, step):
        path = copy / record.RUNTIME / module
        text = path.read_text()
        path.write_text(re.sub(r"(?m)^(VERSION = )(\d+)", lambda it: it[1] + str(int(it[2]) + step), text))

    def test_takes_an_edit_only_with_the_version_of_its_own_part_raised(self, copy):
        self.edit(copy, "benchmarks/tau2/model.py", "LIMIT = 1")
        self.set_version(copy, "benchmarks/tau2/retail.py", +1)
        assert "VERSION in benchmarks/tau2/scoring.py" in run(sys.executable, copy / SCRIPT, code=1).err
        self.set_version(copy, "benchmarks/tau2/scoring.py", +1)
        run(sys.executable, copy / SCRIPT)
        self.edit(copy, "benchmarks/tau2/model.py", "LIMIT = 2")
        assert len(record.open_questions(copy)) == 1

    def test_takes_a_vouch_but_no_lower_version(self, copy):
        self.edit(copy, "judging.py", "LIMIT = 1")
        assert "judging.py changed" in record.open_questions(copy)[0]
        run(sys.executable, copy / SCRIPT, "--no-verdict-changes")
        assert record.open_questions(copy) == []
        self.set_version(copy, "scenario.py", -1)
        assert "went down" in run(sys.executable, copy / SCRIPT, "--no-verdict-changes", code=1).err


def test_each_domain_records_every_part_that_runs_while_it_is_scored(sample, the_samples_data):
    folder = Path(runtime.__file__).parent
    for domain, scoring in sample.manifest["scoring"].items():
        files = set()
        sys.setprofile(lambda frame, event, argument, files=files: files.add(frame.f_code.co_filename))
        try:
            for scenario in map(runtime.get_scenario, runtime.list_scenarios(domain)):
                if isinstance(scenario, runtime.Tau2Scenario):
                    log = list(openai_chat(*gold_run(scenario)))
                    scenario.score(messages=log)
                    scenario.score(messages=log, db={}, user_db={"surroundings": {"phone_number": "1"}})
                else:
                    scenario.score(messages=[], db=scenario.expected_scenario_db)
        finally:
            sys.setprofile(None)
        modules = [Path(file).relative_to(folder).as_posix() for file in files if Path(file).is_relative_to(folder)]
        assert set(map(record.part_of, modules)) == scoring["versions"].keys(), domain
        assert all(record.parts_now(CHECKOUT)[part]["version"] == each for part, each in scoring["versions"].items())


MODULE = b"def f(a, b=1):\n    return f'{a:>{b}}' + 'x'\n"


@pytest.mark.parametrize(
    ("source", "is_same"),
    [
        (b'"""Doc."""\n# Note.\n\ndef f(\n  a,\n  b=1,\n):\n  "Doc."\n  return (f"{a:>{b}}" + "x")  # Why.', True),
        (MODULE.replace(b"\n", b"\r\n"), True),
        (MODULE.replace(b"b=1", b"b=1.0"), False),
        (MODULE.replace(b"b=1", b"b=True"), False),
        (MODULE.replace(b"b=1", b"b='1'"), False),
        (MODULE.replace(b"'x'", b"'x '"), False),
        (MODULE.replace(b">", b"<"), False),
        (MODULE.replace(b"+", b"*"), False),
        (MODULE + b"'a'.format(print())\n", False),
    ],
)
def test_the_meaning_of_a_module_is_all_but_its_comments_docstrings_and_layout(source, is_same):
    assert (record.meaning_of(source) == record.meaning_of(MODULE)) == is_same
