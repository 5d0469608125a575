"""The `bj-gym ceiling` command."""

from typing import Annotated, Any

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym._system.signals import INTERRUPTED
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import chosen_rules
from bj_gym.cli.output import output_result, precision_progress_bar


def ceiling(
    rules: flags.RulesOption = None,
    changes: flags.SetOption = None,
    bets: Annotated[
        str | None,
        option(
            "--bets",
            metavar="1,2,4,8",
            help="The allowed bets, as multiples of the table minimum.  [default: 1]",
        ),
    ] = None,
    precision: flags.Precision = None,
    shoes: flags.Shoes = None,
    other_players: flags.Others = "0",
    seed: flags.Seed = "0",
    threads: flags.Threads = None,
    out: flags.ResultFile = None,
    as_json: flags.Json = False,
) -> None:
    """Estimate what a player who remembers every card wins.

    That player bets and plays optimally for the cards that remain, so the result is an upper bound
    for any policy with the same bets.
    """
    from bj_gym.evaluation.shoes import grading
    from bj_gym.report.terminal.results import ceiling_text

    check_outputs(out or (), (".json",), [rules])
    arguments: dict[str, Any] = {
        "seed": seed,
        "other_players": other_players,
        "precision": precision,
        "shoes": shoes,
        "threads": threads,
    }
    with precision_progress_bar() as progress:
        result = grading.ceiling(chosen_rules(rules, changes), bets, progress=progress, **arguments)
    output_result(result, ceiling_text(result), out, as_json)
    if result.interrupted:
        raise typer.Exit(INTERRUPTED)
