"""data/fixtures/ -> data/scenarios/"""

from benchpin.build.data_root import DataRoot
from benchpin.disk import write_folder
from benchpin.formats.names import package_of
from benchpin.release.scaffolds.literals import WIDTH
from benchpin.release.scaffolds.package import scenario_modules
from benchpin.runtime.catalog import names_of
from benchpin.workspace import Workspace
from benchpin.workspace.outputs import SCAFFOLD_STAMP, read_builds, read_fixtures, scaffold_stamp


def scaffold(workspace: Workspace) -> dict[str, bytes]:
    workspace.prune()
    built = read_builds(workspace, workspace.domains)
    data = DataRoot(read_fixtures(workspace, built), workspace.fixtures)
    names_of(data)  # It fails if two domains have a name in common.
    modules = scenario_modules(package_of(workspace.params.name), data, built)
    extras = {SCAFFOLD_STAMP: scaffold_stamp(workspace, modules), "ruff.toml": f"line-length = {WIDTH}\n".encode()}
    write_folder(workspace.scenarios, modules | extras)
    return modules
