"""No command takes away what a person wrote: not by overwriting it, nor beside another, nor when it is stopped."""

import errno
import itertools
import os
import shutil
import subprocess
import sys

import pytest
from benchpin.disk.transaction import changing
from support.killing import was_killed
from support.workspace import assert_error, benchpin, run, snapshot

DB = '{"users": {"u1": "Ina"}, "orders": {}}'
TASKS = {"t.json": [{"id": "a", "q": "One?", "e": "1"}]}


class TestAFolderOfTheUsers:
    @pytest.mark.parametrize("name", ["my-notes.json", "users.json"])
    def test_shard_keeps_a_file_that_it_did_not_write(self, tmp_path, name):
        (tmp_path / "db").mkdir()
        (tmp_path / "db.json").write_text(DB)
        (tmp_path / "db" / name).write_text('{"the only copy": true}')
        before = snapshot(tmp_path)
        assert_error(benchpin("shard", tmp_path / "db.json", code=1), name, "nothing was changed")
        assert snapshot(tmp_path) == before

    @pytest.mark.parametrize("db", [DB, '{"orders": {}}'], ids=["replaced", "deleted"])
    def test_shard_keeps_a_table_that_was_edited(self, tmp_path, db):
        (tmp_path / "db.json").write_text(DB)
        benchpin("shard", tmp_path / "db.json")
        (tmp_path / "db/users.json").write_text('{"u1": "Ida"}')
        (tmp_path / "db.json").write_text(db)
        assert_error(benchpin("shard", tmp_path / "db.json", code=1), "users.json", "edited since")

    @pytest.mark.parametrize("name", ["README.md", "d/test.jsonl"])
    def test_a_table_export_keeps_an_edit_and_a_stranger(self, own, tmp_path, name):
        ws = own(TASKS, file="t.json", input="q", expected="e")
        ws.make()
        out = tmp_path / "out"
        ws("export", "table", out)
        (out / "d/mine.jsonl").write_text("Mine.")
        (out / name).write_bytes((out / name).read_bytes().replace(b"\n", b"\r\n"))
        ws("export", "table", out)
        assert (out / "d/mine.jsonl").exists()
        (out / name).write_text("Edited.")
        assert_error(ws("export", "table", out, code=1), name)
        assert (out / name).read_text() == "Edited."

    def test_mirror_writes_into_no_repository_of_the_users(self, ws, tmp_path):
        theirs = tmp_path / "mirror/sample.invalid/tau2"
        run("git", "init", "--quiet", "--bare", theirs)
        before = snapshot(theirs)
        assert_error(ws("mirror", tmp_path / "mirror", code=2), "did not write it")
        assert snapshot(theirs) == before


@pytest.mark.parametrize("command", [("pin", "quiz", "HEAD"), ("check", "--record"), ("upgrade",), ("pull",)])
def test_a_second_command_waits_for_the_first(quiz, command):
    env = dict(os.environ)
    with changing(quiz.root):
        before = snapshot(quiz.root)
        second = subprocess.Popen([sys.executable, "-m", "benchpin", *command], cwd=quiz.root, env=env, stderr=-1)
        assert b"waiting for another benchpin command" in second.stderr.readline()
        assert second.poll() is None and snapshot(quiz.root) == before
    second.communicate()
    assert second.returncode == 0


@pytest.fixture
def joining(own, tmp_path):
    """A workspace, and a `patch` that will replace an earlier patch with one that has both reasons."""
    ws = own(TASKS, file="t.json", input="q", expected="e")
    ws.make()
    copy = shutil.copytree(ws.fixtures / "d", tmp_path / "copy")
    (copy / "t.json").write_text((copy / "t.json").read_text().replace('"1"', '"2"'))
    ws("patch", "d", copy, "--reason", "The first reason.")
    (ws.root / "patches/d/t-a.json").rename(ws.root / "patches/d/mine.json")
    (copy / "t.json").write_text((copy / "t.json").read_text().replace('"2"', '"3"'))
    return ws, ["patch", "d", copy, "--reason", "The second reason."]


def killed_at_each_point(command, cwd, folder, tmp_path):
    """Yields after each kill, and puts the folder back before the next."""
    start = shutil.copytree(folder, tmp_path / "start")
    for point in itertools.count():
        shutil.rmtree(folder)
        shutil.copytree(start, folder)
        if not was_killed(command, cwd, point):
            assert point > 5
            return
        yield


class TestAfterAKill:
    def test_patch_finishes_with_both_reasons(self, joining, tmp_path):
        ws, command = joining
        for _ in killed_at_each_point(command, ws.root, ws.root, tmp_path):
            ws(*command)
            [text] = snapshot(ws.root / "patches/d").values()
            assert b"The first reason." in text and b"The second reason." in text
            assert list(ws.root.glob(".*.draft")) == []

    def test_an_edit_that_was_made_meanwhile_stays(self, joining, tmp_path):
        ws, command = joining
        earlier = ws.root / "patches/d/mine.json"
        refusals = 0
        for _ in killed_at_each_point(command, ws.root, ws.root, tmp_path):
            if earlier.exists():
                earlier.write_text(earlier.read_text().replace("The first", "A better"))
                outcome = ws(*command, code=None)
                refusals += "was interrupted" in outcome.err and "mine.json was edited since" in outcome.err
                assert b"A better reason." in b"".join(snapshot(ws.root / "patches").values())
        assert refusals

    def test_a_table_export_finishes(self, own, tmp_path):
        ws = own(TASKS, file="t.json", input="q", expected="e")
        ws.make()
        ws("export", "table", tmp_path / "whole")
        (tmp_path / "out").mkdir()
        command = ["export", "table", tmp_path / "out"]
        for _ in killed_at_each_point(command, ws.root, tmp_path / "out", tmp_path):
            ws(*command)
            assert snapshot(tmp_path / "out") == snapshot(tmp_path / "whole")

    def test_shard_finishes(self, tmp_path):
        (tmp_path / "out").mkdir()
        (tmp_path / "out/db.json").write_text(DB)
        for _ in killed_at_each_point(["shard", "db.json"], tmp_path / "out", tmp_path / "out", tmp_path):
            benchpin("shard", tmp_path / "out/db.json")
            assert snapshot(tmp_path / "out").keys() == {"db/users.json", "db/orders.json", "db/.benchpin-written"}

    def test_propose_says_how_to_get_back(self, quiz):
        quiz.commit()
        quiz.git("switch", "--detach")
        quiz.up.answers("v2.0.0", b="4")
        quiz("pin", "quiz", "v2.0.0")
        assert_error(quiz("propose", code=2), "interrupted", "git switch")


@pytest.mark.slow
def test_a_bump_that_fills_the_disk_is_undone_without_any_space(released, tmp_path):
    (tmp_path / "hook").mkdir()
    (tmp_path / "hook/sitecustomize.py").write_text(
        "import os, sys\n"
        "def full(event, given):\n"
        "    is_write = event == 'open' and not isinstance(given[0], int) and given[2] & (os.O_WRONLY | os.O_RDWR)\n"
        f"    if is_write and 'v2.0.0' in open({str(released.root / 'params.yaml')!r}).read():\n"
        f"        raise OSError({errno.ENOSPC}, 'No space left on device')\n"
        "sys.addaudithook(full)\n"
    )
    released.up.answers("v2.0.0", b="4")
    outcome = released.run("benchpin", "bump", "quiz", env={"PYTHONPATH": tmp_path / "hook"}, code=2)
    assert "was undone" in outcome.err and released.git("status", "--porcelain") == ""


def test_a_second_signature_keeps_the_first(ws, tmp_path, program):
    for name in ("first", "second"):
        run(program("openssl"), "genpkey", "-algorithm", "ed25519", "-out", tmp_path / name)
        run("openssl", "pkey", "-in", tmp_path / name, "-pubout", "-out", tmp_path / f"{name}.pub")
        ws("sign", "--key", tmp_path / name)
    for name in ("first", "second"):
        ws("verify", ws.tarball, "--key", tmp_path / f"{name}.pub")
