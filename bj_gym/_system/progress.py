"""Progress and remarks, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

_LOG_SECONDS = 10


def note(message: str) -> None:
    from bj_gym._system.console import printable

    with suppress(OSError):  # The work goes on when nobody reads the log.
        print(printable(message), file=sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Takes the share done and a remark."""
    with progress_bars() as update:
        yield partial(update, title)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float, str], None]]:
    """Takes a title, the share done and a remark, and shows each title's progress.

    That is a bar on a terminal, and else an occasional line. Nothing is drawn until there is
    progress to show.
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

    def log(title: str, share: float, remark: str) -> None:
        if time.monotonic() - logged.get(title, began) >= _LOG_SECONDS:
            logged[title] = time.monotonic()
            note(f"{title}: {share:.0%} {remark}".rstrip())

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

    def draw(title: str, share: float, remark: str) -> None:
        if title not in tasks:
            tasks[title] = bar.add_task("", total=1, title=title)
        bar.start()
        bar.update(tasks[title], completed=share, description=remark)

    try:
        yield draw
    finally:
        bar.stop()
