"""A workspace: its folders, its DVC graph, its tags, and whether what it has built is up to date."""

from benchpin.workspace.model import PULL_RECORD, REPRO, Workspace

__all__ = ["PULL_RECORD", "REPRO", "Workspace"]
