"""Results go to standard output, and progress to standard error."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from bj_gym._inputs.files import check_not_input, write_file
from bj_gym._system.extras import require
from bj_gym._system.progress import note, progress_bar

PICTURE_SUFFIXES = ".svg", ".pdf", ".png"
Renderers = Mapping[str, Callable[[], str | bytes]]


def show(*parts: Any) -> None:
    from bj_gym._system.console import new_console

    console = new_console()
    for part in parts:
        console.print(part)


@contextmanager
def note_on_interrupt(outcome: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        note(f"bj-gym: stopped; {outcome}")
        raise


@contextmanager
def log_to_stderr() -> Iterator[None]:
    """Print each warning and log message of the library as one line on standard error."""
    handler, logger = logging.StreamHandler(sys.stderr), logging.getLogger("bj_gym")
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"bj-gym: warning: {message}")
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def stdout_to_stderr() -> AbstractContextManager[object]:
    """Redirect prints to standard error, so that a user's policy cannot corrupt the result."""
    return redirect_stdout(sys.stderr)


def output_result(
    result: object,
    text: object,
    out: Iterable[Path] | None,
    as_json: bool,
    renderers: Renderers | None = None,
) -> None:
    """Write a result's files, and then print it, as `text` or as JSON."""
    from bj_gym.report.data_files import to_json

    save(out or (), {".json": lambda: to_json(result) + "\n", **(renderers or {})})
    if as_json:
        print(to_json(result))
    elif isinstance(text, str):
        print(text)
    else:
        show(text)


def picture_renderers(draw: Callable[[], Any]) -> Renderers:
    """A renderer for each picture format. `draw` needs matplotlib, so it is called lazily."""

    def make(suffix: str) -> bytes:
        require("train", "matplotlib")
        from bj_gym.report.plots.canvas import as_file

        return as_file(draw(), suffix)

    return {suffix: partial(make, suffix) for suffix in PICTURE_SUFFIXES}


def save(paths: Iterable[Path], renderers: Renderers) -> None:
    """Write each file in its suffix's format. Call this before printing: a pipe may be closed."""
    contents = {path: renderers[path.suffix.lower()]() for path in paths}
    for path in contents:
        check_not_input(path)
    for path, content in contents.items():
        write_file(path, content)
        note(f"wrote {path}")


@contextmanager
def total_progress_bar(total: int, title: str = "simulating") -> Iterator[Callable[..., None]]:
    """A progress bar whose callback adds finished items, such as rounds, towards `total`."""
    done = 0
    with progress_bar(title) as update:

        def add(rounds: int, remark: str = "") -> None:
            nonlocal done
            done += rounds
            update(done / total, remark)

        yield add


@contextmanager
def precision_progress_bar() -> Iterator[Callable[[float, float], None]]:
    """A progress bar that shows the standard error so far, for `ceiling` or `grade_shoe`."""
    with progress_bar("solving shoes") as update:
        update(0, "fitting the first shoes")
        yield lambda done, error: update(done, f"standard error {error:.3%}")
