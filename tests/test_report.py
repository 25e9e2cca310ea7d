"""The page, in headless Chromium."""

from support.workspace import TAU2

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><!-- @SCRIPT@"


def test_the_report_by_keyboard_in_both_themes_and_on_a_narrow_screen(sample, visit):
    report = sample.root / "data/reports/index.html"
    page = visit(report)
    assert "19\nscenarios" in page.inner_text("#glance")
    assert page.locator("#sizes .bar").count() == 10 and "60,000 bytes" in page.inner_text("#sizes")
    assert "trimmed the ends of 1 line" in page.inner_text("#file-list")

    def tab_to(element):
        reached = (page.keyboard.press("Tab") or page.evaluate("document.activeElement.id") for _ in range(30))
        assert element in reached

    tab_to("finding-status")
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#finding-count").startswith("1 of ") and "7000000009" in page.inner_text("#finding-list")
    tab_to("search")
    page.keyboard.type("ITSM settled")
    assert page.inner_text("#scenario-count") == "3 of 19 scenarios"
    page.locator("#scenario-list a").first.press("ArrowDown")
    assert page.locator("#scenario tbody tr").first.inner_text().split() == [
        "employees.ZK2Q7.request",
        '"open"',
        '"settled"',
    ]
    page.get_by_text("Agent's prompt").press("Enter")
    page.get_by_text("You answer the itsm line.").wait_for()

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
    assert (page.title(), page.locator("img").count()) == ("eval-fixtures 1.0.0: report", 0)
