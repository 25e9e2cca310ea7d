"""Runs `benchpin add` on a test's own files."""

import io
import json
import shlex

import pyarrow.parquet
from benchpin.runtime import get_scenario, list_scenarios
from benchpin.workspace.create import write_repository

MIT = {"LICENSE": b"MIT License\n"}


def as_bytes(name, content):
    """Takes bytes, text, or a value to write in the format that the name has."""
    if isinstance(content, bytes | str):
        return content.encode() if isinstance(content, str) else content
    if name.lower().endswith(".parquet"):
        buffer = io.BytesIO()
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(content) if type(content) is list else content, buffer)
        return buffer.getvalue()
    values = content if name.lower().endswith(".jsonl") else [content]
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def scenarios(**filters):
    return [get_scenario(name) for name in list_scenarios(**filters)]


def advised(outcome):
    """The flags that end an error's fix."""
    return shlex.split(outcome.err.split("`")[-2])


class Adding:
    def __init__(self, workspace, folder):
        self.workspace = workspace
        self.folder = folder

    def commit(self, files):
        """A file that is None is not there."""
        present = {name: as_bytes(name, content) for name, content in (MIT | files).items() if content is not None}
        return write_repository(self.folder, {"v1": present})["v1"]

    def __call__(self, files, *options, code=0):
        self.commit(files)
        return self.workspace("add", "../up", "--name", "d", *options, code=code)

    def built(self, content, *options, name="t.json"):
        """The scenarios of one file."""
        self({name: content}, "--path", name, *options)
        self.workspace("pull")
        self.workspace("build")
        return scenarios()

    def diff_to(self, files):
        """Builds, moves the pin to these files, and compares."""
        self.workspace.make()
        old = self.workspace.tarball.rename(self.folder.with_name("old.tar.gz"))
        self.workspace("pin", "d", self.commit(files))
        self.workspace.make()
        return self.workspace("diff", old, self.workspace.tarball, "--json").json


def assert_asks(outcome, *words):
    assert outcome.code == 2 and all(word in outcome.err for word in ("nothing was written", *words)), outcome.err
