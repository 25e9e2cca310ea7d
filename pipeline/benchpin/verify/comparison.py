"""Compares a release with a rebuild of it, and says what each difference means."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from benchpin.errors import counted, some
from benchpin.release.model import Release
from benchpin.release.scaffolds import SCENARIOS
from benchpin.runtime.store import MANIFEST, differences
from benchpin.verify.members import is_wheel_metadata, own_code, own_files, wheel_metadata
from benchpin.verify.rebuild import Rebuilt, made_by_builtin_steps
from benchpin.verify.verdict import Problem


@dataclass
class Comparison:
    proven: set[str] = field(default_factory=set)
    differing: list[str] = field(default_factory=list)
    """The files that came out differently, where other code can be the cause."""
    problems: list[Problem] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    """The reasons why the rebuild did not settle everything."""
    code_mismatches: list[str] = field(default_factory=list)
    """The plugins here that differ from the release's. They leave the manifest unproven, even if it is the same."""
    advice: str = ""
    only_by_its_builder: list[str] = field(default_factory=list)
    disagrees: bool = False
    """Whether the code here gave another result, as opposed to none."""

    @property
    def is_same(self) -> bool:
        return not (self.problems or self.limits)


def compare_with_rebuild(release: Release, rebuilt: Rebuilt, *, by_its_builder: bool) -> Comparison:
    """A difference is a problem only where no other code than the release's own can have caused it."""
    expected, found = _files_to_compare(release, rebuilt)
    result = Comparison(limits=list(dict.fromkeys(rebuilt.gaps)))
    result.proven = {name for name, data in expected.items() if found.get(name) == data}

    # No plugin has a say in these. Another benchpin's steps may give other bytes, so only its own can refute them.
    by_builtin_steps = {*rebuilt.by_shipped_steps, *made_by_builtin_steps(release.manifest.domains.values())}
    fixed = by_builtin_steps if by_its_builder else set()
    lacking = []
    for name, difference in differences(expected, found):
        was_not_rebuilt = bool(rebuilt.gaps) and difference == "extra" and name not in by_builtin_steps
        if name not in fixed and (was_not_rebuilt or is_wheel_metadata(name)):  # Metadata follows from the others.
            continue
        ran_its_own_code = by_its_builder and not (rebuilt.other_code and _depends_on_plugins(name, release))
        if name in fixed or ran_its_own_code:
            result.problems.append((name, _described(expected.get(name), found.get(name))))
        elif name in found:
            result.differing.append(name)
        else:
            lacking.append(name)

    if rebuilt.other_code:
        result.proven.discard(MANIFEST)
        names = some(rebuilt.other_code)
        result.code_mismatches.append(f"{names} here is not the code that it names; install that code")
    errors = rebuilt.unlisted_errors
    if by_its_builder and not rebuilt.other_code:
        result.problems += [(MANIFEST, f"it ships an error that it does not list: {error}") for error in errors]
    elif errors:
        result.proven.discard(MANIFEST)
        result.limits.append(f"the audit here finds {counted(len(errors), 'error')} that it does not list")
    if result.differing:
        result.limits.append(f"the code here writes {some(result.differing, 3)} differently")
    elif lacking:
        result.limits.append(f"the code here also writes {some(lacking, 3)}")
    result.disagrees = any([result.problems, result.differing, lacking, errors, rebuilt.has_failed])
    return result


def known_only_from_listings(release: Release) -> Iterator[str]:
    """Yields the files that depend on a hub which gave no git objects. Even a rebuild leaves them unproven."""
    manifest = release.manifest
    unproven_sources = {name for name, source in manifest.sources.items() if source.proof != "git"}
    yield from (manifest.stored_license(source) for source in unproven_sources)
    for name, domain in manifest.domains.items():
        if unproven_sources.isdisjoint(receipt.source for receipt in domain.receipts):
            continue
        for receipt, output in domain.outputs():
            if receipt.source is None or receipt.source in unproven_sources:
                yield from output.stored_as
        yield from (f"{release.package}/{path}" for path in release.code if path.startswith(f"{SCENARIOS}/{name}/"))


def _files_to_compare(release: Release, rebuilt: Rebuilt) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Returns the files of the rebuild and those of the release, by the names that a verdict gives them."""

    def in_package(code: Mapping[str, bytes]) -> dict[str, bytes]:
        return {f"{release.package}/{name}": data for name, data in code.items()}

    expected = dict(rebuilt.files)
    found = own_files(release)
    if release.package:
        expected |= in_package(rebuilt.code) | wheel_metadata(release.manifest, rebuilt.files, rebuilt.code)
        found |= in_package(own_code(release))
        found |= {name: data for name, data in release.other_members.items() if is_wheel_metadata(name)}
    return expected, found


def _depends_on_plugins(name: str, release: Release) -> bool:
    """Whether a plugin or an extension had a say in a file. It had none in the runtime, or a domain that uses none."""
    if release.package and name.startswith(f"{release.package}/"):
        if not name.startswith(f"{release.package}/{SCENARIOS}/"):
            return False
        name = name.removeprefix(f"{release.package}/{SCENARIOS}/")
    domain = release.manifest.domains.get(name.partition("/")[0])
    return domain is None or bool(domain.code)


def _described(rebuilt: bytes | None, found: bytes | None) -> str:
    if rebuilt is None:
        return "does not come out of a rebuild"
    if found is None:
        return "comes out of a rebuild, and is not in the release"
    return f"differs from a rebuild, first at {first_difference(rebuilt, found)}"


_CONTEXT = 30


def first_difference(expected: bytes, found: bytes) -> str:
    """Returns the line and column at which two files part, with what each has there."""
    shorter = min(len(expected), len(found))
    offset = next((at for at in range(shorter) if expected[at] != found[at]), shorter)
    line = expected.count(b"\n", 0, offset) + 1
    line_start = expected.rfind(b"\n", 0, offset) + 1

    def excerpt(data: bytes) -> str:
        around = data[max(line_start, offset - _CONTEXT) : offset + _CONTEXT]
        return around.partition(b"\n")[0].decode(errors="replace").strip()

    return f"line {line}, column {offset - line_start + 1}: expected {excerpt(expected)!r}, found {excerpt(found)!r}"
