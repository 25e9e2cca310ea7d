"""Traces one file or scenario of a release back to upstream."""

from typing import Any

from benchpin.build.data_root import DataRoot
from benchpin.errors import BenchpinError, suggest
from benchpin.formats.manifest import Manifest, Output, Receipt
from benchpin.readers.paths import matching
from benchpin.runtime.catalog import find_scenario, names_of
from benchpin.runtime.listing import Listing


def files_of(index: dict[str, Any], entry: dict[str, Any]) -> list[str]:
    """Returns the files of its domain that a scenario is read from."""
    records = [file for file, *_ in entry["record"]] if "record" in entry else [index["records"]["file"]]
    seeds = [seed["file"] for seed in entry["seeds"].values()]
    return [*records, *entry.get("files", {}).values(), *seeds, *index["policies"][entry["policy"]]["files"]]


def explain(subject: str, manifest: Manifest, data_root: DataRoot) -> dict[str, Any]:
    """Returns where a file, or each file of a scenario, came from, its patches, and the scenario's known issues."""
    outputs = _outputs_by_name(manifest)
    # The path may be given from the workspace, or from anywhere above the data root, and as Windows spells it.
    file = subject.replace("\\", "/").rstrip("/")
    while file and file not in outputs:
        _, _, file = file.partition("/")
    if file:
        chain = chain_of(manifest, *outputs[file])
        domain, _, name = chain["file"].partition("/")
        is_made_from_all = chain["source"] is None
        patches = [each for each in manifest.domains[domain].patches if each.file == name or is_made_from_all]
        found = [patch.model_dump() for patch in patches]
        return {"subject": file, "scenario": None, "files": [chain], "patches": found, "known_issues": []}
    if manifest.export:
        fix = f"ask the release that it is exported from; or, for a file, {suggest(subject, outputs)}"
        raise BenchpinError(f"{subject!r} is no file from upstream, and an export lists no scenarios", fix=fix)
    scenario = find_scenario(data_root, subject)
    if scenario is None:
        fix = suggest(subject, [*manifest.files.keys() & outputs.keys(), *names_of(data_root)])
        raise BenchpinError(f"{subject!r} is no scenario, and no file that came from upstream", fix=fix)
    domain, name = scenario
    listing = Listing.of(data_root, domain)
    entry = listing.entries[name]
    paths = []
    for file in [*files_of(listing.index, entry), *listing.prompts["files"]]:
        path = f"{domain}/{file}"
        # A DB that upstream keeps as a file for each table has a receipt for each.
        paths += [path] if path in outputs else matching(f"{path.removesuffix('.json')}/*.json", outputs)
    issues = [issue for issue in manifest.known_issues if issue.domain == domain]
    return {
        "subject": name,
        "scenario": {"domain": domain, "upstream_id": entry["upstream_id"]},
        "files": [chain_of(manifest, *outputs[path]) for path in paths],
        "patches": [patch.model_dump() for patch in manifest.domains[domain].patches if patch.touches(name)],
        "known_issues": [issue.model_dump() for issue in issues if issue.scenario == entry["upstream_id"]],
    }


def _outputs_by_name(manifest: Manifest) -> dict[str, tuple[Receipt, Output]]:
    """Maps a file's path, its folder of shards, and each shard or part, to its receipt and its entry there."""
    outputs = {}
    for domain in manifest.domains.values():
        for receipt, output in domain.outputs():
            for name in (output.path, output.path.removesuffix(".json"), *output.stored):
                outputs[name] = (receipt, output)
    return outputs


def chain_of(manifest: Manifest, receipt: Receipt, output: Output) -> dict[str, Any]:
    """Returns the source, the upstream files and the steps behind one file."""
    source = manifest.sources.get(receipt.source or "")
    return {
        "file": output.path,
        "stored_as": output.stored_as,
        "source": receipt.source,
        "license": source.license_name if source else None,
        "proof": source.proof if source else None,
        "urls": [source.url_of(item.path) for item in receipt.inputs_for(output)] if source else [],
        "steps": [step.model_dump() for step in receipt.steps_of(output)],
    }
