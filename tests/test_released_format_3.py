"""What benchpin 0.3.0 wrote must keep opening."""

import shutil

import pytest
from support.released import FORMAT_3 as RELEASED
from support.released import as_before_0_4, released_workspace, upgrade_with_the_same_files
from support.workspace import benchpin, snapshot

WHEEL = RELEASED / "eval_fixtures-1.0.0-py3-none-any.whl"
TARBALL = RELEASED / "eval-fixtures-1.0.0.tar.gz"
SOURCES = RELEASED / "eval-fixtures-1.0.0.sources.zip"
WITH_CODE = RELEASED / "extension/quiz-1.0.0.tar.gz"


@pytest.fixture
def old(tmp_path):
    return released_workspace(RELEASED, tmp_path / "old")


@pytest.mark.parametrize("archive", [WHEEL, TARBALL])
def test_every_file_is_proven_with_no_flag(archive):
    printed = benchpin("verify", archive).out
    assert "\nOK\n" in printed and "patched by patches/cards/cards-c2.json: 2, doubled, is 4." in printed


def test_a_release_with_an_extension_is_proven_once_its_code_may_run():
    assert "lines/tasks.json" in benchpin("verify", WITH_CODE, "--strict", "--json", code=1).json["unproven"]
    assert "\nOK\n" in benchpin("verify", WITH_CODE, "--allow-code", "--strict").out


def test_the_export_is_proven(tmp_path):
    shutil.unpack_archive(RELEASED / "nemo-export.tar.gz", tmp_path, filter="data")
    assert "\nOK\n" in benchpin("verify", tmp_path, "--sources", SOURCES).out


def test_the_release_explains_and_compares():
    assert "2, doubled, is 4." in benchpin("explain", "cards__c2", "--release", WHEEL).out
    assert benchpin("diff", TARBALL, WHEEL, "--json").json["scores_compare"] is True


def test_the_workspace_builds_the_same_fixtures_and_its_locks_hold(old):
    def fixtures():
        return {domain: snapshot(old.fixtures / domain) for domain in old.params["domains"]}

    before = fixtures()
    upgrade_with_the_same_files(old)
    problems = old("check", "--json", code=None).json["problems"]
    assert {each["file"].partition("/")[2] for each in problems if not each["file"].startswith("@release/")} == {
        "index.json"
    }
    assert "unused" in old.params["domains"]["cards"]["scenarios"]
    old.make()
    assert {domain: as_before_0_4(files) for domain, files in fixtures().items()} == before
    assert b'"4"' in before["cards"]["cards.jsonl"]
    old("verify", old.wheel)


def test_its_archive_of_sources_still_stands_in_for_upstream(old, monkeypatch):
    old("upgrade")
    shutil.rmtree(old.root / "sample-upstream")
    shutil.rmtree(old.root / "cards")
    monkeypatch.setenv("BENCHPIN_MIRROR", str(SOURCES))
    old.make()
    old("verify", old.wheel)
