"""A workspace's folders, and the checks that what one stage left is fit for the next."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from benchpin.build.code_files import EXTENSIONS, builder_digest
from benchpin.build.plan import BuildPlan, fingerprint, make_plan
from benchpin.build.records import BuildRecord, PullRecord, digests_of
from benchpin.build.registry import PluginMissing, Registry
from benchpin.disk import remove, under
from benchpin.errors import BenchpinError, Mismatch
from benchpin.formats.v1 import Digest
from benchpin.params import PARAMS_FILE, Params, load_params
from benchpin.readers.json_format import read_json
from benchpin.readers.models import Model
from benchpin.release.names import Names
from benchpin.workspace import graph
from benchpin.workspace.builder_lock import MOVE_THE_PIN, BuilderLock

REPRO = "run `dvc repro`"
PULL_RECORD = ".pulled.json"

M = TypeVar("M", bound=Model)


class Workspace:
    def __init__(self, root: Path, params: Params | None = None) -> None:
        self.root = root
        self.params = params or load_params(root)
        self.registry = Registry(root)
        self.builder_lock = BuilderLock(root)
        self.names = Names(self.params.name, self.params.version)
        self.data = root / "data"
        self.fingerprints = self.data / "fingerprints"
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
        """Sorted, so that no output hangs on the order of `params.yaml`."""
        if not self.params.domains:
            fix = "add one with `benchpin add URL` or `benchpin add RECIPE`"
            raise BenchpinError("there are no domains", file=PARAMS_FILE, fix=fix)
        return sorted(self.params.domains)

    def plan(self, domain: str) -> BuildPlan:
        try:
            return make_plan(self.params, domain, self.registry)
        except PluginMissing as error:
            error.fix = self.builder_lock.how_to_get(error.name) or error.fix
            raise

    def pinned_plan(self, domain: str) -> BuildPlan:
        """The plan, provided that all its code is what the workspace pins."""
        plan = self.plan(domain)
        self.builder_lock.check(plan.code)
        return plan

    def plan_to_run(self, domain: str) -> BuildPlan:
        """The same, for a stage. Code that it is the first to use gets pinned."""
        plan = self.pinned_plan(domain)
        self.builder_lock.extend(plan.code)
        return plan

    def receipt(self, domain: str) -> Path:
        return self.receipts / f"{domain}.json"

    def pulled(self, plan: BuildPlan) -> PullRecord:
        return self.record(PullRecord, self.upstream / plan.domain / PULL_RECORD, plan.pull_fingerprint)

    def built(self, domains: Iterable[str] | None = None) -> dict[str, BuildRecord]:
        """The receipts of these domains, or of all. They go by `params.yaml`, never by a folder's listing."""
        plans = map(self.pinned_plan, self.domains if domains is None else domains)
        return {
            plan.domain: self.record(BuildRecord, self.receipt(plan.domain), plan.build_fingerprint) for plan in plans
        }

    def record(self, model: type[M], path: Path, wanted: str) -> M:
        """What a stage wrote down, provided that all which went into the stage is still as it was."""
        value = read_json(self.output(path), str(path))
        if not isinstance(value, dict) or value.get("fingerprint") != wanted:
            raise self.stale(path)
        return model.from_value(value, str(path), REPRO)

    def fixture_files(self, built: Mapping[str, BuildRecord]) -> dict[str, bytes]:
        return self.read_checked(self.fixtures, digests_of(built))

    def read_checked(self, folder: Path, digests: Mapping[str, Digest]) -> dict[str, bytes]:
        files = {name: self.output(under(folder, name)) for name in digests}
        for name, data in files.items():
            if hashlib.sha256(data).hexdigest() != digests[name].sha256:
                raise Mismatch("it was changed after it was built", file=folder / name, fix="run `dvc repro --force`")
        return files

    def output(self, path: Path) -> bytes:
        if not path.is_file():
            raise BenchpinError("it has not been built", file=path, fix=REPRO)
        return path.read_bytes()

    def stale(self, path: Path) -> BenchpinError:
        cause = (
            f"it was edited, or is out of date with {PARAMS_FILE}, extensions/, a plugin, benchpin or an earlier stage"
        )
        return BenchpinError(cause, file=path, fix=REPRO if self._dvc_sees_all_inputs() else MOVE_THE_PIN)

    def _dvc_sees_all_inputs(self) -> bool:
        """It does not follow a link, and the graph of benchpin 0.1 does not name benchpin's code."""
        has_links = any(path.is_symlink() for path in (self.root / EXTENSIONS).rglob("*"))
        return graph.has_fingerprints(self.root) and not has_links

    def stamp(self, *facts: object) -> str:
        """Ties an output's content to the receipts and settings behind it, for stages that are run by hand."""
        receipts = [hashlib.sha256(self.output(self.receipt(domain))).hexdigest() for domain in self.domains]
        return fingerprint(builder_digest(), receipts, *facts)

    def prune(self) -> None:
        """DVC leaves behind the outputs of a domain that was taken out, and a killed stage leaves its draft."""
        for receipt in self.receipts.glob("*.json"):
            if receipt.stem not in self.params.domains:
                for path in (self.fixtures / receipt.stem, self.upstream / receipt.stem, receipt):
                    remove(path)
        for draft in self.fixtures.glob(".*.draft"):
            remove(draft)
