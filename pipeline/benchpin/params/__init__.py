"""`params.yaml`: the pins and the recipes."""

from benchpin.params.loading import load_params, parse_params
from benchpin.params.model import PARAMS_FILE, Acceptance, FileMapping, Params, Recipe, Source

__all__ = ["PARAMS_FILE", "Acceptance", "FileMapping", "Params", "Recipe", "Source", "load_params", "parse_params"]
