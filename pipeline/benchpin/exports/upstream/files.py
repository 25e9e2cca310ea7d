"""Works out what upstream's files must hold, so that a recipe with no patches would make a release's files of them."""

import codecs
from itertools import chain, islice, zip_longest
from typing import Any

from benchpin.build.mapping import initial_name
from benchpin.build.registry import BUILTIN_STEPS, IMPLICIT_STEPS, Registry, foreign_steps
from benchpin.errors import BenchpinError, some
from benchpin.exports.upstream.steps_back import WAYS_BACK, NoWayBack, Passage, by_values
from benchpin.families import FAMILIES
from benchpin.formats.manifest import Output, Receipt
from benchpin.params import FileMapping, Recipe
from benchpin.readers import TEXT_SUFFIXES, suffix_of
from benchpin.readers.layout import with_value
from benchpin.readers.paths import matching
from benchpin.readers.text import as_utf8
from benchpin.release.model import Release
from benchpin.runtime.store import MANIFEST
from benchpin.steps import Context, File

Files = dict[str, bytes | None]
"""By upstream's paths. None is a file that a patch removes."""
_ENCODINGS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_WAYS_BACK = WAYS_BACK | {
    step: by_values(way_back) for family in FAMILIES.values() for step, way_back in family.ways_back.items()
}


def patches_of(release: Release, domain: str, receipt: Receipt) -> list[str]:
    made = {output.path for output in receipt.outputs}
    return [patch.name for patch in release.manifest.domains[domain].patches if f"{domain}/{patch.file}" in made]


def patched_inputs(release: Release, domain: str, receipt: Receipt, upstream: dict[str, bytes]) -> Files:
    """Returns those of a receipt's inputs that its patches change."""
    try:
        return _WayBack(release, domain, receipt, upstream).run()
    except NoWayBack as error:
        cause = f"it has no way back into {receipt.source}:{receipt.inputs[0].path}: {error}"
        fix = "change or delete that patch; or name the other domains, to export only those"
        raise BenchpinError(cause, file=some(patches_of(release, domain, receipt), 20), fix=fix) from None


class _WayBack:
    """Runs a receipt's steps forward, puts the release's files in place of what came out, and goes back."""

    def __init__(self, release: Release, domain: str, receipt: Receipt, upstream: dict[str, bytes]) -> None:
        self._release = release
        self._receipt = receipt
        self._upstream = upstream
        record = release.manifest.domains[domain]
        self._patched = {f"{domain}/{patch.file}" for patch in record.patches}
        self._calls = [(step.name, step.options) for step in receipt.steps if step.name not in IMPLICIT_STEPS]
        if own := foreign_steps(receipt):
            raise NoWayBack(f"it went through the publisher's own {some(own)}")
        if any(step.name == "leave-out" for step in receipt.steps):
            raise NoWayBack("the recipe leaves out some of its lines")
        recipe = Recipe.from_value(record.recipe, MANIFEST, "upgrade benchpin")
        mapping = next(each for each in recipe.files if self._is_made_by(each, domain))
        paths = [item.path for item in receipt.inputs]
        extras = {
            key: [self._load(path, initial_name(path, pattern)) for path in matching(pattern, set(paths))]
            for key, pattern in mapping.extras.items()
        }
        main = paths[: len(paths) - sum(map(len, extras.values()))] or paths[:1]
        self._given = [self._load(path, initial_name(path, mapping.path, mapping.format)) for path in main]
        self._context = Context(domain, recipe.language, Registry(allow_code=False).model, extras)

    def run(self) -> Files:
        files: Files = {}
        for given, needed in zip_longest(self._given, self._needed(self._given, self._calls)):
            if needed is None:
                files[given.origin.partition(":")[2]] = None
            elif needed is not given:
                path = needed.origin.partition(":")[2]
                files[path] = _encoded_like(self._upstream.get(path, b""), needed.data)
        return files

    def _is_made_by(self, mapping: FileMapping, domain: str) -> bool:
        calls = [call for call in mapping.calls() if call[0] != "copy"]
        reads_it = not mapping.path or matching(mapping.path, [self._receipt.inputs[0].path], dotfiles=True)
        has_its_target = self._receipt.outputs[0].path.startswith(f"{domain}/{mapping.to}")
        return bool(reads_it) and has_its_target and calls == self._calls

    def _load(self, path: str, name: str) -> File:
        origin = f"{self._receipt.source}:{path}"
        data = self._upstream[path]
        return File(name, as_utf8(data, origin) if suffix_of(name) in TEXT_SUFFIXES else data, origin)

    def _needed(self, files: list[File], calls: list[tuple[str, dict[str, Any]]]) -> list[File | None]:
        """Returns what these files must be, for the remaining steps to give the release's. Any new one comes last."""
        if not calls:
            return list(map(self._as_released, files, self._receipt.outputs))
        (name, options), *later = calls
        if name not in _WAYS_BACK:
            raise NoWayBack(f"the step {name} cannot be undone")
        step = BUILTIN_STEPS[name]

        def run(given: list[File]) -> list[File]:
            return step.run(given if step.gathers else given[0], self._context, **options).files

        groups = [files] if step.gathers else [[file] for file in files]
        outputs = list(map(run, groups))
        wanted = iter(self._needed(list(chain(*outputs)), later))
        needed: list[File | None] = []
        for given, made in zip(groups, outputs, strict=True):
            own = list(islice(wanted, len(made)))
            if own in (made, [None]):
                needed += given if own == made else own
            elif None in own:
                raise NoWayBack(f"it removes a part of what the step {name} makes")
            else:
                needed += _through(name, Passage(given, made, list(filter(None, own)), run))
        if list(wanted):
            raise NoWayBack(f"a new record would need a new file before the step {name}")
        return needed

    def _as_released(self, made: File, output: Output) -> File:
        data = self._release.data
        if output.path not in self._patched:
            return made
        if not output.is_sharded:
            return File(output.path, data.read(output.path), made.origin)
        tables = {name.rpartition("/")[2].removesuffix(".json"): data.load(name) for name in output.stored}
        return File(output.path, with_value(made.data.decode(), tables, made.origin).encode(), made.origin)


def _through(step: str, passage: Passage) -> list[File | None]:
    try:
        return _WAYS_BACK[step](passage)
    except BenchpinError as error:
        raise NoWayBack(f"the step {step} would fail: {error.summary}") from None


def _encoded_like(upstream: bytes, data: bytes) -> bytes:
    """Puts back the byte order mark that a build takes away."""
    for mark, encoding in _ENCODINGS.items():
        if upstream.startswith(mark) and not data.startswith(mark):
            return mark + data.decode().encode(encoding)
    return data
