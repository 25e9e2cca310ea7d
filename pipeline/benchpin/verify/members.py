"""Checks that a release has exactly the files that its manifest lists, with their digests, modes and sizes."""

from collections.abc import Iterator, Mapping

from benchpin.formats import v1, wheel_members
from benchpin.formats.names import ATTRIBUTES, PROVENANCE, package_of
from benchpin.release.model import Release
from benchpin.runtime.integrity import AGAINST_MANIFEST, differences
from benchpin.runtime.store import MANIFEST, is_junk_file
from benchpin.verify import line_ends
from benchpin.verify.file_names import folder_problems
from benchpin.verify.verdict import Problem, Verdict


def check_members(release: Release, verdict: Verdict) -> None:
    manifest = release.manifest
    data = own_files(release)
    # An export's rules for git are no data, and not the harness's own either.
    others = [name for name in release.data.files if name not in data and name != ATTRIBUTES]
    verdict.not_checked = [name for name in others if not is_junk_file(name)]
    _compare(manifest.files | _digests(v1.manifest_files(manifest)), data, verdict, cap=manifest.max_file_bytes)
    metadata = {}
    if release.package:
        _compare(manifest.code, release.code, verdict, cap=manifest.max_file_bytes, prefix=f"{release.package}/")
        if release.package != package_of(manifest.name):
            verdict.problems.append((release.package, f"is not the package of {manifest.name}"))
        metadata = wheel_metadata(manifest, data, own_code(release))
    _compare(_digests(metadata), release.other_members, verdict, cap=None)
    verdict.problems += folder_problems(release)
    verdict.problems += _archive_problems(release, verdict.files)


def own_files(release: Release) -> dict[str, bytes]:
    """Returns the data root without junk files and, in an export, without the harness's own files."""
    manifest = release.manifest
    dbs = {name.removesuffix(".json") for name in (*manifest.shards, *manifest.files)}
    # An export is a folder. An archive that calls itself one could hold anything.
    is_export = release.export and not release.is_archive

    def is_own(name: str) -> bool:
        if name in manifest.files:
            return True
        if is_junk_file(name):
            return False
        is_manifest = name == MANIFEST or name.startswith(f"{PROVENANCE}/{MANIFEST}")
        changes_a_db = name.endswith(".json") and (name.removesuffix(".json") in dbs or name.rpartition("/")[0] in dbs)
        return not is_export or is_manifest or changes_a_db

    return {name: data for name, data in release.data.files.items() if is_own(name)}


def own_code(release: Release) -> dict[str, bytes]:
    return {name: data for name, data in release.code.items() if not is_junk_file(name)}


def wheel_metadata(manifest: v1.Manifest, data: Mapping[str, bytes], code: Mapping[str, bytes]) -> dict[str, bytes]:
    """Returns the `.dist-info` files that a wheel of this data and code must have."""
    return {name: content for name, content in wheel_members(manifest, data, code).items() if is_wheel_metadata(name)}


def is_wheel_metadata(name: str) -> bool:
    return name.partition("/")[0].endswith(".dist-info")


def _digests(files: Mapping[str, bytes]) -> dict[str, v1.Digest]:
    return {name: v1.Digest.of(data) for name, data in files.items()}


def _compare(
    listed: Mapping[str, v1.Digest], found: Mapping[str, bytes], verdict: Verdict, *, cap: int | None, prefix: str = ""
) -> None:
    problems = {name: AGAINST_MANIFEST[difference] for name, difference in differences(listed, _digests(found))}
    for name in listed.keys() & found.keys():
        if name in problems and line_ends.differs_only_in_line_ends(found[name], listed[name]):
            problems[name] = line_ends.PROBLEM
        if cap is not None and len(found[name]) > cap:
            problems.setdefault(name, f"has {len(found[name]):,} bytes, over the cap of {cap:,}")
    verdict.problems += [(prefix + name, message) for name, message in sorted(problems.items())]
    verdict.files |= {prefix + name for name in listed}


def _archive_problems(release: Release, listed: set[str]) -> Iterator[Problem]:
    """Checks what is forgiven in a folder, and not in an archive: other modes, and junk files."""
    for member, mode in (release.modes or {}).items():
        name = member.removeprefix(release.root)
        expected = 0o755 if name in release.executables else 0o644
        if name in listed and mode != expected:
            yield name, f"has another mode than the manifest says: {mode:o}, and not {expected:o}"
        # Once it is unpacked, Python would run its bytecode or its `._x.pth`, and macOS applies a `._x` to `x`.
        if name not in listed and is_junk_file(name):
            yield member, AGAINST_MANIFEST["extra"]
