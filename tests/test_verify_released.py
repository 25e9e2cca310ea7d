"""The releases that earlier versions wrote still verify, and a forgery of one does not."""

import pytest
from benchpin.build.code_files import builder_files
from support.forging import forge, forge_code, forged_manifest, renew_metadata
from support.released import FORMAT_2
from support.verifying import assert_fails, partly_proven, proven, unpacked

SOURCES = ("--sources", FORMAT_2 / "eval-fixtures-1.0.0.sources.zip")
WHEEL = FORMAT_2 / "eval_fixtures-1.0.0-py3-none-any.whl"


@pytest.fixture
def root(tmp_path):
    return unpacked(FORMAT_2 / "eval-fixtures-1.0.0.tar.gz", tmp_path) / "eval-fixtures-1.0.0"


def test_a_sharded_db_is_checked_against_its_schema_as_a_whole(root):
    forge(root, "tau2_airline/db/users.json", b"1")
    assert_fails(root, {"tau2_airline/db.json": "/users"})


def test_shards_are_proven_without_the_family_that_made_them(root):
    with forged_manifest(root) as manifest:
        for domain in manifest.domains.values():
            domain.recipe["family"] = "a-plugins"
    assert "tau2_airline/db/users.json" not in partly_proven(root, *SOURCES, code=2).unproven


def test_the_export_of_0_2_is_proven(tmp_path):
    proven(unpacked(FORMAT_2 / "nemo-export.tar.gz", tmp_path), *SOURCES)


def test_the_wheel_of_0_2_is_proven_so_its_documents_render_as_they_did():
    assert proven(WHEEL).builder["commit"].startswith("2bbdccb")


def test_the_runtime_of_0_2_cannot_vouch_for_itself(tmp_path):
    forge_code(unpacked(WHEEL, tmp_path), "store.py")
    assert "eval_fixtures/store.py" in partly_proven(tmp_path, *SOURCES, code=2).unproven


def test_nor_can_todays_runtime_stand_for_it(tmp_path):
    forge(unpacked(WHEEL, tmp_path) / "eval_fixtures/data", "../store.py", builder_files()["runtime/store.py"])
    renew_metadata(tmp_path)
    assert "eval_fixtures/store.py" in partly_proven(tmp_path, *SOURCES, code=2).unproven
