"""The git tags of a workspace's releases."""

import re
import shlex
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from benchpin.errors import Mismatch, some
from benchpin.params import PARAMS_FILE
from benchpin.workspace.tools import git

MANIFEST = "manifest-sha256"
CONTENT = "content-sha256"
_NOT_IN_A_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|^[.-]|(?<=[./])\.|\.(?=lock/)|(?<=@)\{")


class Tag(NamedTuple):
    name: str
    digest: str | None
    """The digest of the manifest that was released under it."""
    content: str | None = None
    """The digest of what `diff` judges that release by. A later benchpin may build the same again."""
    day: str = ""
    withdrawn: str | None = None
    """The reason, if it was."""


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def folder_in_repository(root: Path) -> str:
    """Returns the workspace's path in its repository, which is empty at the top, or outside any."""
    return git(root, "rev-parse", "--show-prefix", ok_codes=(0, 128)).removesuffix("\n").removesuffix("/")


def tag_name(root: Path, artifact: str, version: str) -> str:
    """DVC finds the artifacts of a subfolder under tags that begin with its path."""
    folder = folder_in_refs(root)
    return f"{folder}={artifact}@v{version}" if folder else f"{artifact}@v{version}"


def folder_in_refs(root: Path) -> str:
    """Returns the workspace's path in its repository, percent-encoded where git allows no tag or branch to hold it."""
    return _NOT_IN_A_REF.sub(lambda found: f"%{ord(found[0]):02X}", folder_in_repository(root))


def released(root: Path, artifact: str) -> dict[str, Tag]:
    """Returns the tag of each released version of an artifact, withdrawn or not."""
    if shutil.which("git") is None:
        return {}
    folder = folder_in_refs(root)
    pattern = (
        rf"((?P<folder>[^ ]+)=)?{re.escape(artifact)}(?P<part>-wheel|-sources)?"
        r"@v(?P<version>\d+\.\d+\.\d+)(?P<withdrawal>!(#\d+)?)?"
    )
    fields = ("refname:strip=2", "objecttype", "creatordate:short", "contents", "contents:signature")
    form = "".join(f"%({field})%00" for field in fields)
    tags: dict[str, Tag] = {}
    reasons: dict[str, str] = {}
    for entry in git(root, "for-each-ref", f"--format={form}%00", "refs/tags", ok_codes=(0, 128)).split("\0\0\n")[:-1]:
        name, kind, day, contents, signature = entry.split("\0")
        found = re.fullmatch(pattern, name)
        if not (found and _is_of_this_folder(root, folder, name, found["folder"] or "")):
            continue
        message = contents.removesuffix(signature) if kind == "tag" else ""
        if found["withdrawal"]:
            reasons.setdefault(found["version"], " ".join(message.split()) or "no reason was given")
        elif not found["part"]:
            tags[found["version"]] = Tag(name, _digest_in(message, MANIFEST), _digest_in(message, CONTENT), day)
    return {version: tag._replace(withdrawn=reasons.get(version)) for version, tag in tags.items()}


def standing(released: Mapping[str, Tag]) -> list[str]:
    """Returns the versions that are not withdrawn, from the lowest up."""
    return sorted((version for version, tag in released.items() if not tag.withdrawn), key=numbers)


def _digest_in(message: str, key: str) -> str | None:
    found = re.search(rf"(?m)^{key}: ([0-9a-f]{{64}})", message)
    return found[1] if found else None


def create(root: Path, name: str, commit: str, message: str) -> None:
    git(root, "tag", "--annotate", "--cleanup=whitespace", "--file=-", name, commit, stdin=message.encode())


def push_command(root: Path, refs: Iterable[str]) -> str:
    """With --follow-tags, git would pass over a tag that someone else has pushed meanwhile."""
    return shlex.join(["git", "push", "--atomic", shared_remote(root) or "origin", *refs])


def artifacts_of(name: str) -> list[str]:
    return [name, f"{name}-wheel", f"{name}-sources"]


def shared_remote(root: Path) -> str | None:
    """Returns the git remote that releases are shared through: `origin`, or else the only one."""
    remotes = git(root, "remote").split()
    if "origin" in remotes:
        return "origin"
    return remotes[0] if len(remotes) == 1 else None


def check_all_are_fetched(root: Path, artifacts: Iterable[str]) -> None:
    """A tag that only the remote has may take this version's number, or change which release is the last."""
    remote = shared_remote(root)
    if remote is None:
        return
    prefixes = tuple(f"refs/tags/{tag_name(root, artifact, '')}" for artifact in artifacts)
    here = git(root, "for-each-ref", "--format=%(objectname)%09%(refname)", "refs/tags").splitlines()
    lacking = set(git(root, "ls-remote", "--tags", "--refs", remote).splitlines()) - set(here)
    names = sorted(line.partition("\t")[2] for line in lacking)
    if releases := [name.removeprefix("refs/tags/") for name in names if name.startswith(prefixes)]:
        raise Mismatch(
            f"{remote} has {some(releases, 3)} already, and this clone lacks that tag or has another by its name",
            fix=f"run `git fetch --tags --force {remote}`, and merge what was released",
        )


def _is_of_this_folder(root: Path, folder: str, tag: str, folder_in_tag: str) -> bool:
    if folder_in_tag or not folder:
        return folder_in_tag == folder
    # benchpin 0.1 left a subfolder's path out of its tags.
    is_workspace_here = bool(git(root, "ls-tree", tag, PARAMS_FILE))
    return is_workspace_here and not git(root, "ls-tree", "--full-tree", tag, PARAMS_FILE)
