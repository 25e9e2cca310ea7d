"""Drives a workspace through the real command line."""

import contextlib
import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import yaml
from benchpin.cli import main
from benchpin.readers.json_format import write_json
from benchpin.runtime.store import Store
from benchpin.workspace.create import sample_repositories, write_repository
from benchpin.workspace.yaml_edits import edit_params
from click.testing import CliRunner

CHECKOUT = Path(__file__).parent.parent.parent
STAGES = ("pull", "build", "audit", "scaffold", "document", "report", "publish")
TAU2 = "data/tau2/domains"


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def benchpin(*arguments, cwd=".", code=0):
    with contextlib.chdir(cwd):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert code in (None, result.exit_code), result.output
    return Outcome(result.exit_code, result.stdout, result.stderr)


def run(*command, cwd=None, code=0, env=None, **options):
    env = {name: str(value) for name, value in {**os.environ, **(env or {})}.items()}
    done = subprocess.run([str(word) for word in command], cwd=cwd, env=env, capture_output=True, text=True, **options)
    assert code in (None, done.returncode), done.stdout + done.stderr
    return Outcome(done.returncode, done.stdout, done.stderr)


def assert_error(outcome, *words):
    """A few lines with a cause and a fix, which hold all these words."""
    message = outcome.err[outcome.err.index("error: ") :]
    assert "\nfix: " in message and "Traceback" not in outcome.err and len(message.splitlines()) <= 4, outcome.err
    assert [word for word in words if word not in message] == [], message


def is_formatted(*paths, **options):
    return not run("ruff", "format", "--isolated", "--no-cache", "--line-length=119", "--diff", *paths, **options).out


def stages_run(log):
    """Those that DVC ran, but for the one that only decides which the others are."""
    stages = (line.split("'")[1] for line in log.splitlines() if line.startswith("Running stage"))
    return [stage for stage in stages if stage != "fingerprint"]


def snapshot(folder):
    paths = sorted(Path(folder).rglob("*"))
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and not path.is_relative_to(Path(folder, ".git"))
    }


def pulled(workspace, domain):
    files = snapshot(workspace.root / "data/upstream" / domain)
    return {name: data for name, data in files.items() if name != ".pulled.json"}


def edit_json(path, change):
    """Changes a JSON or JSON Lines file in place, through a function that mutates its value."""
    path.write_bytes(changed(path.name, path.read_bytes(), change))


def changed(name, data, change):
    lines = name.endswith(".jsonl")
    value = [json.loads(line) for line in data.splitlines()] if lines else json.loads(data)
    change(value)
    return "".join(json.dumps(record) + "\n" for record in value).encode() if lines else write_json(value)


def upstream_files(source):
    return next(
        files for revisions in sample_repositories().values() for name, _, files in revisions if name == source
    )


class Workspace:
    def __init__(self, root):
        self.root = Path(root)
        self.fixtures, self.dist = self.root / "data/fixtures", self.root / "data/dist"

    @classmethod
    def create(cls, root, *options):
        benchpin("init", root, *options)
        return cls(root)

    def __call__(self, *arguments, code=0):
        return benchpin(*arguments, cwd=self.root, code=code)

    def run(self, *command, **options):
        return run(*command, cwd=self.root, **options)

    def make(self, *domains):
        """Every stage, without DVC. With domains, only those are pulled and built again."""
        for stage in STAGES:
            self(stage, *(domains if stage in ("pull", "build") else ()))

    def repro(self, code=0):
        out = self.run("dvc", "repro", code=code).out
        return stages_run(out)

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--message", "A step")

    @property
    def params(self):
        return yaml.load((self.root / "params.yaml").read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))

    @property
    def manifest(self):
        return Store(self.fixtures).manifest

    @property
    def tarball(self):
        return self.dist / f"eval-fixtures-{self.params['version']}.tar.gz"

    @property
    def sources(self):
        return self.dist / f"eval-fixtures-{self.params['version']}.sources.zip"

    @property
    def wheel(self):
        return self.dist / f"eval_fixtures-{self.params['version']}-py3-none-any.whl"

    def set(self, path, value):
        self.set_all({path: value})

    def set_all(self, values):
        edit_params(self.root, [(tuple(path.split(".")), value) for path, value in values.items()])

    def retype(self, old, new):
        text = (self.root / "params.yaml").read_text()
        assert old in text
        (self.root / "params.yaml").write_text(text.replace(old, new, 1))

    def keep_only(self, *domains):
        self.set_all({f"domains.{domain}": None for domain in self.params["domains"] if domain not in domains})

    def upstream(self, source, changes):
        """Pins a new commit of a source. A change is bytes, None to delete, or a function that mutates the JSON."""
        files = upstream_files(source)
        for path, change in changes.items():
            files[path] = changed(path, files[path], change) if callable(change) else change
        pin = self.params["sources"][source]
        folder = self.root / (pin.get("checkout") or f"sample-upstream/sample.invalid/{pin['url'].split('/', 3)[3]}")
        write_repository(folder, {"next": {path: data for path, data in files.items() if data is not None}})
        self("pin", source, "next")
        return folder


class OwnBenchmark(Workspace):
    def __init__(self, home, upstream, mappings=None, **scenarios):
        super().__init__(home / "ws")
        benchpin("init", self.root, "--empty")
        self.upstream_folder = home / "up"
        self.set("sources.up", {"url": os.path.relpath(self.upstream_folder, self.root), "license": "MIT"})
        self.move(upstream)
        mappings = mappings or [{"from": name} for name in upstream]
        self.set("domains.d", {"family": "generic", "source": "up", "files": mappings, "scenarios": scenarios})

    def move(self, upstream):
        """Pins a commit with these files. Each is bytes, or a value to write as JSON."""
        files = {name: data if isinstance(data, bytes) else write_json(data) for name, data in upstream.items()}
        self("pin", "up", write_repository(self.upstream_folder, {"next": files})["next"])

    def extension(self, name, text):
        (self.root / "extensions" / name).write_text(text)


def mirror_has(url, branch):
    """Asks git, so that no failure of benchpin's passes for a missing branch."""
    repository = f"{os.environ['BENCHPIN_MIRROR']}/{url.removeprefix('https://')}"
    return bool(run("git", "ls-remote", repository, f"refs/heads/{branch}").out)


def real_workspace(root):
    """Where the mirror has a `stand-in` branch for a source, that is pinned."""
    workspace = Workspace.create(root)
    for source in ("tau2", "eva_bench"):
        if mirror_has(workspace.params["sources"][source]["url"], "stand-in"):
            workspace("pin", source, "stand-in")
    return workspace
