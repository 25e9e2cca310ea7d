"""Shows the progress of a download."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from benchpin.errors import without_secrets


@contextmanager
def progress_bar(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the bytes so far. Only a terminal gets a bar."""
    if not label or not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(without_secrets(label), total=total)
        yield lambda done: progress.update(task, completed=done)
