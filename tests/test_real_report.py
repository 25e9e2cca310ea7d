"""A reviewer's jobs on the real report, in headless Chromium."""

import re

import pytest
from support.workspace import Workspace

pytestmark = pytest.mark.xdist_group("real")
OFF_SCREEN = """() => [...document.querySelectorAll("td, td *, pre, input, select, a")]
    .filter((each) => each.getBoundingClientRect().right > innerWidth + 1).map((each) => each.textContent)"""


@pytest.fixture
def page(real, visit):
    return visit(real.root / "data/reports/index.html")


def open_scenario(page):
    return page.inner_text("#scenario h3")


def test_findings_say_why_and_lead_to_their_scenario_and_the_address_keeps_the_view(page):
    assert page.title().startswith("eval-fixtures 3.0.0")
    page.select_option("#finding-status", "error")
    assert page.locator("#finding-list tbody tr", has_not_text="error").count() == 0
    page.select_option("#finding-status", "accepted")
    page.select_option("#finding-domain", "tau2_retail")
    assert page.locator("#finding-list tbody tr", has_text="Accepted because: ").count() == 6
    for task in ("64", "105"):
        page.locator("#finding-list").get_by_role("link", name=task).click()
        assert open_scenario(page) == f"tau2_retail__{task}"
    page.reload()
    assert (open_scenario(page), page.input_value("#finding-domain")) == ("tau2_retail__105", "tau2_retail")
    assert page.inner_text("#finding-count").startswith("6 of ")
    page.go_back()
    page.locator("#scenario h3", has_text="tau2_retail__64").wait_for()


def test_a_search_puts_the_exact_match_first(page):
    for query, name in {
        "105": "tau2_retail__105",
        "eva_airline__irrops_cancellation": "eva_airline__2_1_1",
        "voluntary_date_change": "eva_airline__1_1_2",
        '"cancel all of your upcoming flights"': "tau2_airline__39",
    }.items():
        page.fill("#search", query)
        assert open_scenario(page) == name


def test_a_file_has_its_url_commit_and_licence(page, real):
    [chain] = real("explain", "tau2_telecom/db.json", "--json").json["files"]
    page.fill("#file-search", "tau2_telecom/db.json")
    assert all(
        text in page.inner_text("#file-list")
        for text in (*chain["urls"], "MIT", real.params["sources"]["tau2"]["commit"])
    )
    assert page.locator("#glance tr", has_text="tau2_airline").inner_text().split()[3] == "9"


def test_a_scenario_shows_its_real_change_and_its_failing_actions(page):
    page.fill("#search", "tau2_retail__105")
    assert "The DB does not change" in page.inner_text("#scenario")
    assert "fails: it needs 21.10" in page.inner_text("#scenario li")
    page.fill("#search", "eva_airline__1_1_2")
    rows = page.locator("#scenario tbody tr").all_inner_texts()
    assert any(re.search(r'status\s+"confirmed"\s+"c', row) for row in rows) and max(map(len, rows)) < 200


def test_telecoms_names_are_shown_whole(page):
    page.select_option("#scenario-domain", "tau2_telecom")
    page.locator("#scenario-list button").click()
    rows = page.locator("#scenario-list a")
    assert len(set(rows.all_inner_texts())) == 228
    assert rows.evaluate_all("rows => rows.every((row) => row.scrollWidth <= row.clientWidth)")


def test_all_is_in_view_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.fill("#search", "tau2_retail__64")
    assert page.evaluate(OFF_SCREEN) == [] and page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_diff_page_of_two_revisions(through_the_mirror, visit, tmp_path):
    ws = Workspace.create(tmp_path / "ws")
    ws.keep_only("tau2_airline", "tau2_retail")
    for ref in ("stand-in-old-tasks", "stand-in"):
        ws("pin", "tau2", ref)
        ws.commit()
    (tmp_path / "diff.html").write_text(ws("diff", "HEAD~1", "HEAD", "--html").out)
    page = visit(tmp_path / "diff.html")
    assert "143\nchanged" in page.inner_text("#verdict") and "Fixed findings" in page.inner_text("#verdict")
    assert page.locator("#file-list tbody tr").count() > 10 and "github.com" in page.inner_text("#glance")
    page.select_option("#change-domain", "tau2_airline")
    assert page.inner_text("#change-count").startswith("29 of ")
    page.locator("#change-list tr", has_text="tau2_airline").get_by_role("link").first.click()
    assert open_scenario(page) == "tau2_airline__2"
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate(OFF_SCREEN) == []
