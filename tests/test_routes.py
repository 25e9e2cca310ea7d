"""When the hub fails, EVA's records come from git, and scores still compare."""

import shutil

import pytest
from support.workspace import Workspace, assert_error

COMMAND = "benchpin route eva_records eva_2 && dvc repro"
ROWS = "data/itsm.jsonl"
FROM_GIT = {"eva_airline", "tau2_airline", "tau2_retail", "tau2_telecom"}


def in_every_row(**columns):
    return lambda rows: [row.update(columns) for row in rows]


def calling_no_tool(tasks):
    tasks[0]["evaluation_criteria"]["actions"][0]["name"] = "no_such_tool"


@pytest.mark.slow
def test_dvc_builds_the_other_domains_and_the_errors_command_finishes_the_release(ws, server):
    ws.run("git", "clean", "--force", "-dx", "--quiet", "data")
    server.fail("/datasets/", 403)
    failed = ws.run("dvc", "repro", code=255)
    assert {path.stem for path in (ws.root / "data/receipts").iterdir()} == FROM_GIT
    *_, command, dvcs_own_line = failed.err.strip().splitlines()
    assert dvcs_own_line.startswith("ERROR: failed to reproduce 'pull@eva_itsm'")
    ws.run("bash", "-c", command)
    assert len(ws.manifest["domains"]) == 6
    ws("verify", "--strict", ws.wheel)


OTHER_LAYOUTS = {
    "another configuration": ("pull", {"README.md": b"---\nconfigs: [{config_name: all, data_files: x.jsonl}]\n---"}),
    "no seed": ("build", {ROWS: lambda rows: rows[0].pop("initial_scenario_database")}),
    "no goal": ("build", {ROWS: lambda rows: rows[0].pop("user_goal")}),
    "no rows": ("build", {ROWS: b""}),
    "not JSON": ("build", {ROWS: b"<html>"}),
    "tokens for names": ("audit", {ROWS: in_every_row(scenario_context="<FIRST_NAME>")}),
}


@pytest.mark.parametrize("layout", OTHER_LAYOUTS)
def test_at_whatever_stage_a_hubs_layout_fails_the_command_comes_last(ws, layout):
    failing, changes = OTHER_LAYOUTS[layout]
    ws.keep_only("eva_itsm")
    ws.upstream("eva_bench", changes)
    stages = ["pull", "build", "audit"]
    for stage in stages[: stages.index(failing)]:
        ws(stage)
    outcome = ws(failing, code=1 if failing == "audit" else 2)
    assert outcome.err.splitlines()[-1].strip() == COMMAND
    ws("route", "eva_records", "eva_2")
    ws.make()


def test_no_route_is_offered_that_would_fail_too(ws, server):
    server.fail("/eva/", 404)
    for source in ("eva_bench", "eva_2"):
        ws("route", "eva_records", source)
        assert "route" not in ws("pull", "eva_itsm", code=2).err


def test_no_route_is_offered_for_a_broken_file_that_both_routes_read(ws):
    ws.upstream("eva_2", {"configs/agents/itsm_agent.yaml": b"role: ["})
    ws("pull", "eva_itsm")
    assert "route" not in ws("build", "eva_itsm", code=2).err


def test_no_route_is_offered_while_another_domain_fails_the_audit_too(ws):
    ws.upstream("eva_bench", OTHER_LAYOUTS["tokens for names"][1])
    ws.upstream("tau2", {"data/tau2/domains/retail/tasks.json": calling_no_tool})
    ws("pull")
    ws("build")
    outcome = ws("audit", code=1)
    assert "tau2_retail" in outcome.out and "route" not in outcome.err


def test_by_hand_too_a_domain_that_fails_does_not_keep_the_others_back(ws, server):
    ws.run("git", "clean", "--force", "-dx", "--quiet", "data")
    server.fail("/datasets/", 404)
    assert ws("pull", code=2).err.splitlines()[-1].strip() == COMMAND
    assert "it has not been built" in ws("build", code=2).err
    assert {path.stem for path in (ws.root / "data/receipts").iterdir()} == FROM_GIT


def test_route_changes_one_word_and_refuses_what_is_no_route(ws):
    before = (ws.root / "params.yaml").read_text()
    assert_error(ws("route", "eva_record", "eva_2", code=2), "unknown route", "'eva_records'?")
    assert_error(ws("route", "eva_records", "tau2", code=2), "no files from 'tau2'", "eva_2")
    assert ws("route", "eva_records", "eva_2", "--json").json == {"route": "eva_records", "source": "eva_2"}
    assert (ws.root / "params.yaml").read_text() == before.replace("eva_records: eva_bench", "eva_records: eva_2")


def verdicts(ws, tmp_path, change):
    """Of a switch from a hub with changed rows to git, and back."""
    ws.keep_only("eva_itsm")
    ws.upstream("eva_bench", {ROWS: change})
    ws.make()
    from_hub = ws.tarball.rename(tmp_path / "hub.tar.gz")
    ws("route", "eva_records", "eva_2")
    ws.make()
    found = [ws("diff", *sides, "--json").json for sides in ((from_hub, ws.tarball), (ws.tarball, from_hub))]
    return {(each["bump"], each["scores_compare"]) for each in found}


def another_answer(rows):
    in_every_row(**{"*": 1})(rows)
    [employee] = rows[0]["ground_truth"]["expected_scenario_db"]["employees"].values()
    employee["request"] = "dropped"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (in_every_row(domain="itsm"), ("patch", True)),
        (lambda rows: rows[0].update(level=3, tags=["a"]), ("patch", True)),
        (another_answer, ("major", False)),
        (in_every_row(**{"ground_truth.expected_scenario_db": {}}), ("major", False)),
        (lambda rows: [row.pop("current_date_time") for row in rows], ("major", False)),
        (lambda rows: rows[0]["user_goal"].update(mood="cross"), ("major", False)),
    ],
)
def test_a_column_of_one_route_changes_no_score_unless_something_reads_it(ws, tmp_path, change, expected):
    assert verdicts(ws, tmp_path, change) == {expected}


def test_only_the_source_of_the_records_says_which_route_they_took(ws, tmp_path):
    files = ws.params["domains"]["eva_itsm"]["files"]
    for order, folder in ((files, "one"), (files[::-1], "other")):
        copy = Workspace(shutil.copytree(ws.root, tmp_path / folder / "ws", symlinks=True))
        copy.set("domains.eva_itsm.files", order)
        assert verdicts(copy, tmp_path / folder, in_every_row(domain="itsm")) == {("patch", True)}


def test_the_columns_that_did_not_count_are_named(ws, tmp_path):
    verdicts(ws, tmp_path, in_every_row(domain="itsm", agent_notes={"tone": "curt"}))
    lines = ws("diff", tmp_path / "hub.tar.gz", ws.tarball).out.splitlines()
    [line] = [line for line in lines if "only one route" in line]
    assert "agent_notes, domain" in line


def test_a_new_column_on_the_same_route_is_still_major(ws, sample):
    ws.upstream("eva_bench", {ROWS: in_every_row(max_turns=3)})
    ws.make()
    assert ws("diff", sample.tarball, ws.tarball, "--json").json["bump"] == "major"
