"""`bump` does all that lies between a new upstream and the commit, through real git and DVC."""

import json
import re
import shlex
import shutil
import sys

import pytest
from benchpin.upkeep.bump import bump
from support.killing import was_killed
from support.later import COMMENT, INDEX_WRITER, later_benchpin
from support.patching import declare, put
from support.upkeep import Quiz, Upstream, lines_of, unanswered
from support.workspace import Workspace, assert_error, benchpin, run

pytestmark = pytest.mark.slow


def commit_and_release(ws):
    ws.commit()
    return ws("release", "--json").json["new_tags"][0].partition("@v")[2]


def test_evas_airline_goes_from_0_1_3_to_2_1_0_with_no_file_edited(through_the_mirror, tmp_path):
    ws = Workspace.create(tmp_path / "ws", "--empty")
    ws("add", "eva_airline")
    ws.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    ws("bump", "eva", "0.1.3")
    assert commit_and_release(ws) == "1.0.0"

    assert ws("outdated", "--json", "--exit-code", code=1).json["sources"]["eva"]["latest"] == "2.1.0"
    printed = ws("bump", "eva", "2.0.0").out
    assert "eva_airline: scores no longer compare" in printed and "upstream's scoring code changed" in printed
    assert "github.com/ServiceNow/eva/compare/58637852d0694b34b26630dc78c104dfc6dc5fd5...e0e60cd3" in printed
    assert commit_and_release(ws) == "2.0.0"

    assert "eva_airline: scores no longer compare; 50 changed" in ws("bump", "eva").out
    ws("accept", "eva_airline", "idle-agent-passes", "--scenario", "7.1.1", "--reason", "It tests a refusal.")
    ws("bump", "eva")
    assert commit_and_release(ws) == "3.0.0"
    assert [issue["scenario"] for issue in ws.manifest["known_issues"]] == ["7.1.1"]
    assert ws.manifest["sources"]["eva"]["ref"] == "2.1.0"
    ws("outdated", "--exit-code")
    ws("verify", "--strict", ws.tarball)


def test_tau2s_mended_banking_tasks_lose_their_acceptances(through_the_mirror, tmp_path):
    ws = Workspace.create(tmp_path / "ws", "--empty")
    ws("add", "tau2_banking")
    ws.commit()
    first = ws("bump", "tau2", "--json", code=None).json
    for error in first["errors"]:
        ws(*shlex.split(error["accept"])[1:-1], "It is upstream's.")
    last = ws("bump", "tau2", "--json").json
    assert len(last["diff"]["domains"]["tau2_banking"]["changed"]) == 11 and last["version"] == "2.0.0"
    assert "user-lacks-tool" not in {entry["rule"] for entry in ws.params["accepted"]["tau2_banking"]}
    assert "stale-acceptance" not in ws("audit").out


def test_the_version_is_what_the_change_since_the_release_demands(released):
    released.up.commit({"README.md": "News."}, "v1.0.1")
    released.up.answers("v1.1.0", c="6")
    released.up.commit({"score.py": "right = 2\n"}, "v1.2.0")
    released.set("sources.quiz.hold", "The paper uses it.")
    released.commit()
    head = released.git("rev-parse", "HEAD")
    # Each replaces the one before, which was never committed.
    for ref, version in [("v1.0.1", "1.0.1"), ("v1.2.0", "2.0.0"), ("v1.0.0", "1.0.0"), ("v1.1.0", "1.1.0")]:
        outcome = released("bump", "quiz", ref, "--json").json
        assert outcome["version"] == released.params["version"] == version and "hold" in outcome["notes"][0]
    assert released.git("rev-parse", "HEAD") == head and commit_and_release(released) == "1.1.0"
    released.set("version", "5.0.0")
    assert "asks only for 2.0.0" in released("bump", "quiz").out and released.params["version"] == "5.0.0"


def test_errors_wait_for_their_commands_and_acceptances_go_with_their_faults(released, monkeypatch):
    released.audit_answers(monkeypatch)
    odd = "-it's $(touch x) @octocat"
    released.up.commit({"t.jsonl": unanswered("a", odd)}, "v2.0.0")
    printed = released("bump", "quiz", code=1).out
    assert "quiz: scores no longer compare" in printed and "Not finished: the audit finds 2 errors" in printed
    commands = re.findall(r"(?m)^benchpin .*", printed.replace("WHY IT MAY SHIP", "Open."))
    assert len(commands) == 3
    released.run("sh", "-ec", "\n".join(commands))
    assert commit_and_release(released) == "2.0.0" and not (released.root / "x").exists()

    released.retype("accepted:\n  quiz:\n", "accepted:\n  quiz:\n    # Ours.\n")
    released.set("accepted.quiz", [{"rule": "no-answer", "scenario": ["a", odd], "reason": "Open."}])
    released.up.commit({"t.jsonl": unanswered("a")}, "v3.0.0")
    printed = released("bump", "quiz").out
    assert f"dropped the acceptance of no-answer for {odd}," in printed and "\n  fixed" in printed
    assert released.params["accepted"]["quiz"][0]["scenario"] == ["a"]
    released.up.answers("v4.0.0")
    released("bump", "quiz")
    assert released.params["accepted"] == {} and "# Ours." in (released.root / "params.yaml").read_text()


def test_the_markdown_is_inert_and_fits_a_pull_request(released, monkeypatch):
    released.audit_answers(monkeypatch)
    ids = [f"@octocat <img src=x> closes #1 ``` {number} {'x' * 30}" for number in range(1500)]
    released.up.commit({"t.jsonl": unanswered(*ids)}, "v2.0.0")
    body = released("bump", "quiz", "--markdown", code=1).out
    assert len(body) < 65_000 and "| 1500 added |" in body and "The bump prints" in body
    outside_code = re.sub(r"(?s)````text.*?\n````", "", body)
    assert "@octocat" not in body and not re.search("<img|#1", outside_code)


SUMS = "data/dist/SHA256SUMS"
NEXT_TARBALL = "data/dist/eval-fixtures-2.0.0.tar.gz"


def add_stages(ws, **stages):
    lines = "".join(f"  {name}: {json.dumps(stage)}\n" for name, stage in stages.items())
    graph = ws.root / "dvc.yaml"
    graph.write_text(graph.read_text().replace("stages:\n", f"stages:\n{lines}", 1))
    ws.build_and_commit()


@pytest.mark.parametrize("fault", ["no such ref", "bad data", "a stage of the user's"])
def test_a_failure_leaves_the_workspace_as_it_was(released, fault):
    if fault == "a stage of the user's":
        add_stages(released, mine={"cmd": f"test ! -f {NEXT_TARBALL}", "deps": [SUMS]})
    released.up.commit({"t.jsonl": "{" if fault == "bad data" else lines_of({"a": "3"})}, "v2.0.0")
    assert_error(released("bump", "quiz", "v3" if fault == "no such ref" else "v2.0.0", code=2))
    assert released.git("status", "--porcelain") == ""
    released.run("dvc", "status", "--quiet")


def test_a_failure_names_its_stage_and_what_could_not_be_restored(released):
    copy = {"cmd": f"cp {SUMS} sums.txt", "deps": [SUMS], "outs": [{"sums.txt": {"cache": False}}]}
    add_stages(released, copy=copy, mine={"cmd": "! grep 2.0.0.tar sums.txt >&2", "deps": ["sums.txt"]})
    released.up.answers("v2.0.0", b="4")
    printed = released("bump", "quiz", code=2).err
    assert "eval-fixtures-2.0.0.tar.gz" in printed and "failed to reproduce 'mine'" in printed
    assert re.search("could not restore the outputs of .*copy", printed)
    released.repro()
    assert released.git("status", "--porcelain") == ""


def test_a_failure_keeps_an_edit_that_was_saved_meanwhile(released):
    command = f"test ! -f {NEXT_TARBALL} || grep Meanwhile params.yaml || ! echo '# Meanwhile.' >> params.yaml"
    add_stages(released, mine={"cmd": command, "deps": [SUMS]})
    released.up.answers("v2.0.0", b="4")
    assert "was edited meanwhile" in released("bump", "quiz", code=2).err
    released("bump", "quiz")
    assert (released.root / "params.yaml").read_text().count("# Meanwhile.") == 1
    assert commit_and_release(released) == "2.0.0"


def test_after_a_kill_the_same_command_finishes(released, tmp_path_factory):
    released.up.answers("v2.0.0", b="4")
    whole = released.copy_to(tmp_path_factory.mktemp("whole"))
    whole("bump", "quiz")
    point = 0
    while released.git("status", "--porcelain", "--untracked-files=no") == "":
        assert was_killed(["bump", "quiz"], released.root, point)
        point += 2
    assert released.params["version"] == "2.0.0"
    (released.root / "dvc.lock").write_text("schema: '2.0'\nstages:\n  pull@quiz: {cmd")  # As if DVC was killed next.
    (released.root / ".dvc/tmp/rwlock").write_text("")
    released("bump", "quiz")
    assert released.git("diff") == whole.git("diff") and released.git("status", "-s") == whole.git("status", "-s")


def test_two_sources_whose_branches_have_moved_do_not_block_each_other(quiz):
    other = Upstream(quiz.home / "other")
    other.commit({"score.py": ""})
    other.answers()
    quiz.add_quiz("other", other, "main")
    quiz("pin", "quiz", "main")
    quiz.commit()
    other.answers(c="6")
    quiz.up.answers(c="6")
    printed = quiz("bump", "quiz").out
    assert quiz.params["sources"]["other"]["ref"] == "main" and "other: scores compare; no task" in printed
    assert "Since the unreleased 1.0.0: minor" in printed and quiz.params["version"] == "1.1.0"


def test_a_lost_release_that_cannot_be_rebuilt_is_not_said_to_compare(released, cold):
    released.lose_storage()
    shutil.rmtree(released.up.folder)
    released.up.commit({"score.py": "right = 1\n", "LICENSE": "MIT License\n"})
    released.up.answers("v1.0.1")
    outcome = bump(released.root, "quiz", "v1.0.1")
    assert outcome.diff.scores_compare is None and outcome.version == "2.0.0"


def test_evas_recipe_follows_its_layout_both_ways_and_keeps_what_is_the_users(ws):
    ws.keep_only("eva_itsm")
    ws("route", "eva_records", "eva_2")
    ws.retype("      - from: configs/user_behaviors.yaml\n", "")  # The sample's v3 has none.
    before = ws.params["domains"]
    assert "the recipe now follows" in ws("bump", "eva_2", "v3").out
    files = ws.params["domains"]["eva_itsm"]["files"]
    assert files[1]["steps"] == ["eva-language"] and files[1]["route"] == "eva_records"
    assert [files[0], *files[2:]] == [before["eva_itsm"]["files"][0], *before["eva_itsm"]["files"][3:]]
    ws("bump", "eva_2", "v2")
    assert ws.params["domains"] == before


def test_an_unknown_source_is_named(quiz):
    assert_error(benchpin("bump", "quizz", cwd=quiz.root, code=2), "'quiz'?")


@pytest.mark.parametrize(
    ("name", "target"), [("EULA.txt", "licenses/EULA.txt"), ("LICENSE.pdf", "terms/LICENSE.pdf"), ("COPYING", None)]
)
def test_terms_that_appear_stop_it_until_they_ship(quiz, name, target):
    if target is None:
        (quiz.up.folder / name).symlink_to("legal/nc.txt")
        name, target = "legal/nc.txt", "licenses/legal/nc.txt"
    quiz.up.commit({name: "For non-commercial use only.\n"}, "v1.0.1")
    mapping = {"from": name, "to": target}
    assert_error(quiz("bump", "quiz", code=2), json.dumps(mapping))
    quiz.set("domains.quiz.files", [{"from": "t.jsonl"}, mapping])
    quiz("bump", "quiz")
    assert "non-commercial" in (quiz.fixtures / "quiz" / target).read_text()
    if target.startswith("licenses/"):
        (quiz.fixtures / "quiz" / target).write_text("Anything goes.\n")
        assert_error(quiz("patch", "quiz", quiz.fixtures / "quiz", "--reason", "Tidy.", code=2), "licence text")


def test_with_no_source_it_finishes_a_patch_or_an_edit(released):
    assert released("bump", "--json").json["version"] == "1.0.0" and released.git("status", "--porcelain") == ""
    released.set("domains.quiz.aliases", {"first": "a"})
    assert "Since 1.0.0: minor" in released("bump").out and commit_and_release(released) == "1.1.0"
    declare(released, "quiz", {"t.jsonl": put("1/expected", "4")})
    assert "1 patch added" in released("bump").out and commit_and_release(released) == "2.0.0"
    released("check")
    released.up.commit({"score.py": "right = 2\n"}, "v1.0.1")
    released("pin", "quiz", "v1.0.1")
    assert released("bump", "--json").json["version"] == "3.0.0"
    assert released("bump", "--compares", "Only a comment.", "--json").json["version"] == "2.0.1"


@pytest.mark.parametrize("change", [COMMENT, {"runtime/errors.py": "# A comment."}, INDEX_WRITER])
def test_after_an_upgrade_a_job_with_no_storage_sets_the_same_version_or_none(released, tmp_path_factory, change):
    env = later_benchpin(tmp_path_factory.mktemp("later"), change)
    released.run("benchpin", "upgrade", env=env)
    released.commit()
    runner = released.copy_to(tmp_path_factory.mktemp("runner"))
    assert released.run("benchpin", "bump", "--json", env=env).json["version"] == "1.0.1"
    runner.lose_storage()
    script = "import pathlib, benchpin.upkeep.bump as it; print(it.bump(pathlib.Path(), is_unattended=True).version)"
    outcome = runner.run(sys.executable, "-c", script, env=env, code=None)
    assert "credentials" in outcome.err if change is INDEX_WRITER else outcome.out == "1.0.1\n"


def test_after_a_merge_release_builds_what_is_missing(released):
    run("git", "clone", "--quiet", released.root, released.home / "job")
    job = Quiz(released.home / "job", released.home)
    released.up.answers("v2.0.0", b="4")
    job("bump", "quiz")
    lock = job.root / "dvc.lock"  # As if the job had other versions of the libraries.
    lock.write_text(re.sub(r"(intoto.json\s+hash: md5\s+md5: )\w+", r"\g<1>" + "a" * 32, lock.read_text()))
    job.commit()
    released.git("pull", job.root, "main")
    assert_error(released("release", code=1), "has changed dvc.lock", "commit that")
    released.commit()
    shutil.rmtree(released.root / "data")
    assert released("release", "--json").json["new_tags"][0] == "eval-fixtures@v2.0.0"
