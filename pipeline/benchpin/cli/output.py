"""Prints every command's result, and turns its errors into messages and exit statuses."""

import errno
import gc
import inspect
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec

import click

from benchpin.errors import BenchpinError, Bug, without_secrets

if TYPE_CHECKING:
    from benchpin.workspace import Workspace

_P = ParamSpec("_P")
PATH = click.Path(path_type=Path)

_DEBUG = "BENCHPIN_DEBUG"
_FORMAT = "benchpin.format"
_STDOUT = "benchpin.stdout"
_PACKAGES = {"ruamel": "ruamel.yaml", "cryptography": "securesystemslib cryptography", "yaml": "pyyaml"}
_FIXES = {
    errno.ENOSPC: "free some space, and run the command again",
    errno.EDQUOT: "free some space, and run the command again",
    errno.EFBIG: "lift the limit on file size, and run the command again",
    errno.EACCES: "make it writable and readable; BENCHPIN_CACHE moves the download cache",
    errno.EPERM: "make it writable and readable; BENCHPIN_CACHE moves the download cache",
    errno.EROFS: "work in a writable folder; BENCHPIN_CACHE moves the download cache",
}


def format_option(name: str, help: str) -> Callable[[Any], Any]:
    """Returns a flag for output that a program reads. With it, what a plugin or an extension prints goes to stderr."""

    def choose_format(ctx: click.Context, param: click.Parameter, is_on: Any) -> None:
        if not is_on or ctx.resilient_parsing:
            return
        if _FORMAT in ctx.meta:
            raise click.UsageError("choose one of --json, --markdown and --html")
        ctx.meta[_FORMAT] = name
        ctx.meta[_STDOUT] = sys.stdout
        ctx.find_root().with_resource(redirect_stdout(sys.stderr))

    return click.option(f"--{name}", is_flag=True, expose_value=False, callback=choose_format, help=help)


json_option = format_option("json", "Print the result as JSON.")


def _digest(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is None:
        return None
    digest = value.strip().lower().removeprefix("sha256:")
    if not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise click.BadParameter("a SHA-256 is 64 hex digits")
    return digest


expect_option = click.option(
    "--expect",
    metavar="DIGEST",
    callback=_digest,
    help="The SHA-256 of the release's manifest.json, as its git tag gives it.",
)


def workspace_command(work: Callable[_P, None]) -> click.Command:
    """Makes a command that changes the workspace, and so waits for any other that does. It takes --json."""

    @wraps(work)
    def run(*arguments: _P.args, **options: _P.kwargs) -> None:
        with holding(Path()):
            work(*arguments, **options)

    command: click.Command = json_option(click.command()(run))
    return command


def here() -> "Workspace":
    from benchpin.workspace import Workspace

    return Workspace(Path())


def holding(folder: Path, *, if_it_writes: bool = True) -> AbstractContextManager[None]:
    from benchpin.disk.transaction import changing

    return changing(folder) if if_it_writes and folder.is_dir() else nullcontext()


def output_format() -> str:
    """Returns the name of the `format_option` that was given, or else "text"."""
    return str(click.get_current_context().meta.get(_FORMAT, "text"))


@contextmanager
def real_stdout() -> Iterator[None]:
    """Undoes the redirection that a `format_option` made, so that the result itself can be printed."""
    ctx = click.get_current_context(silent=True)
    with redirect_stdout(ctx.meta.get(_STDOUT, sys.stdout) if ctx else sys.stdout):
        yield


class Command(click.Command):
    """Reports any exception as a message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        with _running():
            return super().invoke(ctx)


class Group(Command, click.Group):
    """Does the same for all of its subcommands, and lists them under the titles of its `sections`."""

    sections: dict[str, list[click.Command]] = {}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, commands in self.sections.items():
            with formatter.section(title):
                summaries = (inspect.cleandoc(each.help or "").partition("\n")[0] for each in commands)
                formatter.write_dl(
                    [(f"{each.name:{width}}", text) for each, text in zip(commands, summaries, strict=True)]
                )


def with_debug(command: click.Command) -> None:
    """Lets --debug stand before or after any command."""

    def turn_on(ctx: click.Context, param: click.Parameter, is_on: Any) -> None:
        if is_on and not os.environ.get(_DEBUG):
            os.environ[_DEBUG] = "1"  # So that a child process has it too.
            ctx.find_root().call_on_close(lambda: os.environ.pop(_DEBUG, None))

    text = "Show tracebacks, and each git and HTTP call."
    command.params.append(click.Option(["--debug"], is_flag=True, expose_value=False, callback=turn_on, help=text))
    for child in getattr(command, "commands", {}).values():
        with_debug(child)


@contextmanager
def _running() -> Iterator[None]:
    # Looking for Pydantic's plugins reads every installed package's metadata, and a plugin could change our output.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    gc.disable()  # Parsed JSON has no cycles, and scanning it again and again costs a fifth of a build.
    sys.setswitchinterval(0.0002)  # A thread that hashes or compresses waits this long for its turn, after each call.
    try:
        yield
    except (BrokenPipeError, click.ClickException, click.Abort, click.exceptions.Exit):
        raise
    except Exception as error:
        if os.environ.get(_DEBUG):
            say(without_secrets("".join(traceback.format_exception(error))), err=True)
        known = _as_our_error(error)
        say(f"error: {known}", err=True)
        sys.exit(known.exit_code)
    finally:
        gc.freeze()  # Or the first collection, and the one at exit, would scan it all.
        gc.enable()


def _as_our_error(error: Exception) -> BenchpinError:
    if isinstance(error, BenchpinError):
        return error
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        traceback.clear_frames(error.__traceback__)  # They hold what filled the memory.
        return BenchpinError("there is not enough memory", fix="free some, or split the data into several releases")
    if isinstance(error, ModuleNotFoundError) and not str(error.name).startswith("benchpin"):
        module = str(error.name).partition(".")[0]
        package = _PACKAGES.get(module, module)
        fix = f"run `{sys.executable} -m pip install {package}`; or install benchpin with all of its dependencies"
        return BenchpinError(f"this needs {module}, which is not installed", fix=fix)
    from benchpin.runtime import FixtureError

    if isinstance(error, FixtureError):
        return BenchpinError(str(error), fix="correct that, and run `dvc repro`")
    if isinstance(error, OSError):
        fix = _FIXES.get(error.errno or 0, "check the path")
        return BenchpinError(error.strerror or str(error), file=error.filename or "", fix=fix)
    return Bug(f"a bug in benchpin: {error!r}"[:300], fix="run it again with --debug, and report what that prints")


@real_stdout()
def say(text: str, *, err: bool = False) -> None:
    """Prints text with control characters escaped, since upstream's text may hold any and a terminal obeys them."""
    harmless = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0]).strip("'"), text)
    encoding = getattr(sys.stderr if err else sys.stdout, "encoding", None) or "utf-8"
    click.echo(harmless.encode(encoding, "backslashreplace").decode(encoding), err=err)


def show(result: object, lines: Iterable[str], *, failed: bool = False) -> None:
    """Prints `result` as JSON, or else `lines`. If the command `failed`, it then exits with status 1."""
    if output_format() == "json":
        import json

        with real_stdout():
            click.echo(json.dumps(result, indent=2, default=str))
    else:
        say("\n".join(lines))
    if failed:
        sys.exit(1)


def names_in(section: str) -> Any:
    """Completes a name from one section of `params.yaml`."""

    def complete(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
        from benchpin.params import load_params

        try:
            return [name for name in getattr(load_params(Path()), section) if name.startswith(start)]
        except BenchpinError:
            return []

    return complete
