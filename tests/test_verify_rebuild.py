"""What a rebuild proves, what it fails, and what it leaves open where another benchpin built the release."""

import shutil

import pytest
from benchpin.formats.manifest import Input, StepRecord
from benchpin.sources.git_objects import object_id
from support import tiny_releases as tiny
from support.forging import (
    add_a_line,
    add_file,
    as_export,
    as_format,
    carry_builder,
    forge,
    forge_code,
    forged_manifest,
    receipt_of,
    remove_file,
)
from support.verifying import assert_fails, copy_of, copy_with_sources, partly_proven, proven, unpacked
from support.workspace import Workspace, assert_error, benchpin

MANIFEST = "manifest.json"
INDEX = "d/index.json"
TRIMMED = "d/trimmed/padded.txt"
DIFFERS = "differs from a rebuild"
OTHER_BUILDER = {"__init__.py": b"__version__ = '9.0.0'"}


@pytest.fixture
def built(tmp_path_factory):
    return tiny.plain(tmp_path_factory)


@pytest.fixture
def root(built, tmp_path):
    return copy_with_sources(built, tmp_path)


@pytest.fixture
def by_another(built, root):
    carry_builder(root, built.sources, OTHER_BUILDER)
    return root


def unbuildable(manifest):
    manifest.domains["d"].recipe["scenarios"]["input"] = "absent"


def of_a_plugins_family(manifest):
    manifest.domains["d"].recipe["family"] = "a-plugins"


def with_source(root, **claims):
    """Changes the record of the source. Generated code quotes that, so this makes an export, which has none."""
    as_export(root)
    with forged_manifest(root) as manifest:
        vars(manifest.sources["up"]).update(claims)
    return root


class TestByThisBenchpin:
    @pytest.mark.parametrize("form", ["fixtures", "tarball", "wheel"])
    def test_every_file_is_proven(self, built, form):
        assert proven(getattr(built, form)).confirmed == ["a rebuild from the pins gives the same bytes"]

    @pytest.mark.parametrize("name", [TRIMMED, INDEX])
    def test_a_forged_file_fails(self, root, name):
        add_a_line(root, name)
        assert assert_fails(root, {name: DIFFERS, MANIFEST: DIFFERS}).confirmed == []

    def test_no_other_builder_is_offered_as_an_excuse(self, root):
        add_a_line(root, INDEX)
        assert "Another builder" not in assert_fails(root, {INDEX: DIFFERS, MANIFEST: DIFFERS}).summary

    def test_forged_code_fails(self, built, tmp_path):
        forge_code(unpacked(built.wheel, tmp_path), "store.py")
        expected = dict.fromkeys(["eval_fixtures/store.py", MANIFEST, "README.md"], DIFFERS)
        assert_fails(tmp_path, expected | {built.sources.name: "is not the builder"}, "--sources", built.sources)

    def test_a_missing_index_fails(self, root):
        with forged_manifest(root) as manifest:
            remove_file(root, manifest, INDEX)
        assert_fails(root, {INDEX: "is not in the release", MANIFEST: DIFFERS, "README.md": DIFFERS})

    def test_an_answer_key_that_it_does_not_write_fails(self, root):
        name = "d/answer_key.json"
        with forged_manifest(root) as manifest:
            add_file(root, manifest, name)
            receipt = receipt_of(manifest, INDEX)
            receipt.outputs.append(receipt.outputs[0].model_copy(update={"path": name, "schema_name": None}))
        assert_fails(root, {name: "does not come out of a rebuild", MANIFEST: DIFFERS, "README.md": DIFFERS})

    def test_a_recipe_that_cannot_be_built_fails(self, root):
        with forged_manifest(root) as manifest:
            unbuildable(manifest)
        assert_fails(root, {MANIFEST: "absent"})

    def test_an_error_that_it_does_not_list_fails(self, root):
        with_source(root, license="No such licence")
        assert_fails(root, {MANIFEST: "an error that it does not list"})

    def test_an_export_is_proven_by_the_sources_of_its_release(self, root):
        as_export(root)
        assert proven(root).notes == []

    def test_the_code_that_a_tarball_names_is_checked_with_no_builder_at_hand(self, built, root):
        with forged_manifest(root) as manifest:
            manifest.code["store.py"] = manifest.code["errors.py"]
        assert_fails(root, {MANIFEST: DIFFERS, "README.md": DIFFERS}, "--rebuild", cwd=built.root)

    def test_a_vouch_and_an_accepted_position_are_built_again(self, own):
        ws = own({"t.json": [{"q": "Why?"}, {"q": ""}]}, file="t.json", input="q", id="{@position}")
        ws("accept", "d", "empty-input", "--reason", "It is a test.")
        commit = ws.params["sources"]["up"]["commit"]
        ws.set("sources.up.compares", {"since": "1" * 40, "commit": commit, "reason": "A log line."})
        ws.make()
        proven(ws.tarball)
        root = copy_of(ws, ws.root.parent)
        with forged_manifest(root) as manifest:  # As 0.3 wrote it, with no mark.
            manifest.accepted["d"][0]["scenario"] = ["1"]
        proven(root, "--sources", ws.sources)


class TestByAnotherBenchpin:
    def test_the_same_bytes_are_proven(self, by_another):
        proven(by_another)

    def test_its_runtime_may_have_other_modules_if_it_carries_those(self, built, root):
        with forged_manifest(root) as manifest:
            del manifest.code["earlier.py"]
        sources = carry_builder(root, built.sources, OTHER_BUILDER)
        assert_fails(root, {sources.name: "is not the builder"})
        carry_builder(root, built.sources, OTHER_BUILDER | {"runtime/earlier.py": None})
        proven(root)

    def test_settings_that_only_it_knows_are_no_failure(self, by_another):
        with forged_manifest(by_another) as manifest:
            manifest.accepted["d"] = [{"rule": "no-answer", "reason": "It is known.", "until": "May"}]
        assert "Another builder may be the cause" in partly_proven(by_another).summary

    def test_what_benchpin_itself_writes_may_differ_and_is_then_unproven(self, built, by_another):
        add_a_line(by_another, INDEX)
        told = partly_proven(by_another)
        assert told.unproven == set(told.differing) == {INDEX, MANIFEST}
        assert told.confirmed == [] and "pass --allow-code" in told.summary
        partly_proven(by_another, "--strict", code=1)
        partly_proven(by_another, "--sources", by_another.parent / built.sources.name, code=2)
        partly_proven(
            by_another, "--sources", by_another.parent / built.sources.name, "--expect", told.manifest_sha256
        )
        partly_proven(by_another, "--rebuild", code=2, cwd=built.root)
        partly_proven(by_another, "--rebuild", "--allow-code", code=2, cwd=built.root)

    def test_an_index_is_not_from_upstream_even_if_its_receipt_names_no_step(self, by_another):
        with forged_manifest(by_another) as manifest:
            receipt_of(manifest, INDEX).steps.clear()
        add_a_line(by_another, INDEX)
        assert INDEX in partly_proven(by_another).differing

    def test_what_differs_must_still_fit_its_schema(self, by_another):
        forge(by_another, INDEX, b"[]")
        assert_fails(by_another, {INDEX: "schema"})

    def test_a_file_that_only_this_benchpin_writes_is_no_failure(self, by_another):
        with forged_manifest(by_another) as manifest:
            remove_file(by_another, manifest, INDEX)
        assert partly_proven(by_another).differing == ["README.md", MANIFEST]

    def test_an_error_that_it_does_not_list_leaves_its_manifest_unproven(self, by_another):
        with_source(by_another, license="No such licence")
        told = partly_proven(by_another, "--allow-code", code=2)
        assert told.unproven == {MANIFEST} and "1 error that it does not list" in told.summary

    @pytest.mark.parametrize("obstacle", [unbuildable, of_a_plugins_family])
    def test_where_a_domain_cannot_be_built_its_files_from_upstream_are_still_proven(self, by_another, obstacle):
        with forged_manifest(by_another) as manifest:
            obstacle(manifest)
        told = partly_proven(by_another)
        assert {name for name in told.unproven if name.startswith("d/")} == {INDEX}
        assert told.differing == []
        assert ("Another builder may be the cause" in told.summary) == (obstacle is unbuildable)


@pytest.mark.parametrize("obstacle", [lambda manifest: None, of_a_plugins_family], ids=["whole", "in part"])
class TestWhatShippedStepsMakeDifferently:
    """Another builder's steps may have given that, so it does not pass, and is not called bad."""

    def test_if_it_is_changed(self, by_another, obstacle):
        with forged_manifest(by_another) as manifest:
            obstacle(manifest)
        add_a_line(by_another, TRIMMED)
        assert TRIMMED in partly_proven(by_another).differing

    def test_if_it_is_dropped(self, by_another, obstacle):
        with forged_manifest(by_another) as manifest:
            obstacle(manifest)
            receipt_of(manifest, TRIMMED).outputs.clear()
            (by_another / TRIMMED).unlink()
        assert MANIFEST in partly_proven(by_another).unproven

    @pytest.mark.parametrize("step", [[], [StepRecord(name="utf-8", note="")]])
    def test_if_it_is_added(self, by_another, obstacle, step):
        with forged_manifest(by_another) as manifest:
            obstacle(manifest)
            add_file(by_another, manifest, "d/trimmed/planted.txt")
            receipt = receipt_of(manifest, TRIMMED)
            receipt.steps += step
            receipt.outputs.append(receipt.outputs[0].model_copy(update={"path": "d/trimmed/planted.txt"}))
        assert "d/trimmed/planted.txt" in partly_proven(by_another).differing


@pytest.mark.parametrize(
    ("step", "options", "fails"), [("materialize", {"model": "mine:Notes"}, False), ("trim", {"absent": 1}, True)]
)
def test_a_shipped_step_is_not_run_with_a_foreign_model_or_unknown_options(root, step, options, fails):
    with forged_manifest(root) as manifest:
        of_a_plugins_family(manifest)
        manifest.domains["d"].recipe["files"][4]["steps"] = [{step: options}]
        receipt_of(manifest, "d/notes.json").steps = [StepRecord(name=step, options=options, note="")]
    if fails:
        assert_fails(root, {MANIFEST: "absent"})
    else:
        assert "d/notes.json" in partly_proven(root).unproven


class TestEarlierFormats:
    def test_format_2_is_not_imitated(self, built, root):
        sources = carry_builder(root, built.sources, {})
        as_format(root, 2)
        assert partly_proven(root, "--sources", sources, code=2).unproven == {MANIFEST, "README.md", "d/index.json"}

    def test_format_1_saved_other_files_as_utf8_and_may_borrow_the_sources_of_another_release(self, root):
        marked = tiny.UPSTREAM["marked/read.md"]
        with forged_manifest(root) as manifest:
            remove_file(root, manifest, "d/docs/.hidden.md")
            manifest.domains["d"].recipe["leave_out"].pop(0)
            (root / "d/read.md").write_bytes(marked)
            receipt = receipt_of(manifest, "d/read.md")
            receipt.steps = []
            receipt.inputs = [Input.pulled("marked/read.md", object_id("blob", marked), marked)]
        as_format(root, 1)
        assert partly_proven(root).unproven.isdisjoint({"d/read.md", "d/t.jsonl"})

    def test_format_1_saved_as_utf8_what_we_now_copy(self, own, tmp_path):
        ws = own(
            {"t.csv": tiny.QUESTIONS, "a.md": tiny.BOM + b"Marked."},
            [tiny.CONVERTED, {"from": "a.md"}],
            **tiny.OPTIONS,
        )
        ws.make()
        root = copy_with_sources(ws, tmp_path)
        with forged_manifest(root) as manifest:
            (root / "d/a.md").write_bytes(b"Marked.")
            receipt_of(manifest, "d/a.md").steps = [StepRecord(name="utf-8", note="")]
        as_format(root, 1)
        assert "d/a.md" not in partly_proven(root).unproven


class TestFromUpstream:
    URL = "https://sample.invalid/moved"

    @pytest.fixture
    def root(self, built, tmp_path, cold, monkeypatch):
        """Its upstream is not in the mirror, and its branch is gone."""
        (tmp_path / "mirror/sample.invalid").mkdir(parents=True)
        monkeypatch.setenv("BENCHPIN_MIRROR", str(tmp_path / "mirror"))
        return with_source(copy_of(built, tmp_path), url=self.URL, ref="gone")

    @pytest.fixture
    def workspace(self, built, tmp_path):
        workspace = Workspace(tmp_path / "ws")
        workspace.root.mkdir()
        shutil.copy(built.root / "params.yaml", workspace.root)
        workspace.set("sources.up.checkout", str(built.upstream_folder))
        return workspace

    def test_a_checkout_is_read_only_if_it_is_of_the_same_url(self, root, workspace):
        assert_error(workspace("verify", root, "--rebuild", code=2), "moved")
        workspace.set("sources.up.url", self.URL)
        proven(root, "--rebuild", cwd=workspace.root)
        with forged_manifest(root) as manifest:
            of_a_plugins_family(manifest)
        assert TRIMMED not in partly_proven(root, "--rebuild", code=2, cwd=workspace.root).unproven

    @pytest.mark.parametrize("params", [None, "format_version: 1\nversion: 1.0.0\nsources:\ndomains:\n"])
    def test_no_workspace_of_it_is_needed(self, built, root, tmp_path, params):
        (tmp_path / "mirror/sample.invalid/moved").symlink_to(built.upstream_folder)
        if params:
            (tmp_path / "params.yaml").write_text(params)
        proven(root, "--rebuild")

    def test_a_local_source_is_found_only_through_its_workspace(self, built):
        built("verify", built.tarball, "--rebuild")
        outside = benchpin("verify", built.tarball, "--rebuild", cwd=built.dist, code=2)
        assert_error(outside, "publisher's machine", "--sources")

    def test_with_an_archive_no_workspace_is_read(self, built, root, tmp_path):
        (tmp_path / "params.yaml").write_text("[")
        proven(root, "--sources", built.sources)


def test_what_depends_on_a_hubs_listing_stays_unproven(tmp_path_factory):
    built = tiny.with_hubs(tmp_path_factory)
    told = partly_proven(built.wheel, "--sources", built.sources)
    assert told.unproven == {
        "eval_fixtures/scenarios/listed/__init__.py",
        "eval_fixtures/scenarios/listed/group_0x.py",
        "listed/.note",
        "listed/index.json",
        "listed/rows/a.json",
        "listed/rows/b.json",
        "provenance/licenses/listed.txt",
    }
    assert "a hub gave no git objects" in told.summary
    assert "\nPARTIAL\n" in benchpin("verify", built.fixtures, "--strict", code=1).out
