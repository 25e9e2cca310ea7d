"""The work behind `benchpin shard` and the scripts of NeMo's maintainers, on files outside the pipeline."""

import json
import os
from pathlib import Path

from benchpin.build import cap
from benchpin.build.data_root import DataRoot
from benchpin.build.domain import build_domain, finish_index
from benchpin.build.plan import make_plan
from benchpin.build.records import PullRecord, Selection
from benchpin.build.registry import Registry
from benchpin.disk import under
from benchpin.disk.own_files import write_own_files, written_in
from benchpin.errors import BenchpinError, Mismatch, some
from benchpin.exports.nemo import checkout as nemo
from benchpin.exports.nemo.changes import Changes, LastExport
from benchpin.exports.nemo.modules import module_changes, nemo_classes
from benchpin.families import FAMILIES, Domain, naming
from benchpin.families.base import schema_named
from benchpin.families.eva import scenarios as eva
from benchpin.families.index import Records
from benchpin.formats.manifest import Input, SourceRecord
from benchpin.params import PARAMS_FILE, Params, load_params
from benchpin.readers.json_format import read_json
from benchpin.readers.schemas import validate
from benchpin.readers.text import read_file
from benchpin.release.archives.reading import read_members
from benchpin.release.scaffolds import Attribution
from benchpin.runtime.store import INDEX, Store
from benchpin.sources.git_objects import object_id
from benchpin.sources.snapshot import published_url
from benchpin.steps import File
from benchpin.workspace.graph import TEMPLATE
from benchpin.workspace.tools import git


def is_in_nemo() -> bool:
    return Path(nemo.EVALUATION).is_dir()


def data_root() -> Path:
    """Returns `EVAL_DATA_ROOT`; else NeMo's data, in its checkout; else this workspace's fixtures."""
    default = f"{nemo.EVALUATION}/{nemo.DATA}" if is_in_nemo() else "data/fixtures"
    return Path(os.environ.get("EVAL_DATA_ROOT") or default)


def import_from_work_tree(domain: str, checkout: Path, destination: Path, *, force: bool) -> list[str]:
    """Runs a recipe on the files of a work tree, with no proof of where they came from. Returns warnings."""
    plan = make_plan(_params(), domain, Registry())
    source = plan.recipe.source
    selections = []
    paths = set()
    for mapping in plan.recipe.files:
        main = [] if mapping.optional else [mapping.path or ""]  # NeMo reads none of the optional files.
        selections.append(Selection(paths=main, extras={name: [path] for name, path in mapping.extras.items()}))
        paths |= {*main, *mapping.extras.values()}
    files = {path: read_file(under(checkout, path)) for path in sorted(paths)}
    inputs = {path: Input.pulled(path, object_id("blob", data), data) for path, data in files.items()}
    pulled = PullRecord(
        format_version=2, fingerprint="", watched={}, evidence={}, inputs={source: inputs}, selections=selections
    )
    _, stored = build_domain(plan, pulled, files.__getitem__)
    built = {name.removeprefix(f"{domain}/"): data for name, data in stored.items()}
    fixtures = {name: data for name, data in built.items() if not name.startswith(INDEX)}
    write_own_files(destination, fixtures, force=force)

    pin = plan.params.sources[source].commit
    if not (checkout / ".git").exists():
        return [f"{checkout} is not a git repository, so it cannot be checked against the pin {pin}"]
    head = git(checkout, "--git-dir=.git", "rev-parse", "HEAD", ok_codes=(0, 128)).strip()
    return [] if head == pin else [f"{checkout} is at {head}, and the pin is {pin}"]


def rewrite_scaffolds(domain: str, *, force: bool) -> Path:
    """Rewrites a domain's modules in NeMo's checkout, and returns their folder."""
    checkout = nemo.Checkout(Path())
    params = _params()
    recipe = params.recipe(domain)
    members = read_members(data_root() / domain, lenient=True)
    files = Domain(domain, {name: File(name, data, f"{domain}/{name}") for name, data in members.items()})
    index = finish_index(FAMILIES[recipe.family].index(files, recipe.scenarios, recipe.language))
    origin = Attribution.of(_source_of(domain, params))
    modules = module_changes(checkout, domain, json.loads(index.to_json()), origin, recipe.hand_authored)
    changes = Changes(checkout, modules.files, ours=modules.recredited, edited=modules.lost_edits)
    if not force:
        changes.check_nothing_is_lost()
    changes.apply()
    return checkout.folder / nemo.SCENARIOS / domain


def _source_of(domain: str, params: Params) -> SourceRecord:
    """An export's manifest says which commit the data is from. Without one, it is taken to be the pin."""
    manifest = LastExport(nemo.Checkout(Path()).files_under(nemo.DATA)).manifest
    if manifest and domain in manifest.domains:
        return manifest.sources[manifest.domains[domain].recipe["source"]]
    pin = params.sources[params.domains[domain].source]
    facts = {"url": published_url(pin.url), "proof": "git", "license_text": None}
    return SourceRecord.model_validate(pin.model_dump() | facts)


def eva_classes(domain: str, dataset: Path | None, major: int | None) -> tuple[str, list[str]]:
    """Returns NeMo's classes for the records of a dataset, and their ids."""
    path = dataset or data_root() / domain / f"{domain}_dataset.jsonl"
    file = File(f"{domain}_dataset.jsonl", read_file(path), str(path))
    validate(file.value, schema_named("eva-dataset"), str(path), "eva-dataset")
    files = Domain(domain, {file.name: file})
    entries = eva.make_entries(files, Records(file=file.name).read(files), None)
    style = eva.scaffold_style(domain)
    naming.make_distinct(entries, style.base_classes.values())
    skip = _params().recipe(domain).hand_authored
    entries = [entry for entry in entries if entry.upstream_id not in skip and major in (None, entry.group)]
    callers = eva.callers_in_words(files, [entry.model_dump(exclude_defaults=True) for entry in entries], None)
    lines = nemo_classes(callers, style.model_dump())
    return "\n".join(lines).lstrip(), [entry.upstream_id for entry in entries]


def _params() -> Params:
    return load_params(Path() if Path(PARAMS_FILE).is_file() else TEMPLATE)


def shard_file(path: Path, max_bytes: int, *, keep_source: bool) -> dict[str, int]:
    """Returns each shard's size. The source goes only after the shards have been read back from disk."""
    if path.suffix != ".json" or "." in path.stem:
        cause = "a DB's name must end in .json and hold no other dot, or NeMo would not find its shards"
        raise BenchpinError(cause, file=path, fix="rename it")
    db = read_json(read_file(path), str(path))
    shards = cap.shard(path.name, db, str(path))
    if not shards:
        raise BenchpinError("the DB has no tables", file=path, fix="leave it whole")
    for name, data in shards.items():
        if len(data) > max_bytes:
            cause = f"the table {Path(name).stem!r} takes {len(data):,} bytes, over the cap of {max_bytes:,}"
            raise BenchpinError(cause, file=path, fix="raise --max-bytes; nothing was changed")
    folder = path.with_suffix("")
    tables = {name.partition("/")[2]: data for name, data in shards.items()}
    known = {*tables, *written_in(folder)}
    if others := sorted(file.name for file in folder.glob("*.json") if file.name not in known):
        cause = f"it holds {some(others)}, which a loader would take for tables of this DB"
        raise Mismatch(cause, file=folder, fix="move those files away; nothing was changed")
    write_own_files(folder, tables)
    on_disk = Store(path.parent)
    if DataRoot({name: on_disk.stored(name) or b"" for name in shards}).load_db(path.name) != db:
        raise Mismatch("the shards on disk do not read back as the source", file=path, fix="check the disk")
    if not keep_source:
        path.unlink()
    return {str(path.parent / name): len(data) for name, data in shards.items()}
