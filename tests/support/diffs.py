"""Makes the two sides of a diff by editing a release's files, which is much quicker than building each."""

import json
from functools import cache
from typing import NamedTuple

from benchpin.formats.manifest import Digest
from benchpin.release.model import open_release

from support.released import FORMAT_2
from support.workspace import benchpin, changed

MANIFEST = "manifest.json"


class Verdict(NamedTuple):
    """What `diff` decides. Scenarios are given by id, but the `affected` ones by name, without their domain."""

    bump: str
    scores_compare: bool | None
    added: str = ""
    removed: str = ""
    changed: str = ""
    affected: str = ""
    shared: dict[str, str] | None = None
    """The bump of each shared file that differs."""


def major(**what):
    return Verdict("major", scores_compare=False, **what)


def minor(scores_compare=True, **what):
    return Verdict("minor", scores_compare, **what)


def patch(scores_compare=True, **what):
    return Verdict("patch", scores_compare, **what)


def none(scores_compare=True):
    return Verdict("none", scores_compare)


def verdict_of(told):
    domains = told["domains"].values()

    def all_of(key):
        return " ".join(sorted(name.rpartition("__")[2] for domain in domains for name in domain[key]))

    shared = {change["file"]: change["bump"] for domain in domains for change in domain["shared"]}
    scenarios = map(all_of, ("added", "removed", "changed", "affected"))
    return Verdict(told["bump"], told["scores_compare"], *scenarios, shared or None)


def cases(table):
    """Returns the arguments with which `parametrize` names each case by its key."""
    return {"argvalues": table.values(), "ids": table}


def data_root(path):
    """Returns the files of a release's data root by name, with the manifest in one piece."""
    data = open_release(path).data
    return {name: file for name, file in data.files.items() if MANIFEST not in name} | {MANIFEST: data.manifest_bytes}


@cache
def frozen(*domains, released=FORMAT_2):
    """Returns the data root of a released sample, with only these domains."""
    return only(data_root(released / "eval-fixtures-1.0.0.tar.gz"), *domains)


def only(files, *domains):
    def drop_the_others(manifest):
        manifest["domains"] = {name: manifest["domains"][name] for name in domains}

    kept = {name: data for name, data in files.items() if name.partition("/")[0] in (MANIFEST, *domains)}
    return as_built(kept, {MANIFEST: drop_the_others})


def by_hand(files, changes):
    """Returns the files with some changed. A change is bytes, None to delete, or a function that mutates the JSON."""
    new = {name: changed(name, files[name], how) if callable(how) else how for name, how in changes.items()}
    return {name: data for name, data in (files | new).items() if data is not None}


def as_built(files, changes):
    """Changes the files as `by_hand` does, and lists them in the manifest, as if a build had made them so."""
    files = by_hand(files, changes)
    digests = {name: Digest.of(data).model_dump() for name, data in files.items() if name != MANIFEST}
    return files | {MANIFEST: json.dumps(json.loads(files[MANIFEST]) | {"files": digests}).encode()}


def put(path, value):
    """Returns a change that sets the value at a dotted path."""

    def change(holder):
        *parents, last = path.split(".")
        for key in parents:
            holder = holder[int(key) if isinstance(holder, list) else key]
        holder[int(last) if isinstance(holder, list) else last] = value

    return change


def both(first, second):
    return lambda value: (first(value), second(value))


def hand_the_name_on(index):
    index["scenarios"][0]["aliases"] = [index["scenarios"].pop()["name"]]


class Sides:
    """Two folders with these files."""

    def __init__(self, home, old, new):
        self.paths = [home / "old", home / "new"]
        for folder, files in zip(self.paths, (old, new), strict=True):
            for name, data in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(data)

    def diff(self, *options, code=0):
        return benchpin("diff", *self.paths, *options, code=code)

    @property
    def json(self):
        return self.diff("--json").json

    @property
    def verdict(self):
        outcome = self.diff("--json", "--exit-code", code=None)
        assert outcome.code in (0, 1), outcome.err
        assert (outcome.code == 0) == ((outcome.json["bump"], outcome.json["scores_compare"]) == ("none", True))
        return verdict_of(outcome.json)
