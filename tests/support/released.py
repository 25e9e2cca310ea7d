"""What earlier versions of benchpin wrote. `tests/released/` never changes."""

import json
import shutil
import sys

from benchpin.readers.json_format import write_json

from support.workspace import CHECKOUT, Workspace, run

FORMAT_1 = CHECKOUT / "tests/released/format-1"
FORMAT_2 = CHECKOUT / "tests/released/format-2"
FORMAT_3 = CHECKOUT / "tests/released/format-3"


def released_workspace(released, root):
    """As it was left after its build, but for git's history and DVC's cache."""
    shutil.unpack_archive(released / "workspace.tar.gz", root, filter="data")
    workspace = Workspace(root)
    for archive in released.glob("eval*fixtures-*"):
        shutil.copy(archive, workspace.dist)
    workspace.run("git", "init", "--quiet")
    return workspace


def program_prints(released, wheel, folder, data=""):
    shutil.unpack_archive(wheel, folder, "zip")
    return run(sys.executable, released / "program.py", env={"PYTHONPATH": folder, "EVAL_DATA_ROOT": data}).out


def built_by_the_plugin(released):
    return dict(line.split(None, 1)[::-1] for line in (released / "plugin/built.sha256").read_text().splitlines())


def as_before_0_4(files):
    """Returns a domain's files with an index that does not say which build it is."""
    index = json.loads(files["index.json"])
    del index["build"]
    return files | {"index.json": write_json(index)}


def upgrade_with_the_same_files(workspace):
    """Upgrades, and takes out again the files that the shipped recipes have gained."""
    before = workspace.params["domains"]
    workspace("upgrade")
    for domain, recipe in before.items():
        workspace.set(f"domains.{domain}.files", recipe["files"])
