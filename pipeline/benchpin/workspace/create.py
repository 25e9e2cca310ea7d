"""Implements `benchpin init`, which makes a new workspace, with its GitHub workflows, from the installed package."""

import json
import re
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from benchpin import __version__
from benchpin.disk.transaction import apply_changes
from benchpin.errors import BenchpinError
from benchpin.families.eva import sample as eva
from benchpin.families.tau2 import sample as tau2
from benchpin.formats.names import DEFAULT_NAME
from benchpin.params import PARAMS_FILE, parse_params
from benchpin.params.loading import Edit
from benchpin.workspace.builder_lock import BUILDER_LOCK, pins_of, render_pins
from benchpin.workspace.graph import GRAPH, TEMPLATE, render_graph
from benchpin.workspace.tools import git
from benchpin.workspace.versions.tags import folder_in_repository
from benchpin.workspace.yaml_edits import edited

TEMPLATE_FILES = {
    PARAMS_FILE: PARAMS_FILE,
    ".gitignore": "gitignore",
    ".gitattributes": "gitattributes",
    ".dvcignore": "dvcignore",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
    "extensions/README.md": "extensions.md",
    "patches/README.md": "patches.md",
}


def create_workspace(root: Path, *, sample: bool = False, empty: bool = False, name: str = DEFAULT_NAME) -> list[str]:
    """Writes a workspace, and returns what the user must do before its workflows can pass."""
    requirement = _requirement()
    files = _first_files(name, requirement, empty=empty)
    for path in (*files, *WORKFLOW_TEMPLATES):
        if (root / path).exists():
            raise BenchpinError("it exists already", file=root / path, fix="name a new folder; nothing was changed")
    root.mkdir(parents=True, exist_ok=True)
    if not _is_in_repository(root):
        git(root, "init", "--quiet", "--initial-branch=main")
    files |= {path: render_workflow(path, root) for path in WORKFLOW_TEMPLATES}
    if sample:
        files[PARAMS_FILE] = edited(files[PARAMS_FILE], [*write_sample(root), *sample_edits()])
    apply_changes(root, [{path: text.encode() for path, text in files.items()}])
    steps = {
        "say in requirements.txt where a runner can install benchpin from": not requirement,
        "run `benchpin check --record`, and commit fixtures.lock": True,
        f"commit the sample's upstreams: `git add --force {SAMPLE_FOLDER}`": sample,
        f"move {' and '.join(WORKFLOW_TEMPLATES)} to the top of the repository": bool(folder_in_repository(root)),
        "allow Actions to open pull requests, in the repository's settings": True,
    }
    return [step for step, is_needed in steps.items() if is_needed]


def _first_files(name: str, requirement: str | None, *, empty: bool) -> dict[str, str]:
    templates = dict(TEMPLATE_FILES)
    if empty:
        templates[PARAMS_FILE] = "empty-params.yaml"
    files = {path: (TEMPLATE / template).read_text(encoding="utf-8") for path, template in templates.items()}
    files[GRAPH] = render_graph(name)
    files[BUILDER_LOCK] = render_pins(pins_of([]))
    files["requirements.txt"] = (
        f"# Where the workflow installs benchpin from. This workspace was made with {__version__}.\n"
        "# It is not on PyPI, so write `benchpin @ git+https://HOST/PATH@COMMIT`, or the path of a wheel kept here.\n"
    )
    if requirement:
        files["requirements.txt"] += f"{requirement}\n"
    if name != DEFAULT_NAME:
        files[PARAMS_FILE] = files[PARAMS_FILE].replace("\nversion:", f"\nname: {json.dumps(name)}\nversion:")
        parse_params(files[PARAMS_FILE].encode(), "--name")  # It refuses a bad name.
    return files


def _is_in_repository(root: Path) -> bool:
    """Returns whether the folder is part of a git repository. One that the repository ignores is not."""
    is_inside = git(root, "rev-parse", "--is-inside-work-tree", ok_codes=(0, 128)).strip() == "true"
    return is_inside and not git(root, "check-ignore", PARAMS_FILE, ok_codes=(0, 1))


def _requirement() -> str | None:
    """Returns a requirement for where this benchpin was installed from, if another machine can reach that."""
    try:
        origin = json.loads(distribution("benchpin").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return None
    if not origin.get("url", "").startswith(("https://", "http://", "ssh://")):
        return None
    url = re.sub(r"(https?://)[^/]*@", r"\1", origin["url"])
    vcs = origin.get("vcs_info")
    return f"benchpin @ {vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else f"benchpin @ {url}"


CHECK_WORKFLOW = ".github/workflows/fixtures.yml"
BUMP_WORKFLOW = ".github/workflows/bump.yml"
WORKFLOW_TEMPLATES = {CHECK_WORKFLOW: "workflow.yml", BUMP_WORKFLOW: "bump-workflow.yml"}


def render_workflow(name: str, root: Path) -> str:
    text = (TEMPLATE / WORKFLOW_TEMPLATES[name]).read_text(encoding="utf-8")
    folder = json.dumps(folder_in_repository(root) or ".")
    return text.replace("working-directory: .", f"working-directory: {folder}")


def never_had_bump_workflow(root: Path) -> bool:
    """One that was moved, renamed or deleted on purpose is not offered again."""
    if (root / BUMP_WORKFLOW).exists():
        return False
    places = [".github/workflows", ":(top).github/workflows"]
    return not git(root, "log", "-1", "--format=%H", "-Sbenchpin propose", "--", *places, ok_codes=(0, 128))


SAMPLE_FOLDER = "sample-upstream"
_LICENSE = {"LICENSE": b"MIT License\n\nThis sample data is part of benchpin, and is under benchpin's licence.\n"}
_AUTHOR = b"benchpin sample <sample@sample.invalid> 1767225600 +0000"

Revision = tuple[str, str, dict[str, bytes]]
"""The source that pins it, its tag, and its files."""


def sample_repositories() -> dict[str, list[Revision]]:
    """Returns the revisions of each repository by `<host>/<path>`, so that the folder of them is also a mirror."""
    return {
        "sample.invalid/tau2": [("tau2", "v1", tau2.files() | _LICENSE)],
        "sample.invalid/eva": [
            ("eva", "v1", eva.git_files(["airline"]) | _LICENSE),
            ("eva_2", "v2", eva.git_files(["airline", "itsm", "medical_hr"]) | _LICENSE),
            ("eva_multilingual", "v3", eva.multilingual_files() | _LICENSE),
        ],
        "sample.invalid/datasets/sample/eva-bench": [("eva_bench", "v1", eva.hub_files())],
    }


def sample_edits() -> list[Edit]:
    """Returns the other changes to the default `params.yaml`, each a path and a value. The recipes stay the same."""
    fault = {"rule": "action-unknown-id", "scenario": "2", "value": "7000000009"}
    return [
        (("version",), "1.0.0"),
        (("max_file_bytes",), 100_000),
        (("domains", "eva_airline", "hand_authored"), ["1.1.2"]),
        (("domains", "eva_airline", "aliases"), {"voluntary_date_change": "1.1.2"}),
        (("accepted",), {"tau2_retail": [fault | {"reason": "The sample's one planted fault."}]}),
    ]


def write_sample(root: Path) -> list[Edit]:
    """Writes the repositories into a workspace, and returns the edits to `params.yaml` that pin them."""
    edits: list[Edit] = []
    for path, revisions in sample_repositories().items():
        folder = f"{SAMPLE_FOLDER}/{path}"
        commits = write_repository(root / folder, {ref: files for _, ref, files in revisions})
        for source, ref, _ in revisions:
            pin = {"url": f"https://{path}", "checkout": folder, "ref": ref, "commit": commits[ref], "license": "MIT"}
            edits += [(("sources", source, key), value) for key, value in pin.items()]
    return edits


def write_repository(folder: Path, revisions: dict[str, dict[str, bytes]]) -> dict[str, str]:
    """Writes a bare repository with a tagged commit for each revision. Returns their ids, which never vary."""
    commands = []
    for mark, (ref, files) in enumerate(revisions.items(), 1):
        message = _data(ref.encode())
        commands.append(b"commit refs/heads/main\nmark :%d\ncommitter %s\n%sdeleteall\n" % (mark, _AUTHOR, message))
        commands += [b"M 100644 inline %s\n%s" % (name.encode(), _data(content)) for name, content in files.items()]
        commands.append(b"tag %s\nfrom :%d\ntagger %s\n%s" % (ref.encode(), mark, _AUTHOR, message))
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet", "--bare", "--template=", "--initial-branch=main", "--object-format=sha1")
    git(folder, "--git-dir=.", "fast-import", "--quiet", "--force", stdin=b"".join(commands))
    commits = git(folder, "--git-dir=.", "rev-parse", *(f"refs/tags/{ref}^{{commit}}" for ref in revisions))
    return dict(zip(revisions, commits.split(), strict=True))


def _data(content: bytes) -> bytes:
    """Returns the `data` command of `git fast-import`."""
    return b"data %d\n%s\n" % (len(content), content)
