"""Turns one domain's upstream files into fixtures. No byte is written that a receipt does not account for."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from benchpin.build import cap
from benchpin.build.index import generate_files
from benchpin.build.mapping import Batch, Reader, run_mapping
from benchpin.build.plan import BuildPlan, in_recipe
from benchpin.build.pull import pull_domain
from benchpin.build.records import BuildRecord, PullRecord
from benchpin.errors import BadData, BenchpinError, Mismatch
from benchpin.families import Domain
from benchpin.formats import CURRENT
from benchpin.formats.v1 import Digest, Output, Receipt
from benchpin.formats.v3 import DomainRecord
from benchpin.readers import READERS, suffix_of
from benchpin.readers.paths import clash, target_fault
from benchpin.readers.schemas import validate
from benchpin.runtime.store import PARTS
from benchpin.steps import File


def pull_and_build(
    plan: BuildPlan, archive: Path | None = None, *, check_refs: bool = True
) -> tuple[BuildRecord, dict[str, bytes]]:
    """Pulls and builds a domain in memory. An `archive` of sources stands in for upstream."""
    pulled, files = pull_domain(plan, archive, check_refs=check_refs)
    return build_domain(plan, pulled, files.__getitem__)


def build_domain(
    plan: BuildPlan, pulled: PullRecord, read: Callable[[str], bytes]
) -> tuple[BuildRecord, dict[str, bytes]]:
    """The receipts, and the files to store, by their names under the data root."""
    batches = run_mappings(plan, pulled, read)
    files = [file for batch in batches for file in batch.files]
    for file in files:
        _check_content(plan, file)
    left_out = {each.record for each in plan.recipe.leave_out if each.record}
    domain = Domain(plan.domain, {file.name: file for file in files}, left_out)
    with plan.beside_its_extensions():
        index, generated = generate_files(plan, domain)
    _check_targets(plan.domain, [*files, *(file for batch in generated for file in batch.files)])
    stored: dict[str, bytes] = {}
    receipts = []
    executables = []
    for batch in batches + generated:
        outputs = []
        for file in batch.files:
            path = f"{plan.domain}/{file.name}"
            pieces, fitting = cap.fit(path, file, plan.params.max_file_bytes, file.name in plan.family.shared_dbs)
            outputs.append(
                Output(path=path, schema=file.schema, fitting=fitting, stored=list(pieces) if fitting else [])
            )
            stored |= pieces
            executables += list(pieces) if file.executable else []
        receipts.append(Receipt(source=batch.source, inputs=batch.inputs, steps=batch.steps, outputs=outputs))
    record = DomainRecord(
        recipe=plan.recipe.model_dump(),
        tasks=len({entry.upstream_id for entry in index.scenarios}),
        scenarios=len(index.scenarios),
        schemas=plan.schemas,
        receipts=receipts,
        watched=pulled.watched,
        code=plan.code,
    )
    built = BuildRecord(
        format_version=2,
        fingerprint=plan.build_fingerprint,
        record=record,
        evidence=pulled.evidence,
        files={name: Digest.of(stored[name]) for name in sorted(stored)},
        executables=executables,
    )
    return built, stored


def run_mappings(plan: BuildPlan, pulled: PullRecord, read: Callable[[str], bytes]) -> list[Batch]:
    """The files that the recipe makes from upstream's."""
    with _checked_reader(plan.domain, pulled, read) as checked:
        batches = [batch for at in range(len(plan.mappings)) for batch in run_mapping(plan, at, pulled, checked)]
    _check_targets(plan.domain, [file for batch in batches for file in batch.files])
    return batches


@contextmanager
def _checked_reader(domain: str, pulled: PullRecord, read: Callable[[str], bytes]) -> Iterator[Reader]:
    """Hashes each input on another core while the steps run. A changed input outranks any error that it caused."""
    digests: dict[tuple[str, str], Future[Digest]] = {}

    def reader(source: str, path: str) -> bytes:
        data = read(pulled.stored_name(source, path))
        digests[source, path] = pool.submit(Digest.of, data)
        return data

    with ThreadPoolExecutor(1) as pool:
        try:
            yield reader
        finally:
            for (source, path), digest in digests.items():
                if digest.result().sha256 != pulled.inputs[source][path].sha256:
                    fix = f"run `benchpin pull {domain}`"
                    raise Mismatch("it was changed after the pull", file=f"{source}:{path}", fix=fix)


def _check_targets(domain: str, files: list[File]) -> None:
    with in_recipe(domain, "files"):
        for file in files:
            fault = target_fault(file.name) or (f"{PARTS}/" in file.name and f"is in a folder named *{PARTS}")
            if fault:
                fix = "give it another `to`, or leave it out with `leave_out`"
                raise BadData(f"its target {file.name!r} {fault}", file=file.origin, fix=fix)
        if pair := clash(file.name for file in files):
            cause = f"two files have the target {pair[0]!r}"
            if pair[0] != pair[1]:
                cause = f"the targets {pair[0]!r} and {pair[1]!r} differ only by case, or one lies in the other"
            ours = " and ".join(CURRENT.generated)
            raise BenchpinError(cause, fix=f"give one of them another `to`; {ours} are benchpin's own")


def _check_content(plan: BuildPlan, file: File) -> None:
    """A file that no one reads ships as it is, even if it is empty or broken."""
    file.schema = file.schema or plan.family.schema_for(plan.domain, file.name)
    if not (file.schema or plan.family.reads(plan.recipe.scenarios, file.name)):
        return
    if not file.data or file.data.isspace():
        raise BenchpinError("the file is empty", file=file.origin, fix="pin a commit where it is whole")
    if file.schema:
        validate(file.value, plan.schemas.get(file.schema) or CURRENT.schema(file.schema), file.origin, file.schema)
    elif suffix_of(file.name) in READERS:
        _ = file.value
