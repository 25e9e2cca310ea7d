"""Defines `benchpin add`, which adds a shipped recipe or drafts one for any benchmark."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from benchpin.cli.output import show, workspace_command
from benchpin.draft.request import FieldFlags, Fork, NoDataNamed, Request
from benchpin.errors import BenchpinError, notify

_ALWAYS_SHOWN = ("input", "expected", "tools")


@workspace_command
@click.argument("subject", metavar="[RECIPE | URL]", required=False)
@click.option("--language", "languages", multiple=True, help="A language of the recipe's data. May repeat.")
@click.option("--in-place", is_flag=True, help="With one --language: change the domain RECIPE, and keep its pin.")
@click.option("--url", help="With one of tau2's recipes: take it from this fork.")
@click.option("--name", help="The name of the new domain and its source. By default, the repository's.")
@click.option("--ref", help="The tag, branch or commit to pin. By default, HEAD.")
@click.option("--path", "paths", multiple=True, metavar="GLOB", help="The data files. May repeat.")
@click.option("--config", "configs", multiple=True, help="A hub's configuration to take. May repeat.")
@click.option("--answers", multiple=True, metavar="GLOB", help="Files of answers, joined by id. May repeat.")
@click.option("--id", metavar="FIELD", help="The field of the id; or @position, @key, @file or @folder.")
@click.option("--input", multiple=True, metavar="FIELD", help="A field or file for the model. May repeat.")
@click.option("--choices", multiple=True, metavar="FIELD", help="The list of choices, or none. Repeat it for columns.")
@click.option("--expected", metavar="FIELD", help="The field of the answer, or none.")
@click.option(
    "--answer-is",
    type=click.Choice(["text", "label", "position", "number", "marks", "any", "whole"]),
    help="How the answer names a choice (a position counts from 0, and a number from 1), or how a list is graded.",
)
@click.option("--tools", metavar="FIELD", help="The field of the tools, or none.")
@click.option(
    "--attachment", "attachments", multiple=True, metavar="FIELD", help="A field of file names, or none. May repeat."
)
@click.option("--unused", multiple=True, metavar="FIELD", help="A field that has no role. May repeat.")
@click.option("--turns", type=click.Choice(["first", "all"]), help="The turns of a chat that the model is given.")
@click.option("--shuffle/--no-shuffle", default=None, help="Whether the choices are put in the order of a digest.")
@click.option("--split", "splits", nargs=2, multiple=True, metavar="NAME GLOB", help="A split's files. May repeat.")
@click.option("--split-by", metavar="FIELD", help="The field of each record's split; or @top, or none.")
@click.option("--at", metavar="FIELD", help="Where the records are in each file, or . if each file is one.")
@click.option("--columns", metavar="A,B,C", help="The names of the columns, for CSV with no header.")
@click.option("--delimiter", help="The delimiter of CSV: a character, tab, or none for one column.")
@click.option("--multiline", is_flag=True, help="A quoted cell of CSV may span lines that look like records.")
@click.option(
    "--leave-out", nargs=2, multiple=True, metavar="WHAT REASON", help="A record's id, FILE or FILE:LINE. May repeat."
)
@click.option("--license", "licence", metavar="SPDX-ID", help="The licence, where it cannot be found.")
def add(
    *,
    subject: str | None,
    languages: tuple[str, ...],
    in_place: bool,
    url: str | None,
    name: str | None,
    ref: str | None,
    licence: str | None,
    **data_flags: Any,
) -> None:
    """Add a shipped recipe, or draft one for the benchmark at a URL or in a folder.

    With no argument it lists the shipped recipes. A fork of tau2 gets tau2's recipes.
    """
    from benchpin.workspace.catalogue import shipped

    describes_data = any(data_flags.values())
    has_draft_options = describes_data or any([name, ref, licence])
    if subject is None:
        if languages or in_place or has_draft_options or url:
            raise click.UsageError("these options need a RECIPE or a URL")
        _list_recipes()
        return
    is_location = bool(re.search(r"[/:]", subject)) or Path(subject).is_dir()
    if url:
        if describes_data or languages or in_place or is_location:
            raise click.UsageError("--url goes with a RECIPE, and takes only --name, --ref and --license")
        _add_from_fork(Fork(url.replace(os.sep, "/"), ref, licence, name or _name_of(url)), [subject], name)
    elif subject not in shipped()["domains"] and (has_draft_options or is_location):
        from benchpin.draft.recipe import draft

        name = name or _name_of(subject)
        location = subject.replace(os.sep, "/")  # So that a recipe from Windows builds anywhere.
        field_flags = FieldFlags(**{flag: data_flags.pop(flag) for flag in FieldFlags._fields})
        request = Request(location, name, ref or "HEAD", licence, field_flags, **data_flags)
        try:
            drafted = draft(Path(), request)
        except NoDataNamed:
            if describes_data or not _add_all_of_fork(Fork(location, ref, licence, name)):
                raise
        else:
            show(drafted, _draft_lines(drafted))
    elif has_draft_options:
        raise click.UsageError(f"{subject} is a shipped recipe, which takes only --language, or --url for a fork")
    else:
        _add_recipe(subject, languages, in_place=in_place)


def _name_of(url: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", Path(url).stem.lower()).strip("_")


def _add_all_of_fork(fork: Fork) -> bool:
    """Adds each of tau2's domains that a repository has. Returns whether it has any."""
    from benchpin.draft.fork import BY_HAND, recipes_in

    recipes, unknown = recipes_in(Path(), fork)
    not_added = f"not added, since no shipped recipe reads them: the domains {', '.join(unknown)}"
    if unknown and not recipes:
        raise BenchpinError(not_added, file=fork.url, fix=BY_HAND)
    if recipes:
        _add_from_fork(fork, recipes, None)
        if unknown:
            notify(f"warning: {not_added}; {BY_HAND}")
    return bool(recipes)


def _add_from_fork(fork: Fork, recipes: list[str], name: str | None) -> None:
    from benchpin.draft.fork import add_fork

    result = add_fork(Path(), fork, recipes, name)
    for note in result["warnings"]:
        notify(f"warning: {note}")
    show(
        result, [*_added_lines(result["domains"], result["added"]), f"The pin is {result['commit']}. Next: dvc repro"]
    )


def _added_lines(domains: Iterable[str], added: list[str]) -> list[str]:
    if not added:
        cause = f"it has {', '.join(domains)} already, so nothing was added"
        raise BenchpinError(
            cause, file="params.yaml", fix="to take another recipe from a fork, give it its own --name"
        )
    return [f"added {name}" if name in added else f"{name} is there already" for name in domains]


def _list_recipes() -> None:
    from benchpin.workspace.catalogue import shipped

    catalogue = shipped()
    names = sorted(catalogue["domains"])
    recipes = [{"name": name, "languages": name in catalogue["translated"]} for name in names]
    lines = [f"{name}  [--language L]" if name in catalogue["translated"] else name for name in names]
    show({"recipes": recipes}, lines)


def _add_recipe(recipe: str, languages: tuple[str, ...], *, in_place: bool) -> None:
    from benchpin.workspace import catalogue

    if in_place:
        if len(languages) != 1:
            raise click.UsageError("--in-place needs exactly one --language")
        catalogue.switch_in_place(Path(), recipe, languages[0])
        line = f"{recipe} now has the multilingual recipe. Next: dvc repro"
        show({"domains": [recipe], "added": []}, [line])
        return
    domains = catalogue.add(Path(), recipe, languages)
    added = [name for name, is_new in domains.items() if is_new]
    show({"domains": list(domains), "added": added}, _added_lines(domains, added))


def _draft_lines(drafted: dict[str, Any]) -> Iterator[str]:
    from benchpin.runtime.places import shown

    def row(title: str, value: str | list[str]) -> str:
        text = value if isinstance(value, str) else ", ".join(name or '""' for name in value)
        return f"  {title:<11} {text or 'none'}"

    [name] = drafted["added"]
    yield f"added {name}: {drafted['count']} at {drafted['commit']}"
    yield row("licence", drafted["license"] or "as its licence file says; --license states an id")
    example = drafted["example"]
    absent = {"id": "the folder's name", **{role: f"none; --{role} names one" for role in _ALWAYS_SHOWN}}
    for role, fields in drafted["fields"].items():
        if fields or role in absent:
            yield row(role.replace("_", " "), fields or absent[role])
    yield row("splits", drafted["splits"])
    yield row("not used", drafted["unused"])
    yield f"example {example['name']}"
    yield row("input", shown(example["input"], 400))
    if example["choices"]:
        yield row("choices", shown(example["choices"], 400))
    right = [shown(example["choices"][position]) for position in example["right_choices"]]
    yield row("expected", shown(example["expected"], 200) + (f", which is {' and '.join(right)}" if right else ""))
    yield "Next: dvc repro"
