import base64
import hashlib
import json
import os
import re
import shutil
import time

import pytest
from benchpin.sources.git_objects import lfs_path, lfs_pointer, object_id
from benchpin.sources.hub_configs import resolve_config
from support.servers import Server, self_signed
from support.workspace import TAU2, assert_error, pulled, run, snapshot, upstream_files

GIT, HUB = "tau2_retail", "eva_itsm"
ROWS = "resolve/.*itsm.jsonl"


def test_only_the_named_blobs_are_fetched_and_a_warm_cache_needs_no_network(ws, server, sample, cold):
    ws("pull", GIT)
    files = upstream_files("tau2")
    held = {path.name for path in cold.rglob("*")}
    wanted = {
        object_id("blob", data) for path, data in files.items() if re.search("/retail/|/user_simulator/|LICENSE", path)
    }
    assert {object_id("blob", data) for data in files.values()} & held == wanted
    fetches = [request for request in server.requests if "command=fetch" in request]
    assert fetches and all("filter blob:none" in request for request in fetches)
    ws("pull", HUB)
    server.fail("", 503)
    ws("pull", GIT, HUB)
    assert [pulled(ws, domain) for domain in (GIT, HUB)] == [pulled(sample, domain) for domain in (GIT, HUB)]


@pytest.mark.parametrize("warm", [False, True])
def test_a_moved_tag_is_an_error(ws, server, warm):
    pin = ws.params["sources"]["tau2"]
    if warm:
        ws("pull", GIT)
    folder = ws.upstream("tau2", {"new": b"new"})
    ws.set("sources.tau2", pin)
    ws.run("git", "-C", folder, "tag", "--force", "v1", "next")
    assert_error(ws("pull", GIT, code=1), "sources.tau2", "'v1' has moved", pin["commit"], "benchpin pin tau2 v1")


@pytest.mark.parametrize(("source", "domain"), [("tau2", GIT), ("eva_bench", HUB)])
def test_a_missing_commit_is_an_error(ws, server, source, domain):
    ws.set(f"sources.{source}.ref", None)
    ws.set(f"sources.{source}.commit", "c" * 40)
    assert_error(ws("pull", domain, code=2), "c" * 40)


@pytest.mark.parametrize(("domain", "pattern"), [(GIT, "/tau2/"), (HUB, "/datasets/")])
@pytest.mark.parametrize(
    ("fault", "attempts", "words"),
    [
        (401, 1, ["HTTP 401", "credential helper", "HF_TOKEN"]),
        (403, 2, ["HTTP 403"]),
        (404, 1, ["HTTP 404", "url"]),
        (429, None, ["HTTP 429", "tried for"]),
        (503, None, ["HTTP 503", "tried for"]),
        ("hang", None, ["timed out", "BENCHPIN_TIMEOUT", "tried for"]),
        ("cut", None, ["cut off", "tried for"]),
    ],
)
def test_a_failing_server_gives_a_short_error_and_the_next_run_succeeds(
    ws, server, sample, monkeypatch, domain, pattern, fault, attempts, words
):
    before = snapshot(ws.root / "data")
    server.fail(pattern, fault)
    with monkeypatch.context() as patch:
        patch.setenv("BENCHPIN_TIMEOUT", "1" if fault == "hang" else "3")
        outcome = ws("pull", domain, code=2)
    assert_error(outcome, server.url, *words, *(["eva_records: eva_2"] if domain == HUB else []))
    made = sum(pattern in request for request in server.requests)
    assert made == attempts if attempts else made >= 2
    assert snapshot(ws.root / "data") == before
    server.faults.clear()
    ws("pull", domain)
    assert pulled(ws, domain) == pulled(sample, domain)


@pytest.mark.parametrize(("domain", "pattern"), [(GIT, "/tau2/"), (HUB, "/datasets/")])
def test_retry_after_is_obeyed_and_passing_faults_are_retried(ws, server, sample, domain, pattern):
    server.fail(pattern, 429, times=1, Retry_After=2)
    server.fail(pattern, 503, times=1)
    server.fail("command=fetch", "cut", times=1)
    started = time.monotonic()
    notices = ws("pull", domain).err
    assert "asks to wait 2 s" in notices and notices.count("trying again") == 3
    assert time.monotonic() - started >= 2 and pulled(ws, domain) == pulled(sample, domain)


@pytest.mark.parametrize("pattern", ["/api/datasets/", f"GET .*{ROWS}"])
def test_the_hubs_rate_limit_is_waited_out_aloud(ws, server, sample, pattern):
    server.fail(pattern, 429, times=1, RateLimit='"api";r=0;t=2')
    started = time.monotonic()
    assert "limiting requests (HTTP 429); it asks to wait 2 s" in ws("pull", HUB).err
    assert time.monotonic() - started >= 2 and pulled(ws, HUB) == pulled(sample, HUB)


def test_a_stale_token_does_not_block_a_public_data_set(ws, server, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_stale")
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    server.refuses_tokens = True
    assert "refuses your token" in ws("pull", HUB).err
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    monkeypatch.setenv("BENCHPIN_CACHE", str(ws.root / "empty"))
    assert "token" not in ws("pull", HUB).err


def pull_for_proof(ws):
    """Returns the hub's proof, whether the pull warned of a weaker one, and how often it tried again."""
    notices = ws("pull", HUB).err
    record = json.loads((ws.root / "data/upstream" / HUB / ".pulled.json").read_bytes())
    return record["evidence"]["eva_bench"]["source"]["proof"], "weaker proof" in notices, notices.count("trying again")


@pytest.mark.parametrize(("refusals", "expected"), [(1, ("git", False, 1)), (2, ("listing", True, 1))])
def test_one_403_is_retried_and_a_second_weakens_the_proof(ws, server, refusals, expected):
    server.hub_has_git = True
    server.fail("/datasets/.*info/refs", 403, times=refusals)
    assert pull_for_proof(ws) == expected


def test_a_hub_that_had_no_git_is_asked_once_on_each_pull_until_it_has(ws, server):
    assert pull_for_proof(ws) == ("listing", True, 0)
    server.hub_has_git = True
    server.fail("/datasets/.*info/refs", 403, times=1)
    assert pull_for_proof(ws) == ("listing", True, 0)
    assert pull_for_proof(ws) == ("git", False, 0)


def test_a_private_ca_is_named_until_it_is_trusted(ws, sample, cold, tmp_path, program):
    pem = self_signed(program("openssl"), tmp_path)
    with Server(ws.root / "sample-upstream/sample.invalid", certificate=pem) as secure:
        ws.set("sources.eva_bench.url", f"{secure.url}/datasets/sample/eva-bench")
        ws.set("sources.eva_bench.checkout", None)
        assert_error(ws.run("benchpin", "pull", HUB, code=2), "certificate is not trusted", "SSL_CERT_FILE")
        ws.run("benchpin", "pull", HUB, env={"SSL_CERT_FILE": pem, "GIT_SSL_CAINFO": pem})
    assert pulled(ws, HUB) == pulled(sample, HUB)


@pytest.fixture
def git_that(tmp_path, monkeypatch):
    """Puts a git on the PATH that first runs a line of shell."""

    def wrap(line):
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/git").write_text(f'#!/bin/sh\n{line}\nexec {shutil.which("git")} "$@"\n')
        (tmp_path / "bin/git").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")

    return wrap


def test_an_old_git_is_named(ws, server, git_that):
    git_that('[ "$1" = --version ] && echo "git version 2.25.1" && exit')
    assert_error(ws("pull", GIT, code=2), "git 2.25.1 is too old", "2.31")


def test_a_git_that_starts_late_fetches_many_files(own, cold, tmp_path, git_that, monkeypatch):
    ws = own({f"db/{number}.json": number for number in range(2000)}, [{"from": "db/*.json"}])
    git_that('case "$*" in *fetch*) sleep 0.3;; esac')
    monkeypatch.setenv("BENCHPIN_TIMEOUT", "4")
    with Server(tmp_path) as server:
        ws.set("sources.up.url", f"{server.url}/up")
        assert ws("pull", "--json").json["domains"]["d"]["files"] == 2000


def test_a_sha256_repository_is_told_so(own, tmp_path):
    ws = own({"t.json": []})
    run("git", "init", "--quiet", "--object-format=sha256", tmp_path / "new")
    run("git", "commit", "--quiet", "--allow-empty", "--message", "A step", cwd=tmp_path / "new")
    ws.set("sources.up.url", "../new")
    assert_error(ws("pin", "up", "HEAD", code=2), "SHA-256", "SHA-1 copy")


def test_debug_shows_each_call_and_the_traceback(ws, server):
    server.fail("", 404)
    shown = ws("pull", GIT, "--debug", code=2).err
    assert "debug: git " in shown and "Traceback" in shown and "debug" not in ws("pull", GIT, code=2).err


def test_a_long_retry_after_is_not_waited_for(ws, server):
    server.fail("", 429, Retry_After=3600)
    assert_error(ws("pull", GIT, code=2), "wait 3600 s")
    assert len(server.requests) == 1


def test_redirects_and_paged_listings_are_followed(ws, server, sample):
    server.page_size = 1
    server.fail("info/refs|/resolve/", "redirect")
    ws("pull", GIT, HUB)
    assert [pulled(ws, domain) for domain in (GIT, HUB)] == [pulled(sample, domain) for domain in (GIT, HUB)]
    assert any("cursor=3" in request for request in server.requests)


def test_altered_bytes_of_the_right_length_are_caught_and_not_kept(ws, server, sample):
    server.fail(ROWS, "alter")
    assert_error(ws("pull", HUB, code=1), "eva_bench:data/itsm.jsonl", "upstream's is")
    server.faults.clear()
    ws("pull", HUB)
    assert pulled(ws, HUB) == pulled(sample, HUB)


@pytest.mark.parametrize(("fault", "word"), [("hang", "timed out"), ("cut", "cut off"), (403, "403")])
def test_the_download_of_a_configuration_has_our_deadline_and_error(ws, server, monkeypatch, fault, word):
    ws("pull", "eva_airline")
    monkeypatch.setenv("BENCHPIN_TIMEOUT", "1" if fault == "hang" else "3")
    server.fail(f"GET .*{ROWS}", fault)
    assert_error(ws("pull", HUB, code=2), word, "eva_records: eva_2")


BY_FOLDER = b"configs: [{config_name: itsm, data_dir: rows}]\n"


@pytest.mark.parametrize(
    "settings",
    [
        {"README.md": b"---\n" + BY_FOLDER + b"---\n"},
        {"README.md": b"No front matter.", ".huggingface.yaml": BY_FOLDER},
    ],
    ids=["card", "standalone"],
)
def test_datasets_resolves_a_configuration_whose_files_the_card_does_not_name(ws, server, settings):
    rows = upstream_files("eva_bench")["data/itsm.jsonl"]
    ws.upstream("eva_bench", {**settings, "rows/test.jsonl": rows, "rows/train.jsonl": b"{}"})
    ws("pull", HUB)
    assert [data for name, data in pulled(ws, HUB).items() if name.endswith(".jsonl")] == [rows]
    assert not any("train.jsonl" in request for request in server.requests)
    ws.retype("config: itsm", "config: itsm, split: dev")
    assert_error(ws("pull", HUB, code=2), "no split 'dev'")
    ws.retype("config: itsm", "config: other")
    assert_error(ws("pull", HUB, code=2), "'other' not found", "itsm")


def test_a_configuration_of_zip_files_is_resolved_without_their_content():
    assert resolve_config(["test.zip", "train.zip"], {}, "default")["test"] == ["test.zip"]


def test_a_warm_cache_of_another_revision_is_never_used(ws, server):
    ws("pull", HUB)
    ws.upstream("eva_bench", {"data/itsm.jsonl": lambda rows: rows.pop()})
    server.fail("/resolve/", 403)
    assert_error(ws("pull", HUB, code=2), "eva_records: eva_2")
    assert_error(ws("build", HUB, code=2), "out of date")


def test_a_hub_without_git_objects_is_recorded_as_weaker_and_can_be_mirrored(ws, server, tmp_path, monkeypatch):
    ws.keep_only(HUB)
    ws.make()
    assert ws.manifest["sources"]["eva_bench"]["proof"] == "listing"
    assert re.search(r"NOT proven eva_bench: .*weaker level", ws("verify", ws.tarball, code=1).out)
    before = snapshot(ws.dist)
    ws("mirror", tmp_path / "mirror")
    monkeypatch.setenv("BENCHPIN_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("BENCHPIN_CACHE", str(tmp_path / "empty"))
    server.requests.clear()
    ws.make()
    assert snapshot(ws.dist) == before and server.requests == []


@pytest.mark.slow
@pytest.mark.parametrize("as_url", [False, True])
def test_a_build_from_the_written_mirror_alone_is_identical(ws, server, tmp_path, monkeypatch, as_url):
    server.hub_has_git = True
    ws.keep_only(GIT, HUB, "eva_airline")
    ws.make()
    assert ws.manifest["sources"]["eva_bench"]["proof"] == "git"
    before = snapshot(ws.dist)
    ws("mirror", tmp_path / "mirror")
    server.requests.clear()
    with Server(tmp_path / "mirror") as mirror:
        mirror.has_hub, mirror.hub_has_git = False, True
        monkeypatch.setenv("BENCHPIN_MIRROR", mirror.url if as_url else str(tmp_path / "mirror"))
        monkeypatch.setenv("BENCHPIN_CACHE", str(tmp_path / "empty"))
        ws.make()
    assert snapshot(ws.dist) == before and server.requests == []


def test_a_mirror_may_pass_the_hubs_api_through(ws, sample, cold, monkeypatch):
    ws.set("sources.eva_bench.checkout", None)
    with Server(ws.root / "sample-upstream") as mirror:
        monkeypatch.setenv("BENCHPIN_MIRROR", mirror.url)
        ws("pull", HUB)
    assert pulled(ws, HUB) == pulled(sample, HUB)
    assert any("GET /sample.invalid/datasets/sample/eva-bench/resolve/" in request for request in mirror.requests)


def test_a_hub_file_in_lfs_is_pulled_and_proven(ws, server, sample, tmp_path, monkeypatch):
    rows = upstream_files("eva_bench")["data/itsm.jsonl"]
    server.hub_has_git = True
    stored = ws.upstream("eva_bench", {"data/itsm.jsonl": lfs_pointer(rows)}) / lfs_path(
        hashlib.sha256(rows).hexdigest()
    )
    stored.parent.mkdir(parents=True)
    stored.write_bytes(rows)
    ws.keep_only(HUB)
    ws.set(
        f"domains.{HUB}.files",
        [*ws.params["domains"][HUB]["files"], {"source": "eva_bench", "from": "data/itsm.jsonl"}],
    )
    ws.make()
    assert (ws.fixtures / HUB / "itsm.jsonl").read_bytes() == rows
    ws("mirror", tmp_path / "mirror")
    monkeypatch.setenv("BENCHPIN_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("BENCHPIN_CACHE", str(tmp_path / "empty"))
    assert ws("verify", ws.tarball, "--rebuild", "--json").json["files"]["verbatim"] == 5


def test_private_sources_work_and_no_secret_is_written_or_shown(ws, server, tmp_path, monkeypatch):
    secret = "hf_s3cr3tT0ken"
    (tmp_path / "gitconfig").write_text(f'[credential]\nhelper = "!echo username=u; echo password={secret} #"\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    server.authorization = "Basic " + base64.b64encode(f"u:{secret}".encode()).decode()
    ws.keep_only(HUB)
    refused = ws("pull", code=2)
    assert_error(refused, "/datasets/", "401")
    server.authorization = f"Bearer {secret}"
    monkeypatch.setenv("HF_TOKEN", secret)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    ws.make()
    ws("check", "--record")
    monkeypatch.setenv("BENCHPIN_MIRROR", server.url.replace("://", "://u:other-s3cr3t@"))
    shown = refused.err + ws("pin", "tau2", "v1", code=2).err
    written = b"".join([*snapshot(ws.root).values(), *snapshot(tmp_path / "cache").values()])
    assert "s3cr3t" not in shown and b"s3cr3t" not in written


def test_a_checkout_is_read_at_the_pin_whatever_its_work_tree_holds(ws, sample, cold):
    ws.run("git", "clone", "--quiet", ws.params["sources"]["tau2"]["checkout"], "clone")
    (ws.root / f"clone/{TAU2}/retail/policy.md").write_text("Edited.")
    ws.run("git", "-C", "clone", "commit", "--quiet", "--all", "--message", "Moves HEAD")
    (ws.root / f"clone/{TAU2}/retail/db.json").unlink()
    ws.set("sources.tau2.checkout", "clone")
    ws.make()
    assert snapshot(ws.dist) == snapshot(sample.dist)


def test_a_damaged_cache_is_fetched_again(ws, sample, cold):
    ws("pull")
    entries = [path for path in cold.rglob("*") if path.parent.name in ("objects", "answers")]
    for path in entries:
        path.write_bytes(path.read_bytes()[:-1] + b"?")
    ws.make()
    assert len(entries) > 20 and snapshot(ws.dist) == snapshot(sample.dist)


def test_a_hubs_renamed_tag_does_not_stop_a_pull(ws, server, sample):
    ws.set("sources.eva_bench.ref", "v0")
    assert "no tag or branch 'v0' now" in ws("pull", HUB).err and pulled(ws, HUB) == pulled(sample, HUB)
