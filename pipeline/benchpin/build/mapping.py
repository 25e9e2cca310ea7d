"""Runs one file mapping of a recipe: loads its files, applies its steps, and names the results."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from benchpin.build.plan import BuildPlan, PlannedMapping, in_recipe
from benchpin.build.records import PullRecord
from benchpin.build.registry import BUILTIN_STEPS, CodeFailed
from benchpin.errors import BadData, BenchpinError, some
from benchpin.formats.v1 import Input, StepRecord
from benchpin.readers import TEXT_SUFFIXES, suffix_of
from benchpin.readers.paths import glob_base, matching
from benchpin.readers.text import as_utf8, same_under_any_python
from benchpin.steps import Context, File, Result, Step

Reader = Callable[[str, str], bytes]
"""Gives the bytes at a source's path."""


@dataclass
class Batch:
    """Files that share one history, and so one receipt."""

    files: list[File]
    inputs: list[Input]
    steps: list[StepRecord]
    source: str | None = None


def run_mapping(plan: BuildPlan, position: int, pulled: PullRecord, read: Reader) -> list[Batch]:
    planned = plan.mappings[position]
    selection = pulled.selections[position]
    mapping = planned.mapping
    executables = set(selection.executables)

    def load(path: str, name: str, is_read: bool) -> Batch:
        origin = f"{planned.source}:{path}"
        data = read(planned.source, path)
        steps = []
        if is_read and suffix_of(name) in TEXT_SUFFIXES and (clean := as_utf8(data, origin)) is not data:
            data = clean
            steps = [StepRecord(name="utf-8", note="saved as UTF-8 with no byte order mark")]
        if lines := {each.line for each in plan.recipe.leave_out if each.line and matching(each.file or "", [path])}:
            data = _without_lines(data, lines, origin)
            steps.append(StepRecord(name="leave-out", note=f"left out the lines {some(sorted(lines))}"))
        file = File(name, data, origin)
        file.executable = path in executables
        return Batch([file], [pulled.inputs[planned.source][path]], steps, planned.source)

    batches = []
    for path in selection.paths:
        name = first_name(path, mapping.path, mapping.format)
        is_kept = planned.is_copy and not mapping.schema_file
        batches.append(
            load(path, name, not is_kept or plan.family.reads(plan.recipe.scenarios, target(mapping.to, name)))
        )
    extras = {
        key: [load(path, first_name(path, mapping.extras[key]), True) for path in paths]
        for key, paths in selection.extras.items()
    }
    extra_files = {key: [batch.files[0] for batch in group] for key, group in extras.items()}
    context = Context(plan.domain, plan.recipe.language, plan.registry.model, extra_files)
    with in_recipe(plan.domain, f"files, {planned.label}"), plan.beside_its_extensions():
        for step, options in planned.calls:
            if step.gathers:
                inputs = [item for batch in batches for item in batch.inputs]
                files = [file for batch in batches for file in batch.files]
                batches = [Batch(files, inputs, _merged([batch.steps for batch in batches]), planned.source)]
            for batch in batches:
                _apply(step, options, batch, context)
        _place(planned, [file for batch in batches for file in batch.files])
    for batch in batches:
        if not planned.is_copy:
            batch.inputs += [extra.inputs[0] for group in extras.values() for extra in group]
    return batches


def first_name(path: str, pattern: str | None, file_format: str | None = None) -> str:
    """What a file is called before any step: its path below the glob's folder, with the suffix of its format."""
    name = path.removeprefix(glob_base(pattern or path))
    if file_format is None:
        return name
    compression = ".gz" if suffix_of(name) == ".gz" else ""
    return str(PurePosixPath(name[: len(name) - len(compression)]).with_suffix(f".{file_format}")) + compression


def target(to: str, name: str) -> str:
    return to + name if not to or to.endswith("/") else to


@contextmanager
def foreign_code(what: str, file: str, is_foreign: bool) -> Iterator[None]:
    """A plugin's failure is reported as that. One of our own code is a bug, and must not pass for bad data."""
    try:
        yield
    except (BenchpinError, MemoryError):
        raise
    except Exception as error:
        if not is_foreign:
            raise
        cause = f"{what} failed: {' '.join(repr(error).split())[:200]}"
        raise CodeFailed(cause, file=file, fix="correct that code, or the data; --debug shows where") from error


def _without_lines(data: bytes, numbers: set[int], origin: str) -> bytes:
    """They become blank, so that every other line keeps its number."""
    lines = data.splitlines(keepends=True)
    if max(numbers) > len(lines):
        raise BadData(f"it has no line {max(numbers)} to leave out", file=origin, fix="correct `leave_out`")
    return b"".join(b"\n" if number in numbers else line for number, line in enumerate(lines, 1))


def _apply(step: Step, options: dict[str, Any], batch: Batch, context: Context) -> None:
    arguments: list[Any] = [batch.files] if step.gathers else batch.files
    is_foreign = BUILTIN_STEPS.get(step.name) is not step
    with foreign_code(f"the step {step.name}", batch.files[0].origin if batch.files else "", is_foreign):
        results: list[Result] = [step.run(argument, context, **options) for argument in arguments]
        batch.files = [file for result in results for file in result.files]
        for file in batch.files if is_foreign else []:
            file.settle()
    if step.name != "copy":
        notes = [same_under_any_python(done.note) for done in results] or ["an earlier step left it no file"]
        batch.steps += _merged([[StepRecord(name=step.name, options=options, note=note)] for note in notes])


def _merged(histories: list[list[StepRecord]]) -> list[StepRecord]:
    """One record for each use of a step, however many files it ran on."""
    if len(histories) == 1:
        return list(histories[0])
    by_use: dict[tuple[str, int], list[StepRecord]] = {}
    for history in histories:
        uses: Counter[str] = Counter()
        for record in history:
            uses[record.name] += 1
            by_use.setdefault((record.name, uses[record.name]), []).append(record)
    merged = []
    for records in by_use.values():
        notes = list(dict.fromkeys(record.note for record in records))
        merged.append(records[0].model_copy(update={"note": f"in {len(records)} files: {some(notes, 3)}"}))
    return merged


def _place(planned: PlannedMapping, files: list[File]) -> None:
    to = planned.mapping.to
    if to and not to.endswith("/") and len(files) > 1:
        cause = f"{len(files)} files have the one target {to!r}"
        raise BenchpinError(cause, fix="end `to` with a slash, or add the step `collect`")
    for file in files:
        file.rename(target(to, file.name))
        file.schema = planned.mapping.schema_file or file.schema
