"""data/fixtures/ -> data/scenarios/"""

from benchpin.build.data_root import DataRoot
from benchpin.disk import write_folder
from benchpin.formats.names import package_of
from benchpin.formats.v1 import Digest
from benchpin.release.scaffolds.literals import WIDTH
from benchpin.release.scaffolds.package import scenario_modules
from benchpin.runtime.catalog import names_of
from benchpin.workspace import Workspace

_STAMP = ".stamp"


def scaffold(workspace: Workspace) -> dict[str, bytes]:
    workspace.prune()
    built = workspace.built()
    tree = DataRoot(workspace.fixture_files(built), workspace.fixtures)
    names_of(tree)  # It fails where two domains have a name in common.
    modules = scenario_modules(package_of(workspace.params.name), tree, built)
    extras = {_STAMP: _stamp(workspace, modules), "ruff.toml": f"line-length = {WIDTH}\n".encode()}
    write_folder(workspace.scenarios, modules | extras)
    return modules


def scaffolded(workspace: Workspace) -> dict[str, bytes]:
    folder = workspace.scenarios
    modules = {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(folder.rglob("[!.]*.py"))}
    if workspace.output(folder / _STAMP) != _stamp(workspace, modules):
        raise workspace.stale(folder)
    return modules


def _stamp(workspace: Workspace, modules: dict[str, bytes]) -> bytes:
    return workspace.stamp(
        workspace.params.name, {name: Digest.of(data).sha256 for name, data in modules.items()}
    ).encode()
