"""Kills, full disks, read-only folders, and other trouble on the machine."""

import itertools
import os
import pty
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import PureWindowsPath

import pytest
from benchpin.cli import main
from benchpin.disk import name_in
from support.killing import was_killed
from support.nemo import DATA, make_nemo, registered
from support.workspace import STAGES, TAU2, Workspace, assert_error, benchpin, run, snapshot


@pytest.mark.parametrize("stage", ["pull", "build", "audit", "scaffold", "document", "report", "publish"])
def test_a_kill_at_any_point_of_a_stage_leaves_nothing_false_and_the_next_run_finishes(ws, tmp_path, stage):
    ws.keep_only("tau2_retail")
    ws.make()
    old = snapshot(ws.root / "data")
    ws.upstream("tau2", {f"{TAU2}/retail/policy.md": b"A new policy."})
    stages = ["pull", "build", "audit", "scaffold", "document", "report", "publish"]
    for earlier in stages[: stages.index(stage)]:
        ws(earlier)
    start = shutil.copytree(ws.root / "data", tmp_path / "start")
    ws(stage)
    new = snapshot(ws.root / "data")
    for point in itertools.count():
        shutil.rmtree(ws.root / "data")
        shutil.copytree(start, ws.root / "data")
        if not was_killed([stage], ws.root, point):
            break
        left = {name: data for name, data in snapshot(ws.root / "data").items() if ".draft" not in name}
        assert [name for name, data in left.items() if data not in (old.get(name), new.get(name))] == []
        ws(stage)
        assert snapshot(ws.root / "data") == new
    assert point >= 3


@pytest.mark.slow
def test_a_kill_during_an_export_leaves_the_old_tree_or_one_that_will_not_load(ws, tmp_path):
    nemo = make_nemo(tmp_path / "nemo")
    ws("export", "nemo", nemo)
    start, old = shutil.copytree(nemo, tmp_path / "start"), snapshot(nemo)
    ws.upstream(
        "tau2",
        {f"{TAU2}/retail/policy.md": b"New.", f"{TAU2}/retail/tasks.json": lambda tasks: tasks.pop(1)}
        | {f"{TAU2}/retail/split_tasks.json": b'{"base": ["0", "2"]}'},
    )
    ws.make()
    ws("export", "nemo", nemo)
    new, new_data, scenarios, guarded = snapshot(nemo), snapshot(nemo / DATA), registered(nemo), 0
    for point in itertools.count(0, 3):
        shutil.rmtree(nemo)
        shutil.copytree(start, nemo)
        if not was_killed(["export", "nemo", nemo], ws.root, point):
            break
        left = {name: data for name, data in snapshot(nemo).items() if ".draft" not in name}
        if left not in (old, new):
            guarded += 1
            loading = run(sys.executable, "-Bc", "import nemo_voice_agent.evaluation.scenarios.data", cwd=nemo, code=1)
            assert "benchpin was stopped" in loading.err
        ws("export", "nemo", nemo)
        assert snapshot(nemo / DATA) == new_data and registered(nemo) == scenarios
    assert guarded >= 2


def test_a_full_disk_is_a_short_error_and_leaves_no_part(ws, sample):
    if run("sh", "-c", "unshare --map-root-user --mount true", code=None).code:
        pytest.skip("a small disk of our own needs `unshare`")
    script = "mount -t tmpfs -o size=16k none data/fixtures && benchpin build tau2_airline; ls -A data/fixtures"
    outcome = ws.run("unshare", "--map-root-user", "--mount", "sh", "-c", script)
    assert_error(outcome, "data/fixtures/tau2_airline", "No space left", "free some space")
    assert outcome.out == ""
    ws.make()
    assert snapshot(ws.dist) == snapshot(sample.dist)


def test_running_out_of_memory_is_a_short_error(own):
    ws = own({"t.json": []}, [{"from": "t.json", "steps": ["greedy:take"]}])
    ws.extension("greedy.py", "def take(file, context):\n    return bytearray(2**62)\n")
    ws("pull")
    assert_error(ws("build", code=2), "not enough memory")


def test_a_read_only_folder_is_a_short_error(ws, sample, program):
    powerless = [program("setpriv"), "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    ws.dist.chmod(0o555)
    assert_error(
        ws.run(*powerless, sys.executable, "-m", "benchpin", "publish", code=2), "data/dist", "Permission denied"
    )
    assert snapshot(ws.dist) == snapshot(sample.dist)


def test_two_runs_share_a_cache(ws, server, tmp_path):
    other = Workspace(shutil.copytree(ws.root, tmp_path / "other"))
    runs = [
        subprocess.Popen(["benchpin", "pull", "tau2_retail", "tau2_airline"], cwd=each.root) for each in (ws, other)
    ]
    assert [process.wait() for process in runs] == [0, 0]
    assert snapshot(ws.root / "data/upstream") == snapshot(other.root / "data/upstream")
    blob = "want " + ws.run("git", "hash-object", f"data/upstream/tau2_airline/{TAU2}/airline/db.json").out.strip()
    assert sum(blob in request for request in server.requests) == 1


def test_without_git_a_pull_says_so_and_verify_still_works(ws, cold, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
    assert_error(ws("pull", "tau2_retail", code=2), "git is not on PATH")
    assert benchpin("verify", ws.tarball, cwd=tmp_path).out.splitlines()[-2] == "OK"


def test_a_terminal_gets_a_progress_bar(ws, server):
    server.fail("command=fetch", 503, times=1)
    terminal, device = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "120"}
    done = subprocess.run(
        ["benchpin", "pull", "tau2_retail"], cwd=ws.root, stdout=subprocess.PIPE, stderr=device, env=env
    )
    assert "━" in os.read(terminal, 100_000).decode(errors="ignore") and done.stdout.startswith(b"tau2_retail: pulled")


def test_a_file_of_a_folder_has_the_same_name_on_windows():
    folder = PureWindowsPath("C:/ws/data/fixtures")
    assert name_in(folder, folder / "tau2_airline" / "db" / "é.json") == "tau2_airline/db/é.json"


def test_a_path_may_be_typed_as_on_windows(ws, tmp_path):
    assert ws("explain", r"data\fixtures\tau2_retail\policy.md", "--json").json["subject"] == "tau2_retail/policy.md"
    (tmp_path / "up/data").mkdir(parents=True)
    (tmp_path / "up/data/t.json").write_text('[{"id": 1, "question": "Why?"}]')
    ws("add", "../up", "--path", r".\data\t.json", "--license", "MIT")
    assert ws.params["domains"]["up"]["files"] == [{"from": "data/t.json"}]


def test_help_imports_nothing_heavy():
    script = "import sys, benchpin.cli; print(*sorted(sys.modules))"
    assert {"pydantic", "yaml", "jsonschema", "datasets", "dvc"}.isdisjoint(
        run(sys.executable, "-c", script).out.split()
    )


def test_the_help_lists_each_command_once_in_a_whole_sentence_and_the_stages_last():
    listed = re.findall(r"(?m)^  ([a-z]+)  +\w", benchpin("--help").out)
    assert sorted(listed) == sorted(name for name, command in main.commands.items() if not command.hidden)
    assert listed[-8:] == ["fingerprint", *STAGES[-7:]]
    assert all(main.commands[name].help.partition("\n")[0].endswith(".") for name in listed)
    assert "..." not in benchpin("--help").out.partition("Options:")[2]


@pytest.mark.parametrize(
    ("stage", "unused"),
    [
        ("pull", r"jsonschema|datasets|ruamel|benchpin\.(diff|verify|families\.\w+\.(rules|models))"),
        ("build", r"jsonschema|datasets|ruamel|httpx2|benchpin\.(diff|verify|families\.\w+\.(rules|models))"),
    ],
)
def test_a_stage_imports_only_what_it_uses(ws, stage, unused):
    script = "import sys, benchpin.cli; benchpin.cli.main(standalone_mode=False); print(*sys.modules)"
    modules = ws.run(sys.executable, "-c", script, stage, "tau2_retail", "eva_itsm").out.split()
    assert "benchpin.stages.domains" in modules and [name for name in modules if re.match(unused, name)] == []


def test_the_shell_completes_commands_and_domains(ws):
    def completions(words):
        env = {"_BENCHPIN_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": len(words.split()) - 1}
        return [line.partition(",")[2] for line in ws.run("benchpin", env=env).out.split()]

    assert completions("benchpin ver") == ["verify"]
    assert completions("benchpin build tau2_r") == ["tau2_retail"]
    assert "_BENCHPIN_COMPLETE" in benchpin("completion", "zsh").out
