"""data/upstream/<domain>/ -> data/fixtures/<domain>/ and data/receipts/<domain>.json"""

from benchpin.build.domain import build_domain
from benchpin.build.records import BuildRecord
from benchpin.disk import remove, under, write_file, write_folder
from benchpin.workspace import Workspace
from benchpin.workspace.freshness import read_output
from benchpin.workspace.outputs import read_pull


def build(workspace: Workspace, domain: str) -> BuildRecord:
    plan = workspace.plan_to_run(domain)
    upstream = workspace.upstream / domain
    built, files = build_domain(plan, read_pull(workspace, plan), lambda name: read_output(under(upstream, name)))
    remove(workspace.build_record(domain))  # It goes first and comes last, so that it never vouches for other files.
    write_folder(
        workspace.fixtures / domain,
        {name.removeprefix(f"{domain}/"): data for name, data in files.items()},
        [name.removeprefix(f"{domain}/") for name in built.executables],
    )
    write_file(workspace.build_record(domain), built.to_json())
    return built
