"""Writes the Markdown of a release's documents. It is a copy, so that benchpin's other output may change."""

import re


def escaped(value: object) -> str:
    """Returns upstream's text as inert Markdown on one line: no tags, links, mentions or table breaks."""
    text = re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]+", " ", str(value))
    text = re.sub(r"[\\`*\[\]|~$#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])", r"\\\g<0>", text)
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"@|:(?=//)|(?<=www)\.", r"\g<0>&#8203;", text).encode(errors="backslashreplace").decode()


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [header, ["---"] * len(header), *rows])


def fenced(text: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall(r"`*", text)))
    return f"{fence}text\n{text.rstrip()}\n{fence}"
