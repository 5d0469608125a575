"""The `bj-gym` command. Commands import what they need as they run, so that help is quick."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from bj_gym import __version__
from bj_gym._inputs.extras import MissingExtraError
from bj_gym.cli import analysis, evaluation, games, training

BAD_INPUT, INTERRUPTED = 2, 130

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    analysis.rules,
    analysis.chart,
    analysis.solve,
    evaluation.simulate,
    training.train,
    evaluation.evaluate,
    evaluation.compare,
    training.sweep,
    games.play,
    games.table,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Casino blackjack: solve it, simulate it, train agents on it, or play it."""
    if version or context.invoked_subcommand is None:
        print(f"bj-gym {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Bad input gives one line on standard error, and the status 2."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper) and stream.errors != "replace":
            stream.reconfigure(errors="replace")
    try:
        return int(app(arguments, "bj-gym", standalone_mode=False) or 0)
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ValueError, MissingExtraError) as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        message = "that needs more memory than there is; ask for less"
    except Exception as error:
        # A usage error, known by its method: typer has moved the class between versions.
        if not hasattr(error, "format_message"):
            raise
        message = error.format_message() + f" ({games.usage()})" * (arguments[:1] == ["play"])
    line = "".join(letter if letter.isprintable() else " " for letter in message)
    print(f"bj-gym: {line}", file=sys.stderr)
    return BAD_INPUT
