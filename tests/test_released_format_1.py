"""What benchpin 0.1.0 wrote, and what was written against it, must keep working."""

import hashlib
import json
import shutil

import pytest
from support.released import FORMAT_1 as RELEASED
from support.released import (
    as_before_0_4,
    built_by_the_plugin,
    program_prints,
    released_workspace,
    upgrade_with_the_same_files,
)
from support.workspace import benchpin, snapshot

WHEEL, TARBALL = RELEASED / "eval_fixtures-1.0.0-py3-none-any.whl", RELEASED / "eval-fixtures-1.0.0.tar.gz"


@pytest.fixture
def old(tmp_path):
    return released_workspace(RELEASED, tmp_path / "old")


@pytest.mark.parametrize("archive", [WHEEL, TARBALL])
def test_the_release_verifies_and_explains(archive, tmp_path):
    assert benchpin("verify", archive, "--json", code=1).json["files"]["verbatim"] == 33
    assert "split by table" in benchpin("explain", "tau2_airline/db", "--release", archive).out
    assert benchpin("diff", archive, WHEEL, "--json").json["bump"] == "none"


@pytest.mark.slow
def test_the_workspace_builds_and_the_program_runs_on_old_and_new_data(old, tmp_path):
    data = shutil.copytree(old.fixtures, tmp_path / "data")
    assert "benchpin upgrade" in old.run("dvc", "repro", "--force", code=None).err
    old("upgrade")
    old.repro()
    old("verify", old.wheel)
    printed = (RELEASED / "program.txt").read_text()
    assert program_prints(RELEASED, old.wheel, tmp_path / "new") == printed
    assert program_prints(RELEASED, old.wheel, tmp_path / "new", data) == printed
    assert [each["file"] for each in old("check", "desk", "--json", code=1).json["problems"]] == ["desk/index.json"]


def test_a_rebuild_proves_what_came_from_upstream_and_names_the_commit_for_the_rest(old):
    told = old("verify", TARBALL, "--rebuild", "--json", code=2).json
    assert (told["problems"], told["verdict"]) == ([], "PARTIAL")
    assert "install benchpin 0.1.0 from its commit 238e14d" in told["summary"]
    assert [name for name in told["unproven"] if not name.startswith("provenance/") and "index.json" not in name] == [
        "README.md",
        "manifest.json",
    ]
    assert told["unproven"] == told["differing"]


def test_upgrade_shows_its_change_and_keeps_a_stage_of_ones_own(old):
    graph = old.root / "dvc.yaml"
    graph.write_text(graph.read_text().replace("\nstages:\n", "\nstages:\n  mine:\n    cmd: echo mine\n"))
    assert "benchpin upgrade" in old("publish", code=2).err
    assert "+    cmd: benchpin fingerprint" in old("upgrade").out and "echo mine" in graph.read_text()
    assert old("upgrade").out == "dvc.yaml is up to date.\n"


def test_the_old_lock_differs_only_in_what_benchpin_itself_writes(old):
    upgrade_with_the_same_files(old)
    files = {each["file"].partition("/")[2] for each in old("check", "--json", code=1).json["problems"]}
    assert files == {"index.json", "answer_key.json"}


def test_the_plugin_builds_what_it_built(old, monkeypatch):
    monkeypatch.syspath_prepend(RELEASED / "plugin")
    old.keep_only("tau2_retail")
    old.set("domains.ledger", json.loads((RELEASED / "plugin/recipe.json").read_bytes()))
    old("upgrade")
    old.make()
    built = {
        name: hashlib.sha256(data).hexdigest()
        for name, data in as_before_0_4(snapshot(old.fixtures / "ledger")).items()
    }
    assert built == built_by_the_plugin(RELEASED)
    assert "short-ask" in old("audit", "--all").out
