"""`ceiling`."""

from typing import Any

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym._system.signals import INTERRUPTED
from bj_gym.cli.options import (
    Bets,
    Json,
    Others,
    Precision,
    ResultFile,
    RulesOption,
    Seed,
    SetOption,
    Shoes,
    Threads,
    chosen_rules,
)
from bj_gym.cli.output import deliver, falling_error


def ceiling(
    rules: RulesOption = None,
    changes: SetOption = None,
    bets: Bets = None,
    precision: Precision = None,
    shoes: Shoes = None,
    other_players: Others = "0",
    seed: Seed = "0",
    threads: Threads = None,
    out: ResultFile = None,
    as_json: Json = False,
) -> None:
    """Estimate what a player who remembers every card wins."""
    from bj_gym.evaluation.shoes import grading
    from bj_gym.report.terminal.results import ceiling_text

    check_outputs(out or (), (".json",), [rules])
    text: dict[str, Any] = {
        "seed": seed,
        "other_players": other_players,
        "precision": precision,
        "shoes": shoes,
        "threads": threads,
    }
    with falling_error() as progress:
        found = grading.ceiling(chosen_rules(rules, changes), bets, progress=progress, **text)
    deliver(found, ceiling_text(found), out, as_json)
    if found.interrupted:
        raise typer.Exit(INTERRUPTED)
