"""A recipe with all that it names looked up, so that a misspelling is met before any download."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from benchpin.engine.toolbox import Toolbox
from benchpin.errors import BenchpinError
from benchpin.families import Family
from benchpin.params import PARAMS_FILE, FileMapping, Params, Recipe
from benchpin.paths import is_glob
from benchpin.steps import Step


@dataclass(frozen=True)
class PlannedMapping:
    rule: FileMapping
    source: str
    calls: list[tuple[Step, dict[str, Any]]]

    @property
    def origin(self) -> str:
        """All that decides which upstream files it reads."""
        rule = self.rule
        extras = "".join(f" with {name}={pattern}" for name, pattern in sorted(rule.extras.items()))
        return f"{self.source}:{rule.path or f'config {rule.config}, split {rule.split}'}{extras}"


@dataclass(frozen=True)
class BuildPlan:
    domain: str
    params: Params
    recipe: Recipe
    family: Family
    rules: list[PlannedMapping]
    toolbox: Toolbox


def make_plan(params: Params, domain: str, toolbox: Toolbox) -> BuildPlan:
    recipe = params.recipe(domain)
    with in_recipe(domain, "family"):
        family = toolbox.family(recipe.family)
    rules, targets = [], set()
    for rule in recipe.files:
        with in_recipe(domain, f"files, the rule for {rule.path or rule.config}"):
            calls = [(toolbox.step(name, family), options) for name, options in rule.calls()]
            for step, options in calls:
                step.check_options(options)
                if step.name == "materialize":
                    toolbox.model(options["model"])
            if target := _plain_target(rule):
                if target in targets:
                    raise BenchpinError(f"two rules have the target {target!r}", fix="give one of them another `to`")
                targets.add(target)
        rules.append(PlannedMapping(rule, recipe.source_of(rule), calls))
    return BuildPlan(domain, params, recipe, family, rules, toolbox)


@contextmanager
def in_recipe(domain: str, place: str) -> Iterator[None]:
    """An error that names no file is the recipe's."""
    try:
        yield
    except BenchpinError as error:
        if not error.file:
            error.file, error.place = PARAMS_FILE, f"domains.{domain}.{place}"
        raise


def _plain_target(rule: FileMapping) -> str | None:
    """The target, where it is known before the steps run."""
    if rule.to and not rule.to.endswith("/"):
        return rule.to
    is_copy = rule.path and not rule.steps and not is_glob(rule.path)
    return rule.to + rule.path.rpartition("/")[2] if rule.path and is_copy else None
