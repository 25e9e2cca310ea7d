"""data/upstream/<domain>/ -> data/fixtures/<domain>/ and data/receipts/<domain>.json"""

from benchpin.disk import remove, under, write_file, write_folder
from benchpin.engine.build import build_domain
from benchpin.provenance.receipts import Built, Pulled
from benchpin.workspace import PULL_RECORD, REPRO, Workspace


def build(workspace: Workspace, domain: str) -> Built:
    plan, upstream = workspace.plan(domain), workspace.upstream / domain
    pulled = Pulled.from_json(workspace.output(upstream / PULL_RECORD), str(upstream / PULL_RECORD), REPRO)
    same_files = [each.origin for each in pulled.selections] == [rule.origin for rule in plan.rules]
    if not (same_files and workspace.has_pins_of(domain, pulled.evidence)):
        raise workspace.stale(upstream)
    built, files = build_domain(plan, pulled, lambda name: workspace.output(under(upstream, name)))
    remove(workspace.receipt(domain))  # It goes first and comes last, so that it never vouches for other files.
    write_folder(workspace.fixtures / domain, {name.removeprefix(f"{domain}/"): data for name, data in files.items()})
    write_file(workspace.receipt(domain), built.to_json())
    return built
