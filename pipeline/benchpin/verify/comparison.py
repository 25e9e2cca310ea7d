"""Compares a release with a rebuild, and says what each difference means."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from benchpin.errors import counted, some
from benchpin.formats import v1, v2, wheel_members
from benchpin.formats.names import license_file
from benchpin.release.model import Release
from benchpin.release.scaffolds.package import SCENARIOS
from benchpin.runtime.integrity import differences
from benchpin.runtime.store import MANIFEST, is_junk_file
from benchpin.verify.builtin_steps import made_by_builtin_steps
from benchpin.verify.contents import own_files
from benchpin.verify.first_difference import first_difference
from benchpin.verify.rebuild import Rebuilt
from benchpin.verify.verdict import Problem


@dataclass
class Judgement:
    proven: set[str] = field(default_factory=set)
    differing: list[str] = field(default_factory=list)
    """Files that came out differently, where other code can be the cause."""
    problems: list[Problem] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    """Why the rebuild did not settle everything."""

    caveats: list[str] = field(default_factory=list)
    """Why the manifest is unproven, even if every byte came out the same."""
    notes: list[str] = field(default_factory=list)
    disagrees: bool = False
    """Whether the code here gave another result, as opposed to none."""

    @property
    def is_settled(self) -> bool:
        return not (self.problems or self.limits)


def judge(release: Release, rebuilt: Rebuilt, *, by_its_builder: bool) -> Judgement:
    manifest = release.manifest()
    found = Judgement(limits=list(dict.fromkeys(rebuilt.gaps)))
    from_upstream = {*rebuilt.by_shipped_steps, *made_by_builtin_steps(manifest.domains.values())}
    ours, theirs = _members(release, rebuilt)
    found.proven = {name for name, data in ours.items() if theirs.get(name) == data}
    lacking: list[str] = []
    for name, difference in differences(ours, theirs):
        if name not in from_upstream:
            if (rebuilt.gaps and difference == "extra") or _is_metadata(name):
                continue  # It was not built again, or it follows from the other files.
            if not by_its_builder or (rebuilt.other_code and _rests_on_other_code(name, release)):
                (found.differing if name in theirs else lacking).append(name)
                continue
        found.problems.append((name, _described(difference, ours.get(name, b""), theirs.get(name, b""))))
    if rebuilt.other_code:
        found.proven.discard(MANIFEST)
        found.caveats.append(f"{some(rebuilt.other_code)} here is not the code that it names; install that code")
    if rebuilt.unlisted_errors and by_its_builder and not rebuilt.other_code:
        found.problems += [
            (MANIFEST, f"it ships an error that it does not list: {each}") for each in rebuilt.unlisted_errors
        ]
    elif rebuilt.unlisted_errors:
        found.proven.discard(MANIFEST)
        found.limits.append(
            f"the audit here finds {counted(len(rebuilt.unlisted_errors), 'error')} that it does not list"
        )
    if found.differing:
        found.limits.append(f"the code here writes {some(found.differing, 3)} differently")
    elif lacking:
        found.limits.append(f"the code here also writes {some(lacking, 3)}")
    found.disagrees = bool(
        found.problems or found.differing or lacking or rebuilt.unlisted_errors or rebuilt.has_failed
    )
    return found


def from_listings(release: Release) -> Iterator[str]:
    """The files that rest on a hub's listing, which even a rebuild leaves unproven."""
    manifest = release.manifest()
    weak = {name for name, source in manifest.sources.items() if source.proof != "git"}
    yield from (license_file(name) for name in weak)
    for name, domain in manifest.domains.items():
        if any(receipt.source in weak for receipt in domain.receipts):
            outputs = (output for receipt, output in domain.outputs() if receipt.source in (None, *weak))
            yield from (stored for output in outputs for stored in output.stored_as)
            yield from (
                f"{release.package}/{path}" for path in release.code if path.startswith(f"{SCENARIOS}/{name}/")
            )


def _members(release: Release, rebuilt: Rebuilt) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Those of the rebuild and those of the release, by the names that a verdict gives them."""
    ours = dict(rebuilt.files)
    theirs = own_files(release)
    if release.package:
        ours |= _in_package(release.package, rebuilt.code)
        theirs |= _in_package(release.package, release.code)
        packed = wheel_members(release.manifest(), rebuilt.files, rebuilt.code)
        ours |= {name: data for name, data in packed.items() if _is_metadata(name)}
        theirs |= {name: data for name, data in release.outside.items() if _is_metadata(name)}
    return ours, theirs


def _in_package(package: str, code: Mapping[str, bytes]) -> dict[str, bytes]:
    return {f"{package}/{name}": data for name, data in code.items() if not is_junk_file(name)}


def _is_metadata(name: str) -> bool:
    return name.partition("/")[0].endswith(".dist-info")


def _rests_on_other_code(name: str, release: Release) -> bool:
    """Whether a plugin or an extension had a say in a file: not in the runtime, nor in a domain that uses none."""
    if release.package and name.startswith(f"{release.package}/"):
        if not name.startswith(f"{release.package}/{SCENARIOS}/"):
            return False
        name = name.removeprefix(f"{release.package}/{SCENARIOS}/")
    domain: v1.DomainRecord | None = release.manifest().domains.get(name.partition("/")[0])
    return not isinstance(domain, v2.DomainRecord) or bool(domain.code)


def _described(difference: str, rebuilt: bytes, found: bytes) -> str:
    if difference == "altered":
        return f"differs from a rebuild, first at {first_difference(rebuilt, found)}"
    if difference == "extra":
        return "does not come out of a rebuild"
    return "comes out of a rebuild, and is not in the release"
