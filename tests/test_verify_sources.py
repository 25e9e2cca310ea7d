"""Where the archive of sources is looked for, and that each of its members is checked."""

import base64
import json
import shutil

import pytest
from benchpin.formats.names import BUILDER_FOLDER, EXTENSIONS_FOLDER
from benchpin.sources.git_objects import object_id
from support import tiny_releases as tiny
from support.forging import as_format, carry_builder, forged_manifest, members_of, pack
from support.verifying import assert_fails, copy_of, partly_proven, proven
from support.workspace import assert_error, benchpin

SOURCES = "eval-fixtures-1.0.0.sources.zip"
EMPTY = object_id("blob", b"")
POLICY = object_id("blob", tiny.UPSTREAM["policy.md"])


@pytest.fixture
def built(tmp_path_factory):
    return tiny.plain(tmp_path_factory)


@pytest.fixture
def root(built, tmp_path):
    return copy_of(built, tmp_path)


def write_sources(built, folder, members=None, modes=None, **index_changes):
    """Writes the archive with these members and these entries of its index. None takes one out."""

    def changed(entries, changes):
        return {key: value for key, value in (entries | changes).items() if value is not None}

    original = members_of(built.sources)
    index = json.loads(original["sources.json"])
    index |= {key: changed(index[key], changes) for key, changes in index_changes.items()}
    original["sources.json"] = json.dumps(index).encode()
    folder.mkdir(exist_ok=True)
    return pack(folder / SOURCES, changed(original, members or {}), modes)


DAMAGE = {
    "up/policy.md is not the blob": {"members": {"up/policy.md": b"False."}},
    "up/policy.md is missing": {"members": {"up/policy.md": None}},
    "extra.txt is not listed": {"members": {"extra.txt": b""}},
    "'..'": {"members": {"../extra.txt": b""}},
    "duplicate": {"members": {"./up/t.csv": b"False."}},
    "no archive of sources": {"members": {"sources.json": None}},
    "has the mode 755": {"modes": {"up/t.csv": 0o755}},
    "one member for two files": {"files": {EMPTY: "up/t.csv"}},
    "does not hash": {"objects": {"0" * 40: ""}},
}
MISMATCHES = {
    "up/x is no input": {"members": {"up/x": b""}, "files": {EMPTY: "up/x"}},
    "it does not hold up/policy.md": {
        "members": {"up/policy.md": None},
        "files": {POLICY: None},
        "objects": {POLICY: base64.b64encode(tiny.UPSTREAM["policy.md"]).decode()},
    },
    f"the object {EMPTY} is not this release's": {"objects": {EMPTY: ""}},
    "the listing of": {"listings": {"0" * 40: {}}},
    "is not the builder": {"members": {f"{BUILDER_FOLDER}errors.py": b"raise SystemExit"}},
    "is not the code": {"members": {f"{EXTENSIONS_FOLDER}planted.py": b""}},
}


@pytest.mark.parametrize("words", DAMAGE)
def test_damage_fails_wherever_the_archive_is(built, root, tmp_path, words):
    write_sources(built, tmp_path / "dist", **DAMAGE[words])
    assert_fails(root, {SOURCES: words})


@pytest.mark.parametrize("words", MISMATCHES)
def test_the_releases_own_archive_holds_nothing_else(built, root, tmp_path, words):
    write_sources(built, tmp_path, **MISMATCHES[words])
    assert_fails(root, {SOURCES: words})


def test_the_archive_in_dist_may_be_of_an_earlier_build(built, root, tmp_path):
    sources = write_sources(built, tmp_path / "dist", **MISMATCHES["is not the builder"])
    assert "is not this release's own" in proven(root).notes[0]
    assert_fails(root, {SOURCES: "is not the builder"}, "--sources", sources)


def test_an_archive_that_lacks_an_input_fails_only_if_it_is_the_releases_own(built, root, tmp_path):
    sources = write_sources(built, tmp_path / "dist", {"up/policy.md": None}, files={POLICY: None})
    assert "is of another build" in partly_proven(root).summary
    assert_fails(root, {SOURCES: "it does not hold policy.md"}, "--sources", sources)


def test_a_forged_recipe_is_not_blamed_on_the_archive_in_dist(built, root, tmp_path):
    write_sources(built, tmp_path / "dist")
    with forged_manifest(root) as manifest:
        manifest.domains["d"].recipe["scenarios"]["input"] = "absent"
    assert_fails(root, {"manifest.json": "absent"})


def test_dist_is_looked_into_only_for_a_folder(built, tmp_path):
    write_sources(built, tmp_path / "dist")
    assert "sources.zip beside it" in partly_proven(tmp_path / shutil.copy(built.tarball, tmp_path)).summary


def test_a_named_archive_comes_before_the_one_beside_and_must_exist(built, root, tmp_path):
    (tmp_path / SOURCES).write_bytes(b"Damaged.")
    proven(root, "--sources", built.sources)
    assert_error(benchpin("verify", root, "--sources", tmp_path / "absent.zip", code=2), "no such file")


@pytest.mark.parametrize(
    "claim", [{"builder": "benchpin 8.0.0"}, {"builder_sha256": "9" * 64}, {"builder_tree": "9" * 40}]
)
def test_the_carried_builder_has_the_version_and_both_ids_that_the_manifest_names(built, root, claim):
    carry_builder(root, built.sources, {"__init__.py": b"__version__ = '9.0.0'"})
    with forged_manifest(root) as manifest:
        vars(manifest).update(claim)
    assert_fails(root, {SOURCES: "is not the builder"})


def test_the_archive_of_format_2_carries_no_code(tmp_path_factory, tmp_path):
    built = tiny.with_an_extension(tmp_path_factory)
    root = copy_of(built, tmp_path)
    as_format(root, 2)
    told = assert_fails(root, {SOURCES: "is not the builder"}, "--sources", built.sources)
    assert any("is not the code" in problem["message"] for problem in told.problems)
