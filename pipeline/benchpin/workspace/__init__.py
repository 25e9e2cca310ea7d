"""A workspace: its folders, its DVC graph, its lock files, its versions, and whether its outputs are up to date."""

from benchpin.workspace.model import Workspace

__all__ = ["Workspace"]
