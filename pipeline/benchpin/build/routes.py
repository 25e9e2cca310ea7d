"""Offers a recipe's other route, where the one that is chosen has failed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from benchpin.errors import BenchpinError
from benchpin.params import PARAMS_FILE, Params
from benchpin.patches.change import BadPatch, Conflict


def route_offer(params: Params, domain: str, failed_source: str | None = None) -> str | None:
    """Returns words and a command that do without the failed source. With None, any routed source may be at fault."""
    recipe = params.domains[domain]
    always_read = {recipe.source_of(mapping) for mapping in recipe.files if not mapping.route}
    choices = {(mapping.route, recipe.source_of(mapping)) for mapping in recipe.files if mapping.route}
    for route, other in sorted(choices):
        chosen = params.routes[route]
        if other != chosen and chosen not in always_read and failed_source in (None, chosen):
            return (
                f"or, if only {chosen} is at fault, do without it: "
                f"this sets {route}: {other} in {PARAMS_FILE}, and finishes the release\n"
                f"  {_command(route, other)}"
            )
    return None


@contextmanager
def offering_other_route(params: Params, domain: str, source: str | None = None) -> Iterator[None]:
    """Ends any error's fix with that offer. Without `source`, the error's file may name the one at fault."""
    try:
        yield
    except (BadPatch, Conflict):
        raise
    except BenchpinError as error:
        named = error.file.partition(":")[0]
        if offer := route_offer(params, domain, source or (named if named in params.sources else None)):
            error.fix += f"\n{offer}"
        raise


def _command(route: str, source: str) -> str:
    # Whoever runs `scripts/repro` has no benchpin on the PATH, so that script says how it was called.
    if script := os.environ.get("BENCHPIN_REPRO_SCRIPT"):
        return f"{script} --route {route} {source}"
    return f"benchpin route {route} {source} && dvc repro"
