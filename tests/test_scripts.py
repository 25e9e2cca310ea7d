"""`scripts/repro` on a new user's machine: with an old Python, no git, no network, or a hub that refuses."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from benchpin.cli import main
from support.servers import Server, closed_port
from support.workspace import CHECKOUT, assert_error, run

VERSION = "{}.{}".format(*sys.version_info)
PYTHON = Path(sys._base_executable).resolve()


class Machine:
    """A copy of the scripts, and a PATH with no Python on it."""

    def __init__(self, home):
        self.home = home
        self.bin = home / "a bin"
        self.bin.mkdir()
        shutil.copytree(CHECKOUT / "scripts", home / "scripts")
        for name in ("bash", "dirname", "git"):
            (self.bin / name).symlink_to(shutil.which(name))
        self.env = {"PATH": self.bin, "PYTHON": "", "UV_PYTHON_INSTALL_DIR": home / "uv", "UV_OFFLINE": 1}
        self.env |= {"UV_PYTHON_DOWNLOADS": "never", "UV_CACHE_DIR": home / "uv-cache"}

    def python(self, name, pretence="pass"):
        """Adds the real interpreter, which first runs a line that makes it pass for another."""
        path = self.bin / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f'#!/bin/sh\nexec "{PYTHON}" -c "import sys; {pretence}; exec(sys.argv[2])" "$@"\n')
        path.chmod(0o755)

    def find_python(self, code=0, **env):
        script = 'set -euo pipefail; . scripts/setup.sh; find_python; echo "$python"'
        return run("bash", "-c", script, cwd=self.home, env=self.env | env, code=code)


def as_version(minor):
    return f"sys.version_info = (3, {minor}, 0)"


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    ("pythons", "chosen"),
    [
        ({"python3": as_version(12), "python3.13": as_version(13)}, "python3"),
        ({"python3": as_version(9), "python3.10": as_version(10), "python3.12": as_version(12)}, "python3.12"),
        ({"python3": "sys.modules['ensurepip'] = None", "python3.11": as_version(11)}, "python3.11"),
        ({"python3.14": "sys.exit(127)", "python": as_version(13)}, "python"),
        ({"python3": as_version(9), "later/python3": as_version(12)}, "later/python3"),
        ({"python3": as_version(19), "python3.12": as_version(12)}, "python3.12"),
        ({"python3": as_version(19)}, "python3"),
    ],
)
def test_a_suitable_python_is_found_on_the_path(machine, pythons, chosen):
    for name, pretence in pythons.items():
        machine.python(name, pretence)
    found = machine.find_python(PATH=f"{machine.bin}:{machine.bin / 'later'}")
    assert found.out == f"{machine.bin / chosen}\n"


def test_else_uv_is_asked_and_then_the_user(machine, program):
    machine.python("python3", as_version(9))
    assert_error(machine.find_python(code=2), "Python 3.11 or later", "uv", "PYTHON")
    (machine.bin / "uv").symlink_to(program("uv"))
    assert_error(machine.find_python(code=2), "found none", "what uv says")

    system, architecture = os.uname().sysname.lower(), os.uname().machine
    managed = machine.home / f"uv/cpython-{sys.version.split()[0]}-{system}-{architecture}-gnu/bin/python{VERSION}"
    managed.parent.mkdir(parents=True)
    managed.symlink_to(PYTHON)
    assert Path(machine.find_python().out.strip()).resolve() == PYTHON


def test_the_python_that_the_user_names_is_taken_or_refused(machine):
    machine.python("python3")
    machine.python("mine", as_version(19))
    machine.python("old", as_version(10))
    assert machine.find_python(PYTHON="mine").out == "mine\n"
    assert_error(machine.find_python(PYTHON="old", code=2), "PYTHON names old", "3.11")
    assert_error(machine.find_python(PYTHON="gone", code=2), "PYTHON names gone", "not found")
    script = '. ../scripts/setup.sh; find_python; echo "$python"'
    found = run("bash", "-c", script, cwd=machine.bin, env=machine.env | {"PYTHON": "./mine"})
    assert Path(found.out.strip()) == machine.bin / "mine"


@pytest.mark.parametrize(
    ("proxy", "is_blamed"), [("socks5h://127.0.0.1:1", True), ("http://socks@127.0.0.1:1", False)]
)
def test_a_failed_install_is_blamed_only_on_a_proxy_that_pip_cannot_use(machine, proxy, is_blamed):
    env = machine.env | {"https_proxy": proxy}
    outcome = run("bash", "-c", ". scripts/setup.sh; fail_to_install", cwd=machine.home, env=env, code=2)
    assert ("SOCKS" in outcome.err) == is_blamed


def test_a_missing_git_is_not_blamed_on_the_network(machine):
    (machine.bin / "git").unlink()
    outcome = run(machine.home / "scripts/repro", env=machine.env, code=2)
    assert_error(outcome, "git is not on PATH")
    assert "network" not in outcome.err


def test_with_no_network_repro_says_so_before_it_installs_anything(machine, cold):
    with closed_port() as holder:
        (machine.home / "params.yaml").write_text(f"url: http://127.0.0.1:{holder.getsockname()[1]}/tau2\n")
        assert_error(run(machine.home / "scripts/repro", code=2, timeout=20), "--sample", "BENCHPIN_MIRROR")
    assert not (machine.home / ".venv").exists()


def test_with_a_cache_that_has_been_filled_no_network_is_asked_for(machine, ws, server):
    ws("pull", "tau2_retail")
    with closed_port() as holder:
        (machine.home / "params.yaml").write_text(f"url: http://127.0.0.1:{holder.getsockname()[1]}/tau2\n")
        assert run(sys.executable, "scripts/probe_network.py", cwd=machine.home).err == ""


@pytest.mark.parametrize("fault", ["hang", 503, 401, "drop"])
def test_a_slow_or_busy_server_is_not_taken_for_no_network(machine, cold, fault):
    with Server(machine.home) as server:
        server.fail("", fault, text="the gateway's backend is unreachable", Content_Type="text/plain")
        (machine.home / "params.yaml").write_text(f"url: {server.url}/tau2\n")
        assert run(sys.executable, "scripts/probe_network.py", cwd=machine.home, timeout=20).err == ""
    assert server.requests


@pytest.mark.slow
def test_with_the_hub_refusing_everything_two_commands_give_the_whole_release(ws, server):
    ws("add", "tau2_banking")  # It comes after the hub's domains.
    ws.run("git", "clean", "--force", "-dx", "--quiet", "data")
    shutil.copytree(CHECKOUT / "scripts", ws.root / "scripts")
    # Tests are offline, so the environment that they run in stands for the one that the script would install.
    (ws.root / ".venv").mkdir()
    (ws.root / ".venv/bin").symlink_to(sysconfig.get_path("scripts"))
    (ws.root / "pyproject.toml").touch()
    ws.run("bash", "-c", 'echo "$PWD $(cat requirements.txt | cksum)" > .venv/installed-requirements.txt')
    not_activated = {"PATH": os.defpath}

    server.fail("/datasets/", 403)
    failed = ws.run("scripts/repro", env=not_activated, code=255)
    assert len(list((ws.root / "data/receipts").iterdir())) == 5
    command = failed.err.rpartition("finishes the release\n")[2].splitlines()[0]
    assert "The release is in" in ws.run("bash", "-c", command, env=not_activated).out
    assert len(ws.manifest["domains"]) == 7
    ws("verify", "--strict", ws.wheel)


@pytest.mark.slow
def test_the_benchmark_times_every_command_but_those_that_need_the_real_data():
    table = run(sys.executable, "-m", "scripts.benchmarks.run", "--only", "questions", "--size", 100, cwd=CHECKOUT).out
    untimed = {name for name in main.commands if f"`{name}" not in table}
    assert untimed == {"completion", "pin", "rebuild", "route", "shard"}
    assert "The wheel, later calls: score" in table and "| The yardstick |" in table
