"""`upgrade` brings `dvc.yaml` up to date, and loses nothing that a person wrote in it."""

import shutil

import pytest
import yaml
from benchpin.workspace.graph import render_graph
from support.released import FORMAT_1, FORMAT_2, released_workspace
from support.workspace import Workspace, assert_error

OWN_LINES = {
    "\nstages:\n": "\n# Above the stages.\nparams: [more.yaml]\nstages:\n",
    "  report:\n": "  # Above a stage.\n  report:\n    desc: For the reviewers  # Beside a key.\n    frozen: false\n",
    "cmd: benchpin scaffold\n    deps:\n": "cmd: nice benchpin scaffold\n    deps:\n"
    "      # In a list.\n      - notes.md\n",
    "      - data/dist/croissant.json\n": "      - data/dist/croissant.json:\n          cache: false\n",
    "\nartifacts:\n": "  bundle:\n    cmd: |\n      echo '# No comment.' > data/dist/bundle.txt\n"
    "    outs: [data/dist/bundle.txt]\n\nartifacts:\n  my-bundle:\n    path: data/dist/bundle.txt\n",
    "  eval-fixtures-wheel:\n": "  eval-fixtures-wheel:\n    labels: [nightly]  # Beside a label.\n",
}


@pytest.fixture(params=[FORMAT_1, FORMAT_2, None], ids=["0.1", "0.2", "today"])
def old(request, tmp_path):
    if request.param is None:
        return Workspace.create(tmp_path / "ws", "--sample")
    return released_workspace(request.param, tmp_path / "ws")


def with_own_lines(text):
    for ours, theirs in OWN_LINES.items():
        assert ours in text
        text = text.replace(ours, theirs)
    return text + "# At the end.\n"


def unordered(value):
    if isinstance(value, dict):
        return {key: unordered(member) for key, member in value.items()}
    return sorted(map(repr, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("has_an_empty_folder", [False, True])
def test_a_graph_that_no_one_edited_becomes_the_new_one(old, has_an_empty_folder):
    shutil.rmtree(old.root / "extensions")
    if has_an_empty_folder:
        (old.root / "extensions").mkdir()
    old("upgrade")
    assert (old.root / "dvc.yaml").read_text() == render_graph("eval-fixtures")
    assert (old.root / "builder.lock").is_file() and (old.root / "extensions/README.md").is_file()


@pytest.mark.parametrize("name", ["eval-fixtures", "desk-tasks"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_stage_artifact_key_and_comment_of_ones_own_stays(old, name, line_end):
    graph = old.root / "dvc.yaml"
    graph.write_text(with_own_lines(graph.read_text()), newline=line_end)
    old.set("name", name)
    old("upgrade")
    expected = with_own_lines(render_graph("eval-fixtures"))
    expected = expected.replace("eval-fixtures", name).replace("eval_fixtures", name.replace("-", "_"))
    assert unordered(yaml.safe_load(graph.read_text())) == unordered(yaml.safe_load(expected))
    comments = ["Above the stages", "Above a stage", "Beside a key", "In a list", "Beside a label", "At the end"]
    assert [graph.read_text().count(f"# {comment}.") for comment in comments] == [1] * 6
    assert graph.read_bytes().count(line_end.encode()) == graph.read_text().count("\n")
    assert "DVC cannot see benchpin itself" not in graph.read_text() and not old("upgrade", "--json").json["changed"]


def test_the_variable_of_0_1_stays_while_a_stage_of_ones_own_uses_it(tmp_path):
    graph = released_workspace(FORMAT_1, tmp_path / "ws").root / "dvc.yaml"
    graph.write_text(graph.read_text().replace("\nstages:\n", "\nstages:\n  mine:\n    cmd: cat ${code}\n"))
    Workspace(graph.parent)("upgrade")
    assert yaml.safe_load(graph.read_text())["vars"] == [{"code": "requirements.txt"}]


def test_an_edit_that_would_reach_through_an_anchor_changes_nothing(tmp_path):
    old = released_workspace(FORMAT_2, tmp_path / "ws")
    graph = old.root / "dvc.yaml"
    text = (
        graph.read_text()
        .replace("  fingerprint:\n", "  fingerprint: &first\n")
        .replace("  pull:\n", "  mine: *first\n  pull:\n")
    )
    graph.write_text(text)
    assert_error(old("upgrade", code=2), "dvc.yaml", "stages.fingerprint", "by hand")
    assert graph.read_text() == text and not (old.root / "builder.lock").exists()


@pytest.mark.slow
def test_an_upgraded_workspace_builds_and_is_then_fresh(old):
    graph = old.root / "dvc.yaml"
    graph.write_text(graph.read_text() + "# Mine.\n")
    old.keep_only("tau2_retail")
    old("upgrade")
    old.repro()
    old.run("dvc", "status", "--quiet")
    old("verify", "--strict", old.wheel)


def test_the_weekly_workflow_is_offered_until_it_is_committed_and_never_overwritten(tmp_path):
    old = released_workspace(FORMAT_2, tmp_path / "ws")
    old.run("git", "init", "--quiet")
    workflow = old.root / ".github/workflows/bump.yml"
    assert "If you do not want it, delete it." in old("upgrade").out
    assert "dvc.lock: merge: unset" in old.run("git", "check-attr", "merge", "dvc.lock").out
    workflow.write_text(workflow.read_text() + "# Mine.\n")
    assert not old("upgrade", "--json").json["changed"]
    old.commit()
    workflow.unlink()
    assert not old("upgrade", "--json").json["changed"]
