"""Workspaces of one task that are built once and copied for each test, and the ways in which they go out of date."""

import json
import shutil
import sys
from functools import cache

import yaml
from benchpin.build.code_files import builder_files
from benchpin.disk import write_folder

from support.workspace import OwnBenchmark, Workspace

TASKS = {"t.json": [{"id": "a", "q": "Why?"}]}
RECIPE = {"family": "generic", "source": "up", "files": [{"from": "t.json"}]}
OUTSIDE_PIN = "import tiny_phrases"
OWN_STEP = "def greet(file, context):\n    return [{'id': 'a', 'q': 'Hello.'}]\n"
OTHER_BENCHPIN = f"benchpin 9.9.9 {'0' * 64}"


def build(ws):
    """Runs the stages that write `data/fixtures`, and keeps a copy of that beside the workspace, as `old`."""
    for stage in ("fingerprint", "pull", "build", "audit", "scaffold", "document"):
        ws(stage)
    shutil.copytree(ws.fixtures, ws.root.parent / "old", dirs_exist_ok=True)
    return ws


def plain(home):
    return build(OwnBenchmark(home, TASKS, file="t.json", input="q"))


def with_code(home):
    """Its step is in `extensions/`, and imports a module from outside the workspace."""
    (home / "library/tiny_phrases.py").write_text("GREETING = 'Hello.'\n")
    ws = OwnBenchmark(home, TASKS, [{"from": "t.json", "steps": ["mine:greet"]}], file="t.json", input="q")
    ws.extension("mine.py", "import tiny_phrases\n" + OWN_STEP.replace("'Hello.'", "tiny_phrases.GREETING"))
    return build(ws)


def copy_of(make, tmp_path, monkeypatch):
    """Returns a copy of the workspace that `make` builds, with the folders beside it."""
    template = tmp_path.parent / f"tiny-{make.__name__}"
    (template / "library").mkdir(parents=True, exist_ok=True)
    with monkeypatch.context() as patch:
        _import_from(template / "library", patch)
        _once(make, template)
    shutil.copytree(template, tmp_path, dirs_exist_ok=True, symlinks=True)
    _import_from(tmp_path / "library", monkeypatch)
    return Workspace(tmp_path / "ws")


@cache
def _once(make, home):
    make(home)


def _import_from(library, monkeypatch):
    monkeypatch.syspath_prepend(library)
    sys.modules.pop("tiny_phrases", None)


def pins(ws):
    return yaml.safe_load((ws.root / "builder.lock").read_bytes())["code"]


# Each function below returns a change to a workspace.


def nothing():
    return lambda ws: None


def setting(path, value):
    return lambda ws: ws.set(path, value)


def appending(name, text="# A comment.\n"):
    return lambda ws: (ws.root / name).write_text((ws.root / name).read_text() + text)


def writing(name, text):
    return lambda ws: (ws.root / name).write_text(text)


def replacing(name, old, new):
    def change(ws):
        text = (ws.root / name).read_text()
        assert old in text
        (ws.root / name).write_text(text.replace(old, new))

    return change


def deleting(name):
    return lambda ws: (ws.root / name).unlink()


def running(*commands):
    return lambda ws: [ws(command) for command in commands]


def pinning(name, pin):
    """Sets a pin in `builder.lock`, or with None takes it out."""

    def change(ws):
        code = {key: value for key, value in (pins(ws) | {name: pin}).items() if value}
        (ws.root / "builder.lock").write_text(json.dumps({"format_version": 1, "code": code}))

    return change


def in_turn(*changes):
    return lambda ws: [change(ws) for change in changes]


def pinning_a_folder():
    """Copies benchpin's code to `code/` and pins that folder, as in benchpin's own checkout."""

    def change(ws):
        write_folder(ws.root / "code", builder_files())
        pinning("benchpin", "folder code")(ws)

    return change
