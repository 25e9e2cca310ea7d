"""Patches on tau2 itself, from BENCHPIN_MIRROR."""

import json
import shutil

import pytest
from support.patching import declare, fresh_copy, patch_files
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


def test_patches_of_the_old_tasks_are_carried_over_in_two_bumps(tmp_path):
    domains = (AIRLINE, "tau2_retail")
    ws = Workspace.create(tmp_path / "ws", "--empty")
    for domain in domains:
        ws("add", domain)
    ws("bump", "tau2", "stand-in")
    theirs = {domain: tasks_of(ws, domain) for domain in domains}
    ws("pin", "tau2", "stand-in-old-tasks")
    ws("pull")
    ws("build")

    def reword(tasks):
        for task in tasks:
            instructions(task)["reason_for_call"] += " Be polite."

    old = {domain: tasks_of(ws, domain) for domain in domains}
    for domain in domains:
        declare(ws, domain, {"tasks.json": reword})
    ws.commit()
    contested = {
        (domain, key)
        for domain in domains
        for key, task in old[domain].items()
        if instructions(task)["reason_for_call"] != instructions(theirs[domain][key])["reason_for_call"]
    }
    shown = ws("bump", "tau2", "stand-in", "--json", code=1).json["conflicts"]
    assert {(each["domain"], each["record"]) for each in shown} == contested and dict(contested).keys() == set(domains)

    ws("bump", "tau2", "stand-in", "--ours", "tau2_retail", "--theirs", AIRLINE)
    for domain in domains:
        for key, task in theirs[domain].items():
            if domain != AIRLINE or (domain, key) not in contested:
                instructions(task)["reason_for_call"] = (
                    instructions(old[domain][key])["reason_for_call"] + " Be polite."
                )
        assert tasks_of(ws, domain) == theirs[domain]
    ws("verify", "--strict", ws.tarball)


def tasks_of(ws, domain):
    return {task["id"]: task for task in json.loads((ws.fixtures / domain / "tasks.json").read_bytes())}


def instructions(task):
    return task["user_scenario"]["instructions"]
