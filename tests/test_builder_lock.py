"""A workspace pins the code that builds it, and no command takes a build of other code for a fresh one."""

import shutil

import pytest
from support.later import COMMENT, INDEX_WRITER, later_benchpin, search_path
from support.workspace import CHECKOUT, STAGES, Workspace, assert_error, stages_run

TASKS = {"t.json": [{"id": "a", "q": "old"}]}
DOWNSTREAM = ["audit", "scaffold", "document", "report", "publish"]
PLUGIN = """
from benchpin.steps import File, Result, step
WORD = b"first"
@step("shout")
def shout(file, context):
    return Result([File(file.name, file.data.replace(b"old", WORD), file.origin)], "reworded")
"""
EXTENSION = "def shout(file, context):\n    import words\n    return [{'id': 'a', 'q': words.WORD}]\n"


def by_hand(ws, *commands, **options):
    return ws.run("sh", "-ec", "; ".join(f"benchpin {command}" for command in commands), **options)


@pytest.fixture(params=["a plugin of one file", "a module that an extension imports"])
def with_code(request, own, tmp_path, monkeypatch):
    """A workspace, and the file outside it that holds the word which its one task gets."""
    library = tmp_path / "library"
    (library / "shout-1.0.dist-info").mkdir(parents=True)
    (library / "shout-1.0.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: shout\nVersion: 1.0\n")
    (library / "shout-1.0.dist-info/entry_points.txt").write_text("[benchpin.steps]\nshout = shout_plugin:shout\n")
    (library / "shout_plugin.py").write_text(PLUGIN)
    (library / "words.py").write_text("WORD = 'first'\n")
    monkeypatch.setenv("PYTHONPATH", search_path(library))
    is_plugin = "plugin" in request.param
    ws = own(TASKS, [{"from": "t.json", "steps": ["shout" if is_plugin else "mine:shout"]}], file="t.json", input="q")
    ws.extension("mine.py", EXTENSION)
    return ws, library / ("shout_plugin.py" if is_plugin else "words.py")


def test_no_command_takes_the_build_for_fresh_once_its_code_is_edited(with_code):
    ws, file = with_code
    by_hand(ws, *STAGES, "check --record")
    ws.commit()
    file.write_text(file.read_text().replace("first", "second"))
    for command in ("build", "publish", "check --record", "diff data/fixtures data/fixtures"):
        assert_error(by_hand(ws, command, code=2), "builder.lock", "benchpin upgrade")
    assert_error(by_hand(ws, "release", code=1), "builder.lock")
    assert "FAIL builder.lock" in by_hand(ws, "check", code=1).out
    by_hand(ws, "upgrade")
    for command in ("publish", "diff data/fixtures data/fixtures"):
        assert_error(by_hand(ws, command, code=2), "out of date")
    assert "FAIL d/t.json" in by_hand(ws, "check", code=1).out


@pytest.mark.slow
def test_dvc_sees_such_an_edit_once_the_pin_is_moved(with_code):
    ws, file = with_code
    ws.repro()
    ws.run("dvc", "status", "--quiet")
    file.write_text(file.read_text().replace("first", "second"))
    by_hand(ws, "upgrade")
    assert ws.repro() == ["build@d", *DOWNSTREAM] and "second" in (ws.fixtures / "d/t.json").read_text()
    ws.run("dvc", "status", "--quiet")


def diff_of_the_last_commit(ws):
    told = by_hand(ws, "diff HEAD~1 HEAD --json").json
    return told["bump"], told["scores_compare"]


@pytest.mark.parametrize("is_pinned", [True, False])
def test_a_revision_that_is_built_again_with_other_code_is_not_said_to_compare(with_code, is_pinned):
    ws, file = with_code
    if is_pinned:
        by_hand(ws, "upgrade")
    ws.commit()
    file.write_text(file.read_text().replace("first", "second"))
    by_hand(ws, "upgrade")
    ws.commit()
    assert diff_of_the_last_commit(ws) == ("none", None)
    assert by_hand(ws, "diff HEAD HEAD --json").json["scores_compare"] is True


@pytest.mark.slow
def test_dvcs_build_does_not_stand_for_a_revision_that_moved_a_pin_and_was_not_built(with_code):
    ws, file = with_code
    ws.repro()
    ws.commit()
    file.write_text(file.read_text().replace("first", "second"))
    by_hand(ws, "upgrade")
    ws.commit()
    assert diff_of_the_last_commit(ws) == ("major", False)


@pytest.mark.parametrize("with_code", ["a plugin of one file"], indirect=True)
def test_a_plugin_is_pinned_with_its_entry_point_and_is_named_when_it_is_missing(with_code):
    ws, file = with_code
    file.write_text(PLUGIN + "\n@step('shout')\ndef keep(file, context):\n    return Result([file], 'kept')\n")
    by_hand(ws, "pull", "build")
    points = file.with_name("shout-1.0.dist-info") / "entry_points.txt"
    points.write_text("[benchpin.steps]\nshout = shout_plugin:keep\n")
    assert_error(by_hand(ws, "audit", code=2), "builder.lock", "benchpin upgrade")
    points.unlink()
    assert_error(by_hand(ws, "build", code=2), "unknown step 'shout'", "install shout 1.0", "builder.lock")


def test_a_revision_of_this_checkout_pins_the_benchpin_that_it_holds(own):
    ws = own(TASKS, file="t.json", input="q")
    env = later_benchpin(ws.root / "pipeline", {})
    shutil.copy(CHECKOUT / "builder.lock", ws.root)
    ws.commit()
    with (ws.root / "pipeline/benchpin/steps/convert.py").open("a") as source:
        source.write("# A comment.\n")
    ws.commit()
    for old, compares in {"HEAD~1": None, "HEAD": True}.items():
        assert by_hand(ws, f"diff {old} HEAD --json", env=env).json["scores_compare"] is compares


def test_another_benchpin_builds_nothing_until_the_pin_is_moved(own, tmp_path):
    ws = own(TASKS, file="t.json", input="q")
    ws.make()
    env = later_benchpin(tmp_path / "later", COMMENT)
    for command in ("fingerprint", "pull", "build", "publish", "export table out"):
        assert_error(by_hand(ws, command, env=env, code=2), "builder.lock", "pins benchpin 0.4.0", "benchpin upgrade")
    assert "Updated builder.lock" in by_hand(ws, "upgrade", env=env).out
    assert_error(by_hand(ws, "publish", env=env, code=2), "out of date")
    assert_error(ws("publish", code=2), "builder.lock")


@pytest.mark.slow
def test_a_new_benchpin_downloads_nothing_again(own, tmp_path, cold):
    ws = own(TASKS, file="t.json", input="q")
    ws.repro()
    for folder in (ws.upstream_folder, cold):
        shutil.rmtree(folder)
    env = later_benchpin(tmp_path / "later", INDEX_WRITER | {"sources/git.py": "# A comment."})
    by_hand(ws, "upgrade", env=env)
    assert stages_run(ws.run("dvc", "repro", env=env).out) == ["build@d", *DOWNSTREAM]
    by_hand(ws, f"verify --strict {ws.wheel}", env=env)


@pytest.mark.slow
def test_in_this_checkout_an_edit_under_pipeline_reruns_what_it_touches(own):
    ws = own(TASKS, file="t.json", input="q")
    ws("upgrade")
    env = later_benchpin(ws.root / "pipeline", {})
    for name in ("dvc.yaml", "builder.lock"):
        shutil.copy(CHECKOUT / name, ws.root)
    assert by_hand(ws, "upgrade", env=env).out == "dvc.yaml is up to date.\n"
    ws.run("dvc", "repro", env=env)
    for name, expected in {"report/render.py": DOWNSTREAM, "steps/convert.py": ["build@d", *DOWNSTREAM]}.items():
        ws.run("dvc", "status", "--quiet")
        with (ws.root / "pipeline/benchpin" / name).open("a") as source:
            source.write("# A comment.\n")
        ws.run("dvc", "status", "--quiet", code=1)
        assert stages_run(ws.run("dvc", "repro", env=env).out) == expected
    assert_error(ws("publish", code=2), "pins the folder pipeline/benchpin")


@pytest.mark.parametrize("text", ["<<<<<<< HEAD\na: [\n", "format_version: 9\ncode: {}\n", ""])
def test_a_damaged_file_is_named_and_upgrade_writes_it_anew(tmp_path, own, text):
    ws = own(TASKS, file="t.json", input="q")
    (ws.root / "builder.lock").write_text(text)
    assert_error(ws("pull", code=2), "builder.lock", "benchpin upgrade")
    ws("upgrade")
    fresh = Workspace.create(tmp_path / "fresh", "--empty")
    assert (ws.root / "builder.lock").read_text() == (fresh.root / "builder.lock").read_text()
