"""Turns one domain's upstream files into fixtures. No byte is written that a receipt does not account for."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from benchpin.engine import cap
from benchpin.engine.mapping import Batch, Reader, foreign_code, run_mapping
from benchpin.engine.plan import BuildPlan, in_recipe
from benchpin.errors import BenchpinError, Mismatch, counted, suggest
from benchpin.families import FAMILIES, Domain, naming
from benchpin.families.index import Index
from benchpin.formats import READERS, suffix_of
from benchpin.paths import clash, target_fault
from benchpin.provenance.receipts import Built, Pulled
from benchpin.runtime.store import INDEX, PARTS
from benchpin.spec import CURRENT
from benchpin.spec.v1 import Digest, Output, Receipt, StepRecord
from benchpin.spec.v3 import DomainRecord
from benchpin.steps import File
from benchpin.validation.schemas import validate


def build_domain(plan: BuildPlan, pulled: Pulled, read: Callable[[str], bytes]) -> tuple[Built, dict[str, bytes]]:
    """The receipts, and the files to store, by their names under the data root."""
    batches = run_mappings(plan, pulled, read)
    files = [file for batch in batches for file in batch.files]
    for file in files:
        _check_content(plan, file)
    left_out = {each.record for each in plan.recipe.leave_out if each.record}
    domain = Domain(plan.domain, {file.name: file for file in files}, left_out)
    with plan.beside_its_extensions():
        tasks, scenarios, made_here = _make_index(plan, domain)
    _check_targets(plan.domain, [*files, *(file for batch in made_here for file in batch.files)])
    stored: dict[str, bytes] = {}
    receipts, executables = [], []
    for batch in batches + made_here:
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
        tasks=tasks,
        scenarios=scenarios,
        schemas=plan.schemas,
        receipts=receipts,
        watched=pulled.watched,
        code=plan.code,
    )
    built = Built(
        format_version=2,
        fingerprint=plan.build_fingerprint,
        record=record,
        evidence=pulled.evidence,
        files={name: Digest.of(stored[name]) for name in sorted(stored)},
        executables=executables,
    )
    return built, stored


def run_mappings(plan: BuildPlan, pulled: Pulled, read: Callable[[str], bytes]) -> list[Batch]:
    """The files that the recipe makes from upstream's."""
    with _checked_reader(plan.domain, pulled, read) as checked:
        batches = [batch for at in range(len(plan.mappings)) for batch in run_mapping(plan, at, pulled, checked)]
    _check_targets(plan.domain, [file for batch in batches for file in batch.files])
    return batches


@contextmanager
def _checked_reader(domain: str, pulled: Pulled, read: Callable[[str], bytes]) -> Iterator[Reader]:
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
                raise BenchpinError(f"its target {file.name!r} {fault}", file=file.origin, fix=fix)
        if pair := clash(file.name for file in files):
            cause = f"two files have the target {pair[0]!r}"
            if pair[0] != pair[1]:
                cause = f"the targets {pair[0]!r} and {pair[1]!r} differ only by case, or one lies in the other"
            ours = " and ".join(CURRENT.made_here)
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


def _make_index(plan: BuildPlan, domain: Domain) -> tuple[int, int, list[Batch]]:
    """The numbers of tasks and scenarios, and the files that are made from the domain's others."""
    family, recipe = plan.family, plan.recipe
    is_foreign = FAMILIES.get(family.name) is not family
    with in_recipe(plan.domain, "scenarios"), foreign_code(f"the family {family.name}", plan.domain, is_foreign):
        index = family.index(domain, recipe.scenarios, recipe.language)
        key = family.answer_key(domain)
        if not index.scenarios and index.records.file:
            raise BenchpinError("the domain has no scenarios", fix="check its tasks and its split")
    _finish(plan, index, domain.left_out)
    made_here = []
    if key is not None:
        index.answer_key = key.name
        made_here.append(Batch([key], [], [StepRecord(name="answer-key", note="replayed each task's gold actions")]))
    index_file = File(INDEX, index.to_json(), f"{plan.domain}/{INDEX}")
    index_file.schema = "index"
    note = f"listed {counted(len(index.scenarios), 'scenario')} from the domain's other files"
    made_here.append(Batch([index_file], [], [StepRecord(name="index", note=note)]))
    return len({entry.upstream_id for entry in index.scenarios}), len(index.scenarios), made_here


def _finish(plan: BuildPlan, index: Index, left_out: set[str]) -> None:
    """What a recipe says of the scenarios of any family: those left out, and further names."""
    first_of = {entry.upstream_id: entry for entry in reversed(index.scenarios)}
    named = {
        "leave_out": left_out - set(index.left_out),
        "aliases": set(plan.recipe.aliases.values()),
        "hand_authored": set(plan.recipe.hand_authored),
    }
    for key, ids in named.items():
        if unknown := sorted(ids - first_of.keys()):
            with in_recipe(plan.domain, key):
                raise BenchpinError(f"there is no scenario {unknown[0]!r}", fix=suggest(unknown[0], first_of))
    index.left_out = sorted(left_out)
    index.scenarios = [entry for entry in index.scenarios if entry.upstream_id not in left_out]
    naming.make_distinct(index.scenarios, reserved=index.scaffold.base_classes.values())
    for alias, upstream_id in sorted(plan.recipe.aliases.items()):
        entry = first_of[upstream_id]
        entry.aliases = [*entry.aliases, f"{plan.domain}__{alias}"]
