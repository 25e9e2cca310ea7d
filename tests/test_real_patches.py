"""Patches on tau2 itself, from BENCHPIN_MIRROR."""

import json
import shutil

import pytest
from support.patching import fresh_copy, patch_files
from support.verifying import proven
from support.workspace import Workspace

AIRLINE = "tau2_airline"

pytestmark = pytest.mark.usefixtures("through_the_mirror")


def airline_at(root, ref):
    ws = Workspace.create(root, "--empty")
    ws("add", AIRLINE)
    ws("pin", "tau2", ref)
    ws("pull")
    ws("build")
    return ws


def test_upstreams_later_fixes_are_carried_as_patches_until_a_bump_drops_them(tmp_path, monkeypatch):
    new = airline_at(tmp_path / "new/ws", "stand-in")
    new.make()
    ws = airline_at(tmp_path / "old/ws", "stand-in-old-tasks")
    changed = ws("diff", ws.fixtures, new.fixtures, "--json").json["domains"][AIRLINE]["changed"]
    copy = fresh_copy(ws, AIRLINE)
    shutil.copy(new.fixtures / AIRLINE / "tasks.json", copy)
    ws("patch", AIRLINE, copy, "--reason", "As upstream later had it.")
    assert sorted(patch["record"] for patch in patch_files(ws).values()) == sorted(changed) and len(changed) == 29

    ws.repro()
    assert ws("diff", ws.tarball, new.tarball, "--json").json["domains"] == {}
    with monkeypatch.context() as offline:
        offline.setenv("BENCHPIN_MIRROR", str(tmp_path / "nothing"))
        offline.setenv("BENCHPIN_CACHE", str(tmp_path / "no cache"))
        assert len(proven(ws.tarball).patches) == 29

    ws.commit()
    notes = ws("bump", "tau2", "stand-in", "--json").json["notes"]
    assert sum(note.startswith("dropped patches/") for note in notes) == 29 and patch_files(ws) == {}
    tasks = [json.loads((each.fixtures / AIRLINE / "tasks.json").read_bytes()) for each in (ws, new)]
    assert tasks[0] == tasks[1]
