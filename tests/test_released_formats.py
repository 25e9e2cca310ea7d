"""What a released benchpin wrote must keep opening. The files in `released/` are the sample's, and never change."""

import shutil
from pathlib import Path

import pytest
from benchpin.params import load_params
from benchpin.runtime import get_scenario, list_scenarios, load_db_artifact
from benchpin.workspace.lock import read_lock, recorded_domains
from support.workspace import benchpin

FOLDERS = sorted((Path(__file__).parent / "released").iterdir())
pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=[folder.name for folder in FOLDERS])


def test_the_release_verifies_and_loads(folder, tmp_path, monkeypatch):
    [wheel] = folder.glob("*.whl")
    assert benchpin("verify", wheel, "--json").json["files"]["verbatim"] == 22
    assert benchpin("audit", wheel, cwd=tmp_path).out.startswith("0 errors, 1 accepted")
    shutil.unpack_archive(wheel, tmp_path, "zip")
    monkeypatch.setenv("EVAL_DATA_ROOT", str(tmp_path / "eval_fixtures/data"))
    assert sum("# Your task" in get_scenario(name).get_user_prompt() for name in list_scenarios()) == 19
    assert list(load_db_artifact("tau2_airline/db")) == ["flights", "users", "reservations"]


def test_params_and_lock_open(folder):
    assert recorded_domains(read_lock(folder)) == sorted(load_params(folder).domains)
    assert len(read_lock(folder)) == 51
