"""A release has exactly the files that its manifest lists, with their digests, sizes and modes, under its own name."""

import json
import shutil

import pytest
from benchpin.disk import write_file
from benchpin.formats.names import RELEASE_MANIFEST
from benchpin.readers.json_format import write_json
from support import tiny_releases as tiny
from support.forging import add_file, as_export, forged_json_of_the_manifest, forged_manifest, members_of, pack
from support.verifying import assert_fails, copy_of, partly_proven, unpacked
from support.workspace import assert_error, benchpin, snapshot

STEM = "eval-fixtures-1.0.0"
DATA = "eval_fixtures/data"
METADATA = "eval_fixtures-1.0.0.dist-info/METADATA"
EXTRA = "is not in the manifest"
JUNK = [".DS_Store", "d/._policy.md", "d/__pycache__/a.cpython-311.pyc"]


@pytest.fixture
def built(tmp_path_factory):
    return tiny.plain(tmp_path_factory)


@pytest.fixture
def root(built, tmp_path):
    return copy_of(built, tmp_path)


def as_tarball(root, more=None, modes=None, top=STEM):
    members = {f"{top}/{name}": data for name, data in snapshot(root).items()}
    modes = {f"{top}/{name}": mode for name, mode in ({"d/run.sh": 0o755} | (modes or {})).items()}
    return pack(root.parent / "release.tar.gz", members | (more or {}), modes)


def as_wheel(built, folder, changes=None, modes=None):
    members = {name: data for name, data in (members_of(built.wheel) | (changes or {})).items() if data is not None}
    modes = {f"{DATA}/{name}": mode for name, mode in ({"d/run.sh": 0o755} | (modes or {})).items()}
    return pack(folder / built.wheel.name, members, modes)


def test_a_changed_a_deleted_and_an_added_file_are_named(root):
    (root / "d/t.jsonl").write_text("Changed.")
    (root / "d/list.json").unlink()
    (root / "d/extra.md").write_text("Added.")
    told = assert_fails(root, {"d/t.jsonl": "", "d/list.json": "is missing", "d/extra.md": EXTRA})
    assert "d/extra.md" not in told.unproven


def test_the_manifest_is_written_in_one_way(root):
    (root / "manifest.json").write_bytes((root / "manifest.json").read_bytes() + b"\n")
    assert_fails(root, {"manifest.json": ""})


def test_a_value_of_the_manifest_has_its_own_type_since_the_runtime_converts_none(root):
    with forged_json_of_the_manifest(root) as stored:
        stored["domains"]["d"]["tasks"] = "1"
    assert_fails(root, {"manifest.json": "is not as benchpin writes it"})


def test_a_key_of_an_earlier_format_is_unknown_now(root):
    stored = json.loads((root / "manifest.json").read_bytes())
    (root / "manifest.json").write_bytes(write_json(stored | {"runtime": {}}))
    assert_error(benchpin("verify", root, code=1), "unknown key 'runtime'")


def test_only_an_export_may_carry_another_manifest(root):
    with forged_manifest(root) as manifest:
        add_file(root, manifest, RELEASE_MANIFEST)
    assert_fails(root, {RELEASE_MANIFEST: "has no receipt"})


def test_the_right_digest_excuses_no_wrong_file(root):
    digest = partly_proven(root).manifest_sha256
    (root / "d/list.json").unlink()
    assert_fails(root, {"d/list.json": "is missing"}, "--expect", digest)


def test_other_line_ends_fail_and_are_named_as_the_only_cause(root):
    (root / "d/policy.md").write_bytes(b"Refund nothing.\r\n")
    (root / "d/list.json").unlink()
    told = assert_fails(root, {"d/policy.md": "only in its line ends", "d/list.json": "is missing"})
    assert [each["file"] for each in told.problems].count("d/policy.md") == 1


@pytest.mark.parametrize("text", ["{", "{}", None])
def test_a_broken_or_missing_manifest_is_a_failure(root, text):
    (root / "manifest.json").unlink()
    if text:
        (root / "manifest.json").write_text(text)
    told = benchpin("verify", root, "--json", code=1).json
    assert (told["ok"], told["verdict"], len(told["unproven"])) == (False, "FAILED", 1)
    assert_error(benchpin("verify", root, code=1), "manifest.json")


def test_a_file_one_byte_over_the_cap(root):
    with forged_manifest(root) as manifest:
        manifest.max_file_bytes -= 1
    assert_fails(root, {"d/long.txt.parts/0001-of-0002": "over the cap"})


def test_a_file_beside_the_tarballs_folder(root):
    assert_fails(as_tarball(root, {"setup.py": b""}), {"setup.py": EXTRA})


class TestAWheel:
    def test_leaves_its_code_and_metadata_unproven(self, built, tmp_path):
        told = partly_proven(as_wheel(built, tmp_path))
        assert {"eval_fixtures/store.py", METADATA} < told.unproven
        assert told.files["neither"] == 4 + len(built.manifest["code"])

    @pytest.mark.parametrize(
        ("name", "data", "words"),
        [
            ("eval_fixtures/store.py", b"", ""),
            ("eval_fixtures/store.py", None, "is missing"),
            ("eval_fixtures/planted.py", b"", EXTRA),
            (METADATA, b"Requires-Dist: more", ""),
            (METADATA, None, "is missing"),
            ("start.pth", b"", EXTRA),
            ("._start.pth", b"", EXTRA),
            ("eval_fixtures/__pycache__/store.cpython-311.pyc", b"", EXTRA),
        ],
    )
    def test_has_only_its_own_members(self, built, tmp_path, name, data, words):
        is_in_record = name.endswith(".py")
        record = {METADATA.replace("METADATA", "RECORD"): ""} if is_in_record else {}
        assert_fails(as_wheel(built, tmp_path, {name: data}), {name: words} | record)

    def test_has_its_own_package(self, built, tmp_path):
        wheel = unpacked(built.wheel, tmp_path / "wheel")
        (wheel / "eval_fixtures").rename(wheel / "yaml")
        assert_fails(wheel, {"yaml": "is not the package of"})


@pytest.mark.parametrize(
    ("name", "mode"), [("d/run.sh", 0o644), *(("d/policy.md", mode) for mode in (0o755, 0o4644, 0o666, 0o654, 0o000))]
)
def test_every_bit_of_a_mode_counts_in_an_archive(built, root, tmp_path, name, mode):
    told = assert_fails(as_tarball(root, modes={name: mode}), {name: "another mode than the manifest says"})
    assert name in told.unproven
    assert_fails(as_wheel(built, tmp_path, modes={name: mode}), {name: "another mode than the manifest says"})


class TestJunk:
    def test_is_passed_over_in_a_folder_and_refused_in_an_archive(self, root):
        for name in JUNK:
            write_file(root / name, b"\0")
        assert partly_proven(root).not_checked == []
        assert_fails(as_tarball(root), {f"{STEM}/{name}": EXTRA for name in JUNK})

    def test_is_passed_over_in_an_installed_wheel(self, built, tmp_path):
        write_file(unpacked(built.wheel, tmp_path) / "eval_fixtures/__pycache__/store.cpython-311.pyc", b"\0")
        write_file(tmp_path / DATA / ".DS_Store", b"\0")
        partly_proven(tmp_path)

    def test_that_the_manifest_lists_is_checked_as_any_file(self, root):
        with forged_manifest(root) as manifest:
            add_file(root, manifest, "d/.DS_Store")
        assert len(assert_fails(as_tarball(root), {"d/.DS_Store": "has no receipt"}).problems) == 1


class TestAnExport:
    @pytest.fixture
    def export(self, root):
        as_export(root)
        return root

    def test_may_have_the_harnesss_own_files_beside_it(self, export):
        theirs = ["README.md", "d/notes", "d/other.json", "d/list/a.txt"]
        for name in [*theirs, *JUNK]:
            write_file(export / name, b"")
        assert sorted(partly_proven(export).not_checked) == sorted(theirs)

    @pytest.mark.parametrize("name", ["d/list/table.json", "d/policy.md.json", "provenance/manifest.json.parts/1"])
    def test_may_not_have_a_file_that_a_loader_would_take_for_ours(self, export, name):
        write_file(export / name, b"{}")
        assert_fails(export, {name: EXTRA})

    def test_is_never_an_archive(self, export):
        (export / "setup.py").write_text("")
        assert_fails(as_tarball(export), {"setup.py": EXTRA})


class TestNames:
    @pytest.mark.parametrize(
        ("kind", "name", "is_wrong"),
        [
            ("tarball", "eval-fixtures-1.0.1.tar.gz", True),
            ("tarball", "eval-fixtures-1.0.0rc1.tgz", True),
            ("tarball", "eval_fixtures_v2.0.tar.gz", True),
            ("tarball", "backup-1.0.0-eval-fixtures-2.0.0.tar.gz", True),
            ("tarball", "eval_fixtures-1.0.0-py3-none-any.whl", True),
            ("tarball", "backup-2026.12.26-eval-fixtures-1.0.0.tar.gz", False),
            ("tarball", "eval-fixtures-1.0.0 (1).tar.gz", False),
            ("tarball", "got.tar.gz", False),
            ("wheel", "eval_fixtures-2.0.0-py3-none-any.whl", True),
            ("wheel", "other-1.0.0-py3-none-any.whl", True),
            ("wheel", "eval_fixtures-2.0.0.zip", True),
            ("wheel", "eval_fixtures-1.0.0-py3-none-any (2).whl", False),
            ("wheel", "eval_fixtures-1.0.0-py3-none-any.zip", False),
            ("wheel", "old.whl", False),
        ],
    )
    def test_a_file_may_not_be_named_for_another_release(self, built, tmp_path, kind, name, is_wrong):
        shutil.copy(getattr(built, kind), tmp_path / name)
        if is_wrong:
            assert_fails(tmp_path / name, {name: "has the name of another release"})
        else:
            partly_proven(tmp_path / name)

    @pytest.mark.parametrize("name", [STEM, "eval-fixtures", "py-3.11"])
    def test_a_folder_may_have_most_names(self, root, tmp_path, name):
        partly_proven(root.rename(tmp_path / name))
        partly_proven(tmp_path)

    def test_a_folder_may_not_be_named_for_another_version(self, root, tmp_path):
        name = "eval-fixtures-2.0.0"
        assert_fails(root.rename(tmp_path / name), {name: "has the name of another release"})
        assert_fails(tmp_path, {name: "under another name"})

    def test_the_folder_in_a_tarball_has_one_name_or_none(self, root):
        assert_fails(as_tarball(root, top="data"), {"data": "under another name"})
        partly_proven(pack(root.parent / "flat.tar.gz", snapshot(root), {"d/run.sh": 0o755}))
