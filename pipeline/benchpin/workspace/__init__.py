"""A workspace: its settings and folders, and in the modules here its graph, locks, versions and freshness."""

from dataclasses import replace
from pathlib import Path

from benchpin.build.plan import BuildPlan, make_plan
from benchpin.build.registry import PluginMissing, Registry
from benchpin.disk import remove
from benchpin.errors import BenchpinError
from benchpin.formats.names import Names
from benchpin.params import PARAMS_FILE, Params, load_params
from benchpin.workspace.builder_lock import BuilderLock
from benchpin.workspace.patch_files import check_all_are_read, read_patches


class Workspace:
    def __init__(self, root: Path, params: Params | None = None) -> None:
        """`params` stands in for the file, so that a change can be tried before it is written."""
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
        self.audit_record = self.data / "reports" / "audit.json"
        self.report = self.data / "reports" / "index.html"
        self.metrics = self.data / "metrics.json"
        self.dist = self.data / "dist"

    @property
    def domains(self) -> list[str]:
        """The domains, sorted so that no output depends on the order of `params.yaml`."""
        if not self.params.domains:
            fix = "add one with `benchpin add URL` or `benchpin add RECIPE`"
            raise BenchpinError("there are no domains", file=PARAMS_FILE, fix=fix)
        return sorted(self.params.domains)

    def readers_of(self, source: str) -> list[str]:
        return [domain for domain in sorted(self.params.domains) if source in self.params.sources_of(domain)]

    def plan(self, domain: str) -> BuildPlan:
        try:
            plan = make_plan(self.params, domain, self.registry, read_patches(self.root, domain))
        except PluginMissing as error:
            error.fix = self.builder_lock.how_to_get(error.name) or error.fix
            raise
        return replace(plan, is_current=True)

    def pinned_plan(self, domain: str) -> BuildPlan:
        """Returns the plan, provided that all its code is what the workspace pins."""
        plan = self.plan(domain)
        self.builder_lock.check(plan.code)
        check_all_are_read(self.root, self.params.domains)
        return plan

    def plan_to_run(self, domain: str) -> BuildPlan:
        """Returns the plan for a stage, and pins any code that it is the first to use."""
        plan = self.pinned_plan(domain)
        self.builder_lock.extend(plan.code)
        return plan

    def build_record(self, domain: str) -> Path:
        return self.receipts / f"{domain}.json"

    def pull_record(self, domain: str) -> Path:
        return self.upstream / domain / ".pulled.json"

    def prune(self) -> None:
        """Removes the outputs of domains that were taken out, which DVC leaves, and the drafts of killed stages."""
        for receipt in self.receipts.glob("*.json"):
            if receipt.stem not in self.params.domains:
                for path in (self.fixtures / receipt.stem, self.upstream / receipt.stem, receipt):
                    remove(path)
        for draft in self.fixtures.glob(".*.draft"):
            remove(draft)
