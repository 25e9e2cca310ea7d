"""The files that a step of one's own reads are those that are pinned and published, wherever it runs."""

import shutil
import zipfile

import pytest
from support.workspace import assert_error, benchpin

TASKS = {"t.json": [{"id": "a", "q": "Q"}]}
STEP = """
from pathlib import Path
{at_import}
def read(file, context):
    return [{{"id": "a", "q": {text}}}]
"""
READERS = {
    "beside the module": ("", 'Path(__file__).with_name("{}").read_bytes().decode()'),
    "by a relative path": ("", 'Path("extensions/{}").read_bytes().decode()'),
    "at import": ('TEXT = Path("extensions/{}").read_bytes().decode()', "TEXT"),
}


def reading(own, name, reader="by a relative path"):
    ws = own(TASKS, [{"from": "t.json", "steps": ["mine:read"]}], file="t.json", input="q")
    at_import, text = (each.format(name) for each in READERS[reader])
    ws.extension("mine.py", STEP.format(at_import=at_import, text=text))
    ws.extension(name, "first\n")
    return ws


def releasable(ws):
    ws.run("dvc", "remote", "add", "--default", "store", "../store")
    ws.repro()
    ws("check", "--record")
    ws.commit()


@pytest.mark.parametrize("reader", READERS)
def test_a_data_file_gives_one_release_whatever_its_line_ends_and_an_auditor_proves_it(own, tmp_path, reader):
    ws = reading(own, "words.txt", reader)
    ws.make()
    clean = ws.wheel.read_bytes()
    ws.extension("words.txt", "first\r\n")
    ws.make()
    assert ws.wheel.read_bytes() == clean
    benchpin("verify", "--strict", "--allow-code", ws.wheel, cwd=tmp_path)


@pytest.mark.parametrize("reader", READERS)
def test_a_revision_reads_its_own_data_files(own, reader):
    ws = reading(own, "words.txt", reader)
    ws.commit()
    ws.extension("words.txt", "second\n")
    ws.commit()
    assert ws("diff", "HEAD~1", "HEAD", "--json").json["bump"] == "major"


@pytest.mark.parametrize("name", ["answers.key", "README.md"])
def test_a_build_goes_stale_with_a_file_that_is_not_published(own, name):
    ws = reading(own, name)
    ws.make()
    ws.extension(name, "second\n")
    for command in (["publish"], ["diff", ws.tarball, ws.fixtures]):
        assert_error(ws(*command, code=2), "out of date")


@pytest.mark.parametrize("name", ["answers.key", "../beside.txt"])
def test_a_file_that_is_not_carried_leaves_the_proof_partial_even_in_its_workspace(own, tmp_path, name):
    ws = reading(own, name)
    ws.make()
    for folder in (ws.root, tmp_path):
        told = benchpin("verify", "--strict", "--allow-code", ws.wheel, "--json", cwd=folder, code=1).json
        assert told["problems"] == [] and "d/t.json" in told["unproven"] and "FileNotFoundError" in told["summary"]


@pytest.mark.slow
def test_release_warns_of_a_file_that_is_not_carried(own):
    ws = reading(own, "../beside.txt")
    releasable(ws)
    assert "warning: auditors cannot prove all of" in ws("release").err


def test_a_module_that_an_extension_finds_in_its_workspace_is_proven_there(own):
    ws = reading(own, "words.txt")
    (ws.root / "lib").mkdir()
    (ws.root / "lib/words.py").write_text("WORD = 'first'")
    finding = "import sys\nsys.path.insert(0, str(Path(__file__).parent.parent / 'lib'))\nimport words"
    ws.extension("mine.py", STEP.format(at_import=finding, text="words.WORD"))
    stages = "for stage in pull build audit scaffold document publish; do benchpin $stage; done"
    ws.run("sh", "-ec", f"{stages}; benchpin verify --strict --allow-code {ws.wheel}")


def test_what_editors_leave_behind_is_neither_pinned_nor_published(own):
    ws = reading(own, "words.txt")
    ws.make()
    before = shutil.copy(ws.sources, ws.root / "before.zip")
    (ws.root / "extensions/.ipynb_checkpoints").mkdir()
    for name in (".mine.py.swp", "mine.py~", "#mine.py#", ".ipynb_checkpoints/mine-checkpoint.py"):
        ws.extension(name, "A draft.")
    ws("publish")
    with zipfile.ZipFile(before) as old, zipfile.ZipFile(ws.sources) as new:
        assert new.namelist() == old.namelist()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "pattern"), [("token.txt", "token.txt"), ("lib/helper.py", "lib/")])
def test_a_file_that_git_ignores_is_not_released(own, name, pattern):
    ws = reading(own, "words.txt")
    (ws.root / "extensions/lib").mkdir()
    ws.extension(name, "# Private.")
    (ws.root / ".git/info/exclude").write_text(pattern)
    ws.run("dvc", "add", "extensions/words.txt")
    releasable(ws)
    assert f"warning: git ignores extensions/{name}, which" in ws("publish").err
    assert_error(ws("release", code=1), f"git ignores extensions/{name}, which", "git add --force")
    assert not (ws.root / "../store").exists()
    ws.run("git", "add", "--force", f"extensions/{name}")
    ws.commit()
    assert ws("release").err == ""


def test_what_a_step_prints_stays_out_of_the_output_that_a_program_reads(own):
    ws = reading(own, "words.txt")
    ws.extension("mine.py", STEP.format(at_import="print('Chatter.')", text="print('Chatter.') or 'Q'"))
    ws.make()
    ws.commit()
    for command in (["build"], ["verify", "--allow-code", ws.wheel], ["diff", "HEAD", ws.fixtures]):
        told = ws(*command, "--json")
        assert told.json and "Chatter." in told.err
    for flag in ("--markdown", "--html"):
        page = ws("diff", "HEAD", ws.fixtures, flag).out
        assert page and "Chatter." not in page
