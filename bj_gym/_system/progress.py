"""Progress bars and status messages, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

_LOG_SECONDS = 10


def note(message: str) -> None:
    from bj_gym._system.console import printable

    with suppress(OSError):  # A closed log must not stop the work.
        print(printable(message), file=sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Yield a function `update(fraction_done, remark)` that reports the progress of one task."""
    with progress_bars() as update:
        yield partial(update, title)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float, str], None]]:
    """Yield a function `update(title, fraction_done, remark)` that reports each task's progress.

    A terminal gets a bar for each title, and other outputs get an occasional line. Nothing is drawn
    before the first update.
    """
    from rich.progress import (
        BarColumn,
        Progress,
        TaskID,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    from bj_gym._system.console import new_console

    console, began, logged = new_console(stderr=True), time.monotonic(), dict[str, float]()

    def log(title: str, fraction_done: float, remark: str) -> None:
        if time.monotonic() - logged.get(title, began) >= _LOG_SECONDS:
            logged[title] = time.monotonic()
            note(f"{title}: {fraction_done:.0%} {remark}".rstrip())

    if not console.is_terminal:
        yield log
        return
    columns = BarColumn(24), TaskProgressColumn(), TimeRemainingColumn()
    bar = Progress(
        TextColumn("{task.fields[title]}"),
        *columns,
        TextColumn("{task.description}"),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    tasks: dict[str, TaskID] = {}

    def draw(title: str, fraction_done: float, remark: str) -> None:
        if title not in tasks:
            tasks[title] = bar.add_task("", total=1, title=title)
        bar.start()
        bar.update(tasks[title], completed=fraction_done, description=remark)

    try:
        yield draw
    finally:
        bar.stop()
