"""The stages that make each domain.

`fingerprint` writes data/fingerprints/, `pull` data/upstream/, and `build` data/fixtures/<domain>/ with its receipts.
"""

from benchpin.build.domain import build_domain
from benchpin.build.pull import offering_other_route, pull_domain
from benchpin.build.records import BuildRecord, PullRecord
from benchpin.disk import remove, write_file, write_folder
from benchpin.errors import BenchpinError
from benchpin.workspace import Workspace, graph
from benchpin.workspace.freshness import fingerprints, pulled_reader, read_pull
from benchpin.workspace.recording import check_fields_after_a_move


def write_fingerprints(workspace: Workspace) -> dict[str, str]:
    domains = workspace.domains
    if workspace.params.name not in graph.artifacts(workspace.root):
        cause = f"it does not publish under the name {workspace.params.name}"
        raise BenchpinError(cause, file=graph.GRAPH, fix="run `benchpin upgrade`")
    digests = fingerprints(workspace, domains)
    remove(workspace.report)  # If a later stage fails, the old page would say that all is well.
    write_folder(workspace.fingerprints, {name: f"{digest}\n".encode() for name, digest in digests.items()})
    return digests


def pull(workspace: Workspace, domain: str) -> PullRecord:
    pulled, files = pull_domain(workspace.plan_to_run(domain))
    write_folder(workspace.upstream / domain, files | {workspace.pull_record(domain).name: pulled.to_json()})
    return pulled


def build(workspace: Workspace, domain: str) -> BuildRecord:
    plan = workspace.plan_to_run(domain)
    pulled = read_pull(workspace, plan)
    with offering_other_route(workspace.params, domain):
        built, files = build_domain(plan, pulled, pulled_reader(workspace, domain, pulled))
    check_fields_after_a_move(workspace, plan, built)
    remove(workspace.build_record(domain))  # It goes first and comes last, so that it never vouches for other files.
    write_folder(
        workspace.fixtures / domain,
        {name.removeprefix(f"{domain}/"): data for name, data in files.items()},
        [name.removeprefix(f"{domain}/") for name in built.executables],
    )
    write_file(workspace.build_record(domain), built.to_json())
    return built
