"""The releases that earlier versions wrote still verify, and a forgery of one does not."""

import os
import re
import zipfile

import pytest
from benchpin.build.code_files import builder_files
from benchpin.disk import write_file, write_folder
from benchpin.formats.names import EXTENSIONS_FOLDER, RELEASE_MANIFEST
from benchpin.formats.packing import manifest_files
from benchpin.readers.json_format import write_json
from benchpin.release.exporting import export_of
from benchpin.release.model import open_release
from benchpin.verify.rebuild import names_other_code
from support.forging import forge, forge_code, forged_manifest, members_of, pack, renew_metadata
from support.released import FORMAT_1, FORMAT_2, FORMAT_3
from support.verifying import assert_fails, partly_proven, unpacked
from support.workspace import benchpin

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


@pytest.mark.parametrize(
    ("archive", "readme"),
    [
        (FORMAT_1 / "eval-fixtures-1.0.0.tar.gz", "README.md"),
        (FORMAT_2 / "eval-fixtures-1.0.0.tar.gz", "README.md"),
        (FORMAT_2 / "nemo-export.tar.gz", "PROVENANCE.md"),
    ],
)
def test_an_edit_to_an_old_manifest_shows_against_its_readme(tmp_path, archive, readme):
    [root] = [path.parent for path in unpacked(archive, tmp_path).rglob("manifest.json")]
    partly_proven(root)
    stored = open_release(root).stored_manifest
    stored["known_issues"][0]["reason"] = "Another."
    for name, data in manifest_files(stored).items():
        write_file(root / name, data)
    assert_fails(root, {readme: "is not what manifest.json renders"})


def test_an_old_readme_may_be_in_parts(root):
    with forged_manifest(root) as manifest:
        manifest.known_issues[0].reason = "Long. " * manifest.max_file_bytes
    assert (root / "provenance/README.md.parts").is_dir()
    partly_proven(root)


@pytest.mark.parametrize(
    "change",
    [{"scoring": {}}, {"builder_tree": "0" * 40}, {"format_version": 2.0}, {"domains": {"d": []}}],
    ids=["a key of format 4", "a key of format 3", "no whole number", "no object"],
)
def test_an_old_manifest_is_read_by_its_own_format_alone(root, change):
    write_file(root / "manifest.json", write_json(open_release(root).stored_manifest | change))
    [problem] = benchpin("verify", root, "--json", code=1).json["problems"]
    assert problem["file"] == "manifest.json"


@pytest.mark.parametrize("bytes_over", [0, 1])
def test_an_export_carries_a_manifest_that_is_over_the_cap_without_its_indents(bytes_over):
    """An export is checked by making it again, so those of an earlier benchpin need the same bytes."""
    release = open_release(WHEEL)
    stored = write_json(release.stored_manifest)
    release.manifest.max_file_bytes = len(stored) - bytes_over
    carried = export_of(release, "nemo", [], is_released=True).data.read(RELEASE_MANIFEST)
    assert carried == (re.sub(rb"(?m)^ +", b"", stored) if bytes_over else stored)


def test_what_0_3_exported_is_what_we_would(tmp_path):
    theirs = open_release(unpacked(FORMAT_3 / "nemo-export.tar.gz", tmp_path / "theirs"))
    assert partly_proven(tmp_path / "theirs").exported_from == theirs.manifest.exported_from.manifest_sha256
    ours = export_of(open_release(WHEEL), "nemo", ["tau2_retail"], is_released=True)
    write_folder(tmp_path / "ours", ours.data.files)
    assert ours.manifest.format_version == 3 and partly_proven(tmp_path / "ours").exported_from


@pytest.mark.parametrize(("change", "expected"), [({}, False), ({"family": "a-plugins"}, True), ({"files": 1}, True)])
def test_which_recipes_could_import_other_code(root, change, expected):
    manifest = open_release(root).manifest
    manifest.domains["tau2_retail"].recipe.update(change)
    assert names_other_code(manifest) is expected


def test_the_runtime_of_0_2_cannot_vouch_for_itself(tmp_path):
    forge_code(unpacked(WHEEL, tmp_path), "store.py")
    assert "eval_fixtures/store.py" in partly_proven(tmp_path, *SOURCES, code=2).unproven


def test_nor_can_todays_runtime_stand_for_it(tmp_path):
    forge(unpacked(WHEEL, tmp_path) / "eval_fixtures/data", "../store.py", builder_files()["runtime/store.py"])
    renew_metadata(tmp_path)
    assert "manifest.json" in partly_proven(tmp_path, *SOURCES, code=2).unproven


class TestAReleasedBuilder:
    """It runs without asking, so it must be the very code that was released, and may import no other."""

    ARCHIVE = FORMAT_3 / "eval-fixtures-1.0.0.sources.zip"

    @pytest.fixture
    def root(self, tmp_path):
        return unpacked(FORMAT_3 / "eval-fixtures-1.0.0.tar.gz", tmp_path) / "eval-fixtures-1.0.0"

    def test_it_refutes_a_forged_answer(self, root):
        forge(root, "cards/cards.jsonl", (root / "cards/cards.jsonl").read_bytes().replace(b"Paris", b"Rome"))
        told = benchpin("verify", root, "--sources", self.ARCHIVE, code=1)
        assert "FAIL cards/cards.jsonl: differs from a rebuild" in told.out

    def test_its_archive_may_hold_no_extension_that_the_release_does_not_use(self, root, tmp_path):
        sources = pack(tmp_path / "other.zip", members_of(self.ARCHIVE) | {f"{EXTENSIONS_FOLDER}mine.py": b""})
        assert_fails(root, {sources.name: "is not the code"}, "--sources", sources)

    def test_other_code_under_its_name_does_not_run(self, root, tmp_path):
        with zipfile.ZipFile(self.ARCHIVE) as real, zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
            for member in real.infolist():
                more = f"open({str(tmp_path / 'ran')!r}, 'w')" if member.filename.endswith("n/__main__.py") else ""
                other.writestr(member, more.encode() + b"\n" * bool(more) + real.read(member))
        assert "is not the builder" in benchpin("verify", root, "--sources", tmp_path / "other.zip", code=1).out
        assert not (tmp_path / "ran").exists()

    @pytest.mark.parametrize("step", ["marking:step", {"materialize": {"model": "marking:Model"}}])
    def test_it_is_not_handed_a_recipe_that_names_other_code(self, root, tmp_path, monkeypatch, step):
        (tmp_path / "site").mkdir()
        (tmp_path / "site/marking.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
        with forged_manifest(root) as manifest:
            manifest.domains["cards"].recipe["files"][0]["steps"].append(step)
        benchpin("verify", root, "--sources", self.ARCHIVE, code=1)
        assert not (tmp_path / "ran").exists()
        benchpin("verify", root, "--sources", self.ARCHIVE, "--allow-code", code=1)
        assert (tmp_path / "ran").exists()
