"""The chain from upstream to one file or scenario."""

from typing import Any

from benchpin.errors import BenchpinError, suggest
from benchpin.provenance.manifest import Manifest
from benchpin.provenance.receipts import Output, Receipt
from benchpin.provenance.tree import Tree
from benchpin.runtime.catalog import names_of
from benchpin.runtime.scenario import read_index


def explain(subject: str, manifest: Manifest, tree: Tree) -> dict[str, Any]:
    chains = {
        name: (receipt, output)
        for domain in manifest.domains.values()
        for receipt, output in domain.outputs()
        for name in (output.path, output.path.removesuffix(".json"), *output.stored)
    }
    # The path may be given from the workspace, or from anywhere above the data root.
    steps = subject.rstrip("/").split("/")
    if file := next((name for at in range(len(steps)) if (name := "/".join(steps[at:])) in chains), None):
        return {"subject": file, "scenario": None, "files": [_chain(manifest, *chains[file])], "known_issues": []}
    scenarios = names_of(tree)
    if subject not in scenarios:
        fix = suggest(subject, [*manifest.files.keys() & chains.keys(), *scenarios])
        raise BenchpinError(f"{subject!r} is no scenario, and no file that came from upstream", fix=fix)
    domain, name = scenarios[subject]
    index = read_index(tree, domain)
    entry = next(entry for entry in index["scenarios"] if entry["name"] == name)
    seeds = [seed["file"] for seed in entry["seeds"].values()]
    files = [index["records"]["file"], *seeds, *index["policies"][entry["policy"]]["files"]]
    return {
        "subject": name,
        "scenario": {"domain": domain, "upstream_id": entry["upstream_id"]},
        "files": [_chain(manifest, *chains[f"{domain}/{file}"]) for file in files],
        "known_issues": [
            issue.model_dump()
            for issue in manifest.known_issues
            if (issue.domain, issue.scenario) == (domain, entry["upstream_id"])
        ],
    }


def _chain(manifest: Manifest, receipt: Receipt, output: Output) -> dict[str, Any]:
    source = manifest.sources.get(receipt.source or "")
    return {
        "file": output.path,
        "stored_as": output.stored_as,
        "source": receipt.source,
        "license": source and source.license_name,
        "proof": source and source.proof,
        "urls": [source.url_of(item.path) for item in receipt.inputs_for(output)] if source else [],
        "steps": [step.model_dump() for step in receipt.steps_of(output)],
    }
