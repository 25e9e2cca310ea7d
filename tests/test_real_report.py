"""A reviewer's jobs on the real report, in headless Chromium."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml
from playwright.sync_api import expect
from support.pages import (
    DESKTOP,
    LOOKS,
    PHONE,
    address_of,
    assert_arrived_at,
    changes,
    column,
    diff_page,
    distance_scrolled_by,
    hidden_without_a_cue,
    open_every_fold,
    open_scenario,
    scrolled_to,
    serious_faults,
    tabs_to,
    top_of,
    verdicts,
)
from support.workspace import Workspace, run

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


def change_of(page, domain, task):
    return page.locator("#change-list tr").filter(has=page.get_by_label(re.compile(f"{domain}, changed {task}$")))


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("target", ["summary", "a"])
def test_back_leads_to_the_change_that_was_left_and_not_to_the_open_one(diff_report, visit, viewport, target):
    page = visit(diff_report, viewport=viewport)
    change_of(page, "tau2_airline", 2).locator("summary").click()
    clicked = change_of(page, "tau2_airline", 44).locator(target).first
    left = scrolled_to(clicked)
    clicked.click()
    page.go_back()
    assert address_of(page).endswith("changed%2F2") and top_of(clicked) == left
    expect(clicked).to_be_focused()


def test_on_a_phone_back_leads_to_the_list_as_it_was_scrolled(report, visit):
    page = visit(report, "#search=refund", viewport=PHONE, has_touch=True, is_mobile=True)
    row = page.locator("#scenario-list a").nth(40)
    left = scrolled_to(row)
    row.tap()
    page.locator("#sections").get_by_role("link", name="Files").tap()
    page.go_back()
    page.go_back()
    assert top_of(row) == left and page.locator("#scenario-list").evaluate("(list) => list.scrollTop") > 500


def test_a_summed_warning_stands_on_each_of_its_scenarios(page):
    rule = "age-contradicts-birth-date"
    page.select_option("#finding-rule", rule)
    page.locator("#finding-list summary", has_text="74 tasks").click()
    member = page.locator("#finding-list li").first
    message = member.inner_text().partition(": ")[2]
    member.get_by_role("link").click()
    assert f"warning {message} [{rule}]" in page.locator("#scenario .finding").all_inner_texts()
    name = open_scenario(page)
    page.fill("#search", rule)
    found = page.locator("#scenario-list a").all_inner_texts()
    assert name in found and len(found) == 2 * 74  # Each task runs under both policies.


def test_the_arrow_keys_scroll_through_an_open_change_before_they_leave_it(diff_report, visit):
    page = visit(diff_report)
    summary = change_of(page, "tau2_airline", 44).locator("summary")
    scrolled_to(summary)
    summary.click()
    assert 0 < distance_scrolled_by(page, "ArrowDown") < 100
    expect(summary).to_be_focused()
    change_of(page, "tau2_airline", 44).evaluate("(row) => row.scrollIntoView({ block: 'end' })")
    page.keyboard.press("ArrowDown")
    assert page.inner_text(":focus") == "45"
    assert -100 < distance_scrolled_by(page, "ArrowUp") < 0


def test_page_down_in_a_scenario_scrolls_the_scenario(page):
    page.select_option("#scenario-domain", "tau2_airline")
    page.locator("#scenario-list a").nth(7).click()
    assert 400 < distance_scrolled_by(page, "PageDown") < 720
    assert page.locator("#scenario-list").evaluate("(list) => list.scrollTop") == 0
    assert distance_scrolled_by(page, "PageUp") < -400


def test_a_change_names_each_action(diff_report, visit):
    page = visit(diff_report, "#change=tau2_retail/changed/12")
    labels = change_of(page, "tau2_retail", 12).locator("li > code")
    expect(labels).to_have_text(
        [
            "evaluation_criteria.actions[was 4: return_delivered_order_items]",
            "evaluation_criteria.actions[4, was 5: transfer_to_human_agents].action_id",
            "evaluation_criteria.actions[4, was 5: transfer_to_human_agents].compare_args",
            "evaluation_criteria.reward_basis.1",
        ]
    )


@pytest.mark.parametrize("query", ["you'd go", "you\u2019d go", "YOU\u02bcD\u00a0GO"])
def test_a_search_takes_any_apostrophe(page, query):
    page.fill("#search", query)
    assert page.inner_text("#scenario-count") == "6 of 605 scenarios"  # They have both words in their own text.


def test_no_task_counts_as_both_new_and_fixed(diff_report, visit):
    page = visit(diff_report)
    findings = page.evaluate("data.diff.findings")
    new, fixed = (
        {(row["rule"], row["domain"], each["scenario"]) for row in rows for each in row.get("members", [row])}
        for rows in (findings["new"], findings["fixed"])
    )
    # Upstream began to score one kind of assertion, and stopped scoring another.
    assert new & fixed == {("unscored-assertions", "tau2_retail", None)}
    assert page.locator("#verdict .tiles div").all_inner_texts()[-2:] == ["13\nnew findings", "37\nfixed findings"]


def test_the_two_pages_have_titles_that_tell_them_apart(page, diff_report, visit):
    assert [page.title(), visit(diff_report).title()] == ["eval-fixtures 3.0.0: report", "diff: eval-fixtures 3.0.0"]


def test_on_a_phone_each_target_is_large_enough_and_each_section_in_reach(report, diff_report, visit):
    for path in (report, diff_report):
        page = visit(path, viewport=PHONE)
        sizes = page.locator("a:visible, summary:visible, button:visible").evaluate_all(
            "(targets) => targets.map((each) => each.getBoundingClientRect()).map((box) => [box.width, box.height])"
        )
        assert len(sizes) > 100 and min(map(min, sizes)) >= 24
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        way = page.locator("#sections").get_by_role("link", name="Findings")
        expect(way).to_be_in_viewport(ratio=1)
        way.click()
        assert_arrived_at(page, "#findings")


def test_each_link_to_upstream_names_a_file_of_the_pinned_commit(page, real, mirror):
    for more in iter(page.locator("#file-list button:visible").all, []):
        more[0].click()
    rows = page.locator("#file-list tbody tr").evaluate_all(
        """(rows) => rows.map((row) => [
            row.querySelector("code").textContent, row.cells[2].textContent,
            [...row.querySelectorAll("a")].map((link) => link.href)])"""
    )
    pins = {(source["url"].removesuffix(".git"), source["commit"]) for source in real.params["sources"].values()}
    linked, copies = set(), 0
    for name, steps, urls in rows:
        for url in urls:
            repository, commit, path = re.fullmatch(r"(https://.*?)/blob/(\w{40})/(.*)", url).groups()
            linked.add((repository, commit))
            folder = Path(mirror) / repository.removeprefix("https://")
            blob = run(
                "git", "-c", "safe.directory=*", "-C", folder, "rev-parse", f"{commit}:{unquote(path)}", cwd=real.root
            ).out
            if steps == "copy, verbatim":
                assert blob == real.run("git", "hash-object", "--no-filters", real.fixtures / name).out, name
                copies += 1
    assert linked == pins and copies > 80
    sources = page.locator('#glance td[data-label="URL"] a').evaluate_all("(links) => links.map((link) => link.href)")
    assert set(sources) == {source["url"] for source in real.params["sources"].values()}


def test_the_diff_links_to_upstreams_comparison_from_old_to_new(diff_report, visit):
    page = visit(diff_report)
    ws = Workspace(diff_report.parent / "ws")
    old, new = (yaml.safe_load(ws.run("git", "show", f"{rev}:params.yaml").out) for rev in ("HEAD~1", "HEAD"))
    page.get_by_text("Versions and pins").click()
    commits = "...".join(params["sources"]["tau2"]["commit"] for params in (old, new))
    url = page.get_by_role("link", name="upstream's comparison").get_attribute("href")
    assert url == f"https://github.com/sierra-research/tau2-bench/compare/{commits}"


def test_the_figures_are_those_of_the_files_and_of_the_audit(page, real):
    sizes = {
        path.relative_to(real.fixtures).as_posix(): path.stat().st_size
        for path in real.fixtures.rglob("*")
        if path.is_file()
    }
    statuses = Counter(
        "accepted" if each["accepted"] else each["severity"] for each in real("audit", "--json").json["findings"]
    )
    assert [tile.split("\n") for tile in page.locator("#glance .tiles div").all_inner_texts()] == [
        ["6", "domains"],
        ["491", "tasks"],
        ["605", "scenarios"],
        [f"{sum(sizes.values()) / 1e6:.2f} MB", f"in {len(sizes)} files"],
        ["0", "open errors"],
        [str(statuses["accepted"]), "accepted faults"],
        [str(statuses["warning"]), "warnings"],
    ]
    assert page.inner_text("#finding-count").startswith(f"{statuses.total()} of {statuses.total()} findings")
    rows = {
        name: rest
        for name, *rest in zip(
            *(column(page, "#glance", name) for name in ("Domain", "Tasks", "Scenarios", "Size")), strict=True
        )
    }
    telecom = sum(size for name, size in sizes.items() if name.startswith("tau2_telecom/"))
    assert rows["tau2_telecom"] == ["114", "228", f"{telecom / 1e6:.2f} MB"]
    largest = [f"{name} {size / 1e6:.2f} MB · {size // 50_000}%" for name, size in Counter(sizes).most_common(3)]
    assert [" ".join(bar.split()) for bar in page.locator("#sizes .bar").all_inner_texts()[:3]] == largest


@pytest.mark.parametrize("look", LOOKS)
def test_both_pages_are_whole_and_accessible(report, diff_report, visit, look):
    pages = [visit(report, "#scenario=tau2_retail__64", **LOOKS[look]), visit(diff_report, **LOOKS[look])]
    for page in pages:
        open_every_fold(page)
        assert hidden_without_a_cue(page) == []
    assert [serious_faults(page) for page in pages] == [[], []]
