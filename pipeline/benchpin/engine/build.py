"""Turns one domain's upstream files into fixtures. No byte is written that a receipt does not account for."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from benchpin.engine import cap
from benchpin.engine.plan import BuildPlan, PlannedMapping, in_recipe
from benchpin.errors import BenchpinError, Mismatch, counted, some, suggest
from benchpin.families import Domain, naming
from benchpin.families.index import Index
from benchpin.formats import READERS, TEXT_SUFFIXES, suffix_of
from benchpin.formats.text import as_utf8
from benchpin.paths import clash, glob_base, path_fault
from benchpin.provenance.receipts import Built, Digest, DomainRecord, Input, Output, Pulled, Receipt, StepRecord
from benchpin.runtime.store import INDEX, PARTS
from benchpin.steps import Context, File, Result, Step
from benchpin.validation.schemas import shipped_schema, validate
from benchpin.values import expecting_shape

_Reader = Callable[[str, str], bytes]


@dataclass
class _Batch:
    """Files that share one history, and so one receipt."""

    files: list[File]
    inputs: list[Input]
    steps: list[StepRecord]
    source: str | None = None


def build_domain(plan: BuildPlan, pulled: Pulled, read: Callable[[str], bytes]) -> tuple[Built, dict[str, bytes]]:
    """The receipts, and the files to store, by their names under the data root."""
    with _checked_reader(plan.domain, pulled, read) as checked:
        batches = [batch for at in range(len(plan.rules)) for batch in _run_rule(plan, at, pulled, checked)]
    files = [file for batch in batches for file in batch.files]
    _check_targets(plan.domain, files)
    schemas = {path: plan.toolbox.schema(path) for rule in plan.recipe.files if (path := rule.schema_file)}
    for file in files:
        file.schema = file.schema or plan.family.schema_for(plan.domain, file.name)
        if file.schema:
            validate(file.value, schemas.get(file.schema) or shipped_schema(file.schema), file.origin, file.schema)
        elif suffix_of(file.name) in READERS:
            _ = file.value  # Even a plain copy must parse.

    index = _make_index(plan, Domain(plan.domain, {file.name: file for file in files}))
    index_file = File(INDEX, index.to_json(), f"{plan.domain}/{INDEX}")
    index_file.schema = "index"
    note = f"listed {counted(len(index.scenarios), 'scenario')} from the domain's other files"
    batches.append(_Batch([index_file], [], [StepRecord(name="index", note=note)]))

    stored: dict[str, bytes] = {}
    receipts = []
    for batch in batches:
        outputs = []
        for file in batch.files:
            path = f"{plan.domain}/{file.name}"
            pieces, fitting = cap.fit(path, file, plan.params.max_file_bytes, file.name in plan.family.shared_dbs)
            outputs.append(
                Output(path=path, schema=file.schema, fitting=fitting, stored=list(pieces) if fitting else [])
            )
            stored |= pieces
        receipts.append(Receipt(source=batch.source, inputs=batch.inputs, steps=batch.steps, outputs=outputs))
    record = DomainRecord(
        recipe=plan.recipe,
        tasks=len({entry.upstream_id for entry in index.scenarios}),
        scenarios=len(index.scenarios),
        schemas=schemas,
        receipts=receipts,
    )
    digests = {name: Digest.of(stored[name]) for name in sorted(stored)}
    limit = plan.params.max_file_bytes
    return Built(
        format_version=1, max_file_bytes=limit, record=record, evidence=pulled.evidence, files=digests
    ), stored


@contextmanager
def _checked_reader(domain: str, pulled: Pulled, read: Callable[[str], bytes]) -> Iterator[_Reader]:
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


def _run_rule(plan: BuildPlan, position: int, pulled: Pulled, read: _Reader) -> list[_Batch]:
    planned, selection = plan.rules[position], pulled.selections[position]
    rule = planned.rule

    def load(path: str, pattern: str) -> _Batch:
        item, origin = pulled.inputs[planned.source][path], f"{planned.source}:{path}"
        data = read(planned.source, path)
        clean = as_utf8(data, origin) if suffix_of(path) in TEXT_SUFFIXES else data
        steps = [] if clean is data else [StepRecord(name="utf-8", note="saved as UTF-8 with no byte order mark")]
        return _Batch([File(path.removeprefix(glob_base(pattern)), clean, origin)], [item], steps, planned.source)

    batches = [load(path, rule.path or path) for path in selection.paths]
    extras = {name: [load(path, rule.extras[name]) for path in paths] for name, paths in selection.extras.items()}
    extra_files = {name: [batch.files[0] for batch in group] for name, group in extras.items()}
    context = Context(plan.domain, plan.recipe.language, plan.toolbox.model, extra_files)
    with in_recipe(plan.domain, f"files, the rule for {rule.path or rule.config}"):
        for step, options in planned.calls:
            if step.gathers:
                inputs = [item for batch in batches for item in batch.inputs]
                files = [file for batch in batches for file in batch.files]
                batches = [_Batch(files, inputs, _merged([batch.steps for batch in batches]), planned.source)]
            for batch in batches:
                _apply(step, options, batch, context)
        _place(planned, [file for batch in batches for file in batch.files])
    for batch in batches:
        if batch.steps:
            batch.inputs += [extra.inputs[0] for group in extras.values() for extra in group]
    return batches


def _apply(step: Step, options: dict[str, Any], batch: _Batch, context: Context) -> None:
    arguments: list[Any] = [batch.files] if step.gathers else batch.files
    with expecting_shape(batch.files[0].origin if batch.files else "", f"the step {step.name}"):
        results: list[Result] = [step.run(argument, context, **options) for argument in arguments]
    batch.files = [file for result in results for file in result.files]
    if step.name != "copy":
        batch.steps += _merged([[StepRecord(name=step.name, options=options, note=done.note)] for done in results])


def _merged(histories: list[list[StepRecord]]) -> list[StepRecord]:
    """One record for a step that ran on many files."""
    if len(histories) == 1:
        return list(histories[0])
    by_name: dict[str, list[StepRecord]] = {}
    for record in (record for history in histories for record in history):
        by_name.setdefault(record.name, []).append(record)
    merged = []
    for records in by_name.values():
        notes = list(dict.fromkeys(record.note for record in records))
        merged.append(records[0].model_copy(update={"note": f"in {len(records)} files: {some(notes, 3)}"}))
    return merged


def _place(planned: PlannedMapping, files: list[File]) -> None:
    target = planned.rule.to
    is_folder = not target or target.endswith("/")
    if not is_folder and len(files) > 1:
        cause = f"{len(files)} files have the one target {target!r}"
        raise BenchpinError(cause, fix="end `to` with a slash, or add the step `collect`")
    for file in files:
        file.rename(target + file.name if is_folder else target)
        file.schema = planned.rule.schema_file or file.schema


def _check_targets(domain: str, files: list[File]) -> None:
    with in_recipe(domain, "files"):
        for file in files:
            fault = path_fault(file.name) or (f"{PARTS}/" in file.name and f"is in a folder named *{PARTS}")
            if fault:
                raise BenchpinError(f"its target {file.name!r} {fault}", file=file.origin, fix="give it another `to`")
        if pair := clash([INDEX, *(file.name for file in files)]):
            cause = f"two files have the target {pair[0]!r}"
            if pair[0] != pair[1]:
                cause = f"the targets {pair[0]!r} and {pair[1]!r} differ only by case, or one lies in the other"
            raise BenchpinError(cause, fix=f"give one of them another `to`; {INDEX} is benchpin's own")


def _make_index(plan: BuildPlan, domain: Domain) -> Index:
    with in_recipe(plan.domain, "scenarios"), expecting_shape(plan.domain, f"the family {plan.family.name}"):
        index = plan.family.index(domain, plan.recipe.scenarios, plan.recipe.language)
        if not index.scenarios:
            raise BenchpinError("the domain has no scenarios", fix="check its tasks and its split")
    naming.make_distinct(index.scenarios, reserved=index.scaffold.base_classes.values())
    first_of = {entry.upstream_id: entry for entry in reversed(index.scenarios)}
    for key, ids in (("aliases", plan.recipe.aliases.values()), ("hand_authored", plan.recipe.hand_authored)):
        with in_recipe(plan.domain, key):
            for unknown in sorted(set(ids) - first_of.keys()):
                raise BenchpinError(f"there is no scenario {unknown!r}", fix=suggest(unknown, first_of))
    for alias, upstream_id in sorted(plan.recipe.aliases.items()):
        entry = first_of[upstream_id]
        entry.aliases = [*entry.aliases, f"{plan.domain}__{alias}"]
    return index
