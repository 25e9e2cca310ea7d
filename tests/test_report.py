"""The page, in headless Chromium."""

import re

import pytest
from benchpin.audit.findings import Audit, Coverage
from benchpin.build.registry import Registry
from benchpin.release.model import open_release
from benchpin.report.render import render_report
from support.pages import tabs_to
from support.workspace import STAGES, TAU2

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><!-- @SCRIPT@"


def test_the_report_by_keyboard_in_both_themes_and_on_a_narrow_screen(sample, visit):
    report = sample.root / "data/reports/index.html"
    page = visit(report)
    assert "19\nscenarios" in page.inner_text("#glance") and "\n1\naccepted fault\n" in page.inner_text("#glance")
    assert page.locator("#sizes .bar").count() == 10 and "100,000 bytes" in page.inner_text("#sizes")
    page.fill("#file-search", "trimmed")
    assert "trimmed the ends of 1 line" in page.inner_text("#file-list")

    page.focus("#sections a")
    assert tabs_to(page, "#finding-status") < 20
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#finding-count").startswith("1 of ") and "7000000009" in page.inner_text("#finding-list")
    assert tabs_to(page, "#search") < 10
    page.keyboard.type("ITSM settled")
    assert page.inner_text("#scenario-count") == "3 of 19 scenarios"
    page.locator("#scenario-list a").first.press("ArrowDown")
    assert page.locator("#scenario tbody tr").first.inner_text().split() == [
        "employees.ZK2Q7.request",
        '"open"',
        '"settled"',
    ]
    page.get_by_text("Agent's prompt").press("Enter")
    page.get_by_text("Handles the sample's itsm calls.").wait_for()

    narrow = visit(report, color_scheme="dark", viewport={"width": 360, "height": 700})
    background = "getComputedStyle(document.body).backgroundColor"
    assert (page.evaluate(background), narrow.evaluate(background)) == ("rgb(252, 252, 250)", "rgb(21, 23, 27)")
    assert narrow.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_diff_page_shows_upstream_markup_as_text(ws, sample, visit, tmp_path):
    def plant(tasks):
        tasks[0]["user_scenario"]["instructions"]["known_info"] = MARKUP

    ws.upstream("tau2", {f"{TAU2}/retail/tasks.json": plant})
    ws.make()
    (tmp_path / "diff.html").write_text(ws("diff", sample.tarball, ws.tarball, "--html").out)
    page = visit(tmp_path / "diff.html")
    page.locator("#change-list").get_by_text("user_scenario.instructions.known_info").click()
    assert MARKUP[:20] in page.locator("#change-list ins").first.inner_text() and "Bump: major" in page.inner_text(
        "#changes"
    )
    page.fill("#search", "onerror")
    assert MARKUP in page.inner_text("#scenario")
    assert (page.title(), page.locator("img").count()) == ("diff: eval-fixtures 1.0.0", 0)


def test_the_rules_that_ran_could_not_run_and_did_not_run_are_named(sample, visit, tmp_path):
    coverage = Coverage(ran=["first", "second"], could_not_run=["third"], did_not_run=["fourth", "fifth"])
    html = render_report(open_release(sample.tarball), Audit(rules={"tau2_retail": coverage}), Registry())
    (tmp_path / "index.html").write_bytes(html)
    page = visit(tmp_path / "index.html")
    page.locator("#glance summary", has_text="2 ran; 1 could not run; 2 did not run").press("Enter")
    page.get_by_text("Ran: first, second").wait_for()
    assert page.locator("#glance details p").all_inner_texts()[1:] == [
        "Could not run: third",
        "Did not run, because benchpin does not know this domain's tools: fourth, fifth",
    ]


def test_a_search_covers_what_a_scenario_shows(sample, visit):
    page = visit(sample.root / "data/reports/index.html")
    for query, names in {
        "update_reservation_baggages": ["tau2_airline__1"],
        "RES001.total_baggages": ["tau2_airline__1"],
        '"which the DB lacks"': ["tau2_retail__2"],
        '"refund to the original" toasters': ["tau2_retail__2"],
        "upstream_id": [],
    }.items():
        page.fill("#search", query)
        assert page.locator("#scenario-list a").all_inner_texts() == names, query
        assert ("agent's prompt" in page.inner_text("#scenario-count")) == ("refund" in query)


def test_a_scenario_shows_what_it_is_judged_by(ws, visit):
    def assert_more(tasks):
        tasks[0]["evaluation_criteria"] |= {
            "reward_basis": ["DB", "COMMUNICATE"],
            "communicate_info": ["300.00"],
            "nl_assertions": ["It stays <b>calm</b>."],
        }

    ws.upstream("tau2", {f"{TAU2}/airline/tasks.json": assert_more})
    ws.make()
    page = visit(ws.root / "data/reports/index.html")
    page.fill("#search", '"stays <b>calm"')
    assert page.locator("#scenario details", has_text="Judged by").locator("li").all_inner_texts() == [
        "reward_basis: DB, COMMUNICATE",
        "communicate_info: 300.00",
        "nl_assertions (not scored): It stays <b>calm</b>.",
    ]


def test_a_task_leads_to_its_own_files(own, visit):
    ws = own({"jobs/j/task.md": b"Sort the shelf.\n"}, [{"from": "jobs/**", "to": "jobs/"}], folders="jobs/*")
    ws.make()
    page = visit(ws.root / "data/reports/index.html")
    assert page.inner_text("#scenario-count") == "1 of 1 scenario"
    page.locator("#scenario").get_by_role("link", name="task.md").click()
    assert page.locator("#file-list td").first.inner_text() == "d/jobs/j/task.md"


def questions(count):
    """Each is a kilobyte of markup, which grows sixfold as it is escaped."""
    return [{"id": f"q{number}", "question": f"{number}-" + "<" * 1000} for number in range(count)]


def test_a_large_release_gives_a_small_page_that_says_what_it_leaves_out(own, visit):
    rows = [*questions(5001), {"id": "empty", "question": ""}]
    ws = own({"t.json": rows}, file="t.json", input="question")
    ws.set("domains.small", ws.params["domains"]["d"] | {"scenarios": {"file": "t.json", "input": "id"}})
    for stage in STAGES[:-2]:
        ws(stage)
    note = ws("report").err
    assert 5e6 < (ws.root / "data/reports/index.html").stat().st_size < 15e6
    page = visit(ws.root / "data/reports/index.html")
    missing = int(re.fullmatch(r"note: .* leaves out ([\d,]+) of 5,002 scenarios of d\n", note)[1].replace(",", ""))
    assert f"{missing:,} of 5,002 scenarios of d." in page.inner_text("#left-out")
    assert "10,004\nscenarios" in page.inner_text("#glance")
    assert page.inner_text("#scenario-count").startswith(f"{10_004 - missing:,} of")
    page.fill("#search", "d__q4999")
    assert "leaves some out" in page.inner_text("#scenario")
    page.fill("#search", "d__empty")  # It comes last, and has a finding.
    assert page.inner_text("#scenario h3") == "d__empty"


def test_a_very_long_prompt_is_cut_where_it_stands(own, visit):
    ws = own({"t.json": [{"id": "long", "question": "x" * 100_007}]}, file="t.json", input="question")
    ws.make()
    page = visit(ws.root / "data/reports/index.html")
    assert "leaves out 7 more characters" in page.inner_text("#scenario") and page.is_hidden("#left-out")


def test_a_large_diff_gives_a_small_page_with_the_whole_counts(own, visit, tmp_path):
    rows = questions(2000)
    ws = own({"t.json": rows}, file="t.json", input="question")
    ws.make()
    old = ws.tarball.rename(tmp_path / "old.tar.gz")
    ws.move({"t.json": [row | {"question": row["question"] + "?"} for row in rows]})
    ws.make()
    (tmp_path / "diff.html").write_text(ws("diff", old, ws.tarball, "--html").out)
    assert (tmp_path / "diff.html").stat().st_size < 20e6
    page = visit(tmp_path / "diff.html")
    assert "of 2,000 tasks' old and new values" in page.inner_text("#left-out")
    page.select_option("#change-kind", "changed")
    assert "2,000\nchanged" in page.inner_text("#verdict") and page.inner_text("#change-count").startswith("2,000 of")


@pytest.mark.parametrize("command", [["dvc", "repro"], ["benchpin", "bump"], ["benchpin", "audit"]], ids=" ".join)
def test_a_build_with_an_open_error_leaves_no_page_that_says_all_is_well(ws, command):
    ws.set("accepted", {})
    ws.run(*command, code=None)
    assert not (ws.root / "data/reports/index.html").exists()


def test_a_build_that_fails_early_leaves_no_page_and_the_next_good_one_writes_it(ws):
    page, params = ws.root / "data/reports/index.html", (ws.root / "params.yaml").read_bytes()
    ws.set("domains.tau2_retail.files", [{"from": "no/such.json"}])
    ws.repro(code=None)
    assert not page.exists()
    (ws.root / "params.yaml").write_bytes(params)
    ws.repro()
    assert page.exists()
