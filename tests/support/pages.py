"""Reads the report page as a reviewer would see it."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

PHONE = {"width": 390, "height": 800}
DESKTOP = {"width": 1280, "height": 800}
LOOKS = {
    f"{scheme} {screen}": {"color_scheme": scheme, "viewport": viewport}
    for scheme in ("light", "dark")
    for screen, viewport in (("desktop", DESKTOP), ("phone", PHONE))
}

# A fold is filled when it is told that it has opened, and may then hold other folds.
_OPEN_EVERY_FOLD = """async () => {
    const closed = () => [...document.querySelectorAll("details:not([open])")];
    const open = (fold) => new Promise((opened) => Object.assign(fold, { ontoggle: opened, open: true }));
    while (closed().length) await Promise.all(closed().map(open));
}"""
_HIDDEN_WITHOUT_A_CUE = """() => [...document.querySelectorAll("main *")].filter((each) => {
    const overflows = each.scrollHeight > each.clientHeight + 1 || each.scrollWidth > each.clientWidth + 1;
    const clips = getComputedStyle(each).overflow !== "visible" && !each.matches("input, select");
    const cue = document.getElementById(each.getAttribute("aria-describedby"))?.innerText;
    return (overflows && clips && !cue) || each.getBoundingClientRect().right > innerWidth + 1;
}).map((each) => each.outerHTML.slice(0, 100))"""


def diff_page(ws, old, new, folder):
    (folder / "diff.html").write_text(ws("diff", old, new, "--html").out)
    return folder / "diff.html"


def address_of(page):
    return f"#{urlsplit(page.evaluate('location.href')).fragment}"


def open_scenario(page):
    return page.inner_text("#scenario h3")


def column(page, within, name):
    return page.locator(f'{within} td[data-label="{name}"] > div').all_inner_texts()


def verdicts(page):
    domains, *others = (column(page, "#domain-verdicts", name) for name in ("Domain", "Verdict", "Changes"))
    return dict(zip(domains, zip(*others, strict=True), strict=True))


def changes(page):
    columns = (column(page, "#change-list", name) for name in ("Domain", "Kind", "What", "Effect"))
    return [tuple(" ".join(cell.split()) for cell in row) for row in zip(*columns, strict=True)]


def assert_arrived_at(page, selector):
    """It has the focus, and its start is in view."""
    expect(page.locator(selector)).to_be_focused()
    below_the_bar = page.locator("#sections").bounding_box()["height"] - 1
    assert below_the_bar <= top_of(page.locator(selector)) < page.viewport_size["height"] - 100


def top_of(element):
    return element.bounding_box()["y"]


def scrolled_to(element):
    """Brings it to the middle of the screen, and returns its top."""
    element.evaluate("(element) => element.scrollIntoView({ block: 'center' })")
    return pytest.approx(top_of(element), abs=1)


def distance_scrolled_by(page, key):
    before = page.evaluate("scrollY")
    page.keyboard.press(key)
    page.wait_for_function("(before) => scrollY !== before", arg=before, timeout=5000)
    page.wait_for_timeout(400)  # The browser's own scrolling is animated.
    return page.evaluate("scrollY") - before


def tabs_to(page, selector):
    """Presses Tab until such an element has the focus, and returns how often."""
    for presses in range(1, 100):
        page.keyboard.press("Tab")
        if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
            return presses
    raise AssertionError(f"Tab does not reach {selector}")


def open_every_fold(page):
    page.evaluate(_OPEN_EVERY_FOLD)


def hidden_without_a_cue(page):
    """Returns what lies off the screen's side, and each box that hides content without saying so."""
    return page.evaluate(_HIDDEN_WITHOUT_A_CUE)


def serious_faults(page):
    """Returns what axe-core finds serious or critical. Without axe-core the test skips, as with a missing program."""
    axe = os.environ.get("BENCHPIN_TEST_AXE")
    if not axe:
        (pytest.fail if os.environ.get("BENCHPIN_TEST_ALL") else pytest.skip)("BENCHPIN_TEST_AXE names no axe.min.js")
    page.evaluate(Path(axe).read_text())
    result = page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")
    assert result["passes"]
    serious = [fault for fault in result["violations"] if fault["impact"] in ("serious", "critical")]
    return [(fault["id"], node["html"]) for fault in serious for node in fault["nodes"][:3]]
