"""An upstream that moves, and a workspace that follows it, both in real git."""

import json
import os
import shutil

from support.workspace import Workspace, benchpin, run

TASKS = {"a": "2", "b": "5"}
LICENSE = "MIT License\n"
MARKED = """\
from benchpin.families.generic import Generic
from benchpin.families.rules import Fault, Rule

def no_answer(domain):
    for record in domain.value("t.jsonl"):
        if record["expected"] == "?":
            yield Fault(f"{record['id']} has no answer", "t.jsonl", (), record["id"])

class Marked(Generic):
    name = "marked"
    rules = [Rule("no-answer", "error", no_answer)]
"""


def lines_of(answers):
    return "".join(json.dumps({"id": key, "input": f"Ask {key}.", "expected": answers[key]}) + "\n" for key in answers)


def unanswered(*ids):
    """The tasks, with no answer to these, which is an error to the audit of the family `marked`."""
    return lines_of(TASKS | dict.fromkeys(ids, "?"))


class Upstream:
    """A repository whose commits all have one date, unless they are given another."""

    def __init__(self, folder):
        self.folder = folder

    def git(self, *arguments, day=1):
        date = f"2026-01-{day:02}T00:00:00Z"
        env = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        return run("git", *arguments, cwd=self.folder, env=env).out.strip()

    def commit(self, files, *tags, day=1):
        """Commits these files, each a text or None to delete it, and returns the commit."""
        if not self.folder.exists():
            run("git", "init", "--quiet", "--initial-branch=main", self.folder)
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "A change", day=day)
        for tag in tags:
            self.git("tag", "--annotate", "--force", "--message", tag, tag)
        return self.git("rev-parse", "HEAD")

    def answers(self, *tags, **answers):
        return self.commit({"t.jsonl": lines_of(TASKS | answers)}, *tags)


class Quiz(Workspace):
    """A workspace with the domain and source `quiz`, pinned at the tag v1.0.0 of `up`."""

    def __init__(self, root, home):
        super().__init__(root)
        self.home = home
        self.up = Upstream(home / "up")

    @classmethod
    def start(cls, home, folder="ws"):
        ws = cls(home / folder, home)
        ws.up.commit({"t.jsonl": lines_of(TASKS), "LICENSE": LICENSE, "score.py": "right = 1\n"}, "v1.0.0")
        benchpin("init", ws.root, "--empty")
        ws.add_quiz("quiz", ws.up)
        ws.run("dvc", "remote", "add", "--default", "store", os.path.relpath(home / "store", ws.root))
        return ws

    def add_quiz(self, name, up, ref="v1.0.0"):
        self.set(f"sources.{name}", {"url": os.path.relpath(up.folder, self.root), "license": "MIT"})
        self("pin", name, ref)
        scenarios = {"file": "t.jsonl", "id": "id", "input": "input", "expected": "expected", "unused": []}
        recipe = {"family": "generic", "source": name, "files": [{"from": "t.jsonl"}], "scenarios": scenarios}
        self.set(f"domains.{name}", recipe | {"watch": ["score.py"]})

    def audit_answers(self, monkeypatch):
        """Moves the domain to a plugin's family, since no rule of the generic one blames a task that builds."""
        site = self.home / "site"
        (site / "marked-1.dist-info").mkdir(parents=True)
        (site / "marked.py").write_text(MARKED)
        (site / "marked-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: marked\nVersion: 1\n")
        (site / "marked-1.dist-info/entry_points.txt").write_text("[benchpin.families]\nmarked = marked:Marked\n")
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        self.set("domains.quiz.family", "marked")

    def copy_to(self, home):
        shutil.copytree(self.home, home, symlinks=True, dirs_exist_ok=True)
        return Quiz(home / self.root.relative_to(self.home), home)

    def build_and_commit(self, version=None):
        if version:
            self.set("version", version)
        self.repro()
        self("check", "--record")
        self.commit()

    def git(self, *arguments, code=0):
        return self.run("git", *arguments, code=code).out.strip()

    def message_of(self, version):
        return self.git("tag", "--list", "--format=%(contents)", f"eval-fixtures@v{version}")

    def lose_storage(self):
        for folder in (self.home / "store", self.root / ".dvc/cache"):
            shutil.rmtree(folder)
