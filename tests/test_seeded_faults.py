"""The script that measures the audit, and the manual's figures."""

import runpy
import sys
from collections import Counter

import pytest
from benchpin.release.model import open_release
from support.workspace import CHECKOUT, Workspace, mirror_has, run

SCRIPT = CHECKOUT / "scripts/seed_faults.py"


def test_it_counts_what_is_found_and_what_is_missed(sample):
    table = run(sys.executable, SCRIPT, sample.fixtures).out
    assert "| Gold: a dropped write | 5 of 5 | 0 of 2 |" in table
    assert "| Gold: another date | none seeded | none seeded |" in table


def test_a_task_that_keeps_its_meaning_is_never_counted_as_found(sample):
    script = runpy.run_path(SCRIPT)
    script["KINDS"].clear()
    script["KINDS"]["nothing"] = script["in_gold"](lambda key, value: True, lambda seeder, value: value)
    recall = script["Recall"](Counter(), Counter())
    script["measure"](open_release(sample.fixtures).domains["tau2_retail"], recall, 0)
    assert (recall.found["nothing"], recall.seeded["nothing"]) == (0, 3)


@pytest.mark.slow
def test_the_manual_has_todays_figures(through_the_mirror, tmp_path):
    url = "https://github.com/sierra-research/tau2-bench"
    if not mirror_has(url, "stand-in"):
        pytest.skip("the mirror has no branch stand-in")
    ws = Workspace.create(tmp_path / "ws", "--empty")
    ws("add", url, "--ref", "stand-in")
    ws("pull")
    ws("build")
    assert "stale-acceptance" not in ws("audit").out
    assert run(sys.executable, SCRIPT, ws.fixtures).out in (CHECKOUT / "docs/evidence.md").read_text()
