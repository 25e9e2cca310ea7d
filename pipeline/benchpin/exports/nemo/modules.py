"""Generates the modules beside NeMo's hand-written `base.py`, and tells which of them must change."""

import ast
import hashlib
import re
from collections.abc import Collection
from itertools import chain
from typing import Any, NamedTuple

from benchpin.build.code_files import with_stored_line_ends
from benchpin.exports.nemo.checkout import SCENARIOS, Checkout
from benchpin.families import naming
from benchpin.release.scaffolds import (
    GENERATED_NOTE,
    PARTS,
    VOICE_RULE,
    Attribution,
    IndexEntry,
    as_source,
    class_lines,
    group_imports,
    grouped,
    import_lines,
)

INTERRUPTED = b'raise ImportError("benchpin was stopped while it wrote this package; run the command again")\n'
INIT = "__init__.py"
_NEMO = "nemo_voice_agent.evaluation.scenarios"
_GROUP = re.compile(r"group_(\d+)x")
_MARKS = re.compile(rf"(?i)auto-generated|auto-scaffolded|{GENERATED_NOTE}".encode())
_CREDIT_LINE = re.compile(rb"(?m)^# Adapted from (\S+)[^\r\n]*")
_CHECKSUM_LINE = re.compile(rb"(?m)^# Checksum of the rest: (\w+)\n")


class ModuleChanges(NamedTuple):
    files: dict[str, bytes | None]
    """The new content of each file of the checkout, or None to remove it."""
    old: dict[str, str]
    """The meaning of each scenario's class before the change, by the scenario's name."""
    new: dict[str, str]
    lost_edits: list[str]
    """The modules of ours that a person has changed, and that would lose that change."""
    kept_edits: list[str]
    """Those that keep it, since their classes are the same."""
    recredited: list[str]
    """The modules in which only the line that credits upstream changes."""


def module_changes(
    checkout: Checkout, domain: str, index: dict[str, Any], origin: Attribution, skip: Collection[str]
) -> ModuleChanges:
    """A module whose classes are the same keeps all but its credit. One that no generator wrote is left alone."""
    folder = f"{SCENARIOS}/{domain}"
    in_folder = checkout.files_under(folder)
    init = in_folder.get(INIT)
    present = {name: data for name, data in in_folder.items() if _GROUP.fullmatch(name.removesuffix(".py"))}
    hand_written = {name.removesuffix(".py") for name, data in present.items() if not is_generated(data)}
    more_groups = [group for group in _imported_groups(init) if group in hand_written]
    wanted = nemo_package(domain, index, origin, skip, checkout.licence_header(domain), more_groups)

    obsolete = [name for name, data in present.items() if name not in wanted and is_generated(data)]
    files: dict[str, bytes | None] = dict.fromkeys(obsolete)
    edited = [name for name, data in present.items() if _is_edited(data)]
    for name, data in wanted.items():
        old = present.get(name, b"")
        if name != INIT and classes_in(old) != classes_in(data):
            files[name] = data
        elif name in edited and _what_it_says(old) == _what_it_says(data):
            files[name] = _with_a_new_checksum(old)  # A patch gives that edit now, or it was one of layout.
            edited.remove(name)
    if init in (None, INTERRUPTED) or _imported_groups(init) != _imported_groups(wanted[INIT]):
        files[INIT] = wanted[INIT]
    if init and _is_edited(init) and _is_edited(_without_lines_naming(more_groups, init)):
        edited.append(INIT)  # Else a person has only imported groups of their own, and those stay.
    lost_edits = [name for name in edited if name in files]
    recredited = []
    for name in sorted(wanted.keys() & in_folder.keys()):
        old = files.get(name) or in_folder[name]
        if is_generated(old) and (new := _credited(old, wanted[name], origin)) != old:
            recredited += [] if name in files else [f"{folder}/{name}"]
            files[name] = new
    replaced = [data for name, data in present.items() if name in wanted or name in obsolete]
    return ModuleChanges(
        files={f"{folder}/{name}": data for name, data in files.items()},
        old=dict(chain.from_iterable(map(classes_in, replaced))),
        new=dict(chain.from_iterable(map(classes_in, wanted.values()))),
        lost_edits=[f"{folder}/{name}" for name in lost_edits],
        kept_edits=[f"{folder}/{name}" for name in edited if name not in lost_edits],
        recredited=recredited,
    )


def _credited(source: bytes, wanted: bytes, origin: Attribution) -> bytes:
    """NeMo's own modules credit a tag, which holds for as long as that is the pin."""
    old, new = _CREDIT_LINE.search(source), _CREDIT_LINE.search(wanted)
    if not (old and new) or old[0] == new[0]:
        return source
    if not is_by_benchpin(source) and old[1].decode(errors="replace") in (origin.url, origin.url_of_ref):
        return source
    changed = source.replace(old[0], new[0], 1)
    return _with_a_new_checksum(changed) if is_as_we_wrote_it(source) else changed


def nemo_package(
    domain: str,
    index: dict[str, Any],
    origin: Attribution,
    skip: Collection[str],
    licence_header: list[str],
    more_groups: Collection[str] = (),
) -> dict[str, bytes]:
    def module(docstring: str, body: list[str]) -> bytes:
        head = [*licence_header, "#"] if licence_header else []
        head += [
            f"# AUTO-GENERATED. {GENERATED_NOTE}; to change a scenario, subclass it.",
            f"# Adapted from {origin.url} ({origin.license})",
        ]
        before = as_source(head)
        after = as_source([f'"""{docstring}"""', "", *body])
        return b"%s# Checksum of the rest: %s\n%s" % (before, _checksum(before + after), after)

    package = f"{_NEMO}.data.{domain}"
    style = index["scaffold"]
    groups = grouped(entry for entry in index["scenarios"] if entry["upstream_id"] not in skip)
    files = {}
    for name, entries in groups.items():
        imports = {
            _NEMO: ["register_eval_scenario"],
            f"{package}.base": sorted({style["base_classes"][entry["policy"]] for entry in entries}),
        }
        if style["spell_out_user"]:
            imports |= {
                f"{_NEMO}.classes": sorted(PARTS.values()),
                "nemo_voice_agent.utils.voice_prompts": [VOICE_RULE],
            }
        lines = [line for source in sorted(imports) for line in import_lines(source, imports[source])]
        files[f"{name}.py"] = module(f"Scenarios of {domain}.", lines + nemo_classes(entries, style))
    base = next(iter(style["base_classes"].values()))
    init = [
        "# The order of these imports is the order of a run.",
        "# isort: off",
        *import_lines(f"{package}.base", [base]),
        *group_imports(package, sorted({*groups, *more_groups}, key=naming.natural)),
        "",
        f'__all__ = ["{base}"]',
    ]
    return files | {INIT: module(f"Importing this package registers the scenarios of {domain}.", init)}


def nemo_classes(entries: list[IndexEntry], style: dict[str, Any]) -> list[str]:
    lines = []
    for entry in entries:
        attributes = {"name": entry["name"], style["id_attribute"]: entry["upstream_id"]}
        base = style["base_classes"][entry["policy"]]
        lines += ["", "", "@register_eval_scenario"]
        lines += class_lines(entry, base, attributes, spell_out=style["spell_out_user"])
    return lines


def is_generated(source: bytes) -> bool:
    """Whether a generator's note stands above the code."""
    head = re.split(rb"(?m)^(?:from|import|class|def|@)", source)[0]
    return source == INTERRUPTED or _MARKS.search(head) is not None


def is_as_we_wrote_it(source: bytes) -> bool:
    line = _CHECKSUM_LINE.search(with_stored_line_ends(source))
    is_intact = line is not None and line[1] == _checksum(_without_checksum(source))
    return is_intact or source == INTERRUPTED


def is_by_benchpin(source: bytes) -> bool:
    return _CHECKSUM_LINE.search(with_stored_line_ends(source)) is not None or source == INTERRUPTED


def _is_edited(source: bytes) -> bool:
    return is_by_benchpin(source) and not is_as_we_wrote_it(source)


def _what_it_says(source: bytes) -> tuple[str, list[bytes]]:
    """Returns a module's meaning, and the comments below its header."""
    body = _CHECKSUM_LINE.split(with_stored_line_ends(source))[-1]
    return ast.dump(_parsed(source)), re.findall(rb"(?m)(?:^|  )#.*", body)


def _with_a_new_checksum(source: bytes) -> bytes:
    line = b"# Checksum of the rest: %s\n" % _checksum(_without_checksum(source))
    return _CHECKSUM_LINE.sub(line, with_stored_line_ends(source), count=1)


def _without_lines_naming(groups: Collection[str], source: bytes) -> bytes:
    lines = source.splitlines(keepends=True)
    return b"".join(line for line in lines if not any(group.encode() in line for group in groups))


def _without_checksum(source: bytes) -> bytes:
    return _CHECKSUM_LINE.sub(b"", with_stored_line_ends(source), count=1)


def classes_in(source: bytes | None) -> list[tuple[str, str]]:
    """Returns each scenario's name with the meaning of its class, whatever its layout, comments and docstring."""
    found = []
    for node in _parsed(source).body:
        if isinstance(node, ast.ClassDef):
            body = node.body[1:] if ast.get_docstring(node) is not None else node.body
            members = sorted(map(ast.unparse, body))
            names = [member.removeprefix("name = ").strip("'\"") for member in members if member.startswith("name = ")]
            meaning = [node.name, *map(ast.unparse, [*node.decorator_list, *node.bases]), *members]
            found.append((names[0] if names else node.name, "\n".join(meaning)))
    return found


def _imported_groups(source: bytes | None) -> list[str]:
    imports = (ast.unparse(node) for node in _parsed(source).body if isinstance(node, ast.Import | ast.ImportFrom))
    return list(dict.fromkeys(found[0] for line in imports for found in _GROUP.finditer(line)))


def _parsed(source: bytes | None) -> ast.Module:
    try:
        return ast.parse(source or b"")
    except (SyntaxError, ValueError):
        return ast.parse(b"")


def _checksum(source: bytes) -> bytes:
    return hashlib.sha256(source).hexdigest()[:16].encode()
