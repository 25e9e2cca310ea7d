"""The manual's examples, run as they are written."""

import json
import re
import runpy
import shutil
import tomllib
from pathlib import Path

import pytest
from support.manual import assert_shows, blocks, follow, type_in
from support.nemo import make_nemo
from support.workspace import CHECKOUT, Workspace, run

PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")])


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory, environment):
    folder = tmp_path_factory.mktemp("tutorial")
    return folder, follow("docs/tutorial.md", folder)


@pytest.fixture
def demo(tutorial, tmp_path):
    """A copy of the workspace that the tutorial leaves."""
    return Workspace(shutil.copytree(tutorial[0] / "demo", tmp_path / "demo", symlinks=True))


@pytest.mark.xdist_group("tutorial")
def test_the_tutorial_prints_what_it_shows(tutorial):
    assert_shows("docs/tutorial.md", tutorial[1])


@pytest.mark.slow
@pytest.mark.xdist_group("tutorial")
class TestAfterTheTutorial:
    def test_follow_upstream(self, demo):
        page = "docs/how-to/follow-upstream.md"
        assert_shows(page, follow(page, demo.root))
        assert "eval-fixtures@v1.0.1" in demo.run("git", "tag").out.split()
        assert "Upstream only added other domains." in (demo.root / "../diff.html").read_text()

    def test_verify(self, demo):
        page = "docs/how-to/verify.md"
        printed = follow(page, demo.root)
        assert_shows(page, printed)
        tagged, proven = re.findall(r"manifest.sha256:? (\w+)", printed)
        assert tagged == proven

    def test_score_runs(self, tutorial):
        page = "docs/how-to/score-runs.md"
        python = tutorial[0] / "harness/bin/python"
        assert [run(python, "-c", *blocks(page, "python"), env={"EVAL_DATA_ROOT": ""}).out] == blocks(page, "text")

    def test_share_a_release(self, demo):
        assert follow("docs/how-to/share-a-release.md", demo.root).count("\nOK\n") == 2

    def test_publish_for_pip(self, demo):
        follow("docs/how-to/publish-for-pip.md", demo.root)
        assert 'data-yanked="The fix to task 2' in (demo.root / "../site/eval-fixtures/index.html").read_text()

    def test_export_tables(self, demo):
        assert "['tau2_retail__1', 'tau2_retail__2']" in follow("docs/how-to/export-tables.md", demo.root)

    def test_nemo(self, demo, tmp_path):
        make_nemo(tmp_path / "labs-Voice-Agent")
        assert "\nOK\n" in follow("docs/how-to/nemo.md", demo.root)

    def test_upgrade(self, demo):
        assert "dvc.yaml is up to date." in follow("docs/how-to/upgrade.md", demo.root)
        assert demo.run("git", "status", "--short").out == ""

    def test_signatures(self, demo, tmp_path):
        [commands] = blocks("docs/reference/proofs.md", "sh")
        printed = type_in(commands.replace("~", str(tmp_path)), demo.root)
        assert "signed" in printed and "\nOK\n" in printed


@pytest.mark.slow
def test_write_a_recipe(tmp_path):
    page = "docs/how-to/write-a-recipe.md"
    before, after = blocks(page, "sh")
    type_in(before, tmp_path)
    (tmp_path / "cafe/params.yaml").write_text(*blocks(page, "yaml"))
    assert "toml: converted TOML to JSON" in type_in(after, tmp_path / "cafe")


def test_fix_a_task_mends_retail_105_and_the_export_has_the_fix(through_the_mirror, tmp_path):
    [commands] = blocks("docs/how-to/fix-a-task.md", "sh")
    before, after = commands.split("cp -r")
    ws = Workspace(tmp_path / "retail")

    def errors_of_105():
        findings = ws("audit", "--json").json["findings"]
        return [each["rule"] for each in findings if each["scenario"] == "105" and each["severity"] == "error"]

    type_in(before, tmp_path)
    assert errors_of_105() == ["impossible-write"]
    type_in(f"cp -r{after}", ws.root)
    assert errors_of_105() == [] and "stale-acceptance" not in ws("audit").out
    [patch] = (ws.root / "patches/tau2_retail").iterdir()
    assert [patch.read_text()] == blocks("docs/reference/patches.md", "json")

    assert "This is an export of the release eval-fixtures 1.0.0" in follow("docs/how-to/run-upstream.md", ws.root)
    db = json.loads((tmp_path / "run/data/tau2/domains/retail/db.json").read_bytes())
    assert db["users"]["aarav_anderson_8794"]["payment_methods"]["gift_card_7245904"]["balance"] == 21.1


def test_add_a_benchmark(through_the_mirror, tmp_path):
    follow("docs/how-to/add-a-benchmark.md", tmp_path)
    ws = Workspace(tmp_path / "coding")
    assert ws.manifest["domains"]["humaneval"]["scenarios"] == 164
    assert ws("verify", ws.tarball, "--json").json["unproven"] == []


@pytest.mark.xdist_group("real")
def test_the_readme_has_the_real_releases_size(real):
    domains = real.manifest["domains"].values()
    tasks, scenarios = (sum(each[key] for each in domains) for key in ("tasks", "scenarios"))
    assert f"{len(domains)} domains, {tasks} tasks and {scenarios} scenarios" in (CHECKOUT / "README.md").read_text()


def test_the_page_of_commands_is_the_command_lines_help():
    script = runpy.run_path(CHECKOUT / "scripts/write_commands.py")
    assert script["PAGE"].read_text() == script["generated_page"](), "run scripts/write_commands.py"


def test_the_readme_lists_every_page():
    linked = {Path(path) for path in re.findall(r"\]\(([^)#]+\.md)", (CHECKOUT / "README.md").read_text())}
    assert {page.relative_to(CHECKOUT) for page in PAGES} - linked == {Path("README.md")}


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text()) if heading else [""]
            assert target.exists() and heading in [
                re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in titles
            ], (page, path, heading)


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
