"""Drafts a recipe for a benchmark, builds it in memory, and adds it to `params.yaml`."""

import re
import shlex
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchpin.build.data_root import DataRoot
from benchpin.build.domain import build_domain
from benchpin.build.mapping import files_in, make_batches
from benchpin.build.plan import BuildPlan, make_plan
from benchpin.build.pull import licences_left_behind, pull_domain
from benchpin.build.registry import Registry
from benchpin.draft import review
from benchpin.draft.fields import ChosenFields, choose_fields
from benchpin.draft.files import ChosenFiles, add_answers, choose_files, likely_data, set_table_options
from benchpin.draft.request import NoDataNamed, OpenChoice, Request, typed
from benchpin.draft.source import card_of, choose_licences, files_from_card, pinned_source
from benchpin.draft.usual_names import ANSWER, ID, MAY_BE_ASKED, named
from benchpin.errors import BadData, BenchpinError, notify, some
from benchpin.families import Domain, records
from benchpin.families.generic.tasks import BadAttachment
from benchpin.families.records import BadRecord
from benchpin.params import PARAMS_FILE, Source, load_params
from benchpin.params.loading import checked_params
from benchpin.readers.cards import CARD, classes_in_card
from benchpin.readers.csv_format import DuplicateColumn, UnclearDelimiter
from benchpin.readers.json_format import NotFinite
from benchpin.readers.marks import Unrecorded
from benchpin.readers.paths import glob_base, matching
from benchpin.readers.yaml_format import RespeltNumber
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import dotted
from benchpin.sources.licence_files import mapping_of_licence
from benchpin.sources.snapshot import Snapshot, open_snapshot
from benchpin.steps.convert import Rows
from benchpin.workspace.recording import mark_edits
from benchpin.workspace.yaml_edits import Comments, edit_params

_COMMENTS = {
    "files": "What is taken from upstream, and the steps that it goes through.",
    "file": "The built files that hold the records.",
    "at": "Where the records are in each file.",
    "id": "A field, or a template such as {@file}/{@position}.",
    "answers": "These files' records are joined to the others by id.",
    "folders": "Each of these folders is one task, and `scenario.files` gives its files.",
    "input": "What `scenario.input` gives: a field, or several. `../` leads to the object around a record.",
    "choices": "What `scenario.choices` gives: a field that lists them, or a column for each.",
    "classes": "The choices of every task.",
    "expected": "What `scenario.expected` gives.",
    "answer_is": "How that is read. A position counts the choices from 0, and a number from 1.",
    "tools": "What `scenario.tool_schemas` gives.",
    "attachments": "These fields name the files that `scenario.files` gives.",
    "splits": "Each split, with the files that it is made of.",
    "split_by": "The field that names each record's split; or @top, for the key at the top of its file.",
    "unsplit": "The files that are in no split. Any other that has none stops the build.",
    "turns": "Which turns of a conversation `scenario.messages` gives: the first, before any reply, or all.",
    "shuffle": "Whether the choices are put in the order of a digest.",
    "unused": "The fields that have no role. Any other that upstream adds stops the build.",
    "paired": "A digest of the records with their answers. The build stops if upstream changes either.",
}
_HOW_TO_GET_SCENARIOS = (
    "benchpin reads JSON, JSON Lines, CSV, TSV, YAML, TOML and Parquet, and --path FOLDER makes each folder a task; "
    "for any other form, write a recipe by hand, with a step in extensions/ that returns the records"
)


def draft(root: Path, request: Request) -> dict[str, Any]:
    """Adds the source and the recipe, unless it fails to build. Returns what was chosen, and an example."""
    drafting = _Draft(root, request)
    try:
        drafting.choose_files()
        return drafting.finish(drafting.choose_fields(drafting.read()))
    except BenchpinError as error:
        advise_flags(error, drafting.files)
        raise


class _Draft:
    """Holds a source and its recipe while they are put together."""

    def __init__(self, root: Path, request: Request) -> None:
        self._root = root
        self._request = request
        self._name = request.name
        self._params = load_params(root)
        self._source = pinned_source(root, request.name, request.url, request.ref)
        self._left_out: list[dict[str, Any]] = []
        self._more_mappings: list[dict[str, Any]] = []
        self._notes: list[str] = []
        self._card = b""
        self.files = ChosenFiles()

    def choose_files(self) -> None:
        request = self._request
        with self._snapshot() as snapshot:
            if request.paths and request.configs:
                raise BenchpinError("a configuration names its own files", file="--config", fix="leave --path out")
            chosen = (
                choose_files(snapshot, request.paths) if request.paths else files_from_card(snapshot, request.configs)
            )
            if chosen is None:
                raise NoDataNamed(likely_data(snapshot), file=request.url, fix="name the data with --path GLOB")
            if self._name in self._params.domains or self._name in self._params.sources:
                cause = f"it has a source or domain {self._name} already"
                raise BenchpinError(cause, file=PARAMS_FILE, fix="choose another --name")
            add_answers(snapshot, chosen, request.answers)
            set_table_options(chosen, request.columns, request.delimiter)
            self.files = chosen
            self._left_out = [
                _leave_out_entry(snapshot, what, reason) for what, reason in dict(request.leave_out).items()
            ]
            # A licence inside a task's folder is one of that task's files.
            paths = [glob_base(chosen.mappings[0]["from"])] if chosen.folders else chosen.paths
            licences = choose_licences(snapshot, paths, request.license)
            self._card = card_of(snapshot)
        self._source |= licences.keys
        self._more_mappings = licences.mappings
        self._notes = [*chosen.notes, *licences.notes]

    def read(self) -> Domain:
        """Reads the files as the build will, and adds the steps that what is in them calls for."""
        try:
            domain = self._converted()
        except (NotFinite, RespeltNumber) as error:
            if not self._add_step_for(error):
                raise
            return self.read()
        if self._add_steps_for_classes(domain):
            domain = self._converted()
        review.check_no_header_is_repeated(domain, self.files)
        self._notes += review.notes_on_titles(domain)
        return domain

    def choose_fields(self, domain: Domain) -> ChosenFields:
        if not (self.files.records or self.files.folders):
            raise BenchpinError("it gives no scenario", file=some(self.files.unread), fix=_HOW_TO_GET_SCENARIOS)
        doubts = [] if self._request.multiline else list(review.doubts_about_quotes(domain))
        try:
            with self._snapshot() as snapshot:
                fields = choose_fields(domain, snapshot, self.files, self._request.field_flags, doubts)
        except OpenChoice as question:
            doubt_the_header(question, domain, self.files)
            raise
        if "file" not in fields.scenarios:
            del self.files.mappings[1:]  # No field is used, so the tasks' files need only be copied.
        return fields

    def finish(self, fields: ChosenFields) -> dict[str, Any]:
        name = self._name
        self._more_mappings = fields.mappings + self._more_mappings
        recipe: dict[str, Any] = self._recipe() | {"scenarios": fields.scenarios}
        plan = self._plan(recipe)
        try:
            pulled, upstream = pull_domain(plan)
        except BenchpinError as error:
            if fields.mappings:
                error.fix += "\nor go without the files that the records name, with `--attachment none`"
            raise
        with self._snapshot() as snapshot:  # Such as one beside the attachments, or one that is no text.
            more_licences = licences_left_behind(snapshot, pulled.inputs[name])
        if more_licences:
            recipe["files"] += map(mapping_of_licence, more_licences)
            plan = self._plan(recipe)
            pulled, upstream = pull_domain(plan)
        _, stored = build_domain(_checking(plan), pulled, upstream.__getitem__)
        data_root = DataRoot(stored)
        domain = data_root.domains()[name]
        notes = [*self._notes, *review.without_scenarios(domain, self.files)]
        notes += review.tested(domain, fields, self._request.field_flags)

        recipe["scenarios"] |= plan.found.options
        recipe |= {keys[-1]: value for keys, value in mark_edits(plan)}
        comments: Comments = {
            ("sources", name, "commit"): f"`benchpin bump {name}` moves it.",
            ("domains", name, "files"): _COMMENTS["files"],
            **{("domains", name, "scenarios", key): _COMMENTS[key] for key in recipe["scenarios"]},
        }
        edit_params(self._root, [(("sources", name), self._source), (("domains", name), recipe)], comments)
        for note in notes:
            notify(f"warning: {note}")
        summary = review.summary(Listing.of(data_root, name), recipe["scenarios"])
        source = {"commit": self._source["commit"], "license": self._source.get("license")}
        return {"domains": [name], "added": [name], **source, **summary, "warnings": notes}

    def _snapshot(self) -> AbstractContextManager[Snapshot]:
        return open_snapshot(self._name, Source.model_validate(self._source), self._root)

    def _recipe(self) -> dict[str, Any]:
        recipe = {"family": "generic", "source": self._name, "files": self.files.mappings + self._more_mappings}
        return recipe | ({"leave_out": self._left_out} if self._left_out else {})

    def _plan(self, recipe: dict[str, Any]) -> BuildPlan:
        value = {"format_version": 1, "version": self._params.version, "max_file_bytes": self._params.max_file_bytes}
        value |= {"sources": {self._name: self._source}, "domains": {self._name: recipe}}
        return make_plan(checked_params(value, "the drafted recipe", dotted), self._name, Registry(self._root))

    def _converted(self) -> Domain:
        plan = self._plan(self._recipe())
        pulled, upstream = pull_domain(plan, check_refs=False, check_leave_out=False)
        files = files_in(make_batches(_checking(plan), pulled, upstream.__getitem__))
        left_out = {entry["record"] for entry in self._left_out if "record" in entry}
        domain = Domain(self._name, {file.name: file for file in files}, left_out)
        for name in [] if self.files.folders else records.json_files(domain, self.files.records + self.files.answers):
            domain.value(name)
        return domain

    def _add_step_for(self, error: BenchpinError) -> bool:
        """Keeps the spelling of numbers in YAML, or makes NaN null. Returns whether that changed the recipe."""
        path = error.file.partition(":")[2]
        for mapping in (each.mapping for each in self.files.taken if each.built and path in each.paths):
            steps = mapping.get("steps", [])
            if isinstance(error, RespeltNumber):
                mapping["steps"] = [{"yaml": {"numbers": "as-written"}} if step == "yaml" else step for step in steps]
            elif "nan-to-null" not in steps:
                mapping["steps"] = [*steps, "nan-to-null"]
                self._notes.append(f"{path} has NaN or Infinity, so the step nan-to-null makes it valid JSON")
            if mapping["steps"] != steps:
                return True
        return False

    def _add_steps_for_classes(self, domain: Domain) -> bool:
        """Returns whether any mapping's files have classes, by their own word or by the card's."""
        has_added = False
        for mapping, _, built in self.files.taken:
            if not built or built not in self.files.records:
                continue
            config = mapping.get("config", "")
            in_card = classes_in_card(self._card, config)
            files = [domain.files[name] for name in matching(built, domain.files)]
            in_files = files and all(isinstance(file, Rows) and file.classes for file in files)
            if in_card:
                mapping["with"] = {"card": CARD}
            if in_card or in_files:
                step = {"name-labels": {"config": config}} if config and in_card else "name-labels"
                mapping["steps"] = [*mapping.get("steps", []), step]
                has_added = True
        return has_added


def _checking(plan: BuildPlan) -> BuildPlan:
    """Returns the plan with every check of a workspace's build. The marks are written once it has found them."""
    return replace(plan, is_current=True, tolerated=(Unrecorded,))


def _leave_out_entry(snapshot: Snapshot, what: str, reason: str) -> dict[str, Any]:
    file, _, line = what.rpartition(":")
    if line.isdecimal() and file and snapshot.entries(file):
        return {"file": file, "line": int(line), "reason": reason}
    if "." in what and snapshot.entries(what, dotfiles=True):
        return {"file": what, "reason": reason}
    return {"record": what, "reason": reason}


_NO_HEADER = "if the first row is no header, name the columns, as in --columns question,answer"


def advise_flags(error: BenchpinError, chosen: ChosenFiles) -> None:
    if isinstance(error, UnclearDelimiter):
        error.fix = f"if each row is one cell, pass --delimiter none; else {typed('--delimiter', [error.delimiter])}"
    elif isinstance(error, DuplicateColumn):
        error.fix = f"{_NO_HEADER}; if it is one, also leave it out with --leave-out FILE:LINE REASON"
    elif isinstance(error, BadData):
        error.fix = "correct --columns, or the file" if "`columns`" in error.cause else "correct it at its source"
        if what := _what_to_leave_out(error, chosen):
            error.fix += f", or pass `--leave-out {shlex.quote(what)} REASON`"
        elif len(chosen.paths) > 1:
            error.fix += ", or narrow --path"
        if isinstance(error, BadAttachment):
            error.fix += "\nor go without the files that the records name, with --attachment none"
        elif chosen.answers and not isinstance(error, BadRecord):
            error.fix += "\nif the answers have no ids, leave out the same row of the other file too"


def _what_to_leave_out(error: BadData, chosen: ChosenFiles) -> str | None:
    """Returns the least that gets past the fault: its record, its line, or its file if its glob takes others."""
    if isinstance(error, BadRecord):
        return error.record
    path = error.file.partition(":")[2]
    line = re.match(r"line (\d+)", error.place)
    for taken in chosen.taken:
        if path in taken.paths and line and taken.has_a_record_per_line:
            return f"{path}:{line[1]}"
        if path in taken.paths and len(taken.paths) > 1:
            return path
    return None


def doubt_the_header(question: OpenChoice, domain: Domain, chosen: ChosenFiles) -> None:
    names = _header(domain, chosen)
    if names and not named(MAY_BE_ASKED | ANSWER | ID, names):
        question.fix = f"{_NO_HEADER}; else {question.fix}"


def _header(domain: Domain, chosen: ChosenFiles) -> list[str]:
    """Returns the names that the first table has from its first row."""
    tables = (file for file in domain.files.values() if file.origin.partition(":")[2] in chosen.with_a_header)
    return next((list(filter(None, file.value[0])) for file in tables if file.value), [])
