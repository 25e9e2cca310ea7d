"""Edits a copy of a domain's fixtures as a maintainer would, and declares that."""

import json
import random
import re
import shutil
from functools import partial

from benchpin.formats.names import GENERATED
from benchpin.readers.values import walk

from support import diffs
from support.workspace import changed, snapshot

REASON = "Upstream has it wrong."


def fresh_copy(ws, domain):
    copy = ws.root.parent / "edited"
    shutil.rmtree(copy, ignore_errors=True)
    return shutil.copytree(ws.fixtures / domain, copy)


def edit(copy, edits):
    """An edit is bytes, None to delete, a pair of an old and a new text, or a function that mutates the JSON."""
    for name, change in edits.items():
        path = copy / name
        if change is None:
            path.unlink()
        elif isinstance(change, tuple):
            old, new = (text.encode() for text in change)
            assert old in path.read_bytes()
            path.write_bytes(path.read_bytes().replace(old, new, 1))
        else:
            path.write_bytes(changed(name, path.read_bytes(), change) if callable(change) else change)
    return copy


def declare(ws, domain, edits, *options, reason=REASON, code=0):
    return ws("patch", domain, edit(fresh_copy(ws, domain), edits), "--reason", reason, *options, code=code)


def patch_files(ws):
    """Each patch, by its path below patches/."""
    return {name: json.loads(data) for name, data in snapshot(ws.root / "patches").items() if name.endswith(".json")}


def put(path, value):
    """An edit that sets the value at a path as a patch spells it."""
    return diffs.put(path.replace("/", "."), value)


ODD_TEXT = ["", " é界\u2028", '"\\/~0\n', "\ud800", " ${x} <b>"]


def edit_a_value(document, chance, odd_text):
    """Changes, removes or adds one value at any depth."""
    place, leaf = chance.choice(list(walk(document)))
    *parents, key = place
    for step in parents:
        document = document[step]
    kind = chance.random()
    if kind < 0.15:
        del document[key]
    elif kind < 0.3 and isinstance(document, list):
        document.insert(key, leaf)
    elif kind < 0.3:
        document["new/~key"] = {"a": [chance.choice(odd_text)]}
    elif isinstance(leaf, str):
        document[key] = f"{leaf}x{chance.choice(odd_text)}"
    else:
        document[key] = {bool: not leaf, int: 7 + len(place), float: 0.125}.get(type(leaf), "x")


def edit_a_line(data, chance):
    lines = data.decode().splitlines(keepends=True)
    at = chance.randrange(len(lines))
    lines[at : at + 1] = chance.choice([[], ["# é\n", lines[at]], [lines[at].replace("\n", " more\n")]])
    return ("".join(lines) or "\n").encode()


def patch_every_fixture(ws, seed, *, may_change=lambda name, old, new: True, odd_text=ODD_TEXT, names=None):
    """Returns the edited files. An edit that breaks a schema must be refused with nothing written; then another is
    tried. Files of one name and content get the same edit."""
    edited_files = {}
    for domain in ws.params["domains"]:
        copy = fresh_copy(ws, domain)
        for name, data in snapshot(copy).items():
            chance = random.Random(f"{seed} {name}")
            for _ in range(0 if name in GENERATED or (names and not re.fullmatch(names, name)) else 30):
                is_json = name.endswith((".json", ".jsonl"))
                edit_it = partial(edit_a_value, chance=chance, odd_text=odd_text)
                edited = changed(name, data, edit_it) if is_json else edit_a_line(data, chance)
                if not may_change(name, data, edited):
                    continue
                (copy / name).write_bytes(edited)
                before = snapshot(ws.root / "patches")
                outcome = ws("patch", domain, copy, "--reason", REASON, "--json", code=None)
                if outcome.code == 0 and outcome.json["patches"]:
                    edited_files[f"{domain}/{name}"] = edited
                    break
                assert outcome.code in (0, 2) and snapshot(ws.root / "patches") == before, outcome.err
                assert "do not give this file together" not in outcome.err
                (copy / name).write_bytes(data)
    return edited_files


def make_despite_the_audit(ws):
    ws("pull")
    ws("build")
    errors = [each for each in ws("audit", "--json", code=None).json["findings"] if each["severity"] == "error"]
    for domain in ws.params["domains"]:
        rules = sorted({each["rule"] for each in errors if each["domain"] == domain})
        ws.set(f"accepted.{domain}", [{"rule": rule, "reason": "The test broke it."} for rule in rules])
    ws.make()
