"""params.yaml, extensions/ and the code that builder.lock pins -> data/fingerprints/"""

from benchpin.build.code_files import builder_digest
from benchpin.build.plan import fingerprint
from benchpin.disk import write_folder
from benchpin.errors import BenchpinError
from benchpin.workspace import Workspace, graph


def write_fingerprints(workspace: Workspace) -> dict[str, str]:
    params = workspace.params
    domains = workspace.domains
    if params.name not in graph.artifacts(workspace.root):
        cause = f"it does not publish under the name {params.name}"
        raise BenchpinError(cause, file=graph.GRAPH, fix="run `benchpin upgrade`")
    digests = {"audit": fingerprint(builder_digest(), domains, params.model_dump(include={"accepted"}))}
    digests["scaffold"] = fingerprint(builder_digest(), domains, params.name)
    for plan in map(workspace.plan_to_run, domains):
        digests |= {f"pull/{plan.domain}": plan.pull_fingerprint, f"build/{plan.domain}": plan.build_fingerprint}
    write_folder(workspace.fingerprints, {name: f"{digest}\n".encode() for name, digest in digests.items()})
    return digests
