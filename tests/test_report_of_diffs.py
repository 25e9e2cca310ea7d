"""The page of a diff, with every kind of change and every verdict."""

import shutil

import pytest
from playwright.sync_api import expect
from support.diffs import Sides, as_built, data_root, only, put
from support.pages import (
    LOOKS,
    changes,
    column,
    diff_page,
    hidden_without_a_cue,
    open_every_fold,
    open_scenario,
    serious_faults,
    verdicts,
)
from support.patching import declare
from support.workspace import TAU2, OwnBenchmark, Workspace

CALL = "user_scenario.instructions.reason_for_call"


def edit_retail_tasks(tasks):
    """Task 0 goes, 2 gets another note, and the new 3 names an order that the DB lacks."""
    look_up = {"action_id": "3_0", "name": "get_order_details", "arguments": {"order_id": "#W404"}}
    tasks[0]["id"] = "3"
    tasks[0]["evaluation_criteria"]["actions"] = [look_up]
    tasks[2]["description"]["purpose"] = "A reworded note."


def rename_in_splits(splits):
    for ids in splits.values():
        ids[:] = ["3" if key == "0" else key for key in ids]


def send_trips_home(db):
    for key in ("RES010", "RES011", "RES012"):
        db["reservations"][key]["destination"] = "PDX"


@pytest.fixture(scope="module")
def eventful(sample, tmp_path_factory):
    """The page from the sample to a build whose audit blocks."""
    home = tmp_path_factory.mktemp("eventful")
    ws = Workspace(shutil.copytree(sample.root, home / "ws"))
    declare(ws, "tau2_retail", {"tasks.json": put(f"1.{CALL}", "Cancel #W2.")})
    edits = {
        "retail/tasks.json": edit_retail_tasks,
        "retail/split_tasks.json": rename_in_splits,
        "retail/tasks_voice.json": lambda voices: voices["configs"].update({"3": voices["configs"].pop("0")}),
        "airline/db.json": send_trips_home,
    }
    ws.upstream("tau2", {f"{TAU2}/{name}": edit for name, edit in edits.items()})
    ws("pull")
    ws("build")
    ws("audit", code=1)
    return diff_page(ws, sample.tarball, ws.fixtures, home)


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """A workspace whose domains each earn another verdict since `old.tar.gz`."""
    home = tmp_path_factory.mktemp("judged")
    task = {"id": "a", "ask": "Why?", "answer": "So.", "note": "Old."}
    counted = [{"ask": f"What is {word}?", "answer": word} for word in ("red", "green", "blue")]
    files = {"same.json": [task], "noted.json": [task], "counted.json": counted, "grade.py": b"1", "idle.py": b""}
    ws = OwnBenchmark(home, files)

    def add(name, file, watch=("idle.py",), **more):
        scenarios = {"file": file, "input": "ask", "expected": "answer", **more}
        recipe = {"family": "generic", "source": "up", "files": [{"from": file}], "scenarios": scenarios}
        ws.set(f"domains.{name}", recipe | ({"watch": list(watch)} if watch else {}))

    add("same", "same.json")
    add("gone", "same.json")
    add("unwatched", "same.json", watch=None)
    add("noted", "noted.json", unscored=["note"])
    add("regraded", "noted.json", watch=["grade.py"], unscored=["note"])
    add("shifted", "counted.json", id=None)
    ws.set("domains.d", None)
    ws.make()
    ws.tarball.rename(ws.root / "old.tar.gz")
    ws.move(files | {"noted.json": [task | {"note": "New."}], "counted.json": counted[1:], "grade.py": b"2"})
    ws.set("domains.gone", None)
    add("fresh", "same.json")
    ws.set("version", "2.0.0")
    ws.make()
    return ws


@pytest.fixture(scope="module")
def judged_page(judged):
    return diff_page(judged, "old.tar.gz", judged.tarball, judged.root.parent)


def test_each_domain_has_its_own_verdict(judged_page, visit):
    page = visit(judged_page)
    assert verdicts(page) == {
        "fresh": ("it is new", "1 added"),
        "gone": ("it is gone", "1 removed"),
        "noted": ("scores compare", "1 changed (1 harmless)"),
        "regraded": ("it is not known whether scores compare", "1 changed"),
        "same": ("scores compare", "no task changed"),
        "shifted": ("scores no longer compare", "1 removed, 2 moved"),
        "unwatched": ("it is not known whether scores compare", "no task changed"),
    }
    assert page.locator("#sides b").all_inner_texts() == ["1.0.0", "2.0.0"]


def test_a_change_is_harmless_only_where_nothing_casts_doubt_on_it(judged_page, visit):
    page = visit(judged_page, "#change-kind=changed")
    assert changes(page) == [("noted", "changed", "a", "harmless"), ("regraded", "changed", "a", "not known")]


def test_moved_records_are_named_and_a_removed_one_leads_to_no_other_task(judged_page, visit):
    page = visit(judged_page, "#change-domain=shifted")
    assert column(page, "#change-list", "Details") == ["", "1 is now 0", "2 is now 1"]
    assert page.locator('#change-list td[data-label="What"] a').all_inner_texts() == ["0", "1"]
    assert {effect for *_, effect in changes(page)} == {"can move scores"}


def test_a_domain_that_was_not_compared_leaves_every_verdict_open(judged, visit, tmp_path):
    ws = Workspace(shutil.copytree(judged.root.parent, tmp_path / "home") / "ws")
    ws.set("domains.same.scenarios.input", "note")
    page = visit(diff_page(ws, "old.tar.gz", ws.fixtures, tmp_path))
    assert verdicts(page)["same"] == ("it is not known whether scores compare", "not compared")
    assert verdicts(page)["noted"] == ("it is not known whether scores compare", "1 changed")
    assert "Bump: not judged" in page.inner_text("#verdict")


def test_a_name_whose_answer_changes_with_no_record_is_counted_and_listed(sample, visit, tmp_path):
    old = only(data_root(sample.fixtures), "tau2_retail")
    sides = Sides(tmp_path, old, as_built(old, {"tau2_retail/answer_key.json": put("tasks.1.changes", {})}))
    assert "tau2_retail: 1 affected name\n" in sides.diff().out
    page = visit(diff_page(sample, *sides.paths, tmp_path), "#change-search=retail+1")
    assert verdicts(page) == {"tau2_retail": ("scores no longer compare", "1 affected name")}
    assert changes(page) == [("tau2_retail", "affected name", "tau2_retail__1", "can move scores")]


def test_a_small_change_to_a_long_text_is_in_view_and_the_rest_behind_a_fold(sample, visit, tmp_path):
    rules = "".join(f"Rule {number} holds.\n" for number in range(400))
    old = as_built(only(data_root(sample.fixtures), "tau2_retail"), {"tau2_retail/policy.md": rules.encode()})
    new = as_built(old, {"tau2_retail/policy.md": rules.replace("300 holds", "300 lapses").encode()})
    address = "#change=tau2_retail/shared+file/policy.md"
    page = visit(diff_page(sample, *Sides(tmp_path, old, new).paths, tmp_path), address)
    expect(page.locator("#change-list ins")).to_be_in_viewport()
    text = page.locator("#change-list pre")
    expect(text).not_to_contain_text("Rule 100 ")
    text.locator("summary").first.click()
    expect(text).to_contain_text("Rule 100 holds.")


@pytest.mark.parametrize(("path", "effect"), [("base_seed", "harmless"), ("configs.1.pace", "not known")])
def test_a_shared_file_is_harmless_only_if_no_name_is_affected(sample, visit, tmp_path, path, effect):
    old = only(data_root(sample.fixtures), "tau2_retail")
    sides = Sides(tmp_path, old, as_built(old, {"tau2_retail/tasks_voice.json": put(path, 8)}))
    page = visit(diff_page(sample, *sides.paths, tmp_path))
    assert changes(page)[0] == ("tau2_retail", "shared file", "tasks_voice.json", effect)


def test_added_removed_and_patched_tasks_and_a_shared_file(eventful, visit):
    page = visit(eventful)
    assert set(changes(page)) >= {
        ("tau2_retail", "added", "3", "an addition"),
        ("tau2_retail", "removed", "0", "can move scores"),
        ("tau2_retail", "changed", "1 patched", "can move scores"),
        ("tau2_retail", "changed", "2", "harmless"),
        ("tau2_airline", "shared file", "db.json", "can move scores"),
        ("tau2_airline", "affected name", "tau2_airline__2", "can move scores"),
    }
    assert verdicts(page)["tau2_airline"] == ("scores no longer compare", "1 shared file, 3 affected names")
    tiles = [tile.split("\n") for tile in page.locator("#verdict .tiles div").all_inner_texts()]
    assert sum(int(number) for number, label in tiles if "finding" not in label) == len(changes(page))
    for query, kind in (("tau2_retail__0", "removed"), ("retail 3", "added"), ("RES011", "shared file")):
        page.fill("#change-search", query)
        assert changes(page)[0][1] == kind
    page.locator("#change-list summary").click()
    expect(page.locator("#change-list ins")).to_have_text(['"PDX"'] * 3)


def test_an_open_error_is_counted_and_leads_to_its_scenario(eventful, visit):
    page = visit(eventful, "#finding-status=open+error")
    number = page.locator("#finding-list tbody tr").count()
    assert page.locator("#glance .tiles div", has_text="open error").locator("b").inner_text() == str(number)
    page.locator("#finding-list tr", has_text="#W404").get_by_role("link").first.click()
    assert open_scenario(page) == "tau2_retail__3" and "#W404" in page.locator("#scenario .finding").first.inner_text()


def test_new_findings_of_a_domain_wide_rule_take_one_row(eventful, visit):
    page = visit(eventful)
    open_every_fold(page)
    for within in ("#verdict", "#finding-list"):
        row = page.locator(f"{within} tbody tr", has_text="trip-to-its-own-origin")
        assert "3 reservations" in row.locator("summary").inner_text()
        assert [text.split()[0] for text in row.locator("li").all_inner_texts()] == ["RES010", "RES011", "RES012"]


@pytest.mark.parametrize("look", LOOKS)
def test_the_pages_are_whole_and_accessible(eventful, judged_page, visit, look):
    pages = [visit(path, "#scenario=tau2_retail__1", **LOOKS[look]) for path in (eventful, judged_page)]
    for page in pages:
        open_every_fold(page)
        assert hidden_without_a_cue(page) == []
    assert [serious_faults(page) for page in pages] == [[], []]
