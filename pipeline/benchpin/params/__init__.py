"""`params.yaml`: the pins and the recipes."""

from benchpin.params.loading import PARAMS_FILE, load_params, parse_params
from benchpin.params.model import Acceptance, FileRule, Params, Recipe, Source

__all__ = ["PARAMS_FILE", "Acceptance", "FileRule", "Params", "Recipe", "Source", "load_params", "parse_params"]
