"""Writes the sample's upstreams as git repositories."""

from pathlib import Path

from benchpin.workspace.sample import SAMPLE_FOLDER, sample_repositories
from benchpin.workspace.tools import git
from benchpin.workspace.yaml_edits import Edit

_AUTHOR = b"benchpin sample <sample@sample.invalid> 1767225600 +0000"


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
