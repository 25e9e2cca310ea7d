"""Makes sure that an export's files reach NeMo's users whole: through git, its wheel and its loader."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from benchpin.errors import BenchpinError
from benchpin.exports.nemo.checkout import DOMAINS
from benchpin.families import Domain
from benchpin.formats import v1
from benchpin.formats.names import ATTRIBUTES, MANIFEST, NOTICES, PROVENANCE
from benchpin.formats.v2.documents import EXPORT_README
from benchpin.runtime.store import whole_name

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


def check_loadable(domain: Domain, record: v1.DomainRecord) -> None:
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
