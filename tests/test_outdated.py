"""`outdated` finds upstream's newest release, and tells from the trees what of ours differs there."""

import re
import shutil

import pytest
from benchpin.upkeep.release_tags import releases_among
from support.servers import closed_port
from support.upkeep import Upstream
from support.workspace import assert_error, snapshot, upstream_files


def news(ws, name="quiz", code=0):
    return ws("outdated", "--json", code=code).json["sources"][name]


@pytest.mark.parametrize(
    ("tags", "pinned", "newest"),
    [
        ("v0.9.0 v0.10.0 pre-v1.0.1 voice-user-sim-v1.0 latest", "voice-user-sim-v1.0", "v0.10.0 voice-user-sim-v1.0"),
        ("2.1.0 v3.0.0-rc1 3.0.0b1 3.0.dev1 v3.0.0-nightly v3.0.0-1 20260101", None, "2.1.0"),
        ("v1 V2 release-3 release/2.5", "v1", "release-3"),
        ("v1.0 v1.0.post1", None, "v1.0.post1"),
        ("data-2025-12 data-2026-01 other-2027-01 data-2026-02-rc1", "data-2025-12", "data-2026-01"),
        ("bench-v1.9 bench-v1.10.1", "bench-v1.9", "bench-v1.10.1"),
        ("v1-rc1 v1-rc2", "v1-rc1", ""),
        ("latest stable", "stable", ""),
    ],
)
def test_which_tag_is_the_newest_release(tags, pinned, newest):
    highest = {its.series: tag for tag, its in reversed(releases_among(tags.split(), pinned).items())}
    assert sorted(highest.values()) == newest.split()


@pytest.mark.parametrize(
    ("in_order", "pinned", "latest"),
    [
        ("2024.1 v1.1.0 v1.2.0", "v1.1.0", "v1.2.0"),
        ("2024.1 v1.1.0", "v1.1.0", None),
        ("2024.1 v1.1.0", "2024.1", "v1.1.0"),
        ("v1.1.0 2026.1", "v1.0.0", "2026.1"),
        ("data-v1 data-v2", "data-v1", "data-v2"),
        ("data-v1 data-v2 v1.1.0", "data-v1", "v1.1.0"),
        ("v2.0.0-rc1 v1.0.1", "v2.0.0-rc1", None),
        ("v2.0.0-rc1 v2.0.0 v1.0.1", "v2.0.0-rc1", "v2.0.0"),
        ("v2.0.0 v1.0.1", "v1.0.1", None),
    ],
)
def test_numbers_decide_within_a_series_and_history_between_them(quiz, in_order, pinned, latest):
    for days, tag in enumerate(in_order.split()):
        quiz.up.commit({"t.jsonl": tag}, tag, day=20 - days)  # Each clock is further behind.
    quiz("pin", "quiz", pinned)
    assert news(quiz)["latest"] == latest


def test_what_might_be_news_and_is_no_release_is_named(quiz):
    quiz("pin", "quiz", quiz.up.commit({}, day=2))
    quiz.up.commit({}, "quiz-v2.0.0", "latest", day=3)
    printed = quiz("outdated", "--exit-code").out
    assert "up to date" not in printed and "not taken for releases: quiz-v2.0.0\n" in printed
    assert "`benchpin bump quiz HEAD`" in printed


def test_it_names_our_files_and_the_scoring_code_and_writes_nothing(quiz, cold):
    assert "up to date: v1.0.0 is the newest release" in quiz("outdated", "--exit-code").out
    quiz.up.commit({"README.md": "News."}, "v1.1.0")
    quiz.up.answers("v2.0.0-rc1", "latest", b="4")
    assert "upstream has moved, and nothing that we use has" in quiz("outdated", "--exit-code").out
    assert news(quiz).items() >= {"latest": "v1.1.0", "files": [], "upstream_code": [], "status": "moved"}.items()
    quiz.up.commit({"score.py": "right = 2\n", "LICENSE": "MIT License, 2026\n"}, "v1.10.0")
    shutil.rmtree(cold, ignore_errors=True)
    before = snapshot(quiz.home)
    wanted = {"latest": "v1.10.0", "files": ["LICENSE", "t.jsonl"], "upstream_code": ["score.py"]}
    assert news(quiz).items() >= wanted.items()
    assert "next: benchpin bump quiz" in quiz("outdated", "--exit-code", code=1).out
    assert snapshot(quiz.home) == before and not cold.exists()


def test_added_removed_and_executable_files_count_and_those_left_out_do_not(quiz):
    quiz.up.commit(dict.fromkeys(["docs/gone", "docs/run", "docs/skipped", "docs/same"], "Text."), "v1.1.0")
    quiz("pin", "quiz", "v1.1.0")
    quiz.set("domains.quiz.files", [{"from": "t.jsonl"}, {"from": "docs/*", "to": "docs/"}])
    quiz.set("domains.quiz.leave_out", [{"file": "docs/skipped", "reason": "It is long."}])
    (quiz.up.folder / "docs/run").chmod(0o755)
    quiz.up.commit({"docs/gone": None, "docs/.new": "Text.", "docs/skipped": "Other."}, "v1.2.0")
    assert news(quiz)["files"] == ["docs/.new", "docs/gone", "docs/run"]


@pytest.mark.parametrize("day", [1, 2], ids=["in the same second", "later"])
def test_a_pin_after_the_newest_release_is_not_sent_back(quiz, day):
    quiz.up.commit({"t.jsonl": "{}"}, day=day)
    quiz("pin", "quiz", quiz.up.commit({}, day=day))
    assert "v1.0.0, the newest release, is not after the pin" in quiz("outdated", "--exit-code").out
    quiz.up.commit({"t.jsonl": "[]"}, "v1.1.0", day=day)
    assert news(quiz)["latest"] == "v1.1.0"


def test_with_no_release_it_is_the_head_of_the_default_branch_or_of_the_pinned_one(quiz):
    quiz.up.git("tag", "--delete", "v1.0.0")
    quiz.up.git("branch", "stable")
    quiz("pin", "quiz", quiz.up.commit({}, day=9))
    head = quiz.up.answers(b="4")  # Its clock was behind.
    assert news(quiz).items() >= {"latest": head, "files": ["t.jsonl"]}.items()
    quiz("pin", "quiz", "stable")
    assert news(quiz)["latest"] is None
    quiz.up.git("branch", "--force", "stable")
    assert news(quiz)["latest"] == "stable"


def test_a_tag_that_has_moved_is_due_since_it_stops_every_build(quiz):
    quiz.up.commit({"README.md": "News."}, "v1.0.0")
    assert "v1.0.0, the newest release, has moved from" in quiz("outdated", "--exit-code", code=1).out


def test_a_folder_that_has_changed_is_outdated(quiz):
    shutil.rmtree(quiz.up.folder / ".git")
    quiz("pin", "quiz", "HEAD")
    assert news(quiz)["status"] == "current"
    (quiz.up.folder / "t.jsonl").write_text("{}")
    found = news(quiz)
    assert "t.jsonl" in found["files"] and "the pin cannot be read" in found["notes"][0]


def test_a_held_source_is_listed_and_is_no_failure(quiz):
    quiz.up.answers("v2.0.0", b="4")
    quiz.set("sources.quiz.hold", "The paper uses it.")
    printed = quiz("outdated", "--exit-code").out
    assert "v2.0.0" in printed and "held: The paper uses it." in printed and "next:" not in printed


@pytest.mark.parametrize("hold", ["", "true", "false", '" "', "[a]"])
def test_a_hold_takes_a_reason(quiz, hold):
    quiz.retype("license: MIT", f"license: MIT\n    hold: {hold}")
    assert_error(quiz("outdated", code=2), "sources.quiz.hold", "takes a reason")


def test_a_hold_changes_no_byte_of_a_release(ws, sample):
    ws.set("sources.tau2.hold", "The paper uses it.")
    ws.make()
    assert snapshot(ws.dist) == snapshot(sample.dist)


def test_a_source_that_cannot_be_reached_is_not_up_to_date_and_stops_no_other(quiz, monkeypatch):
    monkeypatch.setenv("BENCHPIN_PATIENCE", "0")
    other = Upstream(quiz.home / "other")
    other.answers("v1.0.0")
    quiz.add_quiz("other", other)
    with closed_port() as holder:
        quiz.set("sources.quiz.url", f"http://127.0.0.1:{holder.getsockname()[1]}/quiz")
        assert "quiz: not checked" in quiz("outdated", "--exit-code", code=2).out
        other.answers("v2.0.0", b="4")
        found = quiz("outdated", "--exit-code", "--json", code=1).json["sources"]
    assert [(each["status"], each["latest"]) for each in found.values()] == [("unknown", None), ("outdated", "v2.0.0")]


@pytest.mark.parametrize("hub_has_git", [False, True])
def test_from_servers_it_fetches_no_data(ws, server, hub_has_git):
    server.hub_has_git = hub_has_git
    [rows] = [name for name in upstream_files("eva_bench") if "itsm" in name]
    pinned = ws.params["sources"]["eva_bench"]["commit"]
    assert news(ws, "eva_bench")["status"] == "current"
    hub = Upstream(next(server.root.glob("datasets/*/*")))
    work = Upstream(ws.root.parent / "hub")
    hub.git("clone", "--quiet", ".", work.folder)
    work.git("checkout", "--quiet", pinned)
    work.commit({rows: "{}\n"}, "v1.1", day=28)
    work.git("push", "--quiet", "--tags")
    found = ws("outdated", "--json").json["sources"]
    assert (found["eva_bench"]["latest"], found["eva_bench"]["files"]) == ("v1.1", [rows])
    assert found["eva"]["latest"] == "v3" and "data/airline_dataset.jsonl" in found["eva"]["files"]
    assert {path for request in server.requests for path in re.findall(r"/resolve/\w+/(\S+)", request)} <= {
        "README.md"
    }
    eva = Upstream(server.root / "eva")
    blobs = re.findall(r"blob (\w+)", eva.git("ls-tree", "-r", "v3") + eva.git("ls-tree", "-r", "v1"))
    assert blobs and not any(blob in request for blob in blobs for request in server.requests)


def test_a_hub_that_lists_no_tags_is_followed_by_its_branch(ws, server):
    server.fail("/refs ", 404)
    assert "does not list its tags" in ws("outdated").err


def test_an_archive_of_sources_cannot_say_what_is_new(ws, monkeypatch):
    monkeypatch.setenv("BENCHPIN_MIRROR", str(ws.sources))
    assert "holds no tags" in news(ws, "tau2", code=2)["error"]


def test_the_real_upstreams(through_the_mirror, tmp_path, ws):
    ws("init", tmp_path / "real")
    ws.root = tmp_path / "real"
    ws("add", "tau2_banking")
    found = ws("outdated", "--json", code=None).json["sources"]
    assert [found[name]["latest"] for name in ("tau2", "eva", "eva_2")] == ["v1.0.1", "2.1.0", "2.1.0"]
    assert sum("/banking_knowledge/documents/" in path for path in found["tau2"]["files"]) >= 17
    assert "src/eva/metrics/accuracy/task_completion.py" in found["eva"]["upstream_code"]
