"""What a diff makes of a change to the runtime, and of a workspace that is built only in part."""

import shutil

import pytest
from support.later import later_benchpin
from support.released import FORMAT_1, FORMAT_2, released_workspace
from support.workspace import STAGES, TAU2, Workspace, assert_error

NOTHING = '\n\n# A comment.\n"""A docstring."""\n'


@pytest.mark.parametrize(
    ("changes", "bump"),
    [
        ({"runtime/scenario.py": NOTHING, "runtime/benchmarks/tau2/retail.py": NOTHING}, "none"),
        ({"runtime/benchmarks/eva/scoring.py": "LIMIT = 1"}, "none"),
        ({"runtime/errors.py": "LIMIT = 1"}, "patch"),
        ({"runtime/benchmarks/tau2/retail.py": "LIMIT = 1"}, "major"),
        ({"runtime/scoring.py": "LIMIT = 1"}, "major"),
    ],
)
def test_only_code_that_the_release_runs_counts(ws, tmp_path, changes, bump):
    ws.keep_only("tau2_retail")
    ws.make()
    old = shutil.copytree(ws.dist, tmp_path / "old")
    script = "; ".join(f"benchpin {command}" for command in ("upgrade", *STAGES))
    ws.run("sh", "-ec", script, env=later_benchpin(tmp_path / "later", changes))
    for before in (old / ws.tarball.name, old / ws.wheel.name):
        assert [ws("diff", before, after, "--json").json["bump"] for after in (ws.tarball, ws.wheel)] == [bump] * 2


def test_the_scores_of_0_2_still_compare(tmp_path):
    old = released_workspace(FORMAT_2, tmp_path / "ws")
    old.make()
    told = old("diff", FORMAT_2 / old.tarball.name, old.tarball, "--json").json
    assert (told["bump"], told["scores_compare"]) == ("none", True)


def test_workspaces_in_which_only_some_domains_are_built_compare(tmp_path, sample):
    sides = [Workspace.create(tmp_path / name, "--sample") for name in "ab"]
    for side in sides:
        side("pull", "tau2_retail")
        side("build", "tau2_retail")
    sample("diff", sides[0].fixtures, sides[1].fixtures, "--exit-code")
    for old in (sides[0].fixtures, sample.tarball):
        told = sample("diff", old, sides[1].fixtures, "--json").json
        assert (told["bump"], told["scores_compare"], len(told["not_compared"])) == ("none", None, 5)
    assert "eva_itsm was not compared" in sample("diff", sample.tarball, sides[1].fixtures, "--exit-code", code=1).out


def test_what_is_stale_is_named_and_what_is_fresh_is_compared_even_while_the_audit_blocks(ws):
    ws.upstream("tau2", {f"{TAU2}/retail/db.json": lambda db: db["orders"].clear()})
    ws("pull", "tau2_retail")
    ws("build", "tau2_retail")
    told = ws("diff", ws.tarball, ws.fixtures, "--json").json
    assert (told["bump"], list(told["domains"])) == ("major", ["tau2_retail"]) and told["findings"]["new"]
    assert told["not_compared"] == ["tau2_airline", "tau2_telecom"] and "out of date" in told["caveats"][0]
    ws("pull")
    ws("build")
    ws("audit", code=1)
    told = ws("diff", ws.tarball, ws.fixtures, "--json").json
    assert (told["bump"], list(told["domains"]), told["not_compared"]) == ("major", ["tau2_retail"], [])
    ws.set("max_file_bytes", 70_000)
    assert_error(ws("diff", ws.tarball, ws.fixtures, code=2), "out of date", "dvc repro")


@pytest.mark.parametrize("released", [FORMAT_1, FORMAT_2], ids=["0.1", "0.2"])
def test_an_earlier_benchpins_build_is_compared_and_not_taken_for_fresh(released, tmp_path):
    old = released_workspace(released, tmp_path / "ws")
    told = old("diff", old.tarball, old.fixtures, "--json").json
    assert (told["bump"], told["scores_compare"]) == ("none", None) and "other code" in told["caveats"][0]
