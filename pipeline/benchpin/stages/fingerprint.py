"""params.yaml, patches/, extensions/ and the code that builder.lock pins -> data/fingerprints/"""

from benchpin.disk import write_folder
from benchpin.errors import BenchpinError
from benchpin.workspace import Workspace, graph
from benchpin.workspace.freshness import fingerprints


def write_fingerprints(workspace: Workspace) -> dict[str, str]:
    domains = workspace.domains
    if workspace.params.name not in graph.artifacts(workspace.root):
        cause = f"it does not publish under the name {workspace.params.name}"
        raise BenchpinError(cause, file=graph.GRAPH, fix="run `benchpin upgrade`")
    digests = fingerprints(workspace, domains)
    write_folder(workspace.fingerprints, {name: f"{digest}\n".encode() for name, digest in digests.items()})
    return digests
