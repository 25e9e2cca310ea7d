"""A reviewer's jobs on the real report, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect
from support.pages import (
    LOOKS,
    PHONE,
    address_of,
    assert_arrived_at,
    changes,
    column,
    diff_page,
    hidden_without_a_cue,
    open_every_fold,
    open_scenario,
    serious_faults,
    tabs_to,
    verdicts,
)
from support.workspace import Workspace

pytestmark = pytest.mark.xdist_group("real")


@pytest.fixture
def report(real):
    return real.root / "data/reports/index.html"


@pytest.fixture
def page(report, visit):
    return visit(report)


@pytest.fixture(scope="module")
def diff_report(mirror, tmp_path_factory):
    home = tmp_path_factory.mktemp("diff")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCHPIN_MIRROR", mirror)
        ws = Workspace.create(home / "ws")
        ws.keep_only("eva_airline", "tau2_airline", "tau2_retail")
        for ref in ("stand-in-old-tasks", "stand-in"):
            ws("pin", "tau2", ref)
            ws.commit()
        return diff_page(ws, "HEAD~1", "HEAD", home)


def test_findings_say_why_and_lead_to_their_scenario_and_the_address_keeps_the_view(page):
    assert page.title().startswith("eval-fixtures 3.0.0")
    page.select_option("#finding-status", "error")
    assert page.locator("#finding-list tbody tr", has_not_text="error").count() == 0
    page.select_option("#finding-status", "accepted")
    page.select_option("#finding-domain", "tau2_retail")
    accepted = page.locator("#finding-list tbody tr", has_text="Accepted because: ").count()
    for task in ("64", "105"):
        page.locator("#finding-list").get_by_role("link", name=task).click()
        assert open_scenario(page) == f"tau2_retail__{task}"
    page.reload()
    assert (open_scenario(page), page.input_value("#finding-domain")) == ("tau2_retail__105", "tau2_retail")
    assert page.inner_text("#finding-count").startswith(f"{accepted} of ")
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
    assert page.locator("#glance tr", has_text="tau2_airline").first.inner_text().split()[3] == "13"


def test_a_scenario_shows_its_real_change_and_its_failing_actions(page):
    page.fill("#search", "tau2_retail__105")
    assert "The DB does not change" in page.inner_text("#scenario")
    assert "fails: it needs 21.10" in page.inner_text("#scenario li")
    page.fill("#search", "eva_airline__1_1_2")
    rows = page.locator("#scenario tbody tr").all_inner_texts()
    assert any(re.search(r'status\s+"confirmed"\s+"c', row) for row in rows) and max(map(len, rows)) < 200


def test_telecoms_names_are_shown_whole(page):
    page.select_option("#scenario-domain", "tau2_telecom")
    page.locator("#scenario-list").get_by_role("button").click()
    rows = page.locator("#scenario-list a")
    assert len(set(rows.all_inner_texts())) == 228
    assert rows.evaluate_all("rows => rows.every((row) => row.scrollWidth <= row.clientWidth)")


def test_a_scenarios_address_opens_on_it_and_back_returns_to_it(page, report, visit):
    page.get_by_role("link", name="Findings", exact=True).click()
    page.locator("#search").press_sequentially("laptop")
    page.get_by_role("link", name=re.compile(r"^eva_\s*itsm__\s*35$")).click()
    address = address_of(page)
    page.locator("#search").fill("badge")
    page.go_back()
    expect(page.locator("#scenario h3")).to_have_text("eva_itsm__35")
    page.get_by_role("link", name="Sizes", exact=True).click()
    page.goto(report.as_uri() + address)
    for tab in (page, visit(report, address), visit(report, address, viewport=PHONE)):
        assert_arrived_at(tab, "#scenario")
        assert open_scenario(tab) == "eva_itsm__35"


def test_the_keyboard_goes_on_from_where_a_link_leads(page):
    page.get_by_role("link", name="Scenarios", exact=True).press("Enter")
    assert tabs_to(page, "#search") == 1
    assert tabs_to(page, "#scenario summary") == 3
    assert tabs_to(page, "#file-search") < 10
    page.select_option("#finding-status", "accepted")
    page.locator("#finding-list").get_by_role("link", name=re.compile(r"^\d+$")).first.press("Enter")
    assert tabs_to(page, "#scenario summary") == 1


def test_what_holds_for_many_reservations_takes_one_row(page):
    page.select_option("#finding-status", "warning")
    page.select_option("#finding-domain", "tau2_airline")
    row = page.locator("#finding-list tbody tr", has_text="trip-to-its-own-origin")
    assert "68 reservations" in row.inner_text() and "tau2_airline/db" in row.get_by_role("link").inner_text()
    row.locator("summary").click()
    expect(row.locator("li")).to_have_count(68)


def test_gold_actions_are_searched(page):
    page.fill("#search", "gift_card_7245904")
    assert "tau2_retail__105" in page.locator("#scenario-list a").all_inner_texts()


def test_the_counts_of_files_agree_and_each_domain_has_its_commit(page, real):
    number = sum(path.is_file() for path in real.fixtures.rglob("*"))
    assert f"in {number} files" in page.inner_text("#glance")
    assert page.inner_text("#file-count") == f"{number} of {number} files"
    assert sum(map(int, column(page, "#glance", "Files"))) == number
    commits = {name: source["commit"][:10] for name, source in real.params["sources"].items()}
    pins = dict(zip(column(page, "#glance", "Domain"), column(page, "#glance", "From"), strict=True))
    assert pins["eva_airline"] == f"eva at {commits['eva']}"
    assert pins["eva_itsm"] == f"eva_2 at {commits['eva_2']}\neva_bench at {commits['eva_bench']}"


def test_the_diff_page_says_which_scores_still_compare(diff_report, visit):
    page = visit(diff_report)
    assert verdicts(page) == {
        "eva_airline": ("scores compare", "no task changed"),
        "tau2_airline": ("scores no longer compare", "29 changed (2 harmless)"),
        "tau2_retail": ("scores no longer compare", "114 changed"),
    }
    sides = r"From 3.0.0, tau2 at stand-in-old-tasks \(\w{10}\) to 3.0.0, tau2 at stand-in \(\w{10}\)."
    assert re.fullmatch(sides, page.inner_text("#sides"))
    assert "143\nchanged" in page.inner_text("#verdict") and "Fixed findings" in page.inner_text("#verdict")
    assert page.locator("#file-list tbody tr").count() > 10 and "github.com" in page.inner_text("#glance")
    page.get_by_role("link", name="29 changed").click()
    assert page.inner_text("#change-count") == "29 of 143 changes"
    assert [key for _, _, key, effect in changes(page) if effect == "harmless"] == ["36", "39"]
    page.locator("#change-list tbody").get_by_role("link").first.click()
    assert open_scenario(page) == "tau2_airline__2"


def test_a_search_of_the_changes_puts_the_named_one_first(diff_report, visit):
    page = visit(diff_report)
    for query in ("tau2_airline__9", "airline 9"):
        page.fill("#change-search", query)
        assert changes(page)[0][:3] == ("tau2_airline", "changed", "9")
    for query in ("old", "false"):
        page.fill("#change-search", query)
        assert int(page.inner_text("#change-count").split()[0]) < 40


@pytest.mark.parametrize("look", LOOKS)
def test_both_pages_are_whole_and_accessible(report, diff_report, visit, look):
    pages = [visit(report, "#scenario=tau2_retail__64", **LOOKS[look]), visit(diff_report, **LOOKS[look])]
    for page in pages:
        open_every_fold(page)
        assert hidden_without_a_cue(page) == []
    assert [serious_faults(page) for page in pages] == [[], []]
