import contextlib
import gzip
import io
import json
import shutil
import stat
import tarfile
import tracemalloc
import zipfile

import pytest
from benchpin.errors import BenchpinError, Mismatch
from benchpin.formats.manifest import Digest
from benchpin.readers import limits
from benchpin.readers.json_format import write_json
from benchpin.release.archives.reading import read_archive, read_members
from benchpin.release.model import open_release
from benchpin.sources.git_objects import parse_tree
from benchpin.verify.contents import check_contents
from hypothesis import example, given
from hypothesis import strategies as st
from support.strategies import mutations_of, reshaped
from support.workspace import TAU2, assert_error, benchpin

POLICY = "tau2_retail/policy.md"


def test_every_form_of_the_release_verifies(sample, tmp_path):
    shutil.unpack_archive(sample.wheel, tmp_path / "wheel", "zip")
    with tarfile.open(sample.tarball) as archive:
        archive.extractall(tmp_path / "tar", filter="data")
    forms = [
        sample.tarball,
        sample.fixtures,
        tmp_path / "tar",
        *(tmp_path / "tar").iterdir(),
        sample.wheel,
        tmp_path / "wheel",
    ]
    verdicts = [benchpin("verify", form, "--sources", sample.sources, "--json", cwd=tmp_path).json for form in forms]
    assert {verdict["manifest_sha256"] for verdict in verdicts} == {
        Digest.of((sample.fixtures / "manifest.json").read_bytes()).sha256
    }
    assert verdicts[0]["files"] == {"verbatim": 43, "derived": 18, "neither": 14}
    assert sum(verdicts[0]["files"].values()) == len(sample.manifest["files"])
    assert f"proven tau2: {sample.params['sources']['tau2']['commit']}" in benchpin("verify", sample.tarball).out


@pytest.fixture(scope="module")
def members(sample):
    return read_members(sample.wheel)


def fails(members):
    try:
        return bool(check_contents(open_release(members, "changed")).problems)
    except Mismatch:
        return True


@given(data=st.data())
def test_any_one_change_to_a_release_fails(members, data):
    name = data.draw(st.sampled_from(sorted(members)))
    content = data.draw(st.none() | mutations_of(members[name]).filter(lambda new: new != members[name]))
    kept = {key: value for key, value in members.items() if key != name}
    assert fails(kept if content is None else kept | {name: content})
    assert fails(members | {name + ".pth": b""})


def tarball(*entries):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, kind in entries:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, "target"
            archive.addfile(member)
    return buffer.getvalue()


def wheel(*entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, kind in entries:
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFREG if kind == tarfile.REGTYPE else stat.S_IFLNK) << 16
            archive.writestr(member, b"")
    return buffer.getvalue()


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("pack", [tarball, wheel])
@pytest.mark.parametrize(
    ("entries", "word"),
    [
        ([("/absolute", tarfile.REGTYPE)], "absolute"),
        ([("top/../../up", tarfile.REGTYPE)], "'..'"),
        ([("top\\..\\up", tarfile.REGTYPE)], "backslash"),
        ([("link", tarfile.SYMTYPE)], "link"),
        ([("link", tarfile.LNKTYPE)], "link"),
        ([("twice", tarfile.REGTYPE), ("./twice", tarfile.REGTYPE)], "duplicate"),
        ([(f"f{number}", tarfile.REGTYPE) for number in range(11)], "10 members"),
    ],
)
def test_an_unsafe_archive_is_refused_and_nothing_is_unpacked(tmp_path, monkeypatch, pack, entries, word):
    monkeypatch.setattr(limits, "MEMBERS", 10)
    (tmp_path / "release").write_bytes(pack(*entries))
    assert_error(benchpin("verify", "release", cwd=tmp_path, code=1), "refused", word)
    assert [path.name for path in tmp_path.iterdir()] == ["release"]


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME])
def test_a_bomb_is_refused_in_little_memory(tmp_path, kind):
    member = tarfile.TarInfo("huge")
    member.size, member.type = 4_000_000_000, kind
    (tmp_path / "bomb.tar.gz").write_bytes(gzip.compress(member.tobuf()) + gzip.compress(bytes(10**7)) * 400)
    tracemalloc.start()
    outcome = benchpin("verify", tmp_path / "bomb.tar.gz", code=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_error(outcome, "over the limit")
    assert peak < 5_000_000


def test_members_hidden_after_the_end_a_cut_archive_and_a_link_in_a_folder(ws):
    whole = ws.tarball.read_bytes()
    ws.tarball.write_bytes(whole + tarball(("hidden", tarfile.REGTYPE)))
    assert_error(ws("verify", ws.tarball, code=1), "after the last member")
    ws.tarball.write_bytes(whole[:-5])
    assert_error(ws("verify", ws.tarball, code=1), "damaged")
    (ws.fixtures / "link").symlink_to("README.md")
    assert_error(ws("verify", ws.fixtures, code=1), "link")
    assert_error(ws("verify", "params.yaml", code=2), "not a tarball")


_ENTRIES = [("a/" + "long" * 40, tarfile.REGTYPE), ("b", tarfile.REGTYPE)]


@given(mutations_of(gzip.decompress(tarball(*_ENTRIES))[:2600]).map(gzip.compress) | mutations_of(wheel(*_ENTRIES)))
@example(data=wheel(*_ENTRIES))
def test_a_fuzzed_archive_reads_safely_or_gives_our_error(outcomes, data):
    names = []
    with contextlib.suppress(BenchpinError):
        names = list(read_archive(io.BytesIO(data), "fuzzed.whl"))
    outcomes.add("taken" if names else "refused")
    assert not any(name.startswith("/") or ".." in name.split("/") for name in names)


@given(mutations_of(b"100644 a\0" + bytes(20) + b"40000 b\0" + bytes(range(20))))
def test_a_fuzzed_tree_parses_whole_or_gives_our_error(outcomes, data):
    try:
        entries = parse_tree(data)
    except Mismatch as error:
        assert "malformed" in error.cause
        outcomes.add("refused")
    else:
        outcomes.add("taken")
        assert all(bytes.fromhex(entry.oid) in data and "/" not in name for name, entry in entries.items())


@given(data=st.data())
def test_a_fuzzed_manifest_or_proof_fails_without_a_crash(members, data):
    name = "eval_fixtures/data/" + data.draw(st.sampled_from(["manifest.json", "provenance/proofs/tau2.json"]))
    content = write_json(data.draw(reshaped(json.loads(members[name]))))
    assert fails(members | {name: content}) == (content != members[name])


def test_explain_a_file_and_a_scenario(sample):
    commit = sample.params["sources"]["tau2"]["commit"]
    assert sample("explain", "data/fixtures/tau2_telecom/tasks.json").out.splitlines() == [
        "tau2_telecom/tasks.json",
        f"  from     https://sample.invalid/tau2/blob/{commit}/{TAU2}/telecom/tasks.json",
        f"  from     https://sample.invalid/tau2/blob/{commit}/{TAU2}/telecom/split_tasks.json",
        "  licence  MIT",
        "  step     keep-split: kept the 2 tasks of base, dropped 1",
    ]
    assert "split by table into 3 files" in sample("explain", "tau2_airline/db/users.json").out
    assert "filled in 22 defaults" in sample("explain", "tau2_telecom/user_db.json").out
    told = benchpin("explain", "tau2_retail__2", "--release", sample.wheel, "--json").json
    files = [chain["file"] for chain in told["files"]]
    assert files[:3] == ["tau2_retail/tasks.json", "tau2_retail/db.json", POLICY] and len(files) == 7
    assert len(told["known_issues"]) == 1
    assert_error(sample("explain", "tau2_retail/polcy.md", code=2), POLICY)
