"""Holds the names of a release's file and folders against its manifest. People and pip choose a version by them."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchpin.formats import v1
from benchpin.formats.names import package_of
from benchpin.release.model import Release
from benchpin.release.names import Names
from benchpin.verify.verdict import Problem

_VERSION = re.compile(r"[-_@ ]v?([0-9]+(?:\.[0-9]+)+(?:[a-z+][a-z0-9]*|\.(?:post|dev)[0-9]*)?)")


def folder_problems(release: Release) -> Iterator[Problem]:
    manifest = release.manifest()
    stem = Names(manifest.name, manifest.version).stem
    folder = release.root.removesuffix("/")
    if not folder or release.package:
        return
    is_wrong = folder != stem if release.is_archive else _is_of_another_version(folder, release)
    if is_wrong:
        yield folder, f"is the folder of {stem}, under another name"


def path_problems(path: Path, release: Release) -> Iterator[Problem]:
    """A name that states no version, such as `download.tar.gz`, claims nothing."""
    manifest = release.manifest()
    names = Names(manifest.name, manifest.version)
    name = path.absolute().name
    if not release.is_archive:
        is_wrong = _is_of_another_version(name, release)
    elif name.endswith(".whl") and (name.count("-") >= 4 or not release.package):  # pip goes by every part of it.
        is_wrong = not release.package or re.sub(r" ?\([0-9]+\)", "", name) != names.wheel
    else:
        is_wrong = _states_another_version(name, manifest)
    if is_wrong:
        right = names.stem if not release.is_archive else names.wheel if release.package else names.tarball
        yield name, f"has the name of another release; by its manifest it is {right}"


def _is_of_another_version(folder: str, release: Release) -> bool:
    """A folder on disk may be called anything, and may have a version of something else in its name."""
    manifest = release.manifest()
    is_named_for_it = package_of(folder).startswith(package_of(manifest.name))
    return is_named_for_it and _states_another_version(folder, manifest)


def _states_another_version(name: str, manifest: v1.Manifest) -> bool:
    """What stands before the release's name, such as the date of a backup, is not its version."""
    start = package_of(name).find(package_of(manifest.name))
    stated = _VERSION.findall(name[max(start, 0) :]) or _VERSION.findall(name)
    return bool(stated) and stated[0] != manifest.version
