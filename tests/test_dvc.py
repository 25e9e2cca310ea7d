"""The graph, releases and remotes, through real DVC."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
import venv
import zipfile

import pytest
from support.servers import closed_port
from support.workspace import CHECKOUT, TAU2, Workspace, assert_error, benchpin, run, snapshot

POLICY = f"{TAU2}/retail/policy.md"
DOWNSTREAM = ["audit", "scaffold", "document", "report", "publish"]


def small_workspace(root, *domains):
    workspace = Workspace.create(root, "--sample")
    workspace.keep_only(*domains)
    return workspace


def test_the_graph_reruns_only_what_changed_and_forgets_a_removed_domain(tmp_path):
    ws = small_workspace(tmp_path / "a folder é", "tau2_retail", "eva_airline")
    assert len(ws.repro()) == 9 and ws.repro() == []
    ws.retype("steps: [trim]", "steps: [copy]")
    assert ws.repro() == ["pull@eva_airline", "build@eva_airline", *DOWNSTREAM]
    ws.keep_only("tau2_retail")
    assert ws.repro() == DOWNSTREAM and ws.run("dvc", "status", "--json").json == {}
    assert not any("eva_airline" in name for name in zipfile.ZipFile(ws.wheel).namelist())
    ws("verify", ws.fixtures)
    metrics = ws.run("dvc", "metrics", "show", "--json").json[""]["data"]["data/metrics.json"]["data"]
    assert (metrics["domains"], metrics["scenarios"], metrics["by_domain"]["tau2_retail"]["files"]) == (1, 3, 6)


def test_after_a_failed_stage_dvc_brings_back_the_last_release(tmp_path):
    ws = small_workspace(tmp_path / "ws", "tau2_retail")
    ws.repro()
    fixtures, dist = snapshot(ws.fixtures), snapshot(ws.dist)
    ws.set("max_file_bytes", 20)
    assert ws.repro(code=255) == ["build@tau2_retail"]
    assert snapshot(ws.dist) == dist and snapshot(ws.fixtures) != fixtures
    ws.run("dvc", "checkout", "--force")
    assert (snapshot(ws.fixtures), snapshot(ws.dist)) == (fixtures, dist)


def test_release_refuses_what_it_should_and_finishes_after_a_failure(tmp_path):
    ws = small_workspace(tmp_path / "ws", "tau2_retail")
    ws.repro()
    assert_error(ws("release", code=1), "uncommitted")
    ws.commit()
    assert_error(ws("release", code=2), "dvc push", "remote")
    assert ws.run("git", "tag").out == ""
    (ws.root / ".dvc/config.local").write_text(f"[core]\nremote = r\n['remote \"r\"']\nurl = {tmp_path / 'remote'}\n")
    tags = ws("release", "--json").json["tags"]
    ws.run("git", "tag", "--delete", tags[1])
    ws("release")
    assert [ws.run("git", "cat-file", "-t", tag).out for tag in tags] == ["tag\n"] * 2

    ws.upstream("tau2", {POLICY: b"A new policy."})
    ws.commit()
    assert_error(ws("release", code=1), "stale", "dvc repro")
    ws.repro()
    ws.commit()
    assert_error(ws("release", code=1), "1.0.0 was already released with other bytes")
    compared = ws("diff", tags[0], "HEAD", "--json")
    assert (compared.json["bump"], compared.err) == ("major", "")
    for version, code in (("1.1.0", 1), ("2.0.0", 0)):
        ws.set("version", version)
        ws.repro()
        ws.commit()
        outcome = ws("release", code=code)
        assert ('is major\nfix: set `version: "2.0.0"`' in outcome.err) == (code == 1)


@pytest.fixture
def s3(program, tmp_path, monkeypatch):
    """SeaweedFS on loopback. Gives the port of its S3 gateway."""
    holders = [closed_port() for _ in range(8)]
    ports = [holder.getsockname()[1] for holder in holders]
    names = [f"-{service}.port{kind}" for service in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    identity = {
        "name": "t",
        "credentials": [{"accessKey": "tests", "secretKey": "tests"}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (tmp_path / "s3").mkdir()
    (tmp_path / "s3/users.json").write_text(json.dumps({"identities": [identity]}))
    command = [
        program("weed"),
        "server",
        "-s3",
        "-s3.config=users.json",
        "-dir=.",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
    ]
    command += [
        "-master.volumeSizeLimitMB=8",
        "-volume.max=20",
        *(f"{name}={port}" for name, port in zip(names, ports, strict=True)),
    ]
    command += [
        "-master.telemetry=false",
        "-s3.port.iceberg=0",
        "-s3.localSocket=s3.sock",
        "-filer.localSocket=f.sock",
    ]
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "tests")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for holder in holders:
        holder.close()
    with (tmp_path / "s3/log").open("w") as log:
        process = subprocess.Popen(command, cwd=tmp_path / "s3", stdout=log, stderr=log)
    try:
        yield ports[0]
    finally:
        process.kill()
        process.wait()


def bucket(port):
    import s3fs

    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(0.2)
    store = s3fs.S3FileSystem(endpoint_url=f"http://127.0.0.1:{port}", use_listings_cache=False)
    store.mkdir("fixtures")
    return store


def test_two_machines_build_a_third_publishes_and_a_clone_gets_it_from_s3(tmp_path, s3):
    origin = small_workspace(tmp_path / "origin", "tau2_retail", "eva_airline")
    with (origin.root / ".dvc/config").open("a") as config:
        config.write(
            f"    remote = s3\n['remote \"s3\"']\n    url = s3://fixtures\n    endpointurl = http://127.0.0.1:{s3}\n"
        )
    origin.commit()

    def clone(name, source=origin):
        run("git", "clone", "--quiet", source.root, tmp_path / name)
        return Workspace(tmp_path / name)

    builders = {domain: clone(domain) for domain in ("tau2_retail", "eva_airline")}
    for domain, builder in builders.items():
        shutil.copytree(origin.root / "sample-upstream", builder.root / "sample-upstream")
        builder.run("dvc", "repro", f"build@{domain}")
    store = bucket(s3)
    for builder in builders.values():
        builder.run("dvc", "push", "--run-cache", "--quiet")

    publisher = clone("publisher")  # It has no upstream, and an empty download cache.
    log = publisher.run("dvc", "repro", "--pull", env={"BENCHPIN_CACHE": tmp_path / "empty"}).out
    assert [line.split("'")[1] for line in log.splitlines() if line.startswith("Running stage")] == DOWNSTREAM
    publisher.commit()
    publisher("release")

    consumer = clone("consumer", publisher)
    consumer.run("dvc", "pull")
    assert snapshot(consumer.dist) == snapshot(publisher.dist)
    consumer("verify", consumer.fixtures)
    run(
        "dvc", "artifacts", "get", publisher.root, "eval-fixtures", "--rev", "v1.0.0", "--out", tmp_path / "got.tar.gz"
    )
    benchpin("verify", tmp_path / "got.tar.gz")

    md5 = hashlib.md5((publisher.fixtures / "tau2_retail/policy.md").read_bytes()).hexdigest()
    store.pipe(f"fixtures/files/md5/{md5[:2]}/{md5[2:]}", b"Corrupted on the remote.")
    unlucky = clone("unlucky", publisher)
    unlucky.run("dvc", "pull")  # DVC does not notice.
    assert "FAIL tau2_retail/policy.md" in unlucky("verify", unlucky.fixtures, code=1).out


def test_installed_from_a_wheel_init_makes_a_workspace_that_builds_the_same(tmp_path, sample):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=CHECKOUT)
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", "--no-deps", *tmp_path.glob("*.whl"))
    # The dependencies are borrowed, since tests are offline. benchpin itself comes from the wheel.
    (next(tmp_path.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    env = {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
    assert str(tmp_path) in run(python, "-c", "import benchpin; print(benchpin.__file__)", cwd=tmp_path).out
    run(python.parent / "benchpin", "init", tmp_path / "ws", "--sample")
    installed = Workspace(tmp_path / "ws")
    installed.keep_only("tau2_telecom")
    installed.run("dvc", "repro", env=env)
    assert snapshot(installed.fixtures / "tau2_telecom") == snapshot(sample.fixtures / "tau2_telecom")
    assert installed("verify", installed.wheel, "--rebuild", "--json").json["ok"]
    assert f"benchpin @ file://{tmp_path}/benchpin-" in (installed.root / "requirements.txt").read_text()


def test_with_no_network_repro_says_so_before_it_installs_anything(tmp_path):
    shutil.copytree(CHECKOUT / "scripts", tmp_path / "scripts")
    with closed_port() as holder:
        (tmp_path / "params.yaml").write_text(f"url: http://127.0.0.1:{holder.getsockname()[1]}/tau2\n")
        assert_error(run(tmp_path / "scripts/repro", code=2, timeout=20), "--sample", "BENCHPIN_MIRROR")
    assert not (tmp_path / ".venv").exists()
