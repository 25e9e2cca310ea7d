"""`benchpin init`: a new workspace from the installed package."""

import json
import re
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from benchpin import __version__
from benchpin.disk import apply_changes
from benchpin.editing.params_text import Edit, edited
from benchpin.errors import BenchpinError
from benchpin.params import PARAMS_FILE
from benchpin.sample import SAMPLE_FOLDER, sample_edits, sample_repositories
from benchpin.workspace.tools import git

TEMPLATE = Path(__file__).parent / "template"
TEMPLATE_FILES = {
    PARAMS_FILE: PARAMS_FILE,
    "dvc.yaml": "dvc.yaml",
    ".gitignore": "gitignore",
    ".gitattributes": "gitattributes",
    ".dvcignore": "dvcignore",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
    ".github/workflows/fixtures.yml": "workflow.yml",
    "extensions/README.md": "extensions.md",
}


def create_workspace(root: Path, sample: bool) -> None:
    files = {name: (TEMPLATE / template).read_text(encoding="utf-8") for name, template in TEMPLATE_FILES.items()}
    files["requirements.txt"] = (
        "# The benchpin that builds this workspace. DVC reruns every stage when this file changes,\n"
        f"# so change it whenever you upgrade. Made with benchpin {__version__}.\n{_requirement()}\n"
    )
    for name in files:
        if (root / name).exists():
            raise BenchpinError("it exists already", file=root / name, fix="name a new folder; nothing was changed")
    root.mkdir(parents=True, exist_ok=True)
    git(root, "init", "--quiet")
    if sample:
        files[PARAMS_FILE] = edited(files[PARAMS_FILE], [*_write_sample(root), *sample_edits()])
    apply_changes(root, [{name: text.encode() for name, text in files.items()}])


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


def _requirement() -> str:
    """Where this benchpin was installed from. Its bare name might be someone else's package."""
    try:
        origin = json.loads(distribution("benchpin").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        origin = {}
    if "url" not in origin:
        return f"benchpin=={__version__}"
    url = re.sub(r"(https?://)[^/]*@", r"\1", origin["url"])
    vcs = origin.get("vcs_info")
    return f"benchpin @ {vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else f"benchpin @ {url}"
