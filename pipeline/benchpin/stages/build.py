"""data/upstream/<domain>/ -> data/fixtures/<domain>/ and data/receipts/<domain>.json"""

from benchpin.build.domain import build_domain
from benchpin.build.records import BuildRecord
from benchpin.disk import remove, under, write_file, write_folder
from benchpin.workspace import Workspace


def build(workspace: Workspace, domain: str) -> BuildRecord:
    plan = workspace.plan_to_run(domain)
    upstream = workspace.upstream / domain
    prefix = f"{domain}/"
    built, files = build_domain(plan, workspace.pulled(plan), lambda name: workspace.output(under(upstream, name)))
    remove(workspace.receipt(domain))  # It goes first and comes last, so that it never vouches for other files.
    write_folder(
        workspace.fixtures / domain,
        {name.removeprefix(prefix): data for name, data in files.items()},
        [name.removeprefix(prefix) for name in built.executables],
    )
    write_file(workspace.receipt(domain), built.to_json())
    return built
