"""The Python files of a release's wheel."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchpin import runtime
from benchpin.build.data_root import DataRoot
from benchpin.build.records import BuildRecord
from benchpin.release.scaffolds.modules import Attribution, wheel_package
from benchpin.runtime.listing import Listing
from benchpin.runtime.store import is_junk_file

SCENARIOS = "scenarios"


def attribution_of(domain: str, index: dict[str, Any], built: BuildRecord) -> Attribution:
    """The source of the file that holds the domain's records, or else of its first file."""
    sources = {output.path: receipt.source for receipt, output in built.record.outputs() if receipt.source}
    name = sources.get(f"{domain}/{index['records']['file']}") or next(iter(built.evidence))
    return Attribution(built.evidence[name].source.url_of(), built.evidence[name].source.license_name)


def scenario_modules(package: str, tree: DataRoot, built: Mapping[str, BuildRecord]) -> dict[str, bytes]:
    indexes = {name: Listing.of(tree, name).index for name in built}
    attributions = {name: attribution_of(name, index, built[name]) for name, index in indexes.items()}
    origins = "".join(f"# Adapted from {url}\n" for url in sorted({each.url for each in attributions.values()}))
    files = {"__init__.py": f'{origins}"""A package for each domain, with a class for each scenario."""\n'.encode()}
    for name, index in indexes.items():
        modules = wheel_package(package, name, index, attributions[name])
        files |= {f"{name}/{module}": source for module, source in modules.items()}
    return files


def package_code(scenarios: Mapping[str, bytes]) -> dict[str, bytes]:
    """The runtime, with the scenario modules under it."""
    folder = Path(runtime.__file__).parent
    paths = {
        path.relative_to(folder).as_posix(): path
        for path in [*folder.rglob("*.py"), folder / "py.typed", folder / "LICENSE"]
    }
    own = {name: path.read_bytes().replace(b"\r\n", b"\n") for name, path in paths.items() if not is_junk_file(name)}
    return own | {f"{SCENARIOS}/{name}": source for name, source in scenarios.items()}
