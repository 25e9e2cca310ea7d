"""The sources, recipes and acceptances that ship with benchpin."""

from typing import Any

from benchpin.params import PARAMS_FILE
from benchpin.readers.yaml_format import read_yaml
from benchpin.workspace.graph import TEMPLATE


def shipped() -> dict[str, Any]:
    """Returns the default `params.yaml`, joined with the recipes that `benchpin add` offers."""
    default = read_yaml((TEMPLATE / PARAMS_FILE).read_bytes(), PARAMS_FILE)
    more = read_yaml((TEMPLATE.parent / "recipes.yaml").read_bytes(), "recipes.yaml")
    sections = ("sources", "routes", "domains", "translated", "accepted", "inherited")
    return {section: default.get(section, {}) | more.get(section, {}) for section in sections}
