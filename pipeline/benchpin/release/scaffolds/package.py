"""Collects the Python files of a release's wheel: the runtime, and a package of scenario classes for each domain."""

from collections.abc import Mapping
from typing import Any

from benchpin.build.code_files import builder_files
from benchpin.build.data_root import DataRoot
from benchpin.build.records import BuildRecord
from benchpin.formats.v1 import DomainRecord, SourceRecord
from benchpin.release.scaffolds.modules import Attribution, wheel_package
from benchpin.runtime.listing import Listing

SCENARIOS = "scenarios"


def attribution_of(
    domain: str, index: dict[str, Any], record: DomainRecord, sources: Mapping[str, SourceRecord]
) -> Attribution:
    """Names the source of the file that holds the domain's records, or else the domain's first source."""
    by_file = {output.path: receipt.source for receipt, output in record.outputs() if receipt.source}
    source = sources[by_file.get(f"{domain}/{index['records']['file']}") or next(iter(sources))]
    return Attribution(source.url_of(), source.license_name)


def scenario_modules(package: str, data: DataRoot, built: Mapping[str, BuildRecord]) -> dict[str, bytes]:
    """Generates the modules of `<package>.scenarios`."""
    files = {}
    urls = set()
    for domain in built:
        index = Listing.of(data, domain).index
        sources = {name: evidence.source for name, evidence in built[domain].evidence.items()}
        attribution = attribution_of(domain, index, built[domain].record, sources)
        urls.add(attribution.url)
        for module, source in wheel_package(package, domain, index, attribution).items():
            files[f"{domain}/{module}"] = source
    header = "".join(f"# Adapted from {url}\n" for url in sorted(urls))
    init = f'{header}"""A package for each domain, with a class for each scenario."""\n'
    return {"__init__.py": init.encode(), **files}


def package_code(scenarios: Mapping[str, bytes]) -> dict[str, bytes]:
    """Returns the runtime's files, with the scenario modules under them."""
    code = {f"{SCENARIOS}/{name}": source for name, source in scenarios.items()}
    for name, source in builder_files().items():
        if name.startswith("runtime/") and name.endswith((".py", "/py.typed", "/LICENSE")):
            code[name.removeprefix("runtime/")] = source
    return code
