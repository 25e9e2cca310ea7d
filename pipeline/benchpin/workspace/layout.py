"""A workspace's folders, and the checks that what one stage left is fit for the next."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from benchpin.disk import remove, under
from benchpin.engine.plan import BuildPlan, make_plan
from benchpin.engine.toolbox import Toolbox
from benchpin.errors import BenchpinError, Mismatch
from benchpin.params import PARAMS_FILE, Params, load_params
from benchpin.provenance.receipts import Built, Digest, Evidence

REPRO = "run `dvc repro`"
PULL_RECORD = ".pulled.json"


class Workspace:
    def __init__(
        self, root: Path, params: Params | None = None, toolbox: Toolbox | None = None, data: Path | None = None
    ) -> None:
        self.root = root
        self.params = params or load_params(root)
        self.toolbox = toolbox or Toolbox(root)
        self.data = data or root / "data"
        self.upstream = self.data / "upstream"
        self.receipts = self.data / "receipts"
        self.fixtures = self.data / "fixtures"
        self.scenarios = self.data / "scenarios"
        self.findings = self.data / "reports" / "audit.json"
        self.report = self.data / "reports" / "index.html"
        self.metrics = self.data / "metrics.json"
        self.dist = self.data / "dist"

    @property
    def domains(self) -> list[str]:
        """Sorted: DVC does not see a change in the order of `params.yaml`, so no output may hang on it."""
        return sorted(self.params.domains)

    def plan(self, domain: str) -> BuildPlan:
        return make_plan(self.params, domain, self.toolbox)

    def receipt(self, domain: str) -> Path:
        return self.receipts / f"{domain}.json"

    def built(self, domains: Iterable[str] | None = None) -> dict[str, Built]:
        """The receipts of these domains, or of all. They go by `params.yaml`, never by a folder's listing."""
        found = {}
        for domain in self.domains if domains is None else domains:
            self.params.recipe(domain)
            found[domain] = Built.from_json(self.output(self.receipt(domain)), str(self.receipt(domain)), REPRO)
            if not self.is_current(domain, found[domain]):
                raise self.stale(self.receipt(domain))
        return found

    def is_current(self, domain: str, built: Built) -> bool:
        return (
            built.record.recipe == self.params.recipe(domain)
            and built.max_file_bytes == self.params.max_file_bytes
            and self.has_pins_of(domain, built.evidence)
        )

    def has_pins_of(self, domain: str, evidence: Mapping[str, Evidence]) -> bool:
        pins = self.params.sources_of(domain)
        return pins.keys() == evidence.keys() and all(evidence[name].source.is_pull_of(pins[name]) for name in pins)

    def fixture_files(self, built: Mapping[str, Built]) -> dict[str, bytes]:
        return self.read_checked(self.fixtures, {name: d for each in built.values() for name, d in each.files.items()})

    def read_checked(self, folder: Path, digests: Mapping[str, Digest]) -> dict[str, bytes]:
        files = {name: self.output(under(folder, name)) for name in digests}
        for name, data in files.items():
            if Digest.of(data) != digests[name]:
                raise Mismatch("it was changed after it was built", file=folder / name, fix="run `dvc repro --force`")
        return files

    def output(self, path: Path) -> bytes:
        if not path.is_file():
            raise BenchpinError("it has not been built", file=path, fix=REPRO)
        return path.read_bytes()

    def stale(self, path: Path) -> BenchpinError:
        cause = f"it was edited, or is out of date with {PARAMS_FILE} or with an earlier stage"
        return BenchpinError(cause, file=path, fix=REPRO)

    def stamp(self, *facts: object) -> str:
        """Ties an output's content to the receipts and settings behind it, for stages that are run by hand."""
        receipts = [hashlib.sha256(self.output(self.receipt(domain))).hexdigest() for domain in self.domains]
        return hashlib.sha256(json.dumps([receipts, *facts], sort_keys=True).encode()).hexdigest()

    def prune(self) -> None:
        """DVC leaves behind the outputs of a domain that was taken out, and a killed stage leaves its draft."""
        for receipt in self.receipts.glob("*.json"):
            if receipt.stem not in self.params.domains:
                for path in (self.fixtures / receipt.stem, self.upstream / receipt.stem, receipt):
                    remove(path)
        for draft in self.fixtures.glob(".*.draft"):
            remove(draft)
