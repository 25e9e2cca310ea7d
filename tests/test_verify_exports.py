"""An export answers to its release's digest only while it is just what that release gives."""

import hashlib

import pytest
from benchpin.build.data_root import DataRoot
from benchpin.disk import write_file, write_folder
from benchpin.errors import Mismatch
from benchpin.formats.names import RELEASE_MANIFEST
from benchpin.readers.json_format import write_json
from benchpin.release.exporting import checked_origin, export_of
from benchpin.release.model import Release, open_release
from support import tiny_releases as tiny
from support.forging import forge, forged_manifest, remove_file
from support.later import INDEX_WRITER, later_benchpin
from support.released import FORMAT_1
from support.verifying import partly_proven, proven
from support.workspace import benchpin, run, snapshot

DOMAINS = ["eva_airline", "tau2_telecom"]


@pytest.fixture
def export(sample, tmp_path):
    files = export_of(open_release(sample.tarball), "nemo", DOMAINS, is_released=True).data.files
    write_folder(tmp_path / "export", files)
    return tmp_path / "export"


@pytest.fixture
def digest(sample):
    return open_release(sample.tarball).digest


def test_it_carries_the_very_manifest_of_its_release(export, digest, sample):
    assert hashlib.sha256((export / RELEASE_MANIFEST).read_bytes()).hexdigest() == digest
    assert partly_proven(export, "--expect", digest).exported_from == digest
    proven(export, "--sources", sample.sources)


def test_it_has_only_what_belongs_to_its_domains(sample, tmp_path_factory):
    release = open_release(sample.tarball)
    itsm = export_of(release, "nemo", ["eva_itsm"], is_released=True).manifest
    assert (list(itsm.domains), list(itsm.sources)) == (["eva_itsm"], ["eva_2", "eva_bench"])
    assert {issue.domain for issue in (*itsm.known_issues, *itsm.warnings)} <= {"eva_itsm"}
    retail = export_of(release, "nemo", ["tau2_retail"], is_released=True).manifest
    assert retail.known_issues == release.manifest.known_issues != []
    with_a_script = open_release(tiny.plain(tmp_path_factory).tarball)
    assert [export_of(with_a_script, "nemo", it, is_released=None).manifest.executables for it in (["d"], [])] == [
        ["d/run.sh"],
        [],
    ]


def test_it_takes_the_source_whose_licence_it_refers_to(sample):
    release = open_release(sample.tarball)
    for name, other in {"eva": "tau2", "eva_bench": "eva_2"}.items():
        release.manifest.sources[name].license_from = other
    assert list(export_of(release, "nemo", ["eva_airline"], is_released=None).manifest.sources) == ["eva", "tau2"]


@pytest.mark.parametrize(
    ("stray", "is_covered"),
    [("eva_airline/a.txt", False), ("tau2_retail/a.txt", False), ("eva_airline/.keep", True), ("mine/a.txt", True)],
)
def test_nothing_covers_a_stray_file_among_the_releases_domains(export, digest, sample, stray, is_covered):
    write_file(export / stray, b"")
    write_file(export / ".gitattributes", b"")
    told = benchpin("verify", export, "--sources", sample.sources, "--expect", digest, "--json", code=None).json
    assert (told["verdict"], told["ok"]) == (("OK", True) if is_covered else ("PARTIAL", False))
    assert told["not_checked"] == [stray]


def test_only_an_export_of_a_release_has_an_origin(export, tmp_path):
    released_by_0_1 = open_release(FORMAT_1 / "eval-fixtures-1.0.0.tar.gz")
    for name, origin in {"twice": open_release(export), "old": released_by_0_1}.items():
        with pytest.raises(Mismatch, match="is no export of one"):
            files = {RELEASE_MANIFEST: write_json(origin.stored_manifest)}
            checked_origin(Release(name, DataRoot(snapshot(export) | files)))
    with forged_manifest(export) as manifest:
        manifest.export = None
    with pytest.raises(Mismatch, match="is no export of one"):
        checked_origin(open_release(export))


def a_converted_file(root):
    forge(root, "tau2_telecom/db.json", (root / "tau2_telecom/db.json").read_bytes() + b"\n")


def a_recipe(root):
    with forged_manifest(root) as manifest:
        manifest.domains["eva_airline"].recipe["hand_authored"] = []


def the_version(root):
    with forged_manifest(root) as manifest:
        manifest.version = "9.0.0"


def a_lost_file(root):
    with forged_manifest(root) as manifest:
        manifest.domains["tau2_telecom"].recipe["files"].pop(0)
        remove_file(root, manifest, "tau2_telecom/db.json")


def the_carried_manifest(root):
    forge(root, RELEASE_MANIFEST, (root / RELEASE_MANIFEST).read_bytes().replace(b"1.0.0", b"1.0.1", 1))


def no_carried_manifest(root):
    forge(root, RELEASE_MANIFEST, None)


FORGERIES = [a_converted_file, a_recipe, the_version, a_lost_file, the_carried_manifest, no_carried_manifest]


@pytest.mark.parametrize("forgery", FORGERIES)
@pytest.mark.parametrize("with_sources", [False, True])
def test_any_other_claim_fails_though_its_own_digests_agree(export, digest, sample, forgery, with_sources):
    forgery(export)
    options = ["--sources", sample.sources] if with_sources else []
    told = benchpin("verify", export, "--json", *options, code=1).json
    assert told["exported_from"] is None and "manifest.json" in [problem["file"] for problem in told["problems"]]
    assert "was expected" in benchpin("verify", export, "--expect", digest, code=1).out


def test_a_later_benchpin_proves_it_with_the_builder_that_the_release_carries(export, sample, tmp_path):
    env = later_benchpin(tmp_path, INDEX_WRITER)
    command = ["benchpin", "verify", export, "--sources", sample.sources, "--json"]
    unproven = run(*command, env=env, code=2).json["unproven"]
    assert "manifest.json" in unproven and not any(name.startswith(tuple(DOMAINS)) for name in unproven)
    assert run(*command, "--allow-code", "--strict", env=env).json["verdict"] == "OK"


def test_the_signature_of_its_release_holds_for_it(ws, export, tmp_path, program):
    key = tmp_path / "key.pem"
    run(program("openssl"), "genpkey", "-algorithm", "ed25519", "-out", key)
    run("openssl", "pkey", "-in", key, "-pubout", "-out", tmp_path / "key.pub")
    ws("sign", "--key", key)
    options = ["--key", tmp_path / "key.pub", "--signature", next(ws.dist.glob("*.dsse.json"))]
    partly_proven(export, *options)
    a_converted_file(export)
    assert "of other bytes" in benchpin("verify", export, *options, code=1).out
