"""What benchpin 0.2.0 wrote, and what was written against it, must keep working."""

import hashlib
import json
import shutil

import pytest
from support.released import FORMAT_2 as RELEASED
from support.released import (
    as_before_0_4,
    built_by_the_plugin,
    program_prints,
    released_workspace,
    upgrade_with_the_same_files,
)
from support.workspace import benchpin, snapshot

WHEEL = RELEASED / "eval_fixtures-1.0.0-py3-none-any.whl"
TARBALL = RELEASED / "eval-fixtures-1.0.0.tar.gz"
WITH_CODE = RELEASED / "plugin/quiz-1.0.0.tar.gz"
DOCUMENTS = ["README.md", "manifest.json"]


@pytest.fixture
def old(tmp_path):
    return released_workspace(RELEASED, tmp_path / "old")


@pytest.fixture
def export(tmp_path):
    shutil.unpack_archive(RELEASED / "nemo-export.tar.gz", tmp_path / "export", filter="data")
    return tmp_path / "export"


@pytest.mark.parametrize(("archive", "copied"), [(WHEEL, 32), (TARBALL, 32), (WITH_CODE, 1)])
def test_the_release_alone_verifies(archive, copied, tmp_path):
    told = benchpin("verify", shutil.copy(archive, tmp_path), "--json", code=1).json
    assert (told["problems"], told["files"]["verbatim"]) == ([], copied)


@pytest.mark.parametrize("archive", [WHEEL, TARBALL])
def test_with_its_sources_all_from_upstream_is_proven_and_its_digest_covers_the_rest(archive):
    told = benchpin("verify", archive, "--json", code=1).json
    assert told["problems"] == [] and "from its commit 2bbdccb" in told["summary"]
    assert [name for name in told["unproven"] if not name.startswith(("eval_fixtures", "provenance/man"))] == DOCUMENTS
    benchpin("verify", archive, "--expect", told["manifest_sha256"])


def test_a_release_with_a_plugin_and_an_extension_is_proven_with_that_code(old, monkeypatch):
    assert "quiz/cards.jsonl" not in old("verify", WITH_CODE, "--json", code=1).json["unproven"]
    assert "it takes quiz-plugin 2.0" in old("verify", WITH_CODE, "--allow-code", code=2).out
    monkeypatch.syspath_prepend(RELEASED / "plugin")
    assert old("verify", WITH_CODE, "--allow-code", "--json", code=2).json["unproven"] == DOCUMENTS


def test_an_edit_to_its_runtime_counts(tmp_path):
    shutil.unpack_archive(WHEEL, tmp_path, "zip")
    module = tmp_path / "eval_fixtures/store.py"
    module.write_bytes(module.read_bytes() + b"LIMIT = 1\n")
    assert benchpin("diff", TARBALL, tmp_path, "--json").json["demands"] == "major"


def test_the_export_verifies(export):
    told = benchpin("verify", export, "--json", code=1).json
    assert (told["problems"], told["not_checked"]) == ([], ["README.md"])
    told = benchpin("verify", export, "--sources", RELEASED / "eval-fixtures-1.0.0.sources.zip", "--json", code=2).json
    assert (told["problems"], told["unproven"]) == ([], ["PROVENANCE.md", "manifest.json"])


def test_the_release_explains_and_compares():
    assert "skipped the title 'Flash cards'" in benchpin("explain", "cards/cards.jsonl", "--release", WHEEL).out
    assert benchpin("diff", TARBALL, WHEEL, "--json").json["bump"] == "none"


@pytest.mark.slow
def test_the_workspace_builds_after_an_upgrade_and_the_programs_run_on_old_and_new_data(old, tmp_path):
    data = shutil.copytree(old.fixtures, tmp_path / "data")
    old("upgrade")
    old.repro()
    assert old("verify", old.wheel, "--json").json["unproven"] == []
    printed = (RELEASED / "program.txt").read_text()
    assert program_prints(RELEASED, old.wheel, tmp_path / "new") == printed
    assert program_prints(RELEASED, old.wheel, tmp_path / "new", data) == printed


def test_the_lock_holds_but_for_each_index(old):
    upgrade_with_the_same_files(old)
    files = [each["file"].partition("/")[2] for each in old("check", "--json", code=1).json["problems"]]
    assert files == ["index.json"] * 8


def test_the_plugin_builds_what_it_built(old, monkeypatch):
    monkeypatch.syspath_prepend(RELEASED / "plugin")
    old.set("domains", {"quiz": json.loads((RELEASED / "plugin/recipe.json").read_bytes())})
    old("upgrade")
    old.make()
    built = {
        name: hashlib.sha256(data).hexdigest() for name, data in as_before_0_4(snapshot(old.fixtures / "quiz")).items()
    }
    assert built == built_by_the_plugin(RELEASED)
    assert "one-word-answer" in old("audit", "--all").out
