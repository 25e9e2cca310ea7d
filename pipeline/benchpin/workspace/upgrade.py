"""Implements `benchpin upgrade`, which moves a workspace to the installed code."""

import difflib
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchpin.audit.findings import covers
from benchpin.build.code_files import EXTENSIONS
from benchpin.disk.transaction import apply_changes
from benchpin.errors import BenchpinError, notify
from benchpin.families.generic import Generic
from benchpin.formats.manifest import Code
from benchpin.formats.names import ATTRIBUTES, DEFAULT_NAME
from benchpin.params import PARAMS_FILE
from benchpin.params.loading import Edit
from benchpin.params.model import Acceptance
from benchpin.readers.text import read_file, read_text
from benchpin.readers.yaml_format import read_yaml
from benchpin.release.assemble import Candidate
from benchpin.runtime.places import value_at
from benchpin.workspace import Workspace
from benchpin.workspace.acceptances import has_pairings, upgraded
from benchpin.workspace.builder_lock import BUILDER_LOCK, Pins, render_pins
from benchpin.workspace.catalogue import lacking_mappings, shipped
from benchpin.workspace.create import BUMP_WORKFLOW, never_had_bump_workflow, render_workflow
from benchpin.workspace.graph import FINGERPRINT, GRAPH, GRAPH_TEMPLATE, TEMPLATE, renamed, render_graph
from benchpin.workspace.patch_files import PATCHES
from benchpin.workspace.recording import mark_edits, marked_patches, option_edits, patches_with_more_context
from benchpin.workspace.versions.dvc_storage import DVC_LOCK
from benchpin.workspace.yaml_edits import edited, params_as_written


def upgrade(root: Path) -> dict[str, list[str]]:
    """Rewrites `dvc.yaml` and `builder.lock`, adds what an old workspace lacks, and returns a diff of each file."""
    workspace = Workspace(root)
    edits, patches = _recorded(workspace)
    saved = {name: _text_of(root / name) for name in (GRAPH, BUILDER_LOCK, ATTRIBUTES, PARAMS_FILE, *patches)}
    before = {name: re.sub(r"\r\n?", "\n", text) for name, text in saved.items()}
    after = {GRAPH: merged_graph(before[GRAPH], workspace.params.name), BUILDER_LOCK: render_pins(_pins(workspace))}
    after[PARAMS_FILE] = edited(before[PARAMS_FILE], edits)
    after |= {name: data.decode() for name, data in patches.items()}
    # DVC fails on a dependency that is not there, and git keeps no empty folder.
    for folder in (EXTENSIONS, PATCHES):
        if not any((root / folder).glob("*")):
            after[f"{folder}/README.md"] = (TEMPLATE / f"{folder}.md").read_text(encoding="utf-8")
    if DVC_LOCK not in before[ATTRIBUTES]:
        after[ATTRIBUTES] = "".join(f"{line}\n" for line in [*before[ATTRIBUTES].splitlines(), *_merge_rule()])
    if shutil.which("git") and never_had_bump_workflow(root):
        after[BUMP_WORKFLOW] = render_workflow(BUMP_WORKFLOW, root)
    files = {}
    diffs = {}
    for name, text in after.items():
        old = before.get(name, "")
        if text != old:
            line_end = "\r\n" if "\r\n" in saved.get(name, "") else "\n"
            files[name] = text.replace("\n", line_end).encode()
            diffs[name] = list(difflib.unified_diff(old.splitlines(), text.splitlines(), name, name, lineterm=""))
    apply_changes(root, [files])
    return diffs


def _recorded(workspace: Workspace) -> tuple[list[Edit], dict[str, bytes]]:
    """Returns the edits and patch files that complete the shipped recipes, and record what upstream has now."""
    params = workspace.params
    edits: list[Edit] = []
    patches: dict[str, bytes] = {}
    is_of_an_earlier_version = not workspace.builder_lock.pins_this_version()
    for domain, recipe in sorted(params.domains.items()):
        if is_of_an_earlier_version and (lacking := lacking_mappings(recipe)):
            files = params_as_written(workspace.root)["domains"][domain]["files"]
            edits.append((("domains", domain, "files"), [*files, *lacking]))
        has_pairs = any(map(has_pairings, params.accepted.get(domain, [])))
        may_lack_marks = (
            recipe.family == Generic.name or recipe.leave_out or (workspace.root / PATCHES / domain).is_dir()
        )
        if not (is_of_an_earlier_version or may_lack_marks or has_pairs):
            continue
        try:
            plan = replace(workspace.plan(domain), is_current=False)
            candidate = Candidate.at_pins(params, [plan], workspace.registry)
        except BenchpinError as error:
            if has_pairs:
                raise
            notify(f"warning: {domain} does not build, so mend that and upgrade again: {error.summary}")
            continue
        edits += [*option_edits(plan), *mark_edits(plan)]
        patches |= marked_patches(plan) | patches_with_more_context(plan)
        entries = upgraded(params_as_written(workspace.root), candidate.audit, domain)
        if entries := [*entries, *_inherited(candidate, domain)]:
            edits.append((("accepted", domain), entries))
    return edits, patches


def _inherited(candidate: Candidate, domain: str) -> Iterator[dict[str, Any]]:
    """Yields what the shipped recipes accept of the very same data, for rules that are newer than the workspace."""
    catalogue = shipped()
    blobs = {item.oid for receipt in candidate.built[domain].record.receipts for item in receipt.inputs}
    waiting = [finding for finding in candidate.audit.findings if not finding.accepted]
    for recipe, inherited in catalogue["inherited"].items():
        for entry in catalogue["accepted"][recipe] if blobs.issuperset(inherited["blobs"]) else []:
            if entry["rule"] in inherited["rules"] and any(covers(Acceptance(**entry), each) for each in waiting):
                yield entry


def _merge_rule() -> list[str]:
    return [line for line in _text_of(TEMPLATE / "gitattributes").splitlines() if "dvc" in line]


def _text_of(path: Path) -> str:
    return read_text(read_file(path), path.name) if path.is_file() else ""


def _pins(workspace: Workspace) -> Pins:
    code: list[Code] = []
    is_incomplete = False
    for domain in sorted(workspace.params.domains):
        try:
            code += workspace.plan(domain).code
        except BenchpinError as error:
            notify(f"warning: the code of {domain} keeps its pins: {error.summary}")
            is_incomplete = True
    return workspace.builder_lock.moved_to(code, keep_others=is_incomplete)


_EARLIER = TEMPLATE.parent / "earlier"
_OUR_COMMENT = re.compile(rf"(?m)(?:^ *#.*\n)+(?= *(?:{FINGERPRINT}:|- code:))")


def merged_graph(text: str, name: str) -> str:
    """Returns the maintainer's graph with the changes from the template it began as (`base`) to today's (`ours`)."""
    ours = render_graph(name)
    theirs = _parsed(text)
    if theirs is None:
        return text + ours
    if not isinstance(theirs, dict):
        raise BenchpinError("it is no mapping of stages", file=GRAPH, fix="correct it, or delete it to get a new one")
    base = render_graph(name, _template_behind(theirs))
    text = renamed(text, _release_name(theirs), name)
    if text == base:
        return ours
    edits = list(_merge_edits((), _parsed(base), _parsed(ours), _parsed(text)))
    is_outdated = base != ours
    if is_outdated:
        for comment in _OUR_COMMENT.findall(base):
            text = text.replace(comment, "")
    # Benchpin 0.1 had a variable, which a stage of the maintainer's may use too.
    text = edited(text, [(keys, value) for keys, value in edits if keys != ("vars",)], GRAPH)
    if "${code}" not in text:
        text = edited(text, [(keys, value) for keys, value in edits if keys == ("vars",)], GRAPH)
    if is_outdated:
        text = re.sub(rf"(?m)^(?=  {FINGERPRINT}:)", _OUR_COMMENT.findall(ours)[0], text, count=1)
    return text


def _parsed(text: str) -> Any:
    return read_yaml(text.encode(), GRAPH)


def _template_behind(graph: dict[str, Any]) -> Path:
    """Returns the template that a workspace's graph began as."""
    if BUILDER_LOCK in str(value_at(graph, f"stages.{FINGERPRINT}.deps")):
        return GRAPH_TEMPLATE
    return _EARLIER / ("dvc-0.2.yaml" if value_at(graph, f"stages.{FINGERPRINT}") else "dvc-0.1.yaml")


def _release_name(graph: dict[str, Any]) -> str:
    found = re.search(r"data/dist/([a-z0-9-]+)-\$\{version\}\.intoto\.json", str(value_at(graph, "stages.publish")))
    return found[1] if found else DEFAULT_NAME


def _merge_edits(keys: tuple[str, ...], base: Any, ours: Any, theirs: Any) -> Iterator[Edit]:
    """Yields the edits of a three-way merge into `theirs`, in which None is an absent key."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        base = base if isinstance(base, dict) else {}
        # Additions come first, so that no mapping is empty on the way.
        for key in {**ours, **base}:
            yield from _merge_edits((*keys, key), base.get(key), ours.get(key), theirs.get(key))
    elif isinstance(theirs, list) and isinstance(ours or base, list):
        ours = ours or []
        base = base or []
        kept = [item for item in theirs if item in ours or item not in base]
        paths = [_path_of(item) for item in kept]
        merged = kept + [item for item in ours if _path_of(item) not in paths]
        if merged != theirs:
            yield keys, merged or None
    elif theirs in (None, base) and theirs != ours:
        yield keys, ours


def _path_of(item: Any) -> Any:
    """Returns the path of an output, which is written as a path or as a path with its options."""
    return next(iter(item), None) if isinstance(item, dict) else item
