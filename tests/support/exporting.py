"""Exports a workspace as upstream has it, and builds a second one from that."""

import json
import shutil

from support.patching import make_despite_the_audit, patch_every_fixture
from support.workspace import Workspace, snapshot

OWN_FILES = ("benchpin-export.json", ".benchpin-written")


def exported_files(folder):
    return {name: data for name, data in snapshot(folder).items() if name not in OWN_FILES}


def differences_after_a_round_trip(ws, home):
    """Builds the same recipes, with no patches, from the export of each source. Returns the domains that differ."""
    second = Workspace(shutil.copytree(ws.root, home / "second", ignore=shutil.ignore_patterns("data", ".git")))
    for patches in (second.root / "patches").glob("*/"):
        shutil.rmtree(patches)
    for name, source in ws.manifest["sources"].items():
        folder = home / "datasets" / name
        ws("export", "upstream", name, folder)
        kept = {key: source[key] for key in ("type", "license", "license_from") if source[key]}
        second.set(f"sources.{name}", kept | {"url": str(folder), "commit": "0" * 40})
        second("pin", name, "HEAD")
    make_despite_the_audit(second)
    return ws("diff", ws.tarball, second.tarball, "--json").json["domains"]


def patch_anything(ws, seed, names=None):
    """Patches all that has a way back. TOML and UTF-8 hold no half of a surrogate pair, and a split names its ids."""

    def keeps_the_ids(name, old, new):
        if name in ("split_tasks.json", "tasks.json"):
            return name == "tasks.json" and _ids(old) == _ids(new)
        return True

    odd_text = ["", " é界\u2028", '"\\/~0\n', " ${x} <b>", "'''\t# ="]
    edited = patch_every_fixture(ws, seed, may_change=keeps_the_ids, odd_text=odd_text, names=names)
    make_despite_the_audit(ws)
    return edited


def _ids(tasks):
    return [task.get("id") for task in json.loads(tasks)]
