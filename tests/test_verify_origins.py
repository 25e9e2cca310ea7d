"""With the release alone, `verify` proves that each copied file is upstream's, and that the rest have receipts."""

import base64
import json

import pytest
from benchpin.formats.manifest import Digest, Input
from benchpin.sources.git_objects import object_id
from support import tiny_releases as tiny
from support.forging import add_file, as_format, forge, forge_json, forged_manifest, receipt_of
from support.verifying import assert_fails, copy_of, partly_proven

POLICY = "d/policy.md"
LICENCE = "provenance/licenses/up.txt"
PROOF = "provenance/proofs/up.json"
PARTS = ["d/long.txt.parts/0001-of-0002", "d/long.txt.parts/0002-of-0002"]
DOCUMENTS = {"manifest.json", "README.md", "THIRD_PARTY_NOTICES.md"}
CONVERTED = {"d/t.jsonl", "d/list.json", "d/lines.jsonl", "d/read.md", "d/trimmed/padded.txt"}


@pytest.fixture
def root(tmp_path_factory, tmp_path):
    return copy_of(tiny.plain(tmp_path_factory), tmp_path)


def upstream_input(path):
    return Input.pulled(path, object_id("blob", tiny.UPSTREAM[path]), tiny.UPSTREAM[path])


def test_only_the_copied_files_are_proven(root):
    told = partly_proven(root)
    assert told.unproven == {*DOCUMENTS, *CONVERTED, PROOF, "d/index.json"}
    assert told.files == {"verbatim": 10, "derived": 5, "neither": 4}
    assert [source["proven"] for source in told.sources] == [True]
    partly_proven(root, "--strict", code=1)
    partly_proven(root, "--allow-code")  # With no inputs at hand, no rebuild was asked for.


@pytest.mark.parametrize("name", [POLICY, LICENCE])
class TestAForgedCopy:
    def test_with_the_receipt_of_the_true_one(self, root, name):
        with forged_manifest(root):
            (root / name).write_bytes(b"Forged.")
        assert name in assert_fails(root, {name: "is not upstream's"}).unproven

    def test_with_its_own_blob_id(self, root, name):
        forge(root, name, b"Forged.")
        assert_fails(root, {name: "the pinned commit holds"})


def test_a_forged_copy_with_its_own_sha256_and_the_true_blob_id(root):
    with forged_manifest(root) as manifest:
        (root / POLICY).write_bytes(b"Forged.")
        vars(receipt_of(manifest, POLICY).inputs[0]).update(Digest.of(b"Forged."))
    assert_fails(root, {POLICY: "is not upstream's"})


@pytest.mark.parametrize(
    ("name", "claim", "words"),
    [
        (POLICY, {"sha256": "0" * 64}, "is not upstream's"),
        (POLICY, {"size": 1}, "is not upstream's"),
        ("d/t.jsonl", {"oid": "0" * 40}, "the pinned commit holds t.csv"),
        ("d/t.jsonl", {"path": "absent.csv"}, "has no file absent.csv"),
        ("d/t.jsonl", {"path": "docs"}, "has no file docs"),
    ],
)
def test_a_false_claim_about_an_input(root, name, claim, words):
    with forged_manifest(root) as manifest:
        vars(receipt_of(manifest, name).inputs[0]).update(claim)
    no_longer_made = {"d/t.csv": "no receipt does"} if "path" in claim else {}
    assert_fails(root, {name: words} | no_longer_made)


@pytest.mark.parametrize("claim", [{"source": "nowhere"}, {"inputs": []}])
def test_a_receipt_with_no_known_origin(root, claim):
    with forged_manifest(root) as manifest:
        vars(receipt_of(manifest, POLICY)).update(claim)
    assert_fails(root, {POLICY: "names no known source and input"})


@pytest.mark.parametrize(
    ("executables", "name"), [([], "d/run.sh"), (["d/run.sh", POLICY], POLICY), (["d/run.sh", *PARTS], "d/long.txt")]
)
@pytest.mark.parametrize("version", [3, 2])
def test_a_mode_that_is_not_upstreams(root, executables, name, version):
    with forged_manifest(root) as manifest:
        manifest.executables = executables
    if version == 2:
        as_format(root, 2)
    assert_fails(root, {name: "another mode than upstream's"})


@pytest.mark.parametrize(
    ("watched", "words"),
    [({"score.py": "0" * 40}, "holds score.py as blob"), ({"absent.py": "0" * 40}, "has no file absent.py")],
)
def test_a_watched_blob_that_is_not_upstreams(root, watched, words):
    with forged_manifest(root) as manifest:
        manifest.domains["d"].watched |= watched
    assert_fails(root, {"manifest.json": words})


class TestTheProof:
    @staticmethod
    def from_upstream(root):
        receipts = json.loads((root / "manifest.json").read_bytes())["domains"]["d"]["receipts"]
        return [output["path"] for receipt in receipts if receipt["source"] for output in receipt["outputs"]]

    def test_cannot_hold_a_tree_that_is_changed_to_fit_a_forged_file(self, root):
        true_id = bytes.fromhex(object_id("blob", tiny.UPSTREAM["marked/unread.md"]))
        false_id = bytes.fromhex(object_id("blob", b"Forged."))

        def change(proof):
            for oid, text in proof["objects"].items():
                proof["objects"][oid] = base64.b64encode(base64.b64decode(text).replace(true_id, false_id)).decode()

        forge(root, "d/unread.md", b"Forged.")
        forge_json(root, PROOF, change)
        assert_fails(root, dict.fromkeys(["d/read.md", "d/unread.md", "manifest.json"], "does not hash to its id"))

    @pytest.mark.parametrize(
        ("rewrite", "words"),
        [
            (lambda data: base64.b64encode(data + b"More.").decode(), "does not hash"),
            (lambda data: "!" + base64.b64encode(data).decode(), "lacks the commit"),
        ],
        ids=["a changed commit", "bad base64"],
    )
    def test_with_false_objects_proves_nothing(self, root, rewrite, words):
        def change(proof):
            proof["objects"] = {oid: rewrite(base64.b64decode(text)) for oid, text in proof["objects"].items()}

        forge_json(root, PROOF, change)
        unproven = dict.fromkeys([LICENCE, *self.from_upstream(root)], "is unproven")
        told = assert_fails(root, {PROOF: words} | unproven)
        assert [source["proven"] for source in told.sources] == [False]

    def test_cannot_be_taken_out(self, root):
        forge(root, PROOF, None)
        assert_fails(root, {PROOF: "is missing"} | dict.fromkeys([LICENCE, *self.from_upstream(root)], "is unproven"))

    def test_cannot_be_waived_for_a_git_source(self, root):
        with forged_manifest(root) as manifest:
            manifest.sources["up"].proof = "listing"
        assert_fails(root, {PROOF: "a git source always has a proof"})

    def test_may_be_in_parts(self, root):
        with forged_manifest(root) as manifest:
            add_file(root, manifest, f"{PROOF}.parts/0001-of-0001", (root / PROOF).read_bytes())
            (root / PROOF).unlink()
        assert POLICY not in partly_proven(root).unproven


class TestTheLicence:
    @pytest.mark.parametrize(
        ("text", "claim", "fault"),
        [
            (None, {}, "must be upstream's LICENSE"),
            ("other.md", {}, "must be upstream's LICENSE"),
            ("LICENSE", {"license_file": "other.md"}, "must be upstream's other.md"),
            ("LICENSE", {"license_from": "up"}, "is no licence file"),
            ("other.md", {"license_file": "other.md"}, None),
            (None, {"license_from": "up"}, None),
        ],
    )
    def test_is_the_file_that_the_source_names_or_else_the_usual_one(self, root, text, claim, fault):
        with forged_manifest(root) as manifest:
            vars(manifest.sources["up"]).update(claim, license_text=upstream_input(text) if text else None)
            (root / LICENCE).unlink()
            if text:
                (root / LICENCE).write_bytes(tiny.UPSTREAM[text])
        if fault:
            assert_fails(root, {LICENCE: fault})
        else:
            assert LICENCE not in partly_proven(root).unproven


class TestStorage:
    def test_a_listed_file_needs_a_receipt(self, root):
        with forged_manifest(root) as manifest:
            add_file(root, manifest, "d/planted.md")
        assert_fails(root, {"d/planted.md": "has no receipt"})

    @pytest.mark.parametrize(("name", "words"), [(POLICY, "is missing"), ("d/t.jsonl", "does not list")])
    def test_a_receipt_needs_its_file(self, root, name, words):
        forge(root, name, None)
        assert_fails(root, {name: words})

    def test_a_receipt_cannot_vouch_for_another_file_as_its_part(self, root):
        with forged_manifest(root) as manifest:
            add_file(root, manifest, "d/planted.md")
            receipt_of(manifest, "d/long.txt").outputs[0].stored.append("d/planted.md")
        assert "d/planted.md" in assert_fails(root, {"d/long.txt": "parts of another file"}).unproven

    def test_a_whole_file_cannot_stand_in_front_of_forged_parts(self, root):
        with forged_manifest(root) as manifest:
            (root / PARTS[1]).write_bytes(b"Forged.")
            add_file(root, manifest, "d/long.txt", tiny.UPSTREAM["long.txt"])
            manifest.max_file_bytes *= 2
        assert_fails(root, {"d/long.txt": "both whole and in parts"})

    def test_shards_are_those_of_the_receipts(self, root):
        with forged_manifest(root) as manifest:
            manifest.shards["d/notes"] = ["note"]
        assert_fails(root, {"manifest.json": "`shards`"})


class TestSchemas:
    def test_a_shipped_one_is_applied(self, root):
        forge(root, "d/index.json", b"[]")
        assert_fails(root, {"d/index.json": "schema"})

    @pytest.mark.parametrize(("schema", "words"), [({"required": ["absent"]}, "absent"), ({"title": 1}, "Schema")])
    def test_a_recipes_own_is_checked_and_applied(self, root, schema, words):
        with forged_manifest(root) as manifest:
            manifest.domains["d"].schemas["extensions/notes.json"] = schema
        assert_fails(root, {"d/notes.json": words})


@pytest.mark.parametrize("name", ["README.md", "THIRD_PARTY_NOTICES.md"])
def test_a_document_is_what_the_manifest_renders(root, name):
    forge(root, name, b"Trust us.")
    assert_fails(root, {name: "is not what manifest.json renders"})
