"""The Python files of the `eval_fixtures` package."""

from collections.abc import Mapping
from pathlib import Path

from benchpin import runtime
from benchpin.families.base import stored_index
from benchpin.families.domain import Domain
from benchpin.provenance.receipts import Built
from benchpin.scaffolds.modules import Attribution, wheel_package


def attribution_of(domain: Domain, built: Built) -> Attribution:
    """The source of the file that holds the domain's records."""
    path = f"{domain.name}/{stored_index(domain).records.file}"
    name = next(receipt.source for receipt, output in built.record.outputs() if output.path == path)
    source = built.evidence[name or ""].source
    return Attribution(source.url_of(), source.license_name)


def scenario_modules(domains: Mapping[str, Domain], built: Mapping[str, Built]) -> dict[str, bytes]:
    attributions = {name: attribution_of(domain, built[name]) for name, domain in domains.items()}
    origins = "".join(f"# Adapted from {url}\n" for url in sorted({each.url for each in attributions.values()}))
    files = {"__init__.py": f'{origins}"""A package for each domain, with a class for each scenario."""\n'.encode()}
    for name, domain in domains.items():
        modules = wheel_package(name, stored_index(domain), attributions[name])
        files |= {f"{name}/{module}": source for module, source in modules.items()}
    return files


def package_code(scenarios: Mapping[str, bytes]) -> dict[str, bytes]:
    """The runtime, with the scenario modules under it."""
    folder = Path(runtime.__file__).parent
    paths = [*folder.glob("*.py"), folder / "py.typed", folder / "LICENSE"]
    own = {path.name: path.read_bytes().replace(b"\r\n", b"\n") for path in paths}
    return own | {f"scenarios/{name}": source for name, source in scenarios.items()}
