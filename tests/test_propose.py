"""The weekly workflow's steps, in a clean clone, against a bare repository and a stand-in for `gh`."""

import json
import os
import re
import shlex
import shutil
import sys

import pytest
import yaml
from benchpin.upkeep.github import repository_at
from support import gh
from support.patching import declare, patch_files, put
from support.upkeep import Quiz, Upstream, unanswered
from support.workspace import CHECKOUT, assert_error, run

pytestmark = pytest.mark.slow


class GitHub:
    """Holds a workspace's repository, and runs its weekly workflow."""

    def __init__(self, ws):
        self.ws = ws
        self.home = ws.home
        self.bare = ws.home / "origin.git"
        self.file = ws.home / "gh.json"
        self.file.write_text(json.dumps({"pulls": [], "log": [], "refused": []}))
        program = ws.home / "bin/gh"
        program.parent.mkdir()
        stand_in = shlex.join([sys.executable, "-S", str(CHECKOUT / "tests/support/gh.py")])
        program.write_text(f'#!/bin/sh\nexec {stand_in} "$@"\n')
        program.chmod(0o755)
        run("git", "init", "--quiet", "--bare", "--initial-branch=main", self.bare)
        self.name_the_remotes(ws.root, "add")
        ws.git("push", "--tags", "origin", "main")

    def name_the_remotes(self, clone, verb):
        url = f"https://{gh.HOST}/{gh.REPOSITORY}.git"
        run("git", "config", f"url.{self.bare}.insteadOf", url, cwd=clone)
        run("git", "remote", verb, "origin", url, cwd=clone)
        run("git", "remote", "add", "upstream", f"https://{gh.HOST}/another/fixtures", cwd=clone)

    @property
    def state(self):
        return json.loads(self.file.read_text())

    def change(self, **state):
        self.file.write_text(json.dumps(self.state | state))

    def git(self, *arguments):
        return run("git", *arguments, cwd=self.bare).out

    def run_workflow(self, code=0):
        """The runner has no identity in git, and no cache. Only the install is left out: another test runs it."""
        runner = self.home / "runner"
        shutil.rmtree(runner, ignore_errors=True)
        run("git", "clone", "--quiet", self.bare, runner)
        self.name_the_remotes(runner, "set-url")
        workflow = yaml.safe_load(next(runner.glob("**/.github/workflows/bump.yml")).read_bytes())
        [install, step] = [step for step in workflow["jobs"]["bump"]["steps"] if "run" in step]
        assert install["run"] == "pip install -r requirements.txt" and "${{" not in step["run"]
        env = {name: "token" if value == "${{ github.token }}" else "" for name, value in step["env"].items()}
        env |= {"GH_STATE": self.file, "GIT_CONFIG_GLOBAL": os.devnull, "BENCHPIN_CACHE": runner / ".git/cache"}
        env["PATH"] = f"{self.home / 'bin'}{os.pathsep}{os.environ['PATH']}"
        folder = runner / workflow["defaults"]["run"]["working-directory"]
        outcome = run("bash", "-ec", step["run"], cwd=folder, env=env, code=code)
        assert run("git", "status", "--short", "--branch", cwd=runner).out == "## main...origin/main\n"
        return outcome

    def changes_nothing(self):
        before = self.state, self.git("show-ref")
        self.run_workflow()
        return (self.state, self.git("show-ref")) == before


def test_one_pull_request_that_follows_upstream_and_leads_to_a_release(quiz, monkeypatch):
    quiz.audit_answers(monkeypatch)
    quiz.build_and_commit()
    quiz("release")
    github = GitHub(quiz)
    quiz.up.commit({"README.md": "News."}, "v1.0.1")
    assert github.changes_nothing() and not github.state["pulls"]

    quiz.up.answers("v1.1.0", c="6")
    github.run_workflow()
    [pull] = github.state["pulls"]
    assert (pull["title"], pull["isDraft"], pull["baseRefName"]) == ("Move quiz to v1.1.0", False, "main")
    assert "| quiz | scores compare | 1 added |" in pull["body"] and github.changes_nothing()

    quiz.up.commit({"t.jsonl": unanswered("@octocat $(touch x)")}, "v2.0.0")
    github.run_workflow()
    [pull] = github.state["pulls"]
    assert pull["isDraft"] and "v2.0.0" in pull["title"] and "@octocat" not in pull["body"]
    assert github.git("log", "--format=%s", "main..benchpin/quiz") == "Move quiz to v2.0.0\n"

    quiz.git("fetch", "origin")
    quiz.git("switch", "benchpin/quiz")
    commands = re.search(r"(?s)```text\n(.*?)```", pull["body"])[1]
    quiz.run("sh", "-ec", commands.replace("WHY IT MAY SHIP", "Open."))
    quiz.commit()
    quiz.git("push")
    github.run_workflow()
    assert not github.state["pulls"][0]["isDraft"] and github.changes_nothing()
    assert github.git("rev-parse", "benchpin/quiz").strip() == quiz.git("rev-parse", "HEAD")

    quiz.up.commit({"score.py": "right = 2\n"}, "v2.1.0")
    github.run_workflow()
    assert github.git("log", "--format=%an", "main..benchpin/quiz").split() == ["benchpin", "tests", "benchpin"]
    quiz.git("switch", "main")
    quiz.git("pull", "origin", "benchpin/quiz")
    quiz.repro()
    assert quiz("release", "--json").json["new_tags"][0] == "eval-fixtures@v2.0.0"


def test_each_source_has_its_own_and_a_failure_stops_no_other(tmp_path):
    run("git", "init", "--quiet", "--initial-branch=main", tmp_path / "top")
    ws = Quiz.start(tmp_path, "top/my bench")
    upstreams = {name: Upstream(tmp_path / name) for name in ("broken", "held", "other")}
    for name, upstream in upstreams.items():
        upstream.commit({"score.py": ""})
        upstream.answers("v1.0.0")
        ws.add_quiz(name, upstream)
    ws.set("sources.held.hold", "The paper uses it.")
    ws.commit()
    github = GitHub(ws)
    for upstream in (ws.up, *upstreams.values()):
        upstream.answers("v2.0.0", b="4")
    upstreams["broken"].commit({"t.jsonl": "{"}, "v3.0.0")
    assert "error: broken: broken:t.jsonl" in github.run_workflow(code=2).err
    branches = [pull["headRefName"] for pull in github.state["pulls"]]
    assert branches == ["benchpin/my%20bench/quiz", "benchpin/my%20bench/other"]
    for branch in branches:
        assert github.git("diff", f"main..{branch}", "--", "my bench/params.yaml").count("+    commit") == 1


def test_a_refusal_is_mended_by_the_next_run_and_a_closed_one_stays_closed(released):
    github = GitHub(released)
    forked = {
        "number": 1,
        "state": "OPEN",
        "isDraft": False,
        "body": "",
        "isCrossRepository": True,
        "baseRefName": "main",
    }
    github.change(refused=["create"], pulls=[forked | {"headRefName": "benchpin/quiz"}])
    released.lose_storage()
    released.up.answers("v2.0.0", b="4")
    assert "not permitted" in github.run_workflow(code=2).err
    github.change(refused=[])
    github.run_workflow()
    theirs, ours = github.state["pulls"]
    assert theirs["body"] == "" and "Since 1.0.0: major" in ours["body"]
    github.change(pulls=[theirs, ours | {"state": "CLOSED"}])
    assert github.changes_nothing()
    released.up.answers("v3.0.0", b="3")
    github.run_workflow()
    assert github.state["log"] == ["create", "create"]


def test_a_branch_of_yours_is_not_judged_against_a_release_that_it_lacks(released):
    github = GitHub(released)
    released.up.answers("v1.1.0", c="6")
    released.git("switch", "--create", "benchpin/quiz")
    (released.root / "notes.md").write_text("Mine.")
    released.commit()
    released.git("switch", "main")
    released.set("version", "1.1.0")
    released.commit()
    released.git("push", "--all", "origin")
    before = github.git("show-ref")
    assert "fix: merge main into it" in github.run_workflow(code=2).err
    assert github.git("show-ref") == before and not github.state["pulls"]


def test_uncommitted_work_is_not_touched(released):
    released.up.answers("v2.0.0", b="4")
    (released.root / "notes.md").write_text("Mine.")
    assert_error(released("propose", code=1), "uncommitted", "notes.md")


def test_one_that_is_no_longer_wanted_is_closed_and_may_come_back(released):
    github = GitHub(released)
    proposed = released.up.answers("v2.0.0", b="4")
    github.run_workflow()
    [ours] = github.state["pulls"]
    github.change(pulls=[ours, *(ours | {"number": number, "isCrossRepository": True} for number in range(2, 40))])
    released.up.git("tag", "--delete", "v2.0.0")
    assert "quiz: closed its pull request" in github.run_workflow().out
    assert [pull["state"] for pull in github.state["pulls"]] == ["CLOSED", *["OPEN"] * 38] and github.changes_nothing()

    released.up.git("tag", "v2.0.0", proposed)
    assert "quiz: opened" in github.run_workflow().out
    released.up.folder.rename(released.home / "away")
    assert "quiz" in github.run_workflow(code=2).err
    assert github.state["pulls"][-1]["state"] == "OPEN"
    (released.home / "away").rename(released.up.folder)
    released.set("sources.quiz.hold", "The paper uses it.")
    released.commit()
    released.git("push", "origin", "main")
    github.run_workflow()
    assert "the source is held" in github.state["pulls"][-1]["comment"]


def test_conflicts_make_a_draft_whose_command_settles_them(released):
    declare(released, "quiz", {"t.jsonl": put("1/expected", "4")}, reason="Ask @octocat why.")
    released("bump")
    released.commit()
    github = GitHub(released)
    released.up.answers("v2.0.0", b="6")
    github.run_workflow()
    [pull] = github.state["pulls"]
    assert pull["isDraft"] and "patches/quiz/t-b.json: Ask @" in pull["body"] and 'upstream: "6"' in pull["body"]
    assert "@octocat" not in pull["body"] and github.changes_nothing()

    released.git("fetch", "origin")
    released.git("switch", "benchpin/quiz")
    released.run("sh", "-ec", re.search(r"(?m)^benchpin bump .*--ours.*", pull["body"])[0])
    released.commit()
    released.git("push")
    github.run_workflow()
    assert not github.state["pulls"][0]["isDraft"] and list(patch_files(released)) == ["quiz/t-b.json"]

    released.up.git("tag", "--delete", "v2.0.0")
    assert "stays open, since it has commits of yours" in github.run_workflow().out
    assert github.state["pulls"][0]["state"] == "OPEN"


@pytest.mark.parametrize(
    ("url", "repository"),
    [
        ("https://x:token@github.com/me/ws.git/", ("github.com", "me/ws")),
        ("https://git.example.invalid:8443/me/ws", ("git.example.invalid:8443", "me/ws")),
        ("git@github.com:me/ws.js.git", ("github.com", "me/ws.js")),
        ("ssh://git@ssh.github.com:443/me/ws.git", ("github.com", "me/ws")),
        ("git@github.com-work:me/ws", ("", "me/ws")),
        ("../me/ws", None),
    ],
)
def test_which_repository_a_remote_names(url, repository):
    assert repository_at(url) == repository
