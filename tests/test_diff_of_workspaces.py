"""What `diff` decides when a workspace is built only in part."""

import shutil

import pytest
from support.diffs import MANIFEST, major, minor, none, put, verdict_of
from support.tiny import TASKS, build
from support.workspace import OwnBenchmark, Workspace, edit_json

RECIPE = {"family": "generic", "files": [{"from": "t.json"}], "scenarios": {"file": "t.json", "input": "q"}}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A workspace in which `d` and `e` have a source each, beside a copy of its fixtures named `old`."""
    home = tmp_path_factory.mktemp("built")
    ws = OwnBenchmark(home, TASKS, **RECIPE["scenarios"])
    ws.set("sources.second", ws.params["sources"]["up"])
    ws.set("domains.e", RECIPE | {"source": "second"})
    build(ws)
    return home


@pytest.fixture
def ws(built, tmp_path):
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    return Workspace(tmp_path / "ws")


def diff(ws, old="../old", new="data/fixtures"):
    outcome = ws("diff", old, new, "--json", "--exit-code", code=None)
    return verdict_of(outcome.json), outcome.json["not_compared"], outcome.code


def known_issue(domain):
    issue = {"rule": "r", "scenario": None, "file": "t.json", "message": "M.", "reason": "R.", "severity": "error"}
    return put("known_issues", [issue | {"domain": domain}])


def test_a_stale_domain_is_not_taken_for_unchanged_or_for_gone_and_nor_are_its_pin_and_issues(ws):
    ws.set("domains.e.scenarios.max_duration", 60)
    edit_json(ws.root / "../old" / MANIFEST, known_issue("e"))
    assert diff(ws) == (none(scores_compare=None), ["e"], 1)
    assert diff(ws, "data/fixtures", "../old") == (none(scores_compare=None), ["e"], 1)


def test_the_fresh_domains_are_still_compared_with_their_pins_and_issues(ws):
    ws.set("domains.e.scenarios.max_duration", 60)
    edit_json(ws.root / "../old" / MANIFEST, known_issue("d"))
    edit_json(ws.root / "../old" / MANIFEST, put("sources.up.commit", "1" * 40))
    edit_json(ws.root / "../old/d/t.json", put("0.q", "How?"))
    told = ws("diff", "../old", "data/fixtures", "--json").json
    assert verdict_of(told) == major(changed="a", affected="a")
    assert ([pin["path"] for pin in told["pins"]], told["package"]) == (["up"], ["the known issues changed"])
    assert told["caveats"][0] == "e was not compared: in data/fixtures, it is out of date"


def test_an_unbuilt_domain_that_the_other_side_has_may_hide_a_change(ws):
    shutil.rmtree(ws.fixtures / "e")
    (ws.root / "data/receipts/e.json").unlink()
    (ws.fixtures / MANIFEST).unlink()
    assert diff(ws) == (none(scores_compare=None), ["e"], 1)


def test_an_unbuilt_domain_that_neither_side_has_is_a_doubt(ws):
    ws.set("domains.f", RECIPE | {"source": "up"})
    assert diff(ws) == (none(scores_compare=None), ["f"], 1)
    assert "f was not compared: in data/fixtures, it has not been built" in ws("diff", "../old", "data/fixtures").out


def test_a_new_runtime_voids_no_score_of_a_domain_that_was_not_compared(ws):
    shutil.rmtree(ws.root / "../old/d")
    edit_json(ws.root / "../old" / MANIFEST, lambda manifest: manifest["code"].pop("scoring.py"))
    ws.set("domains.e.scenarios.max_duration", 60)
    assert diff(ws) == (minor(scores_compare=None, added="a"), ["e"], 1)


def test_a_diff_with_head_says_that_it_lacks_uncommitted_changes(released):
    assert "uncommitted" not in released("diff", "v1.0.0", "HEAD").err
    released.set("domains.quiz.scenarios.max_duration", 60)
    assert "HEAD lacks your uncommitted changes" in released("diff", "v1.0.0", "HEAD").err
