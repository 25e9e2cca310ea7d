"""A checkout of NeMo: where things are in it, what git has of it, and what its wheel and its loader can take."""

from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path, PurePosixPath

from benchpin.disk import under
from benchpin.errors import BenchpinError
from benchpin.families import Domain
from benchpin.formats.manifest import DomainRecord
from benchpin.formats.names import ATTRIBUTES, EXPORT_README, NEMO_EVALUATION, NOTICES, PROVENANCE
from benchpin.readers.text import as_readable
from benchpin.runtime.store import MANIFEST, whole_name
from benchpin.workspace.tools import git

DOMAINS = ("eva_airline", "tau2_airline", "tau2_retail", "tau2_telecom")
EVALUATION = NEMO_EVALUATION
DATA = "data"
SCENARIOS = "scenarios/data"
_END_OF_NOTICE = "limitations under the License"


class Checkout:
    """A checkout of NeMo. The names of its files are relative to its evaluation folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / EVALUATION
        for domain in DOMAINS:
            if not (self.folder / SCENARIOS / domain / "base.py").is_file():
                cause = f"this is not a checkout of NeMo: it has no {EVALUATION}/{SCENARIOS}/{domain}/base.py"
                raise BenchpinError(cause, file=root, fix="name the top folder of the checkout")

    def read(self, name: str) -> bytes | None:
        path = under(self.folder, name)
        return path.read_bytes() if path.is_file() else None

    def files_under(self, folder: str) -> dict[str, bytes]:
        """Returns the files in a folder, by their paths below it."""
        home = self.folder / folder
        paths = filter(Path.is_file, sorted(home.rglob("*")))
        return {path.relative_to(home).as_posix(): path.read_bytes() for path in paths}

    def licence_header(self, domain: str) -> list[str]:
        """Returns the notice that opens a domain's `base.py`: to its last line, or else as far as all share it."""
        comments = {name: _leading_comments(self.read(f"{SCENARIOS}/{name}/base.py")) for name in DOMAINS}
        ends = [number for number, line in enumerate(comments[domain], 1) if _END_OF_NOTICE in line]
        shared = list(takewhile(lambda lines: len(set(lines)) == 1, zip(*comments.values(), strict=False)))
        length = ends[0] if ends else len(shared)
        header = comments[domain][:length]
        while header and header[-1] == "#":
            header.pop()
        return header

    def uncommitted(self, names: Iterable[str]) -> set[str] | None:
        """Returns those whose bytes are not in the last commit, or None outside a git repository."""
        if not git(self.folder, "rev-parse", "--git-dir", ok_codes=(0, 128)):
            return None
        committed = git(self.folder, "ls-tree", "-rz", "--name-only", "HEAD", ok_codes=(0, 128))
        edited = git(self.folder, "diff", "-z", "--name-only", "--relative", "HEAD", "--", ok_codes=(0, 128))
        unchanged = set(committed.split("\0")) - set(edited.split("\0"))
        return set(names) - unchanged

    def ignored(self, names: Iterable[str]) -> list[str]:
        """Returns those that `git add` would pass over."""
        listing = "".join(f"{name}\0" for name in names).encode()
        found = git(self.folder, "check-ignore", "--stdin", "-z", stdin=listing, ok_codes=(0, 1, 128))
        return list(filter(None, found.split("\0")))


def _leading_comments(source: bytes | None) -> list[str]:
    lines = as_readable(source or b"").splitlines()
    return list(takewhile(lambda line: line.startswith("#"), lines))


_IN_NEMOS_WHEEL = (".json", ".jsonl", ".md", ".yaml")
_RULES = [
    "# `benchpin verify` checks these files byte for byte, so git must not change their line ends.",
    *(f"/{name} -text" for name in (MANIFEST, EXPORT_README, NOTICES)),
    *(f"/{folder}/** -text" for folder in (PROVENANCE, *DOMAINS)),
]


def attributes_file(present: dict[str, bytes]) -> dict[str, bytes]:
    """Returns the data folder's `.gitattributes`, if it lacks our rules. They come last, and so they win."""
    old = present.get(ATTRIBUTES, b"")
    missing = [line for line in map(str.encode, _RULES) if line not in old.splitlines()]
    return {ATTRIBUTES: b"".join(line + b"\n" for line in [*old.splitlines(), *missing])} if missing else {}


def not_in_the_wheel(names: Iterable[str]) -> list[str]:
    paths = map(PurePosixPath, names)
    return [str(path) for path in paths if path.suffix not in _IN_NEMOS_WHEEL or "/." in f"/{path}"]


def check_loadable(domain: Domain, record: DomainRecord) -> None:
    for _, output in record.outputs():
        if output.stored and whole_name(output.stored[0]) == output.path:
            raise BenchpinError(
                f"it is over the cap and in parts, which NeMo's loader cannot join, so {domain.name} is refused",
                file=output.path,
                fix="raise `max_file_bytes`, or have NeMo read the data through the eval_fixtures wheel",
            )
    for name, file in domain.files.items():
        if name.endswith(".yaml") and b"${" in file.data:
            cause = "it holds `${`, which NeMo's OmegaConf would replace"
            raise BenchpinError(cause, file=file.origin, fix="pin a commit without it, or take it out of your patch")
