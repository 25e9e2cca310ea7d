"""`benchpin init`: a new workspace from the installed package."""

import json
import re
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from benchpin import __version__
from benchpin.disk import apply_changes
from benchpin.errors import BenchpinError
from benchpin.formats.names import DEFAULT_NAME
from benchpin.params import PARAMS_FILE, parse_params
from benchpin.workspace.builder_lock import BUILDER_LOCK, pins_of, render_pins
from benchpin.workspace.graph import GRAPH, TEMPLATE, render_graph
from benchpin.workspace.sample import SAMPLE_FOLDER, sample_edits, sample_repositories
from benchpin.workspace.tools import git
from benchpin.workspace.versions.tags import folder_in_repository
from benchpin.workspace.yaml_edits import Edit, edited

WORKFLOW = ".github/workflows/fixtures.yml"
TEMPLATE_FILES = {
    PARAMS_FILE: PARAMS_FILE,
    ".gitignore": "gitignore",
    ".gitattributes": "gitattributes",
    ".dvcignore": "dvcignore",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
    WORKFLOW: "workflow.yml",
    "extensions/README.md": "extensions.md",
}


def create_workspace(root: Path, sample: bool = False, empty: bool = False, name: str = DEFAULT_NAME) -> list[str]:
    """Gives what must be done before its workflow can pass."""
    templates = TEMPLATE_FILES | ({PARAMS_FILE: "empty-params.yaml"} if empty else {})
    files = {path: (TEMPLATE / template).read_text(encoding="utf-8") for path, template in templates.items()}
    requirement = _requirement()
    files[GRAPH] = render_graph(name)
    files[BUILDER_LOCK] = render_pins(pins_of([]))
    files["requirements.txt"] = (
        f"# Where the workflow installs benchpin from. This workspace was made with {__version__}.\n"
        "# It is not on PyPI, so write `benchpin @ git+https://HOST/PATH@COMMIT`, or the path of a wheel kept here.\n"
    ) + (f"{requirement}\n" if requirement else "")
    if name != DEFAULT_NAME:
        files[PARAMS_FILE] = files[PARAMS_FILE].replace("\nversion:", f"\nname: {json.dumps(name)}\nversion:")
        parse_params(files[PARAMS_FILE].encode(), "--name")
    for path in files:
        if (root / path).exists():
            raise BenchpinError("it exists already", file=root / path, fix="name a new folder; nothing was changed")
    root.mkdir(parents=True, exist_ok=True)
    if not _is_in_repository(root):
        git(root, "init", "--quiet", "--initial-branch=main")
    folder = folder_in_repository(root)
    files[WORKFLOW] = files[WORKFLOW].replace(
        "working-directory: .", f"working-directory: {json.dumps(folder or '.')}"
    )
    if sample:
        files[PARAMS_FILE] = edited(files[PARAMS_FILE], [*_write_sample(root), *sample_edits()])
    apply_changes(root, [{path: text.encode() for path, text in files.items()}])
    steps = {
        "say in requirements.txt where a runner can install benchpin from": not requirement,
        "run `benchpin check --record`, and commit fixtures.lock": True,
        f"commit the sample's upstreams: `git add --force {SAMPLE_FOLDER}`": sample,
        f"move {WORKFLOW} to the top of the repository": bool(folder),
    }
    return [step for step, is_needed in steps.items() if is_needed]


def _is_in_repository(root: Path) -> bool:
    """A folder that the repository around it ignores is not part of it."""
    is_inside = git(root, "rev-parse", "--is-inside-work-tree", ok_codes=(0, 128)).strip() == "true"
    return is_inside and not git(root, "check-ignore", PARAMS_FILE, ok_codes=(0, 1))


def _write_sample(root: Path) -> list[Edit]:
    edits: list[Edit] = []
    for path, revisions in sample_repositories().items():
        folder = f"{SAMPLE_FOLDER}/{path}"
        commits = write_repository(root / folder, {ref: files for _, ref, files in revisions})
        for source, ref, _ in revisions:
            pin = {"url": f"https://{path}", "checkout": folder, "ref": ref, "commit": commits[ref], "license": "MIT"}
            edits += [(("sources", source, key), value) for key, value in pin.items()]
    return edits


def write_repository(folder: Path, revisions: dict[str, dict[str, bytes]]) -> dict[str, str]:
    """A bare repository with a commit and an annotated tag for each revision. The ids are the same everywhere."""

    def data(content: bytes) -> bytes:
        return b"data %d\n%s\n" % (len(content), content)

    author = b"benchpin sample <sample@sample.invalid> 1767225600 +0000\n"
    stream = b""
    for mark, (ref, files) in enumerate(revisions.items(), 1):
        stream += b"commit refs/heads/main\nmark :%d\ncommitter %s%sdeleteall\n" % (mark, author, data(ref.encode()))
        stream += b"".join(b"M 100644 inline %s\n%s" % (name.encode(), data(files[name])) for name in files)
        stream += b"tag %s\nfrom :%d\ntagger %s%s" % (ref.encode(), mark, author, data(ref.encode()))
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet", "--bare", "--template=", "--initial-branch=main", "--object-format=sha1")
    git(folder, "--git-dir=.", "fast-import", "--quiet", "--force", stdin=stream)
    commits = git(folder, "--git-dir=.", "rev-parse", *(f"refs/tags/{ref}^{{commit}}" for ref in revisions))
    return dict(zip(revisions, commits.split(), strict=True))


def _requirement() -> str | None:
    """Where this benchpin was installed from, if another machine can reach that."""
    try:
        origin = json.loads(distribution("benchpin").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return None
    if not origin.get("url", "").startswith(("https://", "http://", "ssh://")):
        return None
    url = re.sub(r"(https?://)[^/]*@", r"\1", origin["url"])
    vcs = origin.get("vcs_info")
    return f"benchpin @ {vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else f"benchpin @ {url}"
