"""The manual's examples, run as they are written."""

import json
import re
import shutil
import sys
import tomllib

import pytest
from support.manual import blocks
from support.workspace import CHECKOUT, Workspace, run


def test_the_harness_authors_examples_print_what_the_page_says(ws, tmp_path):
    ws("add", "tau2_banking")
    ws.make("tau2_banking")
    shutil.unpack_archive(ws.wheel, tmp_path / "site", "zip")
    code, output = ("".join(blocks("docs/harness-authors.md", kind)) for kind in ("python", "text"))
    assert run(sys.executable, "-Sc", code, cwd=tmp_path / "site").out == output


def test_the_maintainers_page_leads_to_a_release_that_a_clone_verifies(through_the_mirror, tmp_path):
    story = [block for block in blocks("docs/maintainers.md", "sh") if "benchpin patch" not in block]
    commands = "".join(story).replace(" && ", "\n")
    printed = run("bash", "-euc", commands, cwd=tmp_path).out
    assert re.search(r"\nOK\nAll \d+ files are proven", printed)
    for line in blocks("README.md", "console")[0].splitlines():
        assert (
            line[2:].replace(" && ", "\n") in commands
            if line.startswith("$")
            else line in ("...", *printed.split("\n"))
        )
    assert len(Workspace(tmp_path / "elsewhere/consumer").run("git", "tag").out.split()) == 9


def test_the_maintainers_page_mends_retail_105(through_the_mirror, tmp_path):
    [commands] = [block for block in blocks("docs/maintainers.md", "sh") if "benchpin patch" in block]
    before, after = commands.replace(" && ", "\n").split("cp -r")
    ws = Workspace(tmp_path / "retail")

    def errors_of_105():
        findings = ws("audit", "--json").json["findings"]
        return [each["rule"] for each in findings if each["scenario"] == "105" and each["severity"] == "error"]

    run("bash", "-euc", before, cwd=tmp_path)
    assert errors_of_105() == ["impossible-write"]
    ws.run("bash", "-euc", f"cp -r{after}")
    assert errors_of_105() == [] and "stale-acceptance" not in ws("audit").out
    [patch] = (ws.root / "patches/tau2_retail").iterdir()
    assert [patch.read_text()] == blocks("docs/maintainers.md", "json")
    assert patch.name in (CHECKOUT / "docs/maintainers.md").read_text()


def test_the_page_on_running_leads_to_a_patched_export_of_a_release(through_the_mirror, tmp_path):
    [commands] = blocks("docs/running.md", "sh")
    printed = run("bash", "-euc", commands.replace(" && ", "\n"), cwd=tmp_path).out
    assert "This is an export of the release eval-fixtures 1.0.0" in printed
    db = json.loads((tmp_path / "run/data/tau2/domains/retail/db.json").read_bytes())
    assert db["users"]["aarav_anderson_8794"]["payment_methods"]["gift_card_7245904"]["balance"] == 21.1


def test_adding_a_source_opens_with_three_commands_that_work(through_the_mirror, tmp_path):
    commands = blocks("docs/adding-a-source.md", "sh")[0]
    assert len(commands.splitlines()) == 3 and commands in blocks("README.md", "sh")
    run("bash", "-euc", commands, cwd=tmp_path)
    ws = Workspace(tmp_path / "ws")
    assert ws.manifest["domains"]["humaneval"]["scenarios"] == 164
    assert ws("verify", ws.tarball, "--json").json["unproven"] == []


@pytest.mark.xdist_group("real")
def test_the_readmes_examples_hold_for_the_real_release(real, tmp_path):
    shutil.unpack_archive(real.wheel, tmp_path, "zip")
    assert run(sys.executable, "-Sc", *blocks("README.md", "python"), cwd=tmp_path).out == "True\n"
    assert real("verify", real.tarball).out.endswith(blocks("README.md", "console")[1].partition("...")[2])


def test_every_link_leads_somewhere():
    for page in (*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")):
        for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text()) if heading else [""]
            assert target.exists() and heading in [
                re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in titles
            ]


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_code_that_a_page_names_is_there(page):
    named = re.findall(r"`([\w/.-]+(?:/|\.py|\.toml))`", (CHECKOUT / page).read_text())
    in_the_checkout = [name for name in named if not name.startswith(("data/", "tests/released/format-4"))]
    homes = (CHECKOUT, CHECKOUT / "pipeline/benchpin")
    assert (
        in_the_checkout
        and [name for name in in_the_checkout if not any((home / name).exists() for home in homes)] == []
    )


def test_the_table_of_packages_is_the_layers_that_import_linter_checks():
    rows = re.findall(r"(?m)^\| (`\w+/`[^|]*) \|", (CHECKOUT / "docs/architecture.md").read_text())
    [contract, *_] = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    assert ["__main__", *(" | ".join(re.findall(r"`(\w+)", row)) for row in rows)] == contract["layers"]
