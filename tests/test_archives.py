"""The verdict covers all that another tool would read from an archive."""

import copy
import gzip
import io
import struct
import tarfile
import zipfile
import zlib

import pytest
from support.workspace import OwnBenchmark, benchpin, run

POLICY = "eval_fixtures/data/d/policy.md"
LONG = "d/" + "é long " * 20 + ".md"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    upstream = {"policy.md": b"Refund nothing.", LONG[2:]: b"A long name.", "t.json": [{"id": "a", "q": "Q"}]}
    workspace = OwnBenchmark(tmp_path_factory.mktemp("archives"), upstream, file="t.json", input="q")
    workspace.make()
    return workspace


@pytest.fixture
def told(built, tmp_path):
    """All that `verify` prints of an archive with this name and content."""

    def verify(name, data, code):
        (tmp_path / name).write_bytes(data)
        outcome = benchpin("verify", tmp_path / name, "--sources", built.sources, code=code)
        return outcome.out + outcome.err

    return verify


def rezipped(built, change=lambda member: None, more=()):
    buffer = io.BytesIO()
    with zipfile.ZipFile(built.wheel) as old, zipfile.ZipFile(buffer, "w") as new:
        for member in old.infolist():
            data, member = old.read(member), copy.copy(member)
            if member.filename == POLICY:
                change(member)
            new.writestr(member, data)
        for name in more:
            new.writestr(name, b"")
    return buffer.getvalue()


def retarred(built, change=lambda member: None, more=(), top="eval-fixtures-1.0.0", **options):
    buffer = io.BytesIO()
    with tarfile.open(built.tarball) as old, tarfile.open(fileobj=buffer, mode="w:gz", **options) as new:
        for member in old:
            content = old.extractfile(member)
            member = member.replace(name=member.name.replace("eval-fixtures-1.0.0", top))
            member.pax_headers = {}
            if member.name.endswith("d/policy.md"):
                change(member)
            new.addfile(member, content)
        for name, kind in more:
            member = tarfile.TarInfo(f"{top}/{name}")
            member.type, member.mode = kind, 0o755
            new.addfile(member)
    return buffer.getvalue()


def test_a_release_that_another_tool_packed_again_is_proven(built, told, tmp_path):
    assert "\nOK\n" in told(built.wheel.name, rezipped(built), 0)
    assert "\nOK\n" in told("download", retarred(built, format=tarfile.GNU_FORMAT), 0)
    for form in ("gnu", "posix"):
        script = f"tar xpzf {built.tarball} && tar czf {form}.tgz --format={form} eval-fixtures-1.0.0"
        run("sh", "-c", script, cwd=tmp_path, umask=0o022)
        assert "\nOK\n" in told(built.tarball.name, (tmp_path / f"{form}.tgz").read_bytes(), 0)


SECOND_NAME = struct.pack("<HHBL", 0x7075, 5 + len("other.md"), 1, zlib.crc32(POLICY.encode())) + b"other.md"


def with_a_field_in_one_header(built, occurrence):
    harmless = struct.pack("<H", 0x5455) + SECOND_NAME[2:]
    parts = rezipped(built, lambda member: setattr(member, "extra", harmless)).split(harmless)
    fields = [SECOND_NAME if at == occurrence else harmless for at in range(2)]
    return parts[0] + fields[0] + parts[1] + fields[1] + parts[2]


def with_an_unlisted_member(built):
    buffer = io.BytesIO(built.wheel.read_bytes())
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr("start.pth", b"import os")
        archive.filelist.pop()
    return buffer.getvalue()


def with_a_lower_count(built):
    data = built.wheel.read_bytes()
    return data[:-14] + struct.pack("<HH", 1, 1) + data[-10:]


@pytest.mark.parametrize(
    ("forged", "words"),
    [
        (lambda built: with_a_field_in_one_header(built, 0), "second name"),
        (lambda built: with_a_field_in_one_header(built, 1), "second name"),
        (lambda built: built.wheel.read_bytes().replace(b"d/policy.md", b"d/polish.md", 1), "another name"),
        (with_an_unlisted_member, "data after the last member"),
        (lambda built: b"PK" + bytes(40) + built.wheel.read_bytes(), "in no member"),
        (lambda built: built.wheel.read_bytes() + b"More.", "data after it"),
        (with_a_lower_count, "miscounts"),
        (lambda built: rezipped(built, more=["yaml/"]), "holds no file"),
    ],
)
def test_a_wheel_that_tools_would_read_differently_is_refused(built, told, forged, words):
    assert words in told(built.wheel.name, forged(built), 1)


def with_another_short_name(built):
    plain = bytearray(gzip.decompress(built.tarball.read_bytes()))
    start = plain.index(b"eval-fixtures-1.0.0/d/? long")
    header = tarfile.TarInfo("eval-fixtures-1.0.0/d/policy.md")
    header.size = len(b"A long name.")
    plain[start : start + 512] = header.tobuf()
    return gzip.compress(plain)


@pytest.mark.parametrize(
    ("forged", "words"),
    [
        (with_another_short_name, "second name"),
        (lambda built: retarred(built, lambda it: it.pax_headers.update({"SCHILY.xattr.user.a": "b"})), "attribute"),
        (lambda built: retarred(built, pax_headers={"uname": "root"}), "global header"),
        (lambda built: retarred(built, more=[("d/db", tarfile.DIRTYPE)]), "holds no file"),
        (lambda built: retarred(built, more=[("d/._policy.md", tarfile.REGTYPE)]), "is not in the manifest"),
        (lambda built: retarred(built, top="eval-fixtures-2.0.0"), "FAIL eval-fixtures-2.0.0: is the folder of"),
    ],
)
def test_a_tarball_that_unpacks_to_something_else_is_refused(built, told, forged, words):
    assert words in told(built.tarball.name, forged(built), 1)
