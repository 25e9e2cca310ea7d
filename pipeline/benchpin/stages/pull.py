"""params.yaml -> data/upstream/<domain>/"""

from benchpin.disk import write_folder
from benchpin.engine.pull import pull_domain
from benchpin.provenance.receipts import Pulled
from benchpin.workspace import PULL_RECORD, Workspace


def pull(workspace: Workspace, domain: str) -> Pulled:
    pulled, files = pull_domain(workspace.plan_to_run(domain))
    write_folder(workspace.upstream / domain, files | {PULL_RECORD: pulled.to_json()})
    return pulled
