"""How every command prints, and how it fails."""

import errno
import gc
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

_FIXES = {
    errno.ENOSPC: "free some space, and run the command again",
    errno.EDQUOT: "free some space, and run the command again",
    errno.EFBIG: "lift the limit on file size, and run the command again",
    errno.EACCES: "make it writable and readable; BENCHPIN_CACHE moves the download cache",
    errno.EPERM: "make it writable and readable; BENCHPIN_CACHE moves the download cache",
    errno.EROFS: "work in a writable folder; BENCHPIN_CACHE moves the download cache",
}


class Command(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        with _running():
            return super().invoke(ctx)


class Group(Command, click.Group):
    pass


@contextmanager
def _running() -> Iterator[None]:
    from benchpin.errors import BenchpinError
    from benchpin.runtime import FixtureError

    # Looking for Pydantic's plugins reads every installed package's metadata, and a plugin could change our output.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    gc.disable()  # Parsed JSON has no cycles, and scanning it again and again costs a fifth of a build.
    try:
        try:
            yield
        except BrokenPipeError:
            raise
        except FixtureError as error:
            raise BenchpinError(str(error)) from None
        except OSError as error:
            fix = _FIXES.get(error.errno or 0, "check the path")
            raise BenchpinError(error.strerror or str(error), file=error.filename or "", fix=fix) from None
    except BenchpinError as error:
        say(f"error: {error}", err=True)
        sys.exit(error.exit_code)
    finally:
        gc.freeze()  # Or the first collection, and the one at exit, would scan it all.
        gc.enable()


def say(text: str, err: bool = False) -> None:
    """Upstream's text may hold anything, and a terminal obeys control characters."""
    harmless = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)
    encoding = getattr(sys.stderr if err else sys.stdout, "encoding", None) or "utf-8"
    click.echo(harmless.encode(encoding, "backslashreplace").decode(encoding), err=err)


def show(as_json: bool, result: object, lines: Iterable[str], failed: bool = False) -> None:
    if as_json:
        import json

        click.echo(json.dumps(result, indent=2, default=str))
    else:
        say("\n".join(lines))
    if failed:
        sys.exit(1)


def problem_lines(problems: list[dict[str, str]], most: int = 50) -> list[str]:
    lines = [f"FAIL {problem['file']}: {problem['message']}" for problem in problems]
    return lines[:most] + ([f"and {len(lines) - most} more; --json lists them all"] if len(lines) > most else [])


def names_in(section: str) -> Any:
    """Completes a name from one section of `params.yaml`."""

    def complete(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
        from benchpin.errors import BenchpinError
        from benchpin.params import load_params

        try:
            return [name for name in getattr(load_params(Path()), section) if name.startswith(start)]
        except BenchpinError:
            return []

    return complete
