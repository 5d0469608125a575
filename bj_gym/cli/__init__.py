"""The `bj-gym` command. Subcommands import their dependencies lazily, so that help is quick."""

import io
import os
import sys
import threading
from collections.abc import Sequence
from itertools import chain
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import recording_reads
from bj_gym._inputs.users_code import locate_users_error
from bj_gym._system.garbage_collector import collect_rarely
from bj_gym._system.signals import INTERRUPTED, on_stop_signals
from bj_gym._system.version import __version__
from bj_gym.cli.output import log_to_stderr
from bj_gym.cli.play import usage

BAD_INPUT = 2

_COMMAND_GROUPS = {
    "Train agents and compare them": ("demo", "train", "evaluate", "compare", "sweep"),
    "Measure a policy": (
        "grade",
        "score",
        "simulate",
        "distribution",
        "session",
        "weights",
        "record",
    ),
    "Solve the game": ("rules", "chart", "solve", "ceiling"),
    "Play and practise": ("play", "table", "drill", "plan"),
    "Set up": ("warm-up",),
}
"""The sections of `--help`. The command NAME is the function NAME in the module `cli.NAME`."""


class _GroupedHelp(TyperGroup):
    def format_commands(self, context: Any, formatter: Any) -> None:
        for title, names in _COMMAND_GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(12), self._summary(name)) for name in names])

    def _summary(self, name: str) -> str:
        """The first line of a command's help, which Click would otherwise cut short."""
        return (self.commands[name].help or "").partition("\n")[0]


app = typer.Typer(
    cls=_GroupedHelp, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
for name in chain(*_COMMAND_GROUPS.values()):
    app.command()(resolve_name("bj_gym.cli.{0}:{0}".format(name.replace("-", "_"))))


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Casino blackjack: solve it, simulate it, train agents on it, or play it."""
    if version or context.invoked_subcommand is None:
        print(f"bj-gym {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Bad input gives one line on standard error, and the status 2."""
    if arguments is None:
        collect_rarely()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper) and stream.errors != "replace":
            stream.reconfigure(errors="replace")
    interrupted = threading.Event()

    def interrupt() -> None:
        interrupted.set()
        raise KeyboardInterrupt

    try:
        with on_stop_signals(interrupt), log_to_stderr(), recording_reads():
            status = int(app(arguments, "bj-gym", standalone_mode=False) or 0)
            sys.stdout.flush()
            return status
    except BaseException as error:
        # Within an import or the compiler, Ctrl-C can turn into any other error.
        if interrupted.is_set() or isinstance(error, KeyboardInterrupt):
            return INTERRUPTED
        # A closed pipe, as after `| head`. Both typer and rich re-raise it as an exit.
        if any(isinstance(cause, BrokenPipeError) for cause in (error, error.__context__)):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())  # type: ignore[union-attr]
            return 0
        message = _error_message(error, arguments)
        if message is None:
            raise
    line = "".join(char if char.isprintable() else " " for char in message)
    print(f"bj-gym: {line}", file=sys.stderr)
    return BAD_INPUT


def _error_message(error: BaseException, arguments: list[str]) -> str | None:
    """The message for an error that the user can fix, or None if the error is a bug in bj-gym."""
    if user_code_error := locate_users_error(error):
        return user_code_error
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, InputError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; try again with smaller settings"
    # A usage error, recognised by its method because typer has moved the class between versions.
    if hasattr(error, "format_message"):
        flags = f" ({usage()})" if arguments[:1] == ["play"] else ""
        return f"{error.format_message()}{flags}"
    return None
