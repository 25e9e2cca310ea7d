"""The chain from upstream to one file or scenario."""

from typing import Any

from benchpin.build.data_root import DataRoot
from benchpin.errors import BenchpinError, suggest
from benchpin.formats.v1 import Manifest, Output, Receipt
from benchpin.readers.paths import matching
from benchpin.runtime.catalog import names_of
from benchpin.runtime.listing import Listing


def files_of(index: dict[str, Any], entry: dict[str, Any]) -> list[str]:
    """The files of its domain that a scenario is read from."""
    records = [part[0] for part in entry["record"]] if "record" in entry else [index["records"]["file"]]
    seeds = [seed["file"] for seed in entry["seeds"].values()]
    return [*records, *entry.get("files", {}).values(), *seeds, *index["policies"][entry["policy"]]["files"]]


def explain(subject: str, manifest: Manifest, tree: DataRoot) -> dict[str, Any]:
    chains = {
        name: (receipt, output)
        for domain in manifest.domains.values()
        for receipt, output in domain.outputs()
        for name in (output.path, output.path.removesuffix(".json"), *output.stored)
    }
    # The path may be given from the workspace, or from anywhere above the data root.
    steps = subject.rstrip("/").split("/")
    if file := next((name for at in range(len(steps)) if (name := "/".join(steps[at:])) in chains), None):
        return {"subject": file, "scenario": None, "files": [chain_of(manifest, *chains[file])], "known_issues": []}
    scenarios = names_of(tree)
    if subject not in scenarios:
        fix = suggest(subject, [*manifest.files.keys() & chains.keys(), *scenarios])
        raise BenchpinError(f"{subject!r} is no scenario, and no file that came from upstream", fix=fix)
    domain, name = scenarios[subject]
    listing = Listing.of(tree, domain)
    entry = listing.entries[name]
    paths = [f"{domain}/{file}" for file in files_of(listing.index, entry)]
    # A DB that upstream keeps as a file for each table has a receipt for each.
    paths = [own for path in paths for own in ([path] if path in chains else matching(f"{path[:-5]}/*.json", chains))]
    return {
        "subject": name,
        "scenario": {"domain": domain, "upstream_id": entry["upstream_id"]},
        "files": [chain_of(manifest, *chains[path]) for path in paths],
        "known_issues": [
            issue.model_dump()
            for issue in manifest.known_issues
            if (issue.domain, issue.scenario) == (domain, entry["upstream_id"])
        ],
    }


def chain_of(manifest: Manifest, receipt: Receipt, output: Output) -> dict[str, Any]:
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
