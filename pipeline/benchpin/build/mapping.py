"""Runs the file mappings of a recipe: loads their files, applies their steps, and names the results."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

from benchpin.build.plan import BuildPlan, PlannedMapping, in_recipe
from benchpin.build.positions import names_lines_of, without_lines
from benchpin.build.records import PullRecord, Selection
from benchpin.build.registry import BUILTIN_STEPS, CodeFailed
from benchpin.errors import BenchpinError, some
from benchpin.formats.manifest import Input, StepRecord
from benchpin.params import FileMapping
from benchpin.readers import TEXT_SUFFIXES, suffix_of
from benchpin.readers.paths import glob_base
from benchpin.readers.text import as_utf8, same_under_any_python
from benchpin.readers.yaml_format import respelt_number
from benchpin.steps import Context, File, Result, Step
from benchpin.steps.convert import YAML_SUFFIXES

_STEPS_THAT_PARSE = ("yaml", "collect", "materialize")
Reader = Callable[[str], bytes]
"""Returns a pulled file by the name that it is stored under."""


@dataclass
class Batch:
    """Holds files that share one history, and so one receipt."""

    files: list[File]
    inputs: list[Input]
    steps: list[StepRecord]
    source: str | None = None


def files_in(batches: Iterable[Batch]) -> list[File]:
    return [file for batch in batches for file in batch.files]


def make_batches(plan: BuildPlan, pulled: PullRecord, read: Reader) -> list[Batch]:
    """Returns what the recipe's file mappings make from the pulled files."""
    batches = []
    for planned, selection in zip(plan.mappings, pulled.selections, strict=True):
        if selection.paths:
            main, extras = _load(plan, planned, selection, pulled, read)
            batches += _run_steps(plan, planned, main, extras)
    return batches


def _load(
    plan: BuildPlan, planned: PlannedMapping, selection: Selection, pulled: PullRecord, read: Reader
) -> tuple[list[Batch], dict[str, list[Batch]]]:
    """Returns a batch for each of a mapping's files, and for each of its extras."""
    mapping = planned.mapping
    executables = set(selection.executables)

    def load(path: str, name: str, *, is_parsed: bool) -> Batch:
        origin = f"{planned.source}:{path}"
        as_pulled = pulled.inputs[planned.source][path]
        original = read(pulled.stored_name(planned.source, path))
        data = as_utf8(original, origin) if is_parsed and suffix_of(name) in TEXT_SUFFIXES else original
        steps = []
        if data is not original:
            steps.append(StepRecord(name="utf-8", note="saved as UTF-8 with no byte order mark"))
        if names_lines_of(plan, path):
            is_zipped = [step.name for step, _ in planned.calls[:1]] == ["gunzip"] and path in selection.paths
            data, lines = without_lines(plan, path, File(name, data, origin), is_zipped=is_zipped)
            steps.append(StepRecord(name="leave-out", note=f"left out the lines {some(sorted(lines))}"))
        file = File(name, data, origin)
        file.executable = path in executables
        return Batch([file], [as_pulled], steps, planned.source)

    is_unchecked_copy = planned.is_copy and not mapping.schema_file
    main = []
    for path in selection.paths:
        name = initial_name(path, mapping.path, mapping.format)
        is_parsed = not is_unchecked_copy or plan.family.reads(plan.recipe.scenarios, target_path(mapping.to, name))
        main.append(load(path, name, is_parsed=is_parsed))
    extras = {}
    for key, paths in selection.extras.items():
        extras[key] = [load(path, initial_name(path, mapping.extras[key]), is_parsed=True) for path in paths]
    return main, extras


def _run_steps(
    plan: BuildPlan, planned: PlannedMapping, batches: list[Batch], extras: dict[str, list[Batch]]
) -> list[Batch]:
    extra_files = {key: files_in(group) for key, group in extras.items()}
    context = Context(plan.domain, plan.recipe.language, plan.registry.model, extra_files)
    with in_recipe(plan.domain, f"files, {planned.label}"), plan.in_working_directory():
        for step, options in planned.calls:
            if step.gathers:
                steps = _merged([batch.steps for batch in batches])
                batches = [Batch(files_in(batches), _inputs_of(batches), steps, planned.source)]
            if step.name in _STEPS_THAT_PARSE and "numbers" not in options:
                _check_numbers(plan, files_in(batches))
            for batch in batches:
                _apply(step, options, batch, context)
        _move_to_targets(planned.mapping, files_in(batches))
    if not planned.is_copy:
        for batch in batches:
            batch.inputs += _inputs_of(chain.from_iterable(extras.values()))
    return batches


def _check_numbers(plan: BuildPlan, files: list[File]) -> None:
    for file in files if plan.is_current else []:
        if suffix_of(file.name) in YAML_SUFFIXES and (error := respelt_number(file.data, file.origin)):
            plan.refuse(error)


def initial_name(path: str, pattern: str | None, file_format: str | None = None) -> str:
    """Returns a file's name before any step: its path below the glob's folder, with the suffix of its format."""
    name = path.removeprefix(glob_base(pattern or path))
    if file_format is None:
        return name
    if suffix_of(name) == ".gz":
        return str(PurePosixPath(name[: -len(".gz")]).with_suffix(f".{file_format}.gz"))
    return str(PurePosixPath(name).with_suffix(f".{file_format}"))


def target_path(to: str, name: str) -> str:
    """Returns the path in its domain where a mapping's `to` puts a file."""
    return to + name if _is_folder(to) else to


def _is_folder(to: str) -> bool:
    return not to or to.endswith("/")


def _inputs_of(batches: Iterable[Batch]) -> list[Input]:
    return [item for batch in batches for item in batch.inputs]


@contextmanager
def foreign_code(what: str, file: str, *, is_foreign: bool) -> Iterator[None]:
    """Reports a plugin's exception as its failure. One from our own code is a bug, and must not pass for bad data."""
    try:
        yield
    except (BenchpinError, MemoryError):
        raise
    except Exception as error:
        if not is_foreign:
            raise
        cause = f"{what} failed: {' '.join(repr(error).split())[:200]}"
        raise CodeFailed(cause, file=file, fix="correct that code, or the data; --debug shows where") from error


def _apply(step: Step, options: dict[str, Any], batch: Batch, context: Context) -> None:
    arguments: list[Any] = [batch.files] if step.gathers else batch.files
    is_foreign = BUILTIN_STEPS.get(step.name) is not step
    origin = batch.files[0].origin if batch.files else ""
    with foreign_code(f"the step {step.name}", origin, is_foreign=is_foreign):
        results: list[Result] = [step.run(argument, context, **options) for argument in arguments]
        batch.files = [file for result in results for file in result.files]
        if is_foreign:
            for file in batch.files:
                file.settle()
    if step.name != "copy":
        notes = [same_under_any_python(result.note) for result in results] or ["an earlier step left it no file"]
        batch.steps += _merged([[StepRecord(name=step.name, options=options, note=note)] for note in notes])


def _merged(histories: list[list[StepRecord]]) -> list[StepRecord]:
    """Returns one record for each use of a step, however many files it ran on."""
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


def _move_to_targets(mapping: FileMapping, files: list[File]) -> None:
    if len(files) > 1 and not _is_folder(mapping.to):
        cause = f"{len(files)} files have the one target {mapping.to!r}"
        raise BenchpinError(cause, fix="end `to` with a slash, or add the step `collect`")
    for file in files:
        file.rename(target_path(mapping.to, file.name))
        file.schema = mapping.schema_file or file.schema
