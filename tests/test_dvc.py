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
import yaml
from support.keys import write_keys
from support.servers import closed_port
from support.workspace import CHECKOUT, TAU2, Workspace, assert_error, benchpin, run, snapshot, stages_run

POLICY = f"{TAU2}/retail/policy.md"
DOWNSTREAM = ["audit", "scaffold", "document", "report", "publish"]


pytestmark = pytest.mark.slow


def small_workspace(root, *domains):
    workspace = Workspace.create(root, "--sample")
    workspace.keep_only(*domains)
    return workspace


def test_the_graph_reruns_only_what_changed_and_forgets_a_removed_domain(tmp_path):
    ws = small_workspace(tmp_path / "a folder é", "tau2_retail", "eva_airline")
    assert len(ws.repro()) == 9 and "Running" not in ws.run("dvc", "repro").out
    ws.run("dvc", "status", "--quiet")
    ws.upstream("eva", {"unrelated": b""})
    ws.run("dvc", "status", "--quiet", code=1)
    status = ws.run("dvc", "status", "--json").json
    assert status == {"fingerprint": [{"changed deps": {"params.yaml": {"sources": "modified"}}}]}
    assert ws.repro() == ["pull@eva_airline", "build@eva_airline", *DOWNSTREAM]
    ws.keep_only("tau2_retail")
    assert ws.repro() == DOWNSTREAM
    ws.run("dvc", "status", "--quiet")
    assert not any("eva_airline" in name for name in zipfile.ZipFile(ws.wheel).namelist())
    ws("verify", ws.fixtures)
    metrics = ws.run("dvc", "metrics", "show", "--json").json[""]["data"]["data/metrics.json"]["data"]
    assert (metrics["domains"], metrics["scenarios"], metrics["by_domain"]["tau2_retail"]["files"]) == (1, 3, 11)


def test_a_fresh_clone_fetches_what_is_unchanged_and_builds_the_rest(tmp_path):
    ws = small_workspace(tmp_path / "ws", "tau2_retail", "eva_airline")
    ws.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    ws.repro()
    ws.run("dvc", "push")
    ws.commit()
    run("git", "clone", "--quiet", ws.root, tmp_path / "clone")
    clone = Workspace(tmp_path / "clone")
    assert "Running" not in clone.run("dvc", "repro", "--pull", "--allow-missing").out
    eva = "sample-upstream/sample.invalid/eva"
    shutil.copytree(ws.root / eva, clone.root / eva)
    clone("pin", "eva", "v2")
    log = clone.run("dvc", "repro", "--pull", env={"BENCHPIN_CACHE": tmp_path / "empty"}).out
    assert stages_run(log) == ["pull@eva_airline", "build@eva_airline", *DOWNSTREAM]
    clone("verify", "--strict", clone.wheel)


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
    assert_error(ws("release", code=2), "no default remote")
    assert ws.run("git", "tag").out == ""
    ws.run("dvc", "remote", "add", "--default", "r", tmp_path / "remote")
    ws.commit()
    assert_error(ws("release", code=1), "dvc remote modify r verify true")
    ws.run("dvc", "remote", "modify", "r", "verify", "true")
    ws.commit()
    tags = ws("release", "--json").json["tags"]
    ws.run("git", "tag", "--delete", tags[1])
    ws("release")
    assert [ws.run("git", "cat-file", "-t", tag).out for tag in tags] == ["tag\n"] * 3

    ws.upstream("tau2", {POLICY: b"A new policy."})
    ws.commit()
    assert_error(ws("release", code=1), "stale", "benchpin bump")
    assert "1.0.0 was already released with other bytes" in ws.run("dvc", "repro", code=255).err
    assert not ws.tarball.exists()
    ws.commit()
    compared = ws("diff", "v1.0.0", "HEAD", "--json")
    assert (compared.json["bump"], compared.err) == ("major", "")
    for version, code in (("1.1.0", 1), ("2.0.0", 0)):
        ws.set("version", version)
        ws.repro()
        ws.commit()
        outcome = ws("release", code=code)
        assert ('is major\nfix: run `benchpin bump`, which sets `version: "2.0.0"`' in outcome.err) == (code == 1)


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
    assert stages_run(log) == DOWNSTREAM
    publisher.commit()
    key = write_keys(tmp_path / "key.pem")
    publisher("sign", "--key", tmp_path / "key.pem")
    publisher("release")

    consumer = clone("consumer", publisher)
    consumer("export", "index", tmp_path / "site")
    consumer.run("dvc", "pull")
    shutil.copy(tmp_path / "site/eval-fixtures/eval-fixtures-1.0.0.dsse.json", consumer.dist)
    consumer("verify", consumer.wheel, *key)
    assert snapshot(consumer.dist) == snapshot(publisher.dist)
    consumer("verify", consumer.fixtures)
    run(
        "dvc", "artifacts", "get", publisher.root, "eval-fixtures", "--rev", "v1.0.0", "--out", tmp_path / "got.tar.gz"
    )
    digest = consumer("verify", consumer.tarball, "--json").json["manifest_sha256"]
    benchpin("verify", tmp_path / "got.tar.gz", "--expect", digest)

    md5 = hashlib.md5((publisher.fixtures / "tau2_retail/policy.md").read_bytes()).hexdigest()
    store.pipe(f"fixtures/files/md5/{md5[:2]}/{md5[2:]}", b"Corrupted on the remote.")
    unlucky = clone("unlucky", publisher)
    unlucky.run("dvc", "pull", code=1)
    assert not (unlucky.fixtures / "tau2_retail/policy.md").exists()


def test_release_replaces_a_damaged_object_in_the_cache_and_on_the_remote(tmp_path):
    ws = small_workspace(tmp_path / "ws", "tau2_retail")
    ws.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    ws.repro()
    ws.run("dvc", "push")
    ws.commit()

    def stored(home, file):
        md5 = hashlib.md5(file.read_bytes()).hexdigest()
        return home / "files/md5" / md5[:2] / md5[2:]

    damaged = {stored(ws.root / ".dvc/cache", ws.wheel): ws.wheel, stored(tmp_path / "store", ws.tarball): ws.tarball}
    stored(tmp_path / "store", ws.wheel).unlink()
    for path in damaged:
        path.unlink()
        path.write_bytes(b"Damaged.")
        path.chmod(0o444)
    assert ws("release").err.count("replacing the damaged") == 2
    assert all(stored(tmp_path / "store", file).read_bytes() == file.read_bytes() for file in damaged.values())


def test_a_clone_pulls_every_file_of_a_task_whole(own, tmp_path):
    files = {"tasks/a/ask.md": b"Do it.", "tasks/a/__pycache__/é.cpython-311.pyc": b"Committed upstream."}
    ws = own(files, [{"from": "tasks/**", "to": "tasks/"}], folders="tasks/*", input="ask.md")
    ws.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    ws.repro()
    ws.run("dvc", "push")
    ws.commit()
    md5 = hashlib.md5(b"Committed upstream.").hexdigest()
    stored = tmp_path / "store/files/md5" / md5[:2] / md5[2:]
    stored.unlink()
    stored.write_bytes(b"Damaged.")
    stored.chmod(0o444)
    assert md5 in ws("release").err
    run("git", "clone", "--quiet", ws.root, tmp_path / "clone")
    run("dvc", "pull", cwd=tmp_path / "clone")
    assert benchpin("verify", "data/fixtures", "--json", cwd=tmp_path / "clone").json["unproven"] == []


def test_a_workspace_in_a_subfolder_releases_twice(tmp_path):
    run("git", "init", "--quiet", tmp_path / "top")
    ws = small_workspace(tmp_path / "top/evals/ws", "tau2_retail")
    assert not (ws.root / ".git").exists()
    ws.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    ws.repro()
    ws.commit()
    assert ws("release", "--json").json["tags"][0] == "evals/ws=eval-fixtures@v1.0.0"
    first = ws.tarball.read_bytes()
    ws.upstream("tau2", {POLICY: b"A new policy."})
    ws.set("version", "2.0.0")
    ws.repro()
    ws.commit()
    ws("release")
    assert ws("diff", "v1.0.0", "v2.0.0", "--json").json["bump"] == "major"
    url = (tmp_path / "top").as_uri()
    run("dvc", "artifacts", "get", url, "evals/ws:eval-fixtures", "--rev", "v1.0.0", "--out", "got", cwd=tmp_path)
    assert (tmp_path / "got").read_bytes() == first


def test_installed_from_a_wheel_a_workspace_builds_the_same_and_its_workflow_passes(tmp_path, sample):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=CHECKOUT)
    [wheel] = tmp_path.glob("*.whl")

    def environment(name):
        """The dependencies are borrowed, since tests are offline. benchpin itself is not there yet."""
        venv.create(tmp_path / name, with_pip=True)
        (next(tmp_path.glob(f"{name}/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        path = f"{tmp_path / name / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return {"PATH": path, "PYTHONPATH": "", "PIP_NO_INDEX": 1, "PIP_NO_DEPS": 1, "PIP_IGNORE_INSTALLED": 1}

    env = environment("maintainer")
    run("pip", "install", wheel, env=env)
    assert str(tmp_path) in run("python", "-c", "import benchpin; print(benchpin.__file__)", cwd=tmp_path, env=env).out
    advice = run("benchpin", "init", tmp_path / "ws", "--sample", env=env).out
    installed = Workspace(tmp_path / "ws")
    installed.run("dvc", "repro", env=env)
    assert snapshot(installed.dist) == snapshot(sample.dist)

    def run_workflow(name, code):
        installed.commit()
        run("git", "clone", "--quiet", installed.root, tmp_path / name)
        workflow = yaml.safe_load((tmp_path / name / ".github/workflows/fixtures.yml").read_bytes())
        script = "\n".join(step["run"] for step in workflow["jobs"]["check"]["steps"] if "run" in step)
        env = environment(f"{name}-env") | {"BENCHPIN_CACHE": tmp_path / f"{name}-cache"}
        return run("bash", "-ec", script, cwd=tmp_path / name, env=env, code=code).out

    assert "Say in requirements.txt" in run_workflow("unready", 1)
    assert all(words in advice for words in ("requirements.txt", "benchpin check --record", "git add --force"))
    shutil.copy(wheel, installed.root)
    (installed.root / "requirements.txt").write_text(f"./{wheel.name}\n")
    installed("check", "--record")
    installed.run("git", "add", "--force", "sample-upstream", wheel.name)
    printed = run_workflow("runner", 0)
    assert printed.count(": reproduces") == 6 and "\nOK\n" in printed


@pytest.mark.slow
def test_a_build_in_a_cache_of_symlinks_is_proven_and_no_other_link_is_followed(own, tmp_path):
    ws = own({"t.json": [{"id": "a", "q": "Why?"}]}, file="t.json", input="q")
    ws.run("dvc", "config", "cache.type", "symlink")
    ws.repro()
    assert (ws.fixtures / "manifest.json").is_symlink()
    ws("verify", "--strict", ws.fixtures)
    ws("diff", ws.tarball, ws.fixtures, "--exit-code")
    task = ws.fixtures / "d/t.json"
    (tmp_path / "copy").write_bytes(task.read_bytes())
    task.unlink()
    task.symlink_to(tmp_path / "copy")
    assert "link" in ws("verify", ws.fixtures, code=1).err
