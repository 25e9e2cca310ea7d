"""Checks that a release has exactly the files that its manifest lists, with their digests, modes, sizes and names."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchpin.formats.earlier import in_current_format
from benchpin.formats.manifest import Digest, Manifest, digests
from benchpin.formats.names import ATTRIBUTES, NEMO_DATA, PROVENANCE, Names, package_of
from benchpin.formats.packing import manifest_files, wheel_members
from benchpin.release.model import Release
from benchpin.runtime.store import AGAINST_MANIFEST, MANIFEST, differences, is_junk_file
from benchpin.verify.verdict import Problem, Verdict

LINE_ENDS = "differs from the manifest only in its line ends"
LINE_ENDS_ADVICE = (
    "Line ends change in a clone with `core.autocrlf`: mark these files `-text` in .gitattributes, as "
    "`benchpin export nemo` does, then delete them and run `git checkout -- .`"
)


def differs_only_in_line_ends(data: bytes, listed: Digest) -> bool:
    with_lf = data.replace(b"\r\n", b"\n")
    others = {with_lf, with_lf.replace(b"\n", b"\r\n")} - {data}
    return any(Digest.of(other) == listed for other in others)


def check_members(release: Release, verdict: Verdict) -> None:
    manifest = release.manifest
    data = own_files(release)
    # An export's rules for git are no data, and not the harness's own either.
    others = [name for name in release.data.files if name not in data and name != ATTRIBUTES]
    verdict.not_checked = [name for name in others if not is_junk_file(name)]
    _compare(
        manifest.files | digests(manifest_files(release.stored_manifest)), data, verdict, cap=manifest.max_file_bytes
    )
    if in_current_format(release.stored_manifest) != manifest.model_dump():  # The runtime converts no type.
        verdict.problems.append((MANIFEST, "is not as benchpin writes it"))
    metadata = {}
    if release.package:
        _compare(manifest.code, release.code, verdict, cap=manifest.max_file_bytes, prefix=f"{release.package}/")
        if release.package != package_of(manifest.name):
            verdict.problems.append((release.package, f"is not the package of {manifest.name}"))
        metadata = wheel_metadata(manifest, data, own_code(release))
    _compare(digests(metadata), release.other_members, verdict, cap=None)
    if release.root == NEMO_DATA:
        verdict.notes.append(
            f"only the export in {NEMO_DATA} was checked, and none of NeMo's code or scenario modules"
        )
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


def wheel_metadata(manifest: Manifest, data: Mapping[str, bytes], code: Mapping[str, bytes]) -> dict[str, bytes]:
    """Returns the `.dist-info` files that a wheel of this data and code must have."""
    return {name: content for name, content in wheel_members(manifest, data, code).items() if is_wheel_metadata(name)}


def is_wheel_metadata(name: str) -> bool:
    return name.partition("/")[0].endswith(".dist-info")


def _compare(
    listed: Mapping[str, Digest], found: Mapping[str, bytes], verdict: Verdict, *, cap: int | None, prefix: str = ""
) -> None:
    problems = {name: AGAINST_MANIFEST[difference] for name, difference in differences(listed, digests(found))}
    for name in listed.keys() & found.keys():
        if name in problems and differs_only_in_line_ends(found[name], listed[name]):
            problems[name] = LINE_ENDS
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


_VERSION = r"[_@ ]v?([0-9]+(?:\.[0-9]+)+(?:[a-z+][a-z0-9]*|\.(?:post|dev)[0-9]*)?)"
_DOWNLOAD_COUNTER = re.compile(r" ?\([0-9]+\)")


def folder_problems(release: Release) -> Iterator[Problem]:
    """Checks the name of the folder that holds the data among the members."""
    folder = release.root.removesuffix("/")
    stem = Names(release.manifest.name, release.manifest.version).stem
    is_wrong = folder != stem if release.is_archive else _names_another_version(folder, release.manifest)
    if folder and not release.package and is_wrong:
        yield folder, f"is the folder of {stem}, under another name"


def path_problems(path: Path, release: Release) -> Iterator[Problem]:
    """Checks the name of the file or folder itself, by which people and pip choose a version."""
    names = Names(release.manifest.name, release.manifest.version)
    name = path.absolute().name
    is_wrong = _names_another_version(name, release.manifest)
    if release.root == NEMO_DATA:  # Its code goes unchecked, so it must not pass for the release itself.
        is_wrong = package_of(name).lower().startswith(package_of(release.manifest.name) + "_") and path.is_file()
    elif name.endswith(".whl") and name.count("-") >= 4:  # pip takes it, and goes by every part of the name.
        is_wrong = not release.package or _DOWNLOAD_COUNTER.sub("", name) != names.wheel
    if is_wrong:
        yield name, f"has the name of another release; by its manifest it is {names.stem}"


def _names_another_version(name: str, manifest: Manifest) -> bool:
    """Only a version that follows the release's own name counts. `download.tar.gz` claims nothing."""
    stated = re.search(package_of(manifest.name) + _VERSION, package_of(name))
    return stated is not None and stated[1] != manifest.version
