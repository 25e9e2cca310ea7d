"""Follows the lines and records that a recipe names by position to where upstream has them, and drops such lines."""

import gzip

from benchpin.build.plan import BuildPlan, in_recipe
from benchpin.errors import BenchpinError
from benchpin.families import Domain
from benchpin.families.records import Positions
from benchpin.params import Recipe
from benchpin.params.model import LeftOut
from benchpin.readers.json_format import read_json_lines
from benchpin.readers.limits import read_gzip
from benchpin.readers.marks import Lost, Unrecorded, marks_of, split_mark, with_mark
from benchpin.readers.paths import matching
from benchpin.readers.text import UTF16_MARKS, as_utf8
from benchpin.steps import File

_WRITE_ANEW = "remove the entry, and write a new one if it is still needed"


def names_lines_of(plan: BuildPlan, path: str) -> bool:
    return any(_is_a_line_of(entry, path) for entry in plan.recipe.leave_out)


def lines_to_leave_out(plan: BuildPlan, path: str, lines: list[bytes]) -> set[int]:
    texts = [line.decode("utf-8-sig", errors="backslashreplace").strip() for line in lines]
    marks = marks_of(texts)
    numbers = set()
    for position, entry in enumerate(plan.recipe.leave_out):
        if not (entry.line and _is_a_line_of(entry, path)):
            continue
        what = f"line {entry.line} of {path}"
        with in_recipe(plan.domain, "leave_out"):
            if entry.holds and entry.holds not in marks:
                raise Lost(what, _WRITE_ANEW)
            number = marks.index(entry.holds) + 1 if entry.holds else entry.line
            if number > len(lines):
                raise BenchpinError(f"{path} has no line {number} to leave out", fix="correct the entry")
            if not entry.holds:
                is_for_one_file = entry.file == path
                remedy = f'add `holds: "{marks[number - 1]}"`' if is_for_one_file else "run `benchpin upgrade`"
                plan.refuse(Unrecorded(what, texts[number - 1], remedy))
        found = {"file": path, "line": number, "holds": marks[number - 1]}
        plan.found.lines.setdefault(position, {})[path] = entry.model_copy(update=found)
        numbers.add(number)
    return numbers


def _is_a_line_of(entry: LeftOut, path: str) -> bool:
    return bool(entry.line and matching(entry.file or "", [path]))


def followed_recipe(plan: BuildPlan, domain: Domain) -> Recipe:
    """Returns the recipe with the plain name that each record has now. `plan.found` gets the same with marks."""
    recipe = plan.recipe
    lines = plan.found.lines
    entries = [each for at, entry in enumerate(recipe.leave_out) for each in lines.get(at, {"": entry}).values()]
    recipe = recipe.model_copy(update={"leave_out": entries})
    names = {
        **dict.fromkeys(recipe.hand_authored, "hand_authored"),
        **dict.fromkeys(recipe.aliases.values(), "aliases"),
        **{entry.record: "leave_out" for entry in entries if entry.record},
    }
    with in_recipe(plan.domain, "scenarios"):
        positions = plan.family.positions(domain, recipe.scenarios) if names else None
    plain = {}
    marked = {}
    for name, key in names.items():
        with in_recipe(plan.domain, key):
            plain[name], mark = _followed(plan, positions, name) if positions else (name, "")
        marked[name] = with_mark(plain[name], mark)
    plan.found.recipe = _renamed(recipe, marked)
    return _renamed(recipe, plain)


def _followed(plan: BuildPlan, positions: Positions, given: str) -> tuple[str, str]:
    """Returns the name that a record has now, and its mark if that name is a position."""
    name, mark = (given, "") if positions.has(given) else split_mark(given)
    if mark:
        if not (now := positions.name_now(name, mark)):
            raise Lost(f"the record {name}", _WRITE_ANEW)
        return now, mark
    if mark := positions.mark(name):
        plan.refuse(Unrecorded(f"the name {name}", positions.content(name), f'write it as "{with_mark(name, mark)}"'))
    return name, mark


def _renamed(recipe: Recipe, names: dict[str, str]) -> Recipe:
    leave_out = [entry.model_copy(update={"record": names.get(entry.record or "")}) for entry in recipe.leave_out]
    aliases = {alias: names[name] for alias, name in recipe.aliases.items()}
    hand_authored = [names[name] for name in recipe.hand_authored]
    return recipe.model_copy(update={"leave_out": leave_out, "aliases": aliases, "hand_authored": hand_authored})


_GZIP_ZIP_OR_PARQUET = (b"\x1f\x8b", b"PK\x03\x04", b"PAR1")


def _lines_in(data: bytes, origin: str, *, is_zipped: bool) -> list[bytes]:
    if is_zipped:
        data = read_gzip(data, origin)
    if data.startswith(_GZIP_ZIP_OR_PARQUET):
        fix = "leave out a `record` instead; or, for gzip, make `gunzip` the first step"
        raise BenchpinError("it is not text, so it has no lines to leave out", file=origin, fix=fix)
    return (as_utf8(data, origin) if data.startswith(UTF16_MARKS) else data).splitlines(keepends=True)


def without_lines(plan: BuildPlan, path: str, file: File, *, is_zipped: bool) -> tuple[bytes, set[int]]:
    """Returns the data and the lines that went. They are blanked, so that every other line keeps its number."""
    lines = _lines_in(file.data, file.origin, is_zipped=is_zipped)
    numbers = lines_to_leave_out(plan, path, lines)
    text = b"".join(b"\n" if number in numbers else line for number, line in enumerate(lines, 1))
    if is_zipped and file.name.lower().endswith(".jsonl.gz"):  # The blanks go, once any other fault has its number.
        read_json_lines(text, file.origin)
        text = b"".join(line for number, line in enumerate(lines, 1) if number not in numbers)
    return gzip.compress(text, compresslevel=0) if is_zipped else text, numbers
