"""The hub's token, and the paths and file names of the builder's machine, stay where they are."""

import base64
import json
import re
import shutil

import pytest
from support.servers import Server
from support.workspace import assert_error, benchpin, snapshot

TOKEN = "hf_madeUpForTheseTests"
TASKS = '{"id": "a", "input": "1+1", "expected": "2"}\n'


def got_the_token(server):
    return any(
        TOKEN in given or base64.b64encode(f"benchpin:{TOKEN}".encode()).decode() in given for given in server.logins
    )


class TestTheToken:
    @pytest.fixture(autouse=True)
    def logged_in(self, ws, server, monkeypatch):
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        server.hub_has_git = True

    def test_goes_to_hf_endpoint(self, ws, server, monkeypatch):
        monkeypatch.setenv("HF_ENDPOINT", f"{server.url}/")
        ws("pull", "eva_itsm")
        assert got_the_token(server)

    @pytest.mark.parametrize("endpoint", ["", "{url}0", "{url}/other"])
    def test_goes_to_no_other_hub(self, ws, server, monkeypatch, endpoint):
        monkeypatch.setenv("HF_ENDPOINT", endpoint.format(url=server.url))
        ws("pull", "eva_itsm")
        assert not got_the_token(server)

    def test_goes_to_no_mirror(self, ws, server, monkeypatch):
        ws.set("sources.eva_bench.url", "https://huggingface.co/datasets/sample/eva-bench")
        monkeypatch.setenv("BENCHPIN_MIRROR", server.url)
        ws("pin", "eva_bench", "main", code=2)
        assert any("/datasets/" in request for request in server.requests) and not got_the_token(server)

    def test_does_not_follow_gits_redirect_to_another_server(self, ws, server, monkeypatch):
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        with Server(server.root) as other:
            other.hub_has_git = True
            moved = f"{other.url}/datasets/sample/eva-bench/info/refs?service=git-upload-pack"
            server.fail("datasets/.*/info/refs", 302, Location=moved)
            ws("pull", "eva_itsm")
            assert got_the_token(server) and not got_the_token(other)


def all_that_is_published(ws, folder):
    """The archives, an export and what DVC pushes, with all Base64 in them decoded."""
    for archive in (ws.tarball, ws.wheel, ws.sources):
        options = {"filter": "data"} if archive == ws.tarball else {"format": "zip"}
        shutil.unpack_archive(archive, folder / archive.name, **options)
    ws("export", "table", folder / "table")
    files = snapshot(folder) | snapshot(ws.root / "data")
    text = b"\n".join(data for name, data in files.items() if "build-code" not in name)
    coded = [found for found in re.findall(rb'"([A-Za-z0-9+/]{20,}={0,2})"', text) if len(found) % 4 == 0]
    return b"\n".join([text, *map(base64.b64decode, coded)])


class TestAFolder:
    @pytest.fixture
    def folder(self, tmp_path):
        folder = tmp_path / "client-acme"
        (folder / "data/unreleased-set").mkdir(parents=True)
        files = {"data/a.jsonl": TASKS, "data/b.jsonl": TASKS, "layoffs.txt": "", "data/unreleased-set/x": ""}
        for name, text in files.items():
            (folder / name).write_text(text)
        return folder

    @pytest.mark.parametrize("url", ["{}", "file://{}", "../client-acme"])
    def test_shows_neither_its_path_nor_what_was_not_taken(self, empty, folder, tmp_path, url):
        empty("add", url.format(folder), "--name", "a", "--path", "data/a.jsonl", "--license", "MIT")
        second = json.dumps(empty.params["domains"]["a"]).replace("a.jsonl", "b.jsonl")
        empty.set("domains.b", json.loads(second) | {"watch": ["*.txt"]})
        empty.make()
        published = all_that_is_published(empty, tmp_path / "out")
        assert b"a.jsonl" in published
        assert re.findall(rb"client-acme|layoffs|unreleased-set", published) == []
        shutil.rmtree(folder)
        assert "\nOK\n" in benchpin("verify", empty.wheel, cwd=tmp_path).out

    @pytest.mark.slow
    def test_is_released_and_its_pin_still_covers_every_file(self, empty, folder, tmp_path):
        leave_out = ("--leave-out", "data/b.jsonl", "A copy.")
        empty("add", folder, "--name", "a", "--path", "data/*.jsonl", *leave_out, "--license", "MIT")
        empty.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
        empty.repro()
        empty("check", "--record")
        empty.commit()
        empty("release")
        (folder / "layoffs.txt").write_text("More.")
        assert_error(empty("pull", code=1), "has changed since it was pinned")
        assert empty("bump", "a", "--json").json["diff"]["scores_compare"] is None


def test_a_local_repository_does_not_show_its_path(own, tmp_path):
    ws = own({"t.jsonl": TASKS.encode()}, file="t.jsonl", input="input", expected="expected")
    ws.set("sources.up.url", str(ws.upstream_folder))
    ws.make()
    assert str(tmp_path).encode() not in all_that_is_published(ws, tmp_path / "out")
    assert ws.manifest["sources"]["up"]["commit"] == ws.params["sources"]["up"]["commit"]
