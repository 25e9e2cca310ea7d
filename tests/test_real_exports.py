"""`export upstream` on the real benchmarks."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from benchpin.runtime import get_scenario, list_scenarios
from benchpin.sources.git_objects import object_id
from support.exporting import differences_after_a_round_trip, exported_files, patch_anything
from support.workspace import Workspace, run

pytestmark = [pytest.mark.xdist_group("real"), pytest.mark.usefixtures("through_the_mirror")]


@pytest.mark.parametrize(("source", "count"), [("tau2", 25), ("eva", 55), ("eva_2", 5), ("eva_bench", 3)])
def test_each_unpatched_file_has_the_blob_id_of_its_commit(real, mirror, tmp_path, source, count):
    real("export", "upstream", source, tmp_path, "--release", real.tarball)
    pin = real.params["sources"][source]
    repository = Path(mirror, pin["url"].removeprefix("https://"))
    listing = run("git", "--git-dir", repository, "ls-tree", "-r", pin["commit"]).out
    ids = {line.partition("\t")[2]: line.split()[2] for line in listing.splitlines()}
    exported = {name: object_id("blob", data) for name, data in exported_files(tmp_path).items()}
    assert len(exported) == count and exported.items() <= ids.items()


def test_a_workspace_built_from_a_patched_export_has_the_same_tasks_and_dbs(real, tmp_path):
    ws = Workspace(shutil.copytree(real.root, tmp_path / "ws"))
    ws.keep_only("tau2_airline", "tau2_telecom", "eva_airline")
    edited = patch_anything(ws, 0, names=r"db/users\.json|(user_)?db\.json|tasks\.json|1\.1\.2\.json|\w+_agent\.yaml")
    assert len(edited) == 7
    assert differences_after_a_round_trip(ws, tmp_path) == {}


def test_evas_prompts_in_english_are_those_of_its_own_code(empty):
    """The digest is of the prompts that EVA's code gives at the multilingual pin."""
    empty("add", "eva_itsm", "--language", "en")
    empty.make()
    scenarios = list(map(get_scenario, list_scenarios()))
    prompts = [
        [each.get_user_prompt(), each.get_agent_prompt(), each.get_agent_prompt("realtime")] for each in scenarios
    ]
    assert hashlib.sha256(json.dumps(prompts).encode()).hexdigest()[:16] == "5e3b8bf8c2fd395a"
