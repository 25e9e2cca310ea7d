"""The sources, recipes and acceptances that ship with benchpin."""

from collections.abc import Mapping
from typing import Any

from benchpin.build.records import BuildRecord
from benchpin.params import PARAMS_FILE, Acceptance, Params
from benchpin.readers.yaml_format import read_yaml
from benchpin.workspace.graph import TEMPLATE


def shipped() -> dict[str, Any]:
    paths = (TEMPLATE / PARAMS_FILE, TEMPLATE.parent / "recipes.yaml")
    default, more = (read_yaml(path.read_bytes(), path.name) for path in paths)
    sections = ("sources", "routes", "domains", "translated", "accepted", "inherited")
    return {section: default.get(section, {}) | more.get(section, {}) for section in sections}


def all_acceptances(params: Params, built: Mapping[str, BuildRecord]) -> dict[str, list[Acceptance]]:
    inherited = inherited_acceptances(built)
    return {name: [*params.accepted.get(name, []), *inherited.get(name, [])] for name in built}


def inherited_acceptances(built: Mapping[str, BuildRecord]) -> dict[str, list[Acceptance]]:
    """For rules that are newer than a workspace: what the shipped recipes accept of the very same data."""
    catalogue = shipped()
    inherited: dict[str, list[Acceptance]] = {}
    for domain, each in built.items():
        blobs = {item.oid for receipt in each.record.receipts for item in receipt.inputs}
        for name, entry in catalogue["inherited"].items():
            if blobs.issuperset(entry["blobs"]):
                own = [given for given in catalogue["accepted"][name] if given["rule"] in entry["rules"]]
                inherited.setdefault(domain, []).extend(map(Acceptance.model_validate, own))
    return inherited
