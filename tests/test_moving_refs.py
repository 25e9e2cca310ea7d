"""Upstream backports, rewrites its history and renames its refs. No pin goes back, and no build stops needlessly."""

import shutil

import pytest
from support.servers import Server
from support.upkeep import Upstream
from support.workspace import assert_error, run


@pytest.fixture(params=["folder", "server"])
def ws(request, quiz, cold):
    if request.param == "folder":
        yield quiz
        return
    with Server(quiz.home) as quiz.server:
        quiz.set("sources.quiz.url", f"{quiz.server.url}/up")
        yield quiz


def news(ws, code=0):
    return ws("outdated", "--json", "--exit-code", code=code).json["sources"]["quiz"]


def on_a_branch(up, start, *tags, **answers):
    up.git("switch", "--quiet", "--detach", start)
    commit = up.answers(*tags, **answers)
    up.git("switch", "--quiet", "main")
    return commit


def test_a_backport_is_named_and_not_taken(ws):
    ws("pin", "quiz", ws.up.answers(b="4"))
    on_a_branch(ws.up, "v1.0.0", "v1.0.1", c="6")
    found = news(ws)
    assert (found["status"], found["latest"]) == ("current", None) and "bump quiz v1.0.1" in found["notes"][0]


def test_a_higher_number_on_another_line_waits_to_be_named(ws):
    on_a_branch(ws.up, "v1.0.0", "v1.1.0", b="4")
    ws("pin", "quiz", "v1.1.0")
    ws.up.answers("v2.0.0", c="6")
    assert news(ws, code=1).items() >= {"status": "diverged", "latest": None}.items()
    before = ws.params
    assert_error(ws("bump", "quiz", code=1), "does not descend", "`benchpin bump quiz v2.0.0`")
    assert ws.params == before
    ws.set("sources.quiz.hold", "We need the fix.")
    assert news(ws)["status"] == "diverged"

    on_a_branch(ws.up, "v1.1.0", "v1.1.1", b="4", d="8")
    found = news(ws)
    assert found["latest"] == "v1.1.1" and "v2.0.0 does not descend" in found["notes"][0]


def test_a_release_that_merged_the_pin_long_ago_descends_from_it(ws):
    ws("pin", "quiz", pin := on_a_branch(ws.up, "v1.0.0", "fix", b="4"))
    ws.up.commit({"README.md": "News."})
    ws.up.git("merge", "--quiet", "--no-edit", pin)
    for _ in range(60):
        ws.up.git("commit", "--quiet", "--allow-empty", "--message", "More")
    ws.up.commit({"score.py": ""}, "v1.1.0")
    assert news(ws, code=1)["latest"] == "v1.1.0"


@pytest.mark.parametrize("ref", ["stable", "v1.1.0"])
def test_a_ref_that_was_forced_elsewhere_is_not_followed(ws, ref):
    force = ("branch" if ref == "stable" else "tag", "--force", ref)
    ws.up.git(*force, ws.up.answers(b="4"))
    ws("pin", "quiz", ref)
    ws.up.git(*force, on_a_branch(ws.up, "v1.0.0", c="6"))
    assert news(ws, code=1)["status"] == "diverged"
    ws.up.git(*force, "v1.0.0^{commit}")
    assert news(ws, code=1)["status"] == "diverged"


def test_a_pin_that_upstream_has_lost_is_not_called_current(ws):
    ws("pin", "quiz", ws.up.answers(b="4"))
    shutil.rmtree(ws.up.folder)
    ws.up.answers("v2.0.0", c="6")
    assert news(ws, code=1)["status"] == "diverged"


def test_where_history_is_cut_off_only_numbers_or_the_pins_own_branch_decide(quiz):
    between = quiz.up.answers(b="4")
    quiz.up.commit({})
    quiz.up.answers("v2.0.0", b="3")
    quiz.up.git("branch", "kept", between)
    shallow = Upstream(quiz.home / "shallow")
    run("git", "clone", "--quiet", "--depth=1", "--no-single-branch", quiz.up.folder.as_uri(), shallow.folder)
    shallow.git("fetch", "--quiet", "--depth=1", "--tags")
    quiz.set("sources.quiz.checkout", "../shallow")
    assert news(quiz, code=1)["latest"] == "v2.0.0"
    quiz("pin", "quiz", between)
    assert "cut off" in news(quiz, code=2)["error"]
    assert_error(quiz("bump", "quiz", code=2), "`benchpin bump quiz v2.0.0`")
    quiz.set("sources.quiz.ref", "main")
    assert news(quiz, code=1)["latest"] == "main"


@pytest.mark.parametrize("ref", ["checked", "latest", "data-2026-01"])
def test_add_records_its_ref_and_outdated_follows_that(empty, tmp_path, ref):
    up = Upstream(tmp_path / "up")
    up.answers()
    up.git("switch", "--quiet", "--create", "checked")
    pinned = up.answers("latest", "data-2026-01", b="4")
    empty("add", up.folder, "--name", "quiz", "--ref", ref, "--path", "t.jsonl", "--license", "MIT")
    assert empty.params["sources"]["quiz"]["ref"] == ref and news(empty)["status"] == "current"
    up.answers("latest", "data-2026-02", b="3")
    assert news(empty, code=1)["latest"] == ref.replace("-01", "-02")
    empty.make()
    assert empty.manifest["sources"]["quiz"]["commit"] == pinned


@pytest.mark.parametrize("ref", ["v1.0.0", "main"])
def test_a_renamed_ref_stops_neither_a_build_nor_outdated(ws, cold, ref):
    ws("pin", "quiz", ref)
    ws.up.git("branch", "--move", "main", "trunk")
    ws.up.git("tag", "1.0.0")
    ws.up.git("tag", "--delete", "v1.0.0")
    shutil.rmtree(cold)
    assert f"no tag or branch '{ref}' now" in ws("pull").err
    ws("build")
    assert news(ws)["status"] == "current"
    ws.up.answers("1.1.0", b="4")
    assert news(ws, code=1)["latest"] == ("trunk" if ref == "main" else "1.1.0")


def test_a_branch_is_followed_past_any_release_and_through_a_change_of_its_name(quiz):
    quiz.up.answers(b="4")
    quiz("pin", "quiz", "main")
    quiz.up.answers("v1.1.0", b="3")
    quiz.up.answers(b="2")
    assert news(quiz, code=1)["latest"] == "main"
    quiz("pin", "quiz", "main")
    quiz.up.git("branch", "--move", "main", "trunk")
    quiz.up.answers(b="1")
    assert news(quiz, code=1)["latest"] == "trunk"
