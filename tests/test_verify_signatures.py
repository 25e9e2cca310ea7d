"""`--expect` and `--key` tie a release to its publisher."""

import hashlib
import json
import shutil

import pytest
from benchpin.release.signatures import sign
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed448 import Ed448PrivateKey
from securesystemslib.dsse import Envelope
from securesystemslib.signer import CryptoSigner
from support import tiny_releases as tiny
from support.forging import forged_manifest, members_of, pack
from support.keys import write_keys
from support.verifying import assert_fails, copy_of, partly_proven, proven
from support.workspace import Workspace, assert_error, benchpin

ENVELOPE = "eval-fixtures-1.0.0.dsse.json"


@pytest.fixture
def built(tmp_path_factory):
    return tiny.plain(tmp_path_factory)


@pytest.fixture
def root(built, tmp_path):
    return copy_of(built, tmp_path)


@pytest.fixture
def statement(built):
    return (built.dist / "eval-fixtures-1.0.0.intoto.json").read_bytes()


@pytest.fixture
def key(statement, tmp_path):
    """The option that requires the signature which is in `tmp_path`."""
    option = write_keys(tmp_path / "ours")
    (tmp_path / ENVELOPE).write_bytes(sign(statement, tmp_path / "ours"))
    return option


def test_expect_takes_the_manifests_digest_and_no_other(root):
    digest = hashlib.sha256((root / "manifest.json").read_bytes()).hexdigest()
    told = partly_proven(root, "--expect", f"sha256:{digest.upper()}")
    assert told.confirmed == ["the manifest has the expected digest"]
    assert assert_fails(root, {"manifest.json": "was expected"}, "--expect", "0" * 64).confirmed == []
    assert "a SHA-256 is 64 hex digits" in benchpin("verify", root, "--expect", "", code=2).err


def test_a_signature_covers_each_form_of_the_release(built, root, key, tmp_path):
    assert partly_proven(root, *key).confirmed == [f"signed by {key[1]}"]
    proven(built.tarball, *key, "--signature", tmp_path / ENVELOPE)


def test_a_signature_is_of_no_use_without_a_key(root, key, tmp_path):
    assert "--signature needs --key" in benchpin("verify", root, "--signature", tmp_path / ENVELOPE, code=2).err


def test_the_envelope_is_looked_for_beside_the_release_and_then_in_dist(root, key, tmp_path):
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist" / ENVELOPE).write_text("{}")
    partly_proven(root, *key)
    (tmp_path / ENVELOPE).replace(tmp_path / "dist" / ENVELOPE)
    partly_proven(root, *key)
    (tmp_path / "dist" / ENVELOPE).unlink()
    assert_fails(root, {ENVELOPE: "is missing"}, *key)


def test_a_signature_by_another_key(root, key, tmp_path):
    assert_fails(root, {ENVELOPE: "is not a valid signature"}, *write_keys(tmp_path / "theirs"))


def test_a_signature_of_another_type_of_payload(root, key, statement, tmp_path):
    envelope = Envelope(statement, "text/plain", {})
    envelope.sign(CryptoSigner(serialization.load_pem_private_key((tmp_path / "ours").read_bytes(), None)))
    (tmp_path / ENVELOPE).write_text(json.dumps(envelope.to_dict()))
    assert_fails(root, {ENVELOPE: "is not a valid signature"}, *key)


def test_a_signature_of_another_manifest(root, key):
    with forged_manifest(root) as manifest:
        manifest.domains["d"].tasks += 1
    assert_fails(root, {ENVELOPE: "of other bytes"}, *key)


def test_a_signature_of_another_archive_with_the_same_members(built, key, tmp_path):
    wheel = pack(tmp_path / built.wheel.name, members_of(built.wheel), {"eval_fixtures/data/d/run.sh": 0o755})
    assert_fails(wheel, {ENVELOPE: "of other bytes"}, *key)


def test_a_signature_of_another_archive_of_sources(built, root, key, tmp_path):
    sources = pack(tmp_path / built.sources.name, members_of(built.sources))
    assert_fails(root, {sources.name: "is not the archive of sources that"}, *key)
    (tmp_path / "dist").mkdir()
    sources.rename(tmp_path / "dist" / sources.name)
    assert_fails(root, {sources.name: "is not the archive of sources that"}, *key)


def test_only_ed25519_keys_serve_and_a_password_opens_one(built, tmp_path, monkeypatch):
    workspace = Workspace(shutil.copytree(built.root, tmp_path / "ws"))
    other_kind = write_keys(tmp_path / "other", Ed448PrivateKey)
    assert_error(workspace("sign", "--key", tmp_path / "other", code=2), "not an Ed25519 private key")
    assert_error(workspace("verify", workspace.fixtures, *other_kind, code=2), "not an Ed25519 public key")
    locked = write_keys(tmp_path / "locked", password=b"open")
    monkeypatch.setenv("BENCHPIN_KEY_PASSWORD", "open")
    workspace("sign", "--key", tmp_path / "locked")
    proven(workspace.fixtures, *locked)
