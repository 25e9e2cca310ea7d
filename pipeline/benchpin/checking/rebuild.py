"""Builds from the pins in memory, past every cache of results, and holds a release against that."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from benchpin import __version__
from benchpin.engine.build import build_domain
from benchpin.engine.plan import BuildPlan, make_plan
from benchpin.engine.pull import pull_domain
from benchpin.engine.toolbox import Toolbox
from benchpin.params import PARAMS_FILE, Params, Source, load_params
from benchpin.params.loading import checked_params
from benchpin.provenance.manifest import Manifest
from benchpin.provenance.receipts import Built
from benchpin.provenance.tree import Tree
from benchpin.release.comparing import first_difference
from benchpin.release.contents import Release
from benchpin.release.packing import PACKAGE
from benchpin.runtime.store import MANIFEST
from benchpin.scaffolds.package import package_code, scenario_modules
from benchpin.values import dotted


def rebuild(plan: BuildPlan) -> tuple[Built, dict[str, bytes]]:
    pulled, files = pull_domain(plan)
    return build_domain(plan, pulled, files.__getitem__)


def rebuild_problems(release: Release, root: Path, allow_code: bool) -> Iterator[tuple[str, str]]:
    manifest = release.manifest()
    params = _recorded_params(manifest, root)
    schemas = {path: schema for domain in manifest.domains.values() for path, schema in domain.schemas.items()}
    plans = [make_plan(params, domain, Toolbox(root, allow_code, schemas)) for domain in manifest.domains]
    is_ours = manifest.builder == f"benchpin {__version__}"
    hint = "" if is_ours else f" (it was built by {manifest.builder}; rebuild with that version before you judge)"
    built: dict[str, Built] = {}
    files: dict[str, bytes] = {}
    for plan in plans:
        built[plan.domain], own = rebuild(plan)
        files |= own
        if built[plan.domain].record != manifest.domains[plan.domain]:
            yield MANIFEST, f"the receipts of {plan.domain} are not those of a rebuild{hint}"
    found = {name: data for name, data in release.tree.files.items() if name.partition("/")[0] in manifest.domains}
    yield from ((name, message + hint) for name, message in _differences(files, found))
    if release.code is not None:
        code = package_code(scenario_modules(Tree(files).domains(), built))
        yield from ((f"{PACKAGE}/{name}", message + hint) for name, message in _differences(code, release.code))


def _differences(rebuilt: Mapping[str, bytes], found: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    for name in sorted({*rebuilt, *found}):
        if name not in rebuilt:
            yield name, "does not come out of a rebuild"
        elif name not in found:
            yield name, "comes out of a rebuild, and is not in the release"
        elif rebuilt[name] != found[name]:
            yield name, f"differs from a rebuild, first at {first_difference(rebuilt[name], found[name])}"


def _recorded_params(manifest: Manifest, root: Path) -> Params:
    """The commit is the pin. A tag may have moved since, and that says nothing about these bytes."""
    sources = {
        name: pin.model_dump(exclude={"ref", "proof", "license_text"}) for name, pin in manifest.sources.items()
    }
    local: Mapping[str, Source] = load_params(root).sources if (root / PARAMS_FILE).is_file() else {}
    for name, source in sources.items():
        source["checkout"] = local[name].checkout if name in local and local[name].url == source["url"] else None
    recorded = {
        "format_version": 1,
        "version": manifest.version,
        "max_file_bytes": manifest.max_file_bytes,
        "sources": sources,
        "domains": {name: domain.recipe.model_dump() for name, domain in manifest.domains.items()},
    }
    return checked_params(recorded, MANIFEST, dotted)
