"""Turns one domain's upstream files into fixtures. No byte is written that a receipt does not account for."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from benchpin.build import cap
from benchpin.build.code_files import EXTENSIONS
from benchpin.build.mapping import Batch, Reader, files_in, foreign_code, make_batches
from benchpin.build.patching import apply_patches, blaming_patches, recorded_patches
from benchpin.build.plan import BuildPlan, fingerprint, in_recipe
from benchpin.build.positions import followed_recipe
from benchpin.build.pull import pull_domain
from benchpin.build.records import BuildRecord, PullRecord
from benchpin.build.registry import foreign_steps
from benchpin.errors import BadData, BenchpinError, counted, suggest
from benchpin.families import FAMILIES, Domain, naming
from benchpin.families.base import schema_named
from benchpin.families.index import Build, Index
from benchpin.families.records import BadRecord
from benchpin.formats.digests import code_digest
from benchpin.formats.manifest import Digest, DomainRecord, Output, Patch, Receipt, StepRecord
from benchpin.formats.names import GENERATED
from benchpin.readers import READERS, suffix_of
from benchpin.readers.marks import mark_of, with_mark
from benchpin.readers.paths import clash, target_fault
from benchpin.readers.schemas import validate
from benchpin.runtime.store import INDEX, PARTS, whole_name
from benchpin.steps import File


def pull_and_build(
    plan: BuildPlan, archive: Path | None = None, *, check_refs: bool = True
) -> tuple[BuildRecord, dict[str, bytes]]:
    """Pulls and builds a domain in memory. An `archive` of sources stands in for upstream."""
    pulled, files = pull_domain(plan, archive, check_refs=check_refs)
    return build_domain(plan, pulled, files.__getitem__)


def build_domain(plan: BuildPlan, pulled: PullRecord, read: Reader) -> tuple[BuildRecord, dict[str, bytes]]:
    """Returns the receipts, and the files to store by their names under the data root."""
    batches = run_mappings(plan, pulled, read)
    unpatched = files_in(batches)
    applied = apply_patches(plan, batches)
    files = files_in(batches)
    domain = Domain(plan.domain, {file.name: file for file in files})
    domain.patched = {patch.file for patch in applied.values()}
    with blaming_patches(applied, files):
        for file in files:
            _check_content(plan, file)
        recipe = followed_recipe(plan, domain)
        domain.left_out = {entry.record for entry in recipe.leave_out if entry.record}
        _check_upstream(plan, domain, unpatched)
        receipts, stored, executables = _fit_under_cap(plan, batches)
        digests = {name: Digest.of(data) for name, data in stored.items()}
        identity = build_of(plan.domain, digests, applied.values()) if plan.format.is_current else None
        with plan.in_working_directory():
            generated = generate_files(replace(plan, recipe=recipe), domain, identity)
    _check_targets(plan.domain, files_in([*batches, *generated.batches]))
    own_receipts, own_files, _ = _fit_under_cap(plan, generated.batches)
    receipts += own_receipts
    stored |= own_files
    digests |= {name: Digest.of(data) for name, data in own_files.items()}
    with in_recipe(plan.domain, "files"):
        extensions = plan.registry.extensions_used()
    as_used = {"sha256": code_digest(extensions)}
    record = DomainRecord(
        recipe=recipe.model_dump(),
        tasks=generated.tasks,
        scenarios=generated.scenarios,
        schemas=plan.schemas,
        receipts=receipts,
        watched=pulled.watched,
        has_all_watched=pulled.has_all_watched,
        code=[code.model_copy(update=as_used) if code.package == EXTENSIONS else code for code in plan.code],
        extensions=list(extensions),
        patches=recorded_patches(plan, applied, domain, generated.batches),
        own_steps=foreign_steps(*receipts),
    )
    built = BuildRecord(
        format_version=2,
        fingerprint=plan.build_fingerprint,
        record=record,
        evidence=pulled.evidence,
        files=dict(sorted(digests.items())),
        executables=executables,
    )
    return built, stored


def run_mappings(plan: BuildPlan, pulled: PullRecord, read: Reader) -> list[Batch]:
    """Returns the files that the recipe makes from upstream's, and checks that they can ship under their names."""
    batches = make_batches(plan, pulled, read)
    _check_targets(plan.domain, files_in(batches))
    return batches


def _check_upstream(plan: BuildPlan, domain: Domain, unpatched: list[File]) -> None:
    """Shows the family upstream's own files, but for one that takes a patch to parse."""
    files = dict(domain.files)
    for file in unpatched:
        with suppress(BenchpinError):
            if file is not files[file.name] and file.value is not None:
                files[file.name] = file
    upstream = Domain(plan.domain, files, domain.left_out)
    with in_recipe(plan.domain, "scenarios"):
        plan.found.options = plan.family.check_upstream(upstream, plan.recipe.scenarios, plan.refuse)


def _fit_under_cap(plan: BuildPlan, batches: list[Batch]) -> tuple[list[Receipt], dict[str, bytes], list[str]]:
    """Returns a receipt for each batch, the files to store, and the names of those that are executable."""
    receipts = []
    stored: dict[str, bytes] = {}
    executables: list[str] = []
    for batch in batches:
        outputs = []
        for file in batch.files:
            path = f"{plan.domain}/{file.name}"
            is_db = file.name in plan.family.shared_dbs
            pieces, fitting = cap.fit(path, file, plan.params.max_file_bytes, is_db=is_db)
            piece_names = list(pieces) if fitting else []
            outputs.append(Output(path=path, schema=file.schema, fitting=fitting, stored=piece_names))
            stored |= pieces
            if file.executable:
                executables.extend(pieces)
        receipts.append(Receipt(source=batch.source, inputs=batch.inputs, steps=batch.steps, outputs=outputs))
    return receipts, stored, executables


def _check_targets(domain: str, files: list[File]) -> None:
    with in_recipe(domain, "files"):
        for file in files:
            fault = target_fault(file.name)
            if not fault and f"{PARTS}/" in file.name:
                fault = f"is in a folder named *{PARTS}"
            if fault:
                fix = "give it another `to`, or leave it out with `leave_out`"
                raise BadData(f"its target {file.name!r} {fault}", file=file.origin, fix=fix)
        if pair := clash(file.name for file in files):
            first, second = pair
            cause = f"two files have the target {first!r}"
            if first != second:
                cause = f"the targets {first!r} and {second!r} differ only by case, or one is inside the other"
            ours = " and ".join(GENERATED)
            raise BenchpinError(cause, fix=f"give one of them another `to`; {ours} are benchpin's own")


def _check_content(plan: BuildPlan, file: File) -> None:
    """Checks a file that has a schema or that the family reads. Any other ships as it is, even empty or broken."""
    file.schema = file.schema or plan.family.schema_for(plan.domain, file.name)
    if not (file.schema or plan.family.reads(plan.recipe.scenarios, file.name)):
        return
    if not file.data or file.data.isspace():
        raise BadData("the file is empty", file=file.origin, fix="pin a commit where it is whole")
    if file.schema:
        validate(file.value, plan.schemas.get(file.schema) or schema_named(file.schema), file.origin, file.schema)
    elif suffix_of(file.name) in READERS:
        _ = file.value  # Parsing it is the check.


@dataclass(frozen=True)
class Generated:
    """The index and the answer key as files. It holds no `Index`, so that a large one is freed before sharding."""

    batches: list[Batch]
    tasks: int
    scenarios: int


def generate_files(plan: BuildPlan, domain: Domain, build: Build | None) -> Generated:
    family = plan.family
    is_plugin = FAMILIES.get(family.name) is not family
    with (
        in_recipe(plan.domain, "scenarios"),
        foreign_code(f"the family {family.name}", plan.domain, is_foreign=is_plugin),
    ):
        try:
            index = family.index(domain, plan.recipe.scenarios, plan.recipe.language)
        except BadRecord as error:
            if positions := family.positions(domain, plan.recipe.scenarios):
                error.advise(with_mark(error.record, positions.mark(error.record)))
            raise
        answer_key = family.answer_key(domain)
        if index.records.file and not index.scenarios:
            raise BenchpinError("the domain has no scenarios", fix="check its tasks and its split")
    _apply_recipe(plan, index, domain.left_out)
    index.build = build

    batches = []
    if answer_key is not None:
        index.answer_key = answer_key.name
        step = StepRecord(name="answer-key", note="replayed each task's gold actions")
        batches.append(Batch([answer_key], inputs=[], steps=[step]))
    file = File(INDEX, index.to_json(), f"{plan.domain}/{INDEX}")
    file.schema = "index"
    note = f"listed {counted(len(index.scenarios), 'scenario')} from the domain's other files"
    batches.append(Batch([file], inputs=[], steps=[StepRecord(name="index", note=note)]))
    task_ids = {entry.upstream_id for entry in index.scenarios}
    return Generated(batches, tasks=len(task_ids), scenarios=len(index.scenarios))


def finish_index(index: Index, left_out: Collection[str] = ()) -> Index:
    """Drops the scenarios with these ids from a family's index, and gives the others distinct names."""
    index.left_out = sorted(left_out)
    index.scenarios = [entry for entry in index.scenarios if entry.upstream_id not in left_out]
    naming.make_distinct(index.scenarios, reserved=index.scaffold.base_classes.values())
    return index


def _apply_recipe(plan: BuildPlan, index: Index, left_out: set[str]) -> None:
    """Applies what a recipe can say of any family's scenarios: `leave_out`, `aliases` and `hand_authored`."""
    first_with_id = {entry.upstream_id: entry for entry in reversed(index.scenarios)}
    ids_by_key = {
        "leave_out": left_out - set(index.left_out),
        "aliases": set(plan.recipe.aliases.values()),
        "hand_authored": set(plan.recipe.hand_authored),
    }
    for key, ids in ids_by_key.items():
        if unknown := sorted(ids - first_with_id.keys()):
            with in_recipe(plan.domain, key):
                raise BenchpinError(f"there is no scenario {unknown[0]!r}", fix=suggest(unknown[0], first_with_id))
    finish_index(index, left_out)
    for alias, upstream_id in sorted(plan.recipe.aliases.items()):
        entry = first_with_id[upstream_id]
        entry.aliases = [*entry.aliases, f"{plan.domain}__{alias}"]


def build_of(domain: str, files: Mapping[str, Digest], patches: Iterable[Patch]) -> Build:
    """Takes the stored files, which may include those of other domains, and the patches as they were applied."""
    generated = {f"{domain}/{name}" for name in GENERATED}
    own = [name for name in files if name.startswith(f"{domain}/") and whole_name(name) not in generated]
    digest = fingerprint({name: files[name].sha256 for name in own})
    return Build(files=digest, patches=sorted(map(mark_of_patch, patches)))


def mark_of_patch(patch: Patch) -> str:
    return mark_of(patch.model_dump(include=Patch.model_fields.keys() - {"reason"}))
