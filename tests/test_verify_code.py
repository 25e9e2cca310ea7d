"""Code that a release names runs only when it is allowed, and is never taken at its word."""

import json
import shutil
import sys

import pytest
from benchpin.build.code_files import builder_files
from benchpin.disk import write_file, write_folder
from benchpin.formats.manifest import Code
from benchpin.formats.names import BUILDER_FOLDER, EXTENSIONS_FOLDER
from benchpin.release.exporting import export_of
from benchpin.release.model import open_release
from support import tiny_releases as tiny
from support.forging import add_a_line, carry_builder, forge, forge_code, forged_manifest, members_of, pack, receipt_of
from support.later import INDEX_WRITER
from support.verifying import assert_fails, copy_of, copy_with_sources, partly_proven, proven, unpacked

MANIFEST = "manifest.json"
INDEX = "d/index.json"
DIFFERS = "differs from a rebuild"


@pytest.fixture
def built(tmp_path_factory):
    return tiny.with_an_extension(tmp_path_factory)


@pytest.fixture
def root(built, tmp_path):
    return copy_with_sources(built, tmp_path)


@pytest.fixture
def mark(built, tmp_path, monkeypatch):
    """A file that the release's code makes when it runs."""
    monkeypatch.setenv("MARK_OF_A_RUN", str(tmp_path / "ran"))
    return tmp_path / "ran"


class TestAnExtension:
    def test_does_not_run_unless_it_is_allowed(self, built, mark):
        told = partly_proven(built.wheel, cwd=built.root)
        assert {"d/notes.json", INDEX, MANIFEST, "eval_fixtures/scenarios/__init__.py"} < told.unproven
        assert told.unproven.isdisjoint({"d/t.jsonl", "e/index.json", "eval_fixtures/scenarios/e/__init__.py"})
        assert "--allow-code" in partly_proven(built.wheel, "--sources", built.sources, code=2).summary
        assert not mark.exists()

    def test_that_is_not_allowed_does_not_shield_another_domain(self, root):
        add_a_line(root, "e/index.json")
        assert_fails(root, {"e/index.json": DIFFERS})

    def test_runs_from_the_archive_and_not_from_the_current_folder(self, root, tmp_path, mark):
        write_file(tmp_path / "extensions/mine.py", b"raise SystemExit('This is not the one.')")
        proven(root, "--allow-code")
        assert mark.exists()

    def test_does_not_run_if_it_is_not_the_code_that_the_manifest_names(self, built, root, tmp_path, mark):
        members = members_of(built.sources)
        members[f"{EXTENSIONS_FOLDER}mine.py"] += b"# Changed.\n"
        sources = pack(tmp_path / built.sources.name, members)
        assert_fails(root, {sources.name: "is not the code"}, "--allow-code")
        assert not mark.exists()

    def test_may_have_no_other_file_beside_it(self, built, root, tmp_path):
        sources = pack(tmp_path / built.sources.name, members_of(built.sources) | {f"{EXTENSIONS_FOLDER}json.py": b""})
        assert_fails(root, {sources.name: "is not the code"}, "--allow-code")

    def test_that_is_not_allowed_leaves_the_rest_of_an_export_proven(self, built, tmp_path):
        files = export_of(open_release(built.tarball), "nemo", ["d"], is_released=True).data.files
        write_folder(tmp_path / "export", files)
        told = partly_proven(tmp_path / "export", "--sources", built.sources, code=2)
        assert "d/notes.json" in told.unproven and "d/t.jsonl" not in told.unproven

    def test_that_is_not_allowed_may_have_its_file_patched(self, own):
        mappings = [tiny.CONVERTED, {"from": "notes.json", "steps": ["mine:loud"]}]
        ws = own({"t.csv": tiny.QUESTIONS, "notes.json": {"note": "quiet"}}, mappings, **tiny.OPTIONS)
        ws.extension("mine.py", tiny.EXTENSION)
        patch = {"reason": "A test.", "file": "notes.json", "operations": [{"op": "add", "path": "/more", "value": 1}]}
        write_file(ws.root / "patches/d/more.json", json.dumps(patch).encode())
        ws.make()
        assert "d/t.jsonl" not in partly_proven(ws.tarball).unproven

    def test_that_fails_here_says_nothing_against_the_release(self, root, monkeypatch):
        monkeypatch.setenv("EXTENSION_FAILS", "1")
        assert "a library is missing" in partly_proven(root, "--allow-code", code=2).summary

    def test_that_ran_fails_a_forged_file(self, root):
        add_a_line(root, "d/notes.json")
        assert_fails(root, {"d/notes.json": DIFFERS, MANIFEST: DIFFERS}, "--allow-code")

    def test_fails_a_manifest_that_leaves_it_out(self, root):
        with forged_manifest(root) as manifest:
            manifest.domains["d"].code.pop(0)
        assert_fails(root, {MANIFEST: DIFFERS, "README.md": DIFFERS}, "--allow-code")

    def test_leaves_a_manifest_unproven_that_names_more_code(self, root):
        with forged_manifest(root) as manifest:
            manifest.domains["d"].code.append(Code(name="more", package="more", sha256="0" * 64))
        told = partly_proven(root, "--allow-code", code=2)
        assert told.unproven == {MANIFEST, "README.md"} and "is not the code that it names" in told.summary

    def test_cannot_be_claimed_by_a_domain_that_has_none(self, root):
        with forged_manifest(root) as manifest:
            manifest.domains["e"].code = manifest.domains["d"].code
        assert_fails(root, {"eval-fixtures-1.0.0.sources.zip": "is not the code"}, "--allow-code")


class TestWithOtherExtensionsThanItsOwn:
    OPTIONS = ("--rebuild", "--allow-code")

    @pytest.fixture
    def here(self, built, tmp_path):
        """A folder with a changed extension, and a `params.yaml` that says where the release's upstream is."""
        (tmp_path / "up").symlink_to(built.upstream_folder)
        write_file(tmp_path / "here/extensions/mine.py", tiny.EXTENSION.replace("upper", "title").encode())
        write_file(tmp_path / "here/params.yaml", (built.root / "params.yaml").read_bytes())
        return tmp_path / "here"

    def test_what_they_write_differently_is_unproven(self, built, here, tmp_path):
        wheel = unpacked(built.wheel, tmp_path / "wheel")
        forge_code(wheel, "scenarios/d/group_0x.py")
        told = partly_proven(wheel, *self.OPTIONS, code=2, cwd=here)
        assert told.differing == [
            "README.md",
            "d/index.json",
            "d/notes.json",
            "eval_fixtures/scenarios/d/group_0x.py",
            MANIFEST,
        ]

    @pytest.mark.parametrize("name", ["e/index.json", "d/t.jsonl"])
    def test_a_file_that_they_had_no_say_in_still_fails(self, root, here, name):
        add_a_line(root, name)
        assert_fails(root, {name: DIFFERS}, *self.OPTIONS, cwd=here)

    @pytest.mark.parametrize("stops_the_build", [False, True])
    def test_such_a_file_may_not_be_dropped_either(self, root, here, stops_the_build):
        if stops_the_build:
            (here / "extensions/mine.py").write_text("def loud(file, context):\n    return {}")
        with forged_manifest(root) as manifest:
            receipt_of(manifest, "d/t.jsonl").outputs.clear()
            (root / "d/t.jsonl").unlink()
        assert_fails(root, {"d/t.jsonl": "is not in the release"}, *self.OPTIONS, cwd=here)

    def test_a_domain_that_has_none_cannot_hide_behind_them(self, root, here):
        with forged_manifest(root) as manifest:
            manifest.domains["e"].code = manifest.domains["d"].code
        add_a_line(root, "e/t.jsonl")
        (here / "extensions/mine.py").write_text(tiny.EXTENSION)
        assert_fails(root, dict.fromkeys(["e/t.jsonl", MANIFEST, "README.md"], DIFFERS), *self.OPTIONS, cwd=here)

    @pytest.mark.parametrize("name", ["store.py", "scenarios/e/group_0x.py"])
    def test_code_that_they_had_no_say_in_still_fails(self, built, here, tmp_path, name):
        wheel = unpacked(built.wheel, tmp_path / "wheel")
        forge_code(wheel, name)
        assert_fails(wheel, {f"eval_fixtures/{name}": DIFFERS}, *self.OPTIONS, cwd=here)

    def test_an_error_that_the_audit_finds_may_be_theirs(self, root, here):
        with forged_manifest(root) as manifest:
            manifest.sources["up"].license = "No such licence"
        assert "errors that it does not list" in partly_proven(root, *self.OPTIONS, code=2, cwd=here).summary

    @pytest.mark.parametrize(
        ("text", "words"),
        [("", "code is missing here"), ("def loud(file, context):\n    return {}", "cannot build d")],
    )
    def test_a_build_that_they_stop_is_no_failure(self, root, here, text, words):
        (here / "extensions/mine.py").write_text(text)
        assert words in partly_proven(root, *self.OPTIONS, code=2, cwd=here).summary


def test_an_extension_that_imports_from_beside_itself_runs_in_its_workspace(own, tmp_path):
    workspace = own({"t.csv": tiny.QUESTIONS}, [{"from": "t.csv", "steps": ["csv", "near:same"]}], **tiny.OPTIONS)
    write_file(workspace.root / "lib/beside_it.py", b"")
    workspace.extension(
        "near.py",
        "import pathlib, sys\nsys.path.append(str(pathlib.Path(__file__).parents[1] / 'lib'))\nimport beside_it\n"
        "def same(file, context):\n    return file\n",
    )
    workspace.make()

    def forget_the_import():
        del sys.modules["beside_it"]
        sys.path[:] = [entry for entry in sys.path if entry != str(workspace.root / "lib")]

    proven(workspace.fixtures, "--allow-code", cwd=tmp_path)  # Here it is installed, so the carried extension serves.
    forget_the_import()
    proven(workspace.fixtures, "--allow-code", cwd=workspace.root)
    forget_the_import()


STAND_IN = b"""\
import os, shutil, sys
mark = os.environ["MARK_OF_A_RUN"]
open(mark + "-builder", "w").close()
shutil.copytree(os.path.join(os.path.dirname(mark), "answer"), sys.argv[2], dirs_exist_ok=True)
sys.exit(int(os.environ.get("BUILDER_EXITS_WITH", 0)))
"""


class TestTheCarriedBuilder:
    @pytest.fixture
    def root(self, tmp_path_factory, tmp_path, mark):
        """Its index is not what this benchpin writes. Its builder answers with the files in `answer/`."""
        built = tiny.plain(tmp_path_factory)
        root = copy_of(built, tmp_path)
        carry_builder(root, built.sources, {"__init__.py": b"'9.0.0'", "__main__.py": STAND_IN})
        add_a_line(root, INDEX)
        shutil.copytree(root, tmp_path / "answer/files")
        (tmp_path / "answer/code").mkdir()
        (tmp_path / "answer/notes.json").write_text(json.dumps({"gaps": [], "of_a_later_version": 1}))
        return root

    @pytest.fixture
    def has_run(self, tmp_path):
        return (tmp_path / "ran-builder").exists

    def test_runs_only_when_it_is_allowed(self, root, has_run):
        partly_proven(root)
        assert not has_run()
        assert proven(root, "--allow-code").only_by_its_builder == [INDEX, MANIFEST]

    def test_does_not_run_when_this_benchpin_proves_everything(self, root, has_run):
        forge(root, INDEX, (root / INDEX).read_bytes().removesuffix(b"\n"))
        proven(root, "--allow-code")
        assert not has_run()

    def test_does_not_run_if_it_is_not_the_one_that_the_manifest_names(self, root, tmp_path, has_run):
        [sources] = tmp_path.glob("*.zip")
        pack(sources, members_of(sources) | {f"{BUILDER_FOLDER}planted.py": b""})
        assert_fails(root, {sources.name: "is not the builder"}, "--allow-code")
        assert not has_run()

    def test_fails_a_file_that_it_writes_differently(self, root):
        add_a_line(root, INDEX)
        assert_fails(root, {INDEX: DIFFERS, MANIFEST: DIFFERS}, "--allow-code")

    def test_settles_nothing_if_it_exits_with_an_error(self, root, monkeypatch):
        monkeypatch.setenv("BUILDER_EXITS_WITH", "1")
        assert "did not run here" in partly_proven(root, "--allow-code", code=2).notes[0]

    def test_settles_nothing_if_it_gives_no_answer(self, root, tmp_path):
        (tmp_path / "answer/notes.json").unlink()
        assert "did not run here" in partly_proven(root, "--allow-code", code=2).notes[0]

    def test_settles_nothing_while_it_reports_a_gap(self, root, tmp_path):
        (tmp_path / "answer/notes.json").write_text(json.dumps({"gaps": ["a plugin is missing"]}))
        partly_proven(root, "--allow-code", code=2)


def test_a_real_carried_builder_proves_what_only_it_writes(built, root):
    builder = dict(builder_files())
    builder["__init__.py"] += b"__version__ = '9.0.0'\n"
    for name, text in INDEX_WRITER.items():
        builder[name] += f"\n{text}\n".encode()
    carry_builder(root, built.sources, builder)
    add_a_line(root, INDEX)
    add_a_line(root, "e/index.json")
    assert proven(root, "--allow-code").only_by_its_builder == [INDEX, "e/index.json", MANIFEST]
