"""The GitHub workflows of a workspace."""

import json
from pathlib import Path

from benchpin.workspace.graph import TEMPLATE
from benchpin.workspace.tools import git
from benchpin.workspace.versions.tags import folder_in_repository

CHECK_WORKFLOW = ".github/workflows/fixtures.yml"
BUMP_WORKFLOW = ".github/workflows/bump.yml"
WORKFLOW_TEMPLATES = {CHECK_WORKFLOW: "workflow.yml", BUMP_WORKFLOW: "bump-workflow.yml"}


def render_workflow(name: str, root: Path) -> str:
    text = (TEMPLATE / WORKFLOW_TEMPLATES[name]).read_text(encoding="utf-8")
    folder = json.dumps(folder_in_repository(root) or ".")
    return text.replace("working-directory: .", f"working-directory: {folder}")


def never_had_bump_workflow(root: Path) -> bool:
    """One that was moved, renamed or deleted on purpose is not offered again."""
    if (root / BUMP_WORKFLOW).exists():
        return False
    places = [".github/workflows", ":(top).github/workflows"]
    return not git(root, "log", "-1", "--format=%H", "-Sbenchpin propose", "--", *places, ok_codes=(0, 128))
