"""The `bj-gym evaluate` command, which measures agents against the advice tables."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bj_gym.cli import flags
from bj_gym.cli.compare import (
    Report,
    check_reports,
    expand_patterns,
    output_comparisons,
    read_contender,
)
from bj_gym.cli.flags import option
from bj_gym.cli.options import with_policy_options
from bj_gym.cli.output import stdout_to_stderr, total_progress_bar

if TYPE_CHECKING:
    from bj_gym.loading.options import PolicyOptions


@with_policy_options
def evaluate(
    runs: Annotated[
        list[str],
        typer.Argument(
            help="The run folders to evaluate, or any other policies. Write NAME=A,B,C to average "
            f"the runs A, B and C as seeds of one algorithm. {flags.POLICY_HELP}",
            show_default=False,
        ),
    ],
    rounds: Annotated[
        str | None,
        option(
            "--rounds",
            metavar="N",
            help="Also simulate this many rounds with real payouts.  [default: none, or 5e5 if a "
            "policy varies its bet]",
        ),
    ] = None,
    seed: flags.Seed = "0",
    bankroll: Annotated[
        str | None,
        option(
            "--bankroll",
            metavar="N",
            help="Simulate real payouts, and find the risk of ruin for this bankroll, in minimum "
            "bets.  [default: 1000]",
        ),
    ] = None,
    other_players: flags.TableOthers = None,
    out: Report = None,
    as_json: flags.Json = False,
    *,
    options: "PolicyOptions",
) -> None:
    """Measure agents against basic strategy and the advice tables.

    An agent's lead is how much more it wins per round than basic strategy, as a percentage of the
    bet. It is shown beside the leads of perfect play, and of the advice table that observes what
    the agent observes. --out report.html adds the agent's learning curve, chart and mistakes.
    """
    from bj_gym.evaluation.evaluating import run_evaluation
    from bj_gym.evaluation.leads import ROUNDS
    from bj_gym.evaluation.rollout.simulation import read_rounds

    runs = expand_patterns(runs)
    check_reports(out, [options, runs])
    # A run folder may have the name of a built-in policy.
    runs = [f"./{run}" if Path(run).name == run and Path(run).is_dir() else run for run in runs]
    contenders = list(map(read_contender, runs))
    options = replace(options, other_players=other_players)
    entries = 1 + sum(len(contender.sources) for contender in contenders)
    total = entries * (ROUNDS if rounds is None else read_rounds(rounds))
    with stdout_to_stderr(), total_progress_bar(total, "evaluating") as progress:
        result = run_evaluation(contenders, options, rounds, seed, bankroll, progress)
    output_comparisons([result], out, as_json)
