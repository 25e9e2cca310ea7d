"""Releases of a few small files, which are quick to build and to verify. Each is built once, and only read."""

from functools import wraps

from benchpin.readers.json_format import write_json
from benchpin.readers.marks import mark_of
from benchpin.workspace.create import write_repository

from support.workspace import OwnBenchmark, run

CAP = 60_000
BOM = b"\xef\xbb\xbf"
QUESTIONS = b"id,q,a\n1,Capital of France?,Paris\n"
OPTIONS = {"file": "t.jsonl", "input": "q", "expected": "a"}
CONVERTED = {"from": "t.csv", "steps": ["csv"]}
CARD = b"---\nconfigs:\n- config_name: all\n  data_files:\n  - split: test\n    path: rows/*.json\n---\n"

UPSTREAM = {
    "LICENSE": b"MIT License\n",
    "t.csv": QUESTIONS,
    "policy.md": b"Refund nothing.\n",
    "other.md": b"Refund everything.\n",
    "run.sh": b"exit 0\n",
    "score.py": b"SCORE = 1\n",
    "long.txt": b"x" * (CAP + 1),
    "notes.json": b'{"note": "quiet"}\n',
    "docs/.hidden.md": b"Hidden.\n",
    "docs/a.md": b"A.\n",
    "docs/b.md": b"B.\n",
    "docs/.draft": b"Left out.\n",
    "lists/1.json": b"[1]\n",
    "lists/2.json": b"[2]\n",
    "lines.jsonl": b"1\n2\n",
    "padded.txt": b"Padded.  \n",
    "marked/read.md": BOM + b"Saved again without its mark.\n",
    "marked/unread.md": BOM + b"Copied with its mark.\n",
    "unused/a.txt": b"No proof holds this folder.\n",
}
MAPPINGS = [
    CONVERTED,
    {"from": "policy.md", "steps": ["copy"]},
    {"from": "run.sh"},
    {"from": "long.txt"},
    {"from": "notes.json", "schema": "extensions/notes.json"},
    {"from": "docs/*", "to": "docs/"},
    {"from": "lists/*.json", "to": "list.json", "steps": ["collect"]},
    {"from": "lines.jsonl"},
    {"from": "marked/*"},
    {"from": "padded.txt", "to": "trimmed/", "with": {"terms": "docs/*.md"}, "steps": ["trim", "trim"]},
]
LEFT_OUT = [
    {"file": "docs/*draft", "reason": "A draft."},
    {"file": "lines.jsonl", "line": 2, "holds": mark_of("2"), "reason": "A slip."},
]

EXTENSION = """\
import os


def loud(file, context):
    if "MARK_OF_A_RUN" in os.environ:
        open(os.environ["MARK_OF_A_RUN"], "w").close()
    if "EXTENSION_FAILS" in os.environ:
        raise OSError("a library is missing")
    return {"note": file.value["note"].upper()}
"""


def _once(build):
    """Shares one build among the test modules, each of which would otherwise run its own copy of a fixture."""
    built = []

    @wraps(build)
    def shared(tmp_path_factory):
        if not built:
            built.append(build(tmp_path_factory))
        return built[0]

    return shared


@_once
def plain(tmp_path_factory):
    """One domain with a file of each kind: copied, executable, in parts, from a glob, converted and watched."""
    workspace = OwnBenchmark(tmp_path_factory.mktemp("plain"), UPSTREAM, MAPPINGS, policy="read.md", **OPTIONS)
    workspace("pin", "up", _made_executable(workspace.upstream_folder, "run.sh"))
    workspace.extension("notes.json", '{"required": ["note"]}')
    workspace.set("max_file_bytes", CAP)
    workspace.set("domains.d.watch", ["score.py"])
    workspace.set("domains.d.leave_out", LEFT_OUT)
    workspace.make()
    return workspace


@_once
def with_hubs(tmp_path_factory):
    """`d` is from git, `carded` from a hub that gave git objects, and `listed` in part from one that gave none."""
    home = tmp_path_factory.mktemp("hubs")
    workspace = OwnBenchmark(home, {"t.csv": QUESTIONS, "policy.md": b"Be kind.\n"}, [CONVERTED], **OPTIONS)
    for name, proof in (("carded", "git"), ("listed", "listing")):
        rows = {f"rows/{key}.json": write_json([{"id": key, "q": name}]) for key in "ab"}
        files = {"README.md": CARD, "LICENSE": b"MIT License\n", "notes/.note": name.encode(), **rows}
        commit = write_repository(home / "datasets/us" / name, {"next": files})["next"]
        source = {"type": "hub", "url": f"../datasets/us/{name}", "commit": commit, "license": "MIT", "proof": proof}
        mappings = [{"config": "all", "to": "rows/"}, {"from": "notes/*"}, {"from": "policy.md", "source": "up"}]
        scenarios = {"file": "rows/a.json", "input": "q"}
        workspace.set(f"sources.{name}", source)
        workspace.set(
            f"domains.{name}", {"family": "generic", "source": name, "files": mappings, "scenarios": scenarios}
        )
    workspace.make()
    return workspace


@_once
def with_an_extension(tmp_path_factory):
    """`d` has a step from `extensions/`, and `e` has none."""
    upstream = {"t.csv": QUESTIONS, "notes.json": {"note": "quiet"}, "notes-draft.json": {}}
    mappings = [CONVERTED, {"from": "notes*.json", "steps": ["mine:loud"], "schema": "extensions/notes.json"}]
    workspace = OwnBenchmark(tmp_path_factory.mktemp("extended"), upstream, mappings, **OPTIONS)
    workspace.extension("mine.py", EXTENSION)
    workspace.extension("notes.json", '{"required": ["note"]}')
    workspace.set("domains.d.leave_out", [{"file": "notes-draft.json", "reason": "A draft."}])
    workspace.set("domains.e", {"family": "generic", "source": "up", "files": [CONVERTED], "scenarios": OPTIONS})
    workspace.make()
    return workspace


def _made_executable(repository, name):
    """Returns a new commit, in which the file is executable."""
    commands = (
        "commit refs/heads/main\ncommitter us <us@sample.invalid> 0 +0000\ndata 0\nfrom refs/heads/main^0\n"
        f"M 100755 inline {name}\ndata {len(UPSTREAM[name])}\n{UPSTREAM[name].decode()}\n"
    )
    run("git", "--git-dir", repository, "fast-import", "--quiet", input=commands)
    return "main"
