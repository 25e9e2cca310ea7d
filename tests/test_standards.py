import base64
import hashlib
import json
import os
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from google.protobuf.json_format import ParseDict
from in_toto_attestation.predicates.provenance.v1.provenance_pb2 import Provenance
from in_toto_attestation.v1.statement import Statement
from in_toto_attestation.v1.statement_pb2 import Statement as StatementMessage
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support.workspace import CHECKOUT, TAU2, assert_error, run, snapshot


def write_keys(folder, name):
    key, pem = Ed25519PrivateKey.generate(), serialization.Encoding.PEM
    (folder / name).write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    (folder / f"{name}.pub").write_bytes(
        key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    )
    return key


def test_the_statement_is_in_toto_with_slsa_provenance(sample):
    statement = json.loads((sample.dist / "eval-fixtures-1.0.0.intoto.json").read_bytes())
    Statement.copy_from_pb(ParseDict(statement, StatementMessage())).validate()
    provenance = ParseDict(statement["predicate"], Provenance())
    assert {each["name"]: each["digest"]["sha256"] for each in statement["subject"]} == {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in (sample.tarball, sample.wheel, sample.sources)
    }
    commits = {each.digest.get("gitCommit") for each in provenance.build_definition.resolved_dependencies}
    assert sample.params["sources"]["tau2"]["commit"] in commits


def test_mlcroissant_validates_the_metadata_and_reads_the_scenarios(sample, tmp_path):
    script = """
import mlcroissant
dataset = mlcroissant.Dataset("croissant.json")
names = [row["tau2_retail/name"].decode() for row in dataset.records("tau2_retail")]
print(len(dataset.metadata.issues.errors), *names)
assert all(getattr(dataset.metadata, key) for key in ("url", "creators", "date_published", "license"))
"""
    read = run(sys.executable, "-c", script, cwd=sample.dist, env={"CROISSANT_CACHE": tmp_path})
    assert read.out == "0 tau2_retail__0 tau2_retail__1 tau2_retail__2\n"


def test_twine_accepts_the_wheel(sample):
    assert "PASSED" in run(sys.executable, "-m", "twine", "check", "--strict", sample.wheel).out


def test_every_library_that_we_import_is_declared():
    sources = (path.read_text() for path in (CHECKOUT / "pipeline").rglob("*.py"))
    imported = {
        name for text in sources for name in re.findall(r"(?m)^ *(?:from|import) (\w+)[\w.]*(?: import |$)", text)
    }
    owners = packages_distributions()
    needed = {canonicalize_name(owners[name][0]) for name in imported - {*sys.stdlib_module_names, "benchpin"}}
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    assert needed == {canonicalize_name(Requirement(each).name) for each in project["dependencies"]}


@pytest.mark.parametrize(
    ("stated", "rule"), [("MIT", "licence-contradicted"), ("Apache 2", "unknown-licence"), ("CC-BY-SA-4.0", None)]
)
def test_a_stated_licence_is_held_against_spdx_and_its_text(own, stated, rule):
    ws = own({"LICENSE": b"Creative Commons Attribution-ShareAlike 4.0 International"})
    ws.set("sources.up.license", stated)
    ws("pull")
    ws("build")
    found = ws("audit", "--json", code=1 if rule else 0).json["findings"]
    assert [each["rule"] for each in found] == ([rule] if rule else [])


def test_sha256sum_accepts_the_checksums(sample, program):
    assert run(program("sha256sum"), "--check", "SHA256SUMS", cwd=sample.dist).out.count(": OK") == 5


def test_signing_changes_no_byte_and_verify_requires_that_key_and_those_bytes(ws, tmp_path):
    key, before = write_keys(tmp_path, "ours"), snapshot(ws.root)
    write_keys(tmp_path, "theirs")
    ours = ("--key", tmp_path / "ours.pub")
    assert "no signature" in ws("verify", ws.tarball, *ours, code=1).out
    envelope = ws.root / ws("sign", "--key", tmp_path / "ours", "--json").json["signature"]
    assert snapshot(ws.root) == before | {"data/dist/eval-fixtures-1.0.0.dsse.json": envelope.read_bytes()}
    signed = json.loads(envelope.read_bytes())
    payload = base64.b64decode(signed["payload"])
    encoded = b"DSSEv1 28 application/vnd.in-toto+json %d %s" % (len(payload), payload)
    key.public_key().verify(base64.b64decode(signed["signatures"][0]["sig"]), encoded)
    assert all("signed by" in ws("verify", path, *ours).out for path in (ws.tarball, ws.wheel, ws.fixtures))
    assert "not a valid signature" in ws("verify", ws.tarball, "--key", tmp_path / "theirs.pub", code=1).out
    ws.upstream("tau2", {f"{TAU2}/retail/policy.md": b"Other."})
    ws.make()
    assert all("other bytes" in ws("verify", path, *ours, code=1).out for path in (ws.tarball, ws.fixtures))


@pytest.mark.parametrize("name", ["private", "extensions/key.pem"])
def test_a_key_that_git_or_dvc_could_pick_up_is_refused(ws, name):
    write_keys(ws.root, name)
    assert_error(ws("sign", "--key", name, code=2), "keep it elsewhere")


def test_a_file_that_is_no_key_is_named(ws):
    assert_error(ws("sign", "--key", os.devnull, code=2), "Ed25519 private key", "openssl")
    assert_error(ws("verify", ws.wheel, "--key", "params.yaml", code=2), "Ed25519 public key")


def test_actionlint_passes_every_workflow(sample, program):
    workflows = [*CHECKOUT.glob(".github/workflows/*.yml"), *sample.root.glob(".github/workflows/*.yml")]
    assert len(workflows) == 3 and run(program("actionlint"), *workflows).out == ""
