"""Opens a release: finds the data root, and the code if there is any, among the members of an archive or folder."""

from collections.abc import Mapping
from pathlib import Path

from benchpin.build.data_root import DataRoot
from benchpin.errors import BenchpinError
from benchpin.params import PARAMS_FILE
from benchpin.release.archives.reading import Members, read_members
from benchpin.release.model import Release
from benchpin.runtime.store import MANIFEST


def open_release(source: Path | Mapping[str, bytes], label: str = "", *, lenient: bool = False) -> Release:
    """Opens a tarball, a wheel or a folder, or members that are in memory already.

    `lenient` is for review, and never for proof: the folder may then hold links, and hidden folders such as `.git`.
    """
    if isinstance(source, Path):
        if lenient and (source / PARAMS_FILE).exists():
            fix = f"name its data root, {source / 'data/fixtures'}"
            raise BenchpinError("this is a workspace", file=source, fix=fix)
        return open_release(read_members(source, lenient=lenient), label or str(source))

    root, package = _find_data_root(source)
    data: dict[str, bytes] = {}
    code: dict[str, bytes] = {}
    others: dict[str, bytes] = {}
    for name, content in source.items():
        if name.startswith(root):
            data[name.removeprefix(root)] = content
        elif package and name.startswith(f"{package}/"):
            code[name.removeprefix(f"{package}/")] = content
        else:
            others[name] = content
    modes = source.modes if isinstance(source, Members) else None
    return Release(label, DataRoot(data, label), code, root=root, package=package, other_members=others, modes=modes)


def _find_data_root(members: Mapping[str, bytes]) -> tuple[str, str | None]:
    """Returns the shortest folder that holds a manifest where one belongs, and the package if that is a wheel's."""
    packages: dict[str, str | None] = {}
    for name in members:
        match name.split("/"):
            case [leaf] | [_, leaf] if leaf == MANIFEST:
                packages[name.removesuffix(MANIFEST)] = None
            case [package, "data", leaf] if leaf == MANIFEST and f"{package}/__init__.py" in members:
                packages[f"{package}/data/"] = package
    root = min(packages, key=len, default="")
    return root, packages.get(root)
