"""Keeps `data/dist` to one version. DVC leaves the outputs of a stage behind when their names change."""

import re
from collections.abc import Iterator

from benchpin.disk import remove, write_file
from benchpin.formats.names import Names, package_of
from benchpin.workspace import Workspace
from benchpin.workspace.versions import envelopes
from benchpin.workspace.versions.dvc_storage import dvc_id


def keep_only_this_version(workspace: Workspace) -> None:
    """Removes the archives of other versions and names. A signature is filed away, and comes back with its version."""
    dist = workspace.dist
    for names in set(_releases_in(workspace)):
        envelope = dist / names.envelope
        is_filed = envelope.is_file() and envelopes.file_away(workspace, envelope)
        if names != workspace.names:
            for name in [*names.published, names.envelope] if is_filed else names.published:
                remove(dist / name)
    statement = dist / workspace.names.statement
    if statement.is_file() and (signed := envelopes.filed(workspace, dvc_id(statement.read_bytes()))):
        write_file(dist / workspace.names.envelope, signed)


def _releases_in(workspace: Workspace) -> Iterator[Names]:
    """Any other file there is the user's."""
    own = workspace.params.name
    for path in workspace.dist.glob("*"):
        if found := re.match(r"([a-z][a-z0-9_-]*)-(\d+\.\d+\.\d+)[.-]", path.name):
            names = Names(own if found[1] == package_of(own) else found[1], found[2])
            if names.name == own or (path.name == names.statement and b"urn:benchpin:" in path.read_bytes()):
                yield names
