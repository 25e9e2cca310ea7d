"""The page's addresses, its history and its use by keyboard, on lists that are too long to draw at once."""

import pytest
from playwright.sync_api import expect
from support.pages import (
    DESKTOP,
    PHONE,
    address_of,
    assert_arrived_at,
    changes,
    diff_page,
    distance_scrolled_by,
    open_scenario,
    scrolled_to,
    tabs_to,
    top_of,
)
from support.workspace import OwnBenchmark

ODD_ID = '[a b]&c=d|#e+%20"f"[PERSONA:Hard]'
OPEN_CHANGE = "#change-list tr[aria-current]"
TASKS = 500


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The page of a diff in which every task changes."""
    home = tmp_path_factory.mktemp("long")
    ids = [*(f"q{number}" for number in range(TASKS - 1)), ODD_ID]
    rows = [{"id": key, "ask": f"Where is parcel {at}?", "answer": f"depot-{at}."} for at, key in enumerate(ids)]
    ws = OwnBenchmark(home, {"t.json": rows}, file="t.json", input="ask", expected="answer")
    ws.make()
    old = ws.tarball.rename(home / "old.tar.gz")
    ws.move({"t.json": [row | {"ask": row["ask"].replace("parcel", "letter")} for row in rows]})
    ws.make()
    return diff_page(ws, old, ws.tarball, home)


def steps(page):
    return page.evaluate("history.length")


def nav(page, name):
    return page.locator("#sections").get_by_role("link", name=name)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_address_opens_on_what_it_names_however_it_is_reached(report, visit, viewport):
    page = visit(report, viewport=viewport)
    places = {}

    def note(selector):
        places[address_of(page)] = selector

    nav(page, "Files").click()
    note("#files")
    page.fill("#change-search", "letter")
    note("#change-browser")
    page.locator("#change-list summary").nth(20).click()
    note(OPEN_CHANGE)
    page.fill("#search", "letter")
    note("#scenarios")
    page.locator("#scenario-list a").nth(150).click()
    note("#scenario")
    page.select_option("#finding-status", "warning")
    note("#findings")
    assert len(places) == 6

    page.add_init_script("sessionStorage.clear()")
    page.reload()  # That forgets the places which were left.
    for address, selector in reversed(places.items()):
        page.wait_for_url(report.as_uri() + address)
        assert_arrived_at(page, selector)
        page.go_back()
    for selector in places.values():
        page.go_forward()
        assert_arrived_at(page, selector)
    for address, selector in places.items():
        assert_arrived_at(visit(report, address, viewport=viewport), selector)
        for arrive in (page.goto, page.goto, lambda _: page.reload()):
            page.evaluate("scrollTo(0, 0)")
            arrive(report.as_uri() + address)
            assert_arrived_at(page, selector)


def test_the_addresses_of_older_pages_still_open(report, visit):
    for address, selector in {
        "#search=letter&scenario=d__q7": "#scenario",
        "#section=findings&search=letter&scenario=d__q7": "#scenario",
        "#scenario=d__q7&section=scenarios&finding-status=warning": "#scenarios",
        "#scenario=d__q7&file-search=d%2Ft.json&section=files": "#files",
        "#scenario=d__q7&unknown=1": "#scenario",
    }.items():
        page = visit(report, address)
        assert_arrived_at(page, selector)
        assert open_scenario(page) == "d__q7"


def test_an_address_that_names_nothing_here_says_so(report, visit):
    page = visit(report, "#section=nowhere&scenario=d__gone&change=d/changed/gone")
    assert page.inner_text("#scenario") == "There is no scenario d__gone."
    assert page.inner_text("#change-missing") == "There is no change d/changed/gone in this list."


def test_a_link_opens_one_change_far_down_the_list_whatever_its_id(report, visit):
    page = visit(report)
    page.fill("#change-search", ODD_ID)
    assert changes(page)[0][2] == ODD_ID
    address = page.get_by_role("link", name="link to this change").first.get_attribute("href")
    page = visit(report, "#" + address.split("&")[-1])
    assert_arrived_at(page, OPEN_CHANGE)
    expect(page.locator(f"{OPEN_CHANGE} ins")).to_have_text("letter")
    page.locator(OPEN_CHANGE).get_by_role("link", name=ODD_ID, exact=True).click()
    page.reload()
    assert f"Upstream id {ODD_ID}." in page.inner_text("#scenario")


def test_back_returns_to_the_link_that_was_followed(report, visit):
    page = visit(report)
    link = page.locator("#change-list").get_by_role("link", name="q25", exact=True)
    link.press("Enter")
    assert_arrived_at(page, "#scenario")
    page.go_back()
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize(
    ("search", "target"),
    [
        ("#change-search", '#change-list td[data-label="What"] a'),
        ("#change-search", "#change-list summary"),
        ("#search", "#scenario-list a"),
    ],
)
def test_back_and_forward_return_to_the_place_that_was_left(report, visit, viewport, search, target):
    page = visit(report, viewport=viewport)
    page.fill(search, "letter")
    page.locator(target.split()[0]).get_by_role("button", name="Show more").click()
    row = page.locator(target).nth(220)
    left = scrolled_to(row)
    row.click()
    page.evaluate("scrollBy(0, 70)")
    page.fill("#file-search", "index")
    at_the_files = top_of(page.locator("#file-search"))
    page.go_back()
    page.go_back()
    assert top_of(row) == left
    page.go_forward()
    page.go_forward()
    assert top_of(page.locator("#file-search")) == pytest.approx(at_the_files, abs=1)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("address", ["", "#change-search=letter"])
def test_a_reload_and_back_from_another_page_keep_the_rows_the_folds_and_the_place(report, visit, viewport, address):
    page = visit(report, address, viewport=viewport)
    page.locator("#change-list").get_by_role("button", name="Show more").click()
    for position in (3, 100):
        page.locator("#change-list summary").nth(position).click()
    row = page.locator("#change-list summary").nth(200)
    left = scrolled_to(row)
    page.reload()
    assert top_of(row) == left
    page.goto("about:blank")
    page.go_back()
    assert top_of(row) == left and page.locator("#change-list details[open]").count() == 2


def test_an_arrow_key_does_not_jump_back_to_a_row_that_was_scrolled_away(report, visit):
    page = visit(report)
    page.locator("#change-list summary").first.click()
    page.evaluate("scrollBy(0, 900)")
    assert 0 < distance_scrolled_by(page, "ArrowDown") < 100


def test_a_search_is_one_step_and_keeps_the_scenario_before_it(report, visit):
    page = visit(report)
    before = steps(page)
    page.locator("#search").press_sequentially("letter")
    page.locator("#scenario-list a").nth(3).click()
    page.fill("#search", "")
    page.keyboard.type("depot-44.")
    assert (steps(page), open_scenario(page)) == (before + 3, "d__q44")
    page.go_back()
    expect(page.locator("#scenario h3")).to_have_text("d__q3")
    assert page.input_value("#search") == "letter"


def test_the_scenario_list_is_one_stop_and_its_keys_add_no_history(report, visit):
    page = visit(report)
    page.focus("#scenario-domain")
    before = steps(page)
    page.keyboard.press("ArrowDown")
    assert "scenario-domain=d" in address_of(page)
    assert tabs_to(page, "#scenario-list a") == 1
    assert page.inner_text("#scenario-cue").startswith("More below")
    for key, task in (("ArrowDown", "q1"), ("End", ODD_ID), ("ArrowUp", f"q{TASKS - 2}"), ("Home", "q0")):
        page.keyboard.press(key)
        assert f"Upstream id {task}." in page.inner_text("#scenario")
        expect(page.locator("#scenario-list [aria-current]")).to_be_focused()
        expect(page.locator("#scenario-list [aria-current]")).to_be_in_viewport()
    assert tabs_to(page, "#scenario summary") == 1
    assert steps(page) == before
    page.locator("#scenario-list [aria-current]").press("Enter")
    assert_arrived_at(page, "#scenario")


def test_a_long_table_is_passed_in_a_few_tabs_and_walked_by_arrows(report, visit):
    page = visit(report)
    page.focus("#change-kind")
    assert tabs_to(page, "#change-list button") == 4
    page.keyboard.press("Enter")
    assert page.inner_text(":focus") == "q30" and page.is_visible("#change-list .keys >> nth=-1")
    for key, task in (("ArrowUp", "q29"), ("End", "q229"), ("Home", "q0"), ("ArrowDown", "q1")):
        page.keyboard.press(key)
        assert page.inner_text(":focus") == task
    assert tabs_to(page, "#change-list button") == 3
    assert page.inner_text(":focus") == f"Show more ({TASKS - 230} rows left)"


def test_a_search_of_the_changes_reads_what_is_shown_and_no_keys(report, visit):
    page = visit(report)
    counts = {'"parcel 7?"': 1, '"letter 7?"': 1, "d__q498": 1, "old": 0, "false": 0, "words": 0, "path": 0}
    for query, number in counts.items():
        page.fill("#change-search", query)
        assert page.inner_text("#change-count") == f"{number} of {TASKS} changes", query
