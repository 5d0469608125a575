"""Progress and remarks, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_LOG_SECONDS = 10


def note(message: str) -> None:
    from bj_gym._system.console import printable

    with suppress(OSError):  # The work goes on when nobody reads the log.
        print(printable(message), file=sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Takes the share done and a remark. It is a bar on a terminal, and else an occasional line.

    Nothing is drawn until there is progress to show.
    """
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    from bj_gym._system.console import new_console

    console, logged = new_console(stderr=True), time.monotonic()

    def log(share: float, remark: str) -> None:
        nonlocal logged
        if time.monotonic() - logged >= _LOG_SECONDS:
            logged = time.monotonic()
            note(f"{title}: {share:.0%} {remark}".rstrip())

    if not console.is_terminal:
        yield log
        return
    columns = BarColumn(24), TaskProgressColumn(), TimeRemainingColumn()
    bar = Progress(
        title,
        *columns,
        TextColumn("{task.description}"),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    task = bar.add_task("", total=1)

    def draw(share: float, remark: str) -> None:
        bar.start()
        bar.update(task, completed=share, description=remark)

    try:
        yield draw
    finally:
        bar.stop()
