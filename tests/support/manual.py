import re

from support.workspace import CHECKOUT, run


def blocks(page, kind):
    return re.findall(rf"(?ms)^```{kind}\n(.*?)^```", (CHECKOUT / page).read_text())


def type_in(commands, folder):
    return run("bash", "-euc", f"exec 2>&1\n{commands}", cwd=folder, env={"PIP_NO_INDEX": "1"}).out


def follow(page, folder):
    """Runs a page's commands as a reader would, and returns what they printed."""
    return type_in("".join(blocks(page, "sh")), folder)


def assert_shows(page, printed):
    """Each line of the page's `text` blocks was printed, in that order. `...` stands for anything."""
    shown = "".join(blocks(page, "text")).splitlines()
    assert shown
    lines = iter(printed.splitlines())
    for wanted in shown:
        pattern = re.escape(wanted).replace(re.escape("..."), ".*")
        assert any(re.fullmatch(pattern, line) for line in lines), f"{wanted!r} is not in\n{printed}"
