"""The export, into a stand-in for NeMo's repository."""

import json
import os
import re
import shutil
import sys

import pytest
from support.nemo import DATA, HEADER, MODULES, as_nemo_generated, registered
from support.workspace import (
    CHECKOUT,
    TAU2,
    Workspace,
    assert_error,
    benchpin,
    is_formatted,
    run,
    snapshot,
    upstream_files,
)

SCRIPTS = CHECKOUT / "scripts"


@pytest.fixture
def lived_in(ws, nemo):
    """As NeMo is before a first export: the same data, its own generated modules, other EVA prompts, and no proofs."""
    ws("export", "nemo", nemo)
    shutil.rmtree(nemo / DATA / "provenance")
    for name in ("manifest.json", "PROVENANCE.md", "THIRD_PARTY_NOTICES.md"):
        (nemo / DATA / name).unlink()
    for path in (nemo / MODULES).glob("*/[g_]*.py"):
        path.write_text(as_nemo_generated(path.read_text()).replace("Say goodbye", "Hang up"))
    Workspace(nemo).commit()
    return nemo


def test_a_first_export_changes_only_what_it_must_and_says_what_that_does_to_scores(ws, lived_in, tmp_path):
    assert_error(ws("export", "nemo", lived_in, code=1), "files that no export wrote", "group_1x.py", "--force")
    first = ws("export", "nemo", lived_in, "--force", "--json").json
    updated = [each["file"] for each in first["changes"] if each["action"] != "add"]
    assert updated == [f"{MODULES}/eva_airline/group_{number}x.py" for number in (1, 2)]
    assert all((lived_in / name).read_text().startswith(f"{HEADER}#\n# AUTO-GENERATED") for name in updated)
    assert first["scores"]["scores_compare"] is False
    assert "eva_airline__1_1_3, eva_airline__2_1_1" in first["scores"]["package"][-1]
    assert ws("export", "nemo", lived_in).out == "up to date\n"

    ws.upstream("eva", {"data/airline_scenarios/1.1.2.json": lambda db: db["reservations"]["ZK112Q7"].update(fee=1)})
    ws.make()
    assert "eva_airline, changed: 1.1.2 (hand-authored)" in (ws("export", "nemo", lived_in).out)


def test_verify_passes_in_the_checkout_and_names_an_edited_fixture(ws, lived_in):
    ws("export", "nemo", lived_in, "--force")
    (lived_in / DATA / "their_own.jsonl").write_text("{}")
    assert benchpin("verify", DATA, "--json", cwd=lived_in, code=1).json["files"]["verbatim"] > 15
    verdict = benchpin("verify", DATA, "--sources", ws.sources, "--json", cwd=lived_in).json
    assert (verdict["unproven"], verdict["not_checked"]) == ([], ["README.md", "their_own.jsonl"])
    assert "their_own.jsonl went unchecked" in verdict["summary"]
    (lived_in / DATA / "tau2_airline/extra.json").write_text("{}")
    assert "PARTIAL" in benchpin("verify", DATA, "--sources", ws.sources, cwd=lived_in, code=1).out
    (lived_in / DATA / "tau2_airline/extra.json").unlink()
    packed = shutil.make_archive(ws.root / "packed", "gztar", lived_in / DATA)
    assert "FAIL their_own.jsonl" in benchpin("verify", packed, code=1).out
    assert (
        not list((lived_in / DATA).rglob("answer_key.json"))
        and len(snapshot(lived_in / DATA / "tau2_airline/db")) == 3
    )
    (lived_in / DATA / "tau2_retail/policy.md").write_text("Edited.")
    assert "FAIL tau2_retail/policy.md" in benchpin("verify", DATA, cwd=lived_in, code=1).out


@pytest.mark.parametrize(
    "name", [f"{DATA}/tau2_retail/policy.md", f"{MODULES}/eva_airline/group_1x.py", f"{DATA}/tau2_airline/db/new.json"]
)
def test_uncommitted_work_is_not_lost_without_force(ws, lived_in, name):
    with (lived_in / name).open("a") as file:
        file.write("# Not yet committed.\n")
    before = snapshot(lived_in)
    assert_error(ws("export", "nemo", lived_in, code=1), name, "uncommitted work", "--force")
    assert snapshot(lived_in) == before
    ws("export", "nemo", lived_in, "--force")
    assert b"Not yet committed" not in snapshot(lived_in).get(name, b"")


def test_a_hand_written_module_and_the_readme_survive_even_force(ws, lived_in):
    (lived_in / MODULES / "tau2_retail/group_9x.py").write_text("# By hand.\n")
    before = snapshot(lived_in)
    ws("export", "nemo", lived_in, "--force")
    kept = (f"{MODULES}/tau2_retail/group_9x.py", f"{DATA}/README.md")
    assert all(snapshot(lived_in)[name] == before[name] for name in kept)


def test_domains_and_data_only_narrow_it(ws, nemo):
    changed = [
        each["file"] for each in ws("export", "nemo", nemo, "tau2_retail", "--data-only", "--json").json["changes"]
    ]
    assert f"{DATA}/tau2_retail/db.json" in changed
    assert [name for name in changed if name.endswith(".py") or "airline" in name] == []
    benchpin("verify", nemo / DATA, "--sources", ws.sources)


def test_an_export_registers_all_but_the_hand_authored(ws, nemo):
    before = snapshot(nemo)
    assert f"add {DATA}/tau2_airline/db/users.json" in ws("export", "nemo", nemo, "--dry-run").out
    ws("export", "nemo", nemo, "--check", code=1)
    assert snapshot(nemo) == before
    ws("export", "nemo", nemo)
    assert ws("export", "nemo", nemo, "--check").out == "up to date\n"
    rows = registered(nemo)
    assert rows[0][:4] == ["eva_airline__1_1_3", "EvaAirline113", "eva_airline.group_1x", "1.1.3"]
    assert rows[-1][1] == "Tau2TelecomWorkflowNoSignalFlightModeOnSimLooseHard"
    assert len(rows) == 12 and "THE VOICE RULE" in rows[0][4]
    assert before.items() <= snapshot(nemo).items() and is_formatted(*(nemo / MODULES).glob("*/[g_]*.py"))
    assert "eva_itsm" not in (nemo / DATA / "PROVENANCE.md").read_text()


def test_an_export_removes_only_its_own_stale_files(ws, nemo):
    ws("export", "nemo", nemo)
    stale = [f"{DATA}/tau2_airline/db/old.json", f"{DATA}/tau2_airline/db.json", f"{MODULES}/tau2_retail/group_9x.py"]
    stale += [f"{DATA}/tau2_retail/db/users.json"]
    theirs = [
        f"{DATA}/eva_airline/notes.json",
        f"{DATA}/tau2_airline/db/users.json.dvc",
        f"{MODULES}/tau2_retail/mine.py",
    ]
    for name in stale + theirs:
        (nemo / name).parent.mkdir(exist_ok=True)
        (nemo / name).write_text("# AUTO-GENERATED\n" if name.endswith("9x.py") else "{}")
    Workspace(nemo).commit()
    ws.upstream(
        "eva", {"data/airline_dataset.jsonl": lambda rows: rows.pop(), "data/airline_scenarios/2.1.1.json": None}
    )
    ws.make()
    assert_error(ws("export", "nemo", nemo, code=1), "files that no export wrote", *stale)
    changes = ws("export", "nemo", nemo, "--force", "--json").json["changes"]
    removed = {*stale, f"{DATA}/eva_airline/2.1.1.json", f"{MODULES}/eva_airline/group_2x.py"}
    assert {change["file"] for change in changes if change["action"] == "remove"} == removed
    assert set(theirs) <= snapshot(nemo).keys() and removed.isdisjoint(snapshot(nemo))


def test_an_export_that_fails_midway_changes_nothing(ws, nemo):
    (nemo / DATA / "tau2_telecom").write_text("A file where a folder must go.")
    before, folders = snapshot(nemo), sorted(nemo.rglob("*"))
    assert_error(ws("export", "nemo", nemo, code=2), "tau2_telecom")
    assert (snapshot(nemo), sorted(nemo.rglob("*"))) == (before, folders)


def test_an_export_refuses_another_folder_and_a_failing_audit(ws, nemo, tmp_path):
    assert_error(ws("export", "nemo", tmp_path, code=2), "not a checkout of NeMo", "base.py")
    ws.set("accepted.tau2_retail", [])
    assert_error(ws("export", "nemo", nemo, code=1), "benchpin audit")
    assert list(snapshot(nemo / DATA)) == ["README.md"]


def test_the_script_that_imports_telecom_warns_and_goes_on(ws, sample, tmp_path):
    script = [sys.executable, SCRIPTS / "prepare_tau2_data/prepare_telecom.py", "--source", "clone", "--dest", "out"]
    ws.run("git", "clone", "--quiet", ws.params["sources"]["tau2"]["checkout"], "clone")
    assert ws.run(*script).err == ""
    expected = snapshot(sample.fixtures / "tau2_telecom")
    written = snapshot(ws.root / "out")
    del written[".benchpin-written"], expected["index.json"]
    assert written == {name: data for name, data in expected.items() if not re.search("_solo|user_simulator", name)}
    (ws.root / "out/main_policy.md").write_text("A fix by hand.")
    assert_error(ws.run(*script, code=1), "main_policy.md", "edited since")
    ws.run(*script, "--force")
    ws.run("git", "-C", "clone", "commit", "--quiet", "--allow-empty", "--message", "Moves HEAD")
    assert "and the pin is" in ws.run(*script).err
    (ws.root / "clone/.git").rename(tmp_path / "gone")
    assert "not a git repository" in ws.run(*script).err
    (ws.root / f"clone/{TAU2}/telecom/split_tasks.json").write_text('{"base": ["absent"]}')
    assert_error(ws.run(*script, code=2), "absent")


def test_the_scripts_that_generate_and_shard(ws, nemo, tmp_path):
    ws("export", "nemo", nemo)
    os.link(ws.root / "params.yaml", nemo / "params.yaml")
    exported = snapshot(nemo)
    for domain in ("airline", "retail", "telecom"):
        (nemo / MODULES / f"tau2_{domain}/group_0x.py").rename(nemo / MODULES / f"tau2_{domain}/group_7x.py")
        run(sys.executable, SCRIPTS / f"prepare_tau2_data/generate_{domain}_scaffolds.py", cwd=nemo)
    assert snapshot(nemo) == exported
    (tmp_path / "rows.jsonl").write_bytes(upstream_files("eva")["data/airline_dataset.jsonl"])
    generate = SCRIPTS / "prepare_eva_data/generate_airline_scaffolds.py"
    printed = run(sys.executable, generate, "--major", 1, "--dataset", "rows.jsonl", cwd=tmp_path)
    assert (
        printed.err == "1 scenarios: 1.1.3\n"
        and printed.out in (nemo / MODULES / "eva_airline/group_1x.py").read_text()
    )
    run(
        sys.executable,
        SCRIPTS / "prepare_tau2_data/shard_db.py",
        f"{DATA}/tau2_retail/db.json",
        "--keep-source",
        cwd=nemo,
    )
    orders = json.loads((nemo / DATA / "tau2_retail/db/orders.json").read_bytes())
    assert orders == json.loads((nemo / DATA / "tau2_retail/db.json").read_bytes())["orders"]


def test_a_generated_callers_facts_are_said_in_words(ws, nemo):
    trips = [{"origin_city": "Oslo"}, {"origin_city": "Rome"}]
    facts = {
        "travel_details": trips,
        "only_trip": trips[:1],
        "codes": {"I9_VERIFY": "ok"},
        "free_days": ["Mon", "Fri"],
    }
    edit = {"data/airline_dataset.jsonl": lambda rows: rows[1]["user_goal"]["information_required"].update(facts)}
    ws.upstream("eva", edit)
    ws.make()
    ws("export", "nemo", nemo)
    [told] = (row[-1] for row in registered(nemo) if row[0] == "eva_airline__1_1_3")
    assert {
        "Travel details (1 of 2), origin city: Oslo",
        "Travel details (2 of 2), origin city: Rome",
        "Only trip, origin city: Oslo",
        "Codes, I9_VERIFY: ok",
        "Free days: Mon",
        "Free days: Fri",
        "Last name: Caller",
    } <= set(told.splitlines())
