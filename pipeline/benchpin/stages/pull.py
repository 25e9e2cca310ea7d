"""params.yaml -> data/upstream/<domain>/"""

from benchpin.build.pull import pull_domain
from benchpin.build.records import PullRecord
from benchpin.disk import write_folder
from benchpin.workspace import Workspace


def pull(workspace: Workspace, domain: str) -> PullRecord:
    pulled, files = pull_domain(workspace.plan_to_run(domain))
    write_folder(workspace.upstream / domain, files | {workspace.pull_record(domain).name: pulled.to_json()})
    return pulled
