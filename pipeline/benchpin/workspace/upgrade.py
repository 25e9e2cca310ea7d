"""Implements `benchpin upgrade`, which moves a workspace to the installed code."""

import difflib
import re
import shutil
from dataclasses import replace
from pathlib import Path

from benchpin.build.code_files import EXTENSIONS
from benchpin.build.domain import build_at_pins
from benchpin.disk.transaction import apply_changes
from benchpin.errors import BenchpinError, notify
from benchpin.families.generic import Generic
from benchpin.formats.names import ATTRIBUTES
from benchpin.formats.v2 import Code
from benchpin.params import PARAMS_FILE
from benchpin.readers.text import read_file, read_text
from benchpin.workspace import Workspace
from benchpin.workspace.acceptances import audit_with_params
from benchpin.workspace.builder_lock import BUILDER_LOCK, Pins, render_pins
from benchpin.workspace.graph import GRAPH, TEMPLATE
from benchpin.workspace.graph_merge import merged_graph
from benchpin.workspace.patch_files import PATCHES
from benchpin.workspace.recording import mark_edits, marked_patches, option_edits
from benchpin.workspace.stale_acceptances import has_pairings, upgraded
from benchpin.workspace.trial import params_as_written
from benchpin.workspace.versions.dvc_storage import DVC_LOCK
from benchpin.workspace.workflows import BUMP_WORKFLOW, never_had_bump_workflow, render_workflow
from benchpin.workspace.yaml_edits import Edit, edited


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
    """Returns the edits and the patch files that record what upstream has at the present pins."""
    params = workspace.params
    edits: list[Edit] = []
    patches: dict[str, bytes] = {}
    for domain, recipe in sorted(params.domains.items()):
        accepted = params.accepted.get(domain, [])
        has_patches = (workspace.root / PATCHES / domain).is_dir()
        if not (recipe.family == Generic.name or recipe.leave_out or has_patches or any(map(has_pairings, accepted))):
            continue
        try:
            plan = replace(workspace.plan(domain), is_current=False)
            built = build_at_pins([plan])
        except BenchpinError as error:
            if any(map(has_pairings, accepted)):
                raise
            notify(f"warning: {domain} does not build, so mend that and upgrade again: {error.summary}")
            continue
        edits += [*option_edits(plan), *mark_edits(plan)]
        patches |= marked_patches(plan)
        if accepted:
            audit = audit_with_params(params, *built, workspace.registry, is_current=False)
            edits.append(upgraded(params_as_written(workspace.root), audit, domain))
    return edits, patches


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
