"""Defines `benchpin add`, which adds a shipped recipe or drafts one for any benchmark."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from benchpin.cli.output import json_option, show


@click.command()
@click.argument("subject", metavar="[RECIPE | URL]", required=False)
@click.option("--language", "languages", multiple=True, help="A language of the recipe's data. May repeat.")
@click.option("--in-place", is_flag=True, help="With one --language: change the domain RECIPE, and keep its pin.")
@click.option("--name", help="The name of the new domain and its source. By default, the repository's.")
@click.option("--ref", help="The tag, branch or commit to pin. By default, HEAD.")
@click.option("--path", "paths", multiple=True, metavar="GLOB", help="The data files. May repeat.")
@click.option("--answers", multiple=True, metavar="GLOB", help="Files of answers, joined by id. May repeat.")
@click.option("--id", metavar="FIELD", help="The field of the id; or @position, @key, @file or @folder.")
@click.option("--input", metavar="FIELD", help="The field, or the task's file, that the model is given.")
@click.option("--expected", metavar="FIELD", help="That of the answer, or none.")
@click.option("--tools", metavar="FIELD", help="That of the tools, or none.")
@click.option("--at", metavar="FIELD", help="Where the records are in each file.")
@click.option("--columns", metavar="A,B,C", help="The names of the columns, for CSV with no header.")
@click.option(
    "--leave-out", nargs=2, multiple=True, metavar="WHAT REASON", help="A record's id, FILE or FILE:LINE. May repeat."
)
@click.option("--license", "licence", metavar="SPDX-ID", help="The licence, where it cannot be found.")
@json_option
def add(
    *,
    subject: str | None,
    languages: tuple[str, ...],
    in_place: bool,
    name: str | None,
    ref: str | None,
    paths: tuple[str, ...],
    answers: tuple[str, ...],
    columns: str | None,
    leave_out: tuple[tuple[str, str], ...],
    licence: str | None,
    **field_flags: str | None,
) -> None:
    """Add a shipped recipe, or draft one for the benchmark at a URL or in a folder.

    With no argument it lists the shipped recipes.
    """
    from benchpin.workspace.shipped import shipped

    has_draft_options = any([name, ref, paths, answers, columns, leave_out, licence, *field_flags.values()])
    if subject is None:
        if languages or in_place or has_draft_options:
            raise click.UsageError("these options need a RECIPE or a URL")
        _list_recipes()
        return
    is_location = bool(re.search(r"[/:]", subject)) or Path(subject).is_dir()
    if subject not in shipped()["domains"] and (has_draft_options or is_location):
        from benchpin.draft.fields import FieldFlags
        from benchpin.draft.recipe import Request, draft

        name = name or re.sub(r"[^a-z0-9]+", "_", Path(subject).stem.lower()).strip("_")
        request = Request(
            url=subject.replace(os.sep, "/"),  # So that a recipe from Windows builds anywhere.
            name=name,
            ref=ref or "HEAD",
            paths=list(paths),
            answers=list(answers),
            columns=[column.strip() for column in columns.split(",")] if columns else [],
            license=licence,
            field_flags=FieldFlags(**field_flags),
            left_out=dict(leave_out),
        )
        drafted = draft(Path(), request)
        show(drafted, _draft_lines(drafted))
    elif has_draft_options:
        raise click.UsageError(f"{subject} is a shipped recipe, which takes only --language")
    else:
        _add_recipe(subject, languages, in_place=in_place)


def _list_recipes() -> None:
    from benchpin.workspace.shipped import shipped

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
    lines = [f"added {name}" if name in added else f"{name} is there already" for name in domains]
    show({"domains": list(domains), "added": added}, lines)


def _draft_lines(drafted: dict[str, Any]) -> Iterator[str]:
    from benchpin.runtime.places import shown

    [name] = drafted["added"]
    yield f"added {name}: {drafted['count']} at {drafted['commit']}"
    yield f"  licence   {drafted['license'] or 'as its licence file says; --license states an id'}"
    if example := drafted["example"]:
        for role, field in drafted["fields"].items():
            absent = "the folder's name" if role == "id" else f"none; --{role} names one"
            yield f"  {role:<9} {field or absent}"
        yield f"  splits    {', '.join(drafted['splits']) or 'none'}"
        yield f"example {example['name']}"
        yield from (f"  {role:<9} {shown(example[role], 200)}" for role in ("input", "expected"))
    yield "Next: dvc repro"
