"""Receipts must follow the recipe. These forgeries hold only upstream's bytes, and say truly where they are from."""

import json

import pytest
from benchpin.formats.manifest import Proof, StepRecord
from benchpin.release.model import open_release
from benchpin.sources.git_objects import object_id
from benchpin.verify.proofs import Prover, RecipeCheck
from benchpin.workspace.create import write_repository
from support import tiny_releases as tiny
from support.forging import add_file, as_format, forge_json, forged_manifest, receipt_of, remove_file
from support.verifying import assert_fails, copy_of, partly_proven
from support.workspace import OwnBenchmark, benchpin

POLICY = "d/policy.md"
TRIMMED = "d/trimmed/padded.txt"
NO_RECEIPT = "and no receipt does"
NOT_IN_RECIPE = "the recipe says no such thing"


@pytest.fixture
def root(tmp_path_factory, tmp_path):
    return copy_of(tiny.plain(tmp_path_factory), tmp_path)


@pytest.fixture
def hubs(tmp_path_factory, tmp_path):
    return copy_of(tiny.with_hubs(tmp_path_factory), tmp_path)


def mapping_of(manifest, origin):
    return next(mapping for mapping in manifest.domains["d"].recipe["files"] if mapping["from"] == origin)


def as_format_1(root):
    """Its globs took no dotfiles."""
    with forged_manifest(root) as manifest:
        remove_file(root, manifest, "d/docs/.hidden.md")
    as_format(root, 1)


@pytest.mark.parametrize("name", [POLICY, "d/docs/b.md", "d/docs/.hidden.md", "d/lines.jsonl", TRIMMED])
def test_no_file_of_the_recipe_may_be_missing(root, name):
    with forged_manifest(root) as manifest:
        remove_file(root, manifest, name)
    assert_fails(root, {name: NO_RECEIPT})


def test_nor_may_a_file_that_upstream_does_not_have(root):
    with forged_manifest(root) as manifest:
        manifest.domains["d"].recipe["files"].append(mapping_of(manifest, "policy.md") | {"from": "absent.md"})
    assert_fails(root, {"d/absent.md": NO_RECEIPT})


def test_no_file_may_be_added_to_it(root):
    with forged_manifest(root) as manifest:
        manifest.domains["d"].recipe["files"].remove(mapping_of(manifest, "policy.md"))
    assert_fails(root, {POLICY: NOT_IN_RECIPE})


def test_two_files_of_a_glob_cannot_change_places(root):
    with forged_manifest(root) as manifest:
        first = receipt_of(manifest, "d/docs/a.md")
        second = receipt_of(manifest, "d/docs/b.md")
        first.inputs, second.inputs = second.inputs, first.inputs
        (root / "d/docs/a.md").write_bytes(tiny.UPSTREAM["docs/b.md"])
        (root / "d/docs/b.md").write_bytes(tiny.UPSTREAM["docs/a.md"])
    assert_fails(root, {"d/docs/a.md": NO_RECEIPT, "d/docs/b.md": NO_RECEIPT})


def test_no_gathered_file_may_be_missing(root):
    with forged_manifest(root) as manifest:
        receipt_of(manifest, "d/list.json").inputs.pop()
    assert_fails(root, {"d/list.json": "up:lists/2.json"})


def test_copies_cannot_pass_as_one_gathered_file(root):
    with forged_manifest(root) as manifest:
        mapping_of(manifest, "lists/*.json").update(steps=[], to="")
        receipt_of(manifest, "d/list.json").steps.clear()
    assert_fails(root, {"d/1.json": NO_RECEIPT, "d/2.json": NO_RECEIPT, "d/list.json": NOT_IN_RECIPE})


@pytest.mark.parametrize(
    ("name", "change"),
    [
        pytest.param(POLICY, lambda it: it.steps.append(StepRecord(name="trim", note="")), id="a step is added"),
        pytest.param(TRIMMED, lambda it: it.steps.pop(), id="the second use of a step is dropped"),
        pytest.param(TRIMMED, lambda it: it.steps[0].options.update(all=True), id="a step has other options"),
        pytest.param(TRIMMED, lambda it: it.inputs.pop(), id="a file of `with` is dropped"),
        pytest.param(TRIMMED, lambda it: vars(it).update(inputs=it.inputs[:1]), id="all of `with` is dropped"),
    ],
)
def test_a_receipt_has_the_steps_and_inputs_of_its_mapping(root, name, change):
    with forged_manifest(root) as manifest:
        change(receipt_of(manifest, name))
    assert_fails(root, {name: NOT_IN_RECIPE})


@pytest.mark.parametrize(
    ("origin", "to", "made", "wanted"),
    [("padded.txt", "other/", TRIMMED, "d/other/padded.txt"), ("lists/*.json", "list", "d/list.json", "d/list")],
)
def test_a_converted_file_is_where_its_mapping_puts_it(root, origin, to, made, wanted):
    with forged_manifest(root) as manifest:
        mapping_of(manifest, origin)["to"] = to
    assert_fails(root, {made: NOT_IN_RECIPE, wanted: NO_RECEIPT})


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda it: mapping_of(it, "policy.md").update({"with": {"more": "t.csv"}}), id="a copy's `with`"),
        pytest.param(
            lambda it: it.domains["d"].recipe["leave_out"].append({"record": "9", "file": None, "line": None}),
            id="a record is left out",
        ),
    ],
)
def test_what_leaves_no_trace_in_a_receipt(root, change):
    with forged_manifest(root) as manifest:
        change(manifest)
    partly_proven(root)


def test_a_recipe_of_another_shape(root):
    with forged_manifest(root) as manifest:
        manifest.domains["d"].recipe["files"] = "all"
    assert_fails(root, {"manifest.json": "the recipe of d"})


def test_only_what_benchpin_generates_may_have_no_source(root):
    with forged_manifest(root) as manifest:
        add_file(root, manifest, "d/planted.md")
        receipt = receipt_of(manifest, "d/index.json")
        receipt.outputs.append(receipt.outputs[0].model_copy(update={"path": "d/planted.md", "schema_name": None}))
    assert_fails(root, {"d/planted.md": "its receipt names no source"})


def test_an_answer_key_cannot_stand_for_the_index(root):
    with forged_manifest(root) as manifest:
        add_file(root, manifest, "d/answer_key.json", (root / "d/index.json").read_bytes())
        (root / "d/index.json").unlink()
        receipt_of(manifest, "d/index.json").outputs[0].path = "d/answer_key.json"
    assert_fails(root, {"d/index.json": "has no receipt"})


class TestEarlierFormats:
    def test_a_receipt_may_lack_the_second_use_of_a_step_but_not_the_first(self, root):
        as_format(root, 2)
        with forged_manifest(root) as manifest:
            receipt_of(manifest, TRIMMED).steps.pop()
        partly_proven(root)
        with forged_manifest(root) as manifest:
            receipt_of(manifest, TRIMMED).steps.pop()
        assert_fails(root, {TRIMMED: NOT_IN_RECIPE})

    def test_only_in_format_1_may_a_proof_lack_a_folder_that_a_glob_looks_into(self, root):
        with forged_manifest(root) as manifest:
            mapping_of(manifest, "lists/*.json")["from"] = "*/*.json"
        assert_fails(root, {"manifest.json": "the proof lacks the tree"})
        as_format_1(root)
        assert "d/run.sh" not in partly_proven(root).unproven

    def test_in_format_1_a_copy_that_was_saved_as_utf8_lists_its_extras(self, root):
        with forged_manifest(root) as manifest:
            mapping_of(manifest, "padded.txt")["steps"] = []
            receipt_of(manifest, TRIMMED).steps = [StepRecord(name="utf-8", note="")]
        as_format_1(root)
        partly_proven(root)


class TestHubs:
    def test_what_is_known_from_a_listing_is_unproven(self, hubs):
        told = partly_proven(hubs)
        assert {source["name"]: source["proven"] for source in told.sources} == {
            "carded": True,
            "listed": False,
            "up": True,
        }
        assert {"listed/rows/a.json", "listed/.note", "provenance/licenses/listed.txt"} < told.unproven
        assert told.unproven.isdisjoint({"carded/rows/a.json", "listed/policy.md", "provenance/licenses/carded.txt"})

    def test_the_text_says_which_sources_are_proven(self, hubs):
        lines = benchpin("verify", hubs, code=1).out.splitlines()
        assert [line.partition(":")[0] for line in lines[1:4]] == ["proven carded", "NOT proven listed", "proven up"]

    def test_a_file_cannot_come_from_another_source(self, hubs):
        with forged_manifest(hubs) as manifest:
            receipt_of(manifest, "carded/policy.md").source = "listed"
        assert_fails(hubs, {"carded/policy.md": NOT_IN_RECIPE})

    def test_no_file_that_the_card_names_may_be_missing(self, hubs):
        with forged_manifest(hubs) as manifest:
            remove_file(hubs, manifest, "carded/rows/b.json")
        assert_fails(hubs, {"carded/rows/b.json": NO_RECEIPT})

    def test_only_an_earlier_format_may_lack_the_card_and_its_config_still_needs_some_file(self, hubs):
        forge_json(hubs, "provenance/proofs/carded.json", lambda it: it["objects"].pop(object_id("blob", tiny.CARD)))
        assert_fails(hubs, {"manifest.json": "the proof lacks"})
        as_format(hubs, 3)
        partly_proven(hubs)
        with forged_manifest(hubs) as manifest:
            remove_file(hubs, manifest, "carded/rows/a.json")
            remove_file(hubs, manifest, "carded/rows/b.json")
        assert_fails(hubs, {"carded/rows/config all": NO_RECEIPT})

    def test_a_file_of_with_is_no_file_of_the_config(self, hubs):
        with forged_manifest(hubs) as manifest:
            manifest.domains["listed"].recipe["files"][0].update({"steps": ["trim"], "with": {"note": "notes/.note"}})
            for name in ("listed/rows/a.json", "listed/rows/b.json"):
                receipt_of(manifest, name).steps.append(StepRecord(name="trim", note=""))
                receipt_of(manifest, name).inputs += receipt_of(manifest, "listed/.note").inputs
        partly_proven(hubs)


def test_a_glob_with_steps_skips_hidden_files(own):
    ws = own({"t/a.json": [], "t/.b.json": []}, [{"from": "t/*.json", "steps": ["trim"]}])
    ws.make()
    ws("verify", "--strict", ws.tarball)


CONFIGS = [
    {"config_name": "a", "data_files": [{"split": "test", "path": "*1.txt"}, {"split": "train", "path": "x2.txt"}]},
    {"config_name": "b", "data_files": [{"split": "test", "path": ["x3.txt", "y[1].txt"]}]},
    {"config_name": "c", "data_dir": "in", "data_files": [{"split": "test", "path": "x1.txt"}]},
    {"config_name": "d", "data_files": [{"split": "test", "path": "*/x1.txt"}]},
    {"config_name": "e", "data_files": [{"split": "train", "path": "x1.txt"}]},
]


@pytest.fixture(scope="module")
def carded(tmp_path_factory):
    """Its recipe names every file of the hub outright, and has one configuration, so that the card is in the proof."""
    home = tmp_path_factory.mktemp("carded")
    files = {path: path.encode() for path in ("x1.txt", "y1.txt", "x2.txt", "x3.txt", "in/x1.txt", "__old__/x1.txt")}
    card = f"---\nconfigs: {json.dumps(CONFIGS)}\n---\n".encode()
    commit = write_repository(home / "datasets/us/up", {"next": files | {"README.md": card}})["next"]
    ws = OwnBenchmark(home, {"a": b""}, [{"from": path, "to": path} for path in files])
    ws.set("sources.up", {"type": "hub", "url": "../datasets/us/up", "commit": commit, "license": "MIT"})
    ws.set("domains.e", {"family": "generic", "source": "up", "files": [{"config": "a"}]})
    ws.make()
    return open_release(ws.tarball)


@pytest.mark.parametrize(
    ("config", "taken", "is_right"),
    [
        ("a", "x1 y1", True),
        ("a", "x1", False),
        ("a", "x1 y1 x2", False),
        ("b", "x3 y1", True),
        ("b", "x3", False),
        ("a", "x1 y1 x3", False),
        ("c", "in/x1", True),
        ("c", "x1", False),
        ("d", "in/x1", True),
        ("e", "x1", False),
        ("a train", "x2", True),
        ("a train", "x2 x1", False),
    ],
)
def test_the_receipts_of_a_config_are_held_against_the_card(carded, config, taken, is_right):
    manifest = carded.manifest.model_copy(deep=True)
    domain = manifest.domains["d"]
    domain.recipe["files"] = [
        manifest.domains["e"].recipe["files"][0] | dict(zip(("config", "split"), config.split(), strict=False))
    ]
    domain.receipts = [receipt_of(manifest, f"d/{stem}.txt") for stem in taken.split()]
    for receipt in domain.receipts:
        receipt.outputs[0].path = receipt.outputs[0].path.replace("in/", "")
    prover = Prover(Proof(**carded.data.load("provenance/proofs/up.json")), manifest.sources["up"].commit)
    assert (list(RecipeCheck(manifest, "d", {"up": prover}).problems()) == []) is is_right
