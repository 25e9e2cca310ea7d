"""Checks the names of a release's file and folders against its manifest. People and pip choose a version by them."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchpin.formats import v1
from benchpin.formats.names import package_of
from benchpin.release.model import Release
from benchpin.release.names import Names
from benchpin.verify.verdict import Problem

_VERSION = re.compile(r"[-_@ ]v?([0-9]+(?:\.[0-9]+)+(?:[a-z+][a-z0-9]*|\.(?:post|dev)[0-9]*)?)")
_DOWNLOAD_COUNTER = re.compile(r" ?\([0-9]+\)")


def folder_problems(release: Release) -> Iterator[Problem]:
    """Checks the name of the folder that holds the data among the members."""
    folder = release.root.removesuffix("/")
    if not folder or release.package:
        return
    stem = Names(release.manifest.name, release.manifest.version).stem
    is_wrong = folder != stem if release.is_archive else _is_folder_of_another_version(folder, release.manifest)
    if is_wrong:
        yield folder, f"is the folder of {stem}, under another name"


def path_problems(path: Path, release: Release) -> Iterator[Problem]:
    """Checks the name of the file or folder itself. One such as `download.tar.gz` claims nothing."""
    manifest = release.manifest
    names = Names(manifest.name, manifest.version)
    name = path.absolute().name
    if not release.is_archive:
        right_name = names.stem
        is_wrong = _is_folder_of_another_version(name, manifest)
    elif not release.package:
        right_name = names.tarball
        is_wrong = name.endswith(".whl") or _states_another_version(name, manifest)
    elif name.endswith(".whl") and name.count("-") >= 4:  # pip takes it, and goes by every part of the name.
        right_name = names.wheel
        is_wrong = _DOWNLOAD_COUNTER.sub("", name) != names.wheel
    else:
        right_name = names.wheel
        is_wrong = _states_another_version(name, manifest)
    if is_wrong:
        yield name, f"has the name of another release; by its manifest it is {right_name}"


def _is_folder_of_another_version(folder: str, manifest: v1.Manifest) -> bool:
    """A folder on disk may be called anything, and may have a version of something else in its name."""
    is_named_for_it = package_of(folder).startswith(package_of(manifest.name))
    return is_named_for_it and _states_another_version(folder, manifest)


def _states_another_version(name: str, manifest: v1.Manifest) -> bool:
    """What stands before the release's name, such as the date of a backup, is not its version."""
    start = max(package_of(name).find(package_of(manifest.name)), 0)
    stated = _VERSION.search(name, start) or _VERSION.search(name)
    return stated is not None and stated[1] != manifest.version
