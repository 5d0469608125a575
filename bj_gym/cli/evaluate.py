"""The `bj-gym evaluate` command, which compares trained agents with basic strategy."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bj_gym._system.progress import note
from bj_gym.cli import flags
from bj_gym.cli.compare import Report, check_reports, output_comparisons
from bj_gym.cli.options import matching_files, with_policy_options
from bj_gym.cli.output import show, stdout_to_stderr, total_progress_bar

if TYPE_CHECKING:
    from bj_gym.loading.options import PolicyOptions


@with_policy_options
def evaluate(
    runs: Annotated[
        list[str],
        typer.Argument(
            help="The run folders to evaluate. Any other policy that `bj-gym compare` takes also "
            "works.",
            show_default=False,
        ),
    ],
    rounds: flags.Rounds = "5e5",
    seed: flags.Seed = "0",
    bankroll: flags.Bankroll = "1000",
    other_players: flags.TableOthers = None,
    out: Report = None,
    as_json: flags.Json = False,
    *,
    options: "PolicyOptions",
) -> None:
    """Compare trained agents with basic strategy.

    Regret is how much less a policy wins than optimal play does, as a percentage of the bet. An
    agent's lead is how much more it wins per round than basic strategy. If an agent chooses its
    bets, a Hi-Lo card counter is added to the comparison.
    """
    from bj_gym.evaluation.comparison import Contender, run_comparison
    from bj_gym.evaluation.rollout.simulation import SimulationConfig
    from bj_gym.loading.binding import bind_together
    from bj_gym.report.rows import count_rows
    from bj_gym.report.terminal.results import grade_text
    from bj_gym.report.terminal.tables import table

    runs = matching_files(runs)
    check_reports(out, [options, runs])
    sim_config = SimulationConfig.read(rounds, seed, bankroll)
    # A run folder may have the name of a built-in policy.
    sources = [f"./{run}" if Path(run).name == run and Path(run).is_dir() else run for run in runs]
    options = replace(options, other_players=other_players)
    with stdout_to_stderr():
        players = bind_together(sources, options)  # --env does not apply to the baselines.
        names = [player.name for player in players]
        baselines = (
            ["basic", "hi-lo"] if any(player.config.bets for player in players) else ["basic"]
        )
        contenders = [Contender(None, [name]) for name in baselines] + [
            Contender(run if names.count(player.name) > 1 else None, [player])
            for run, player in zip(runs, players, strict=True)
        ]
        shared = {
            name: getattr(players[0].config, name) for name in ("rules", "shuffle", "other_players")
        }
        options = replace(options, rules=None, env_kwargs=shared)
        with total_progress_bar(sim_config.rounds * len(contenders)) as progress:
            result = run_comparison(contenders, options, sim_config, progress)
    output_comparisons([result], out, as_json)
    for agent in result.entries[len(baselines) :]:
        if agent.training and not agent.training["finished"]:
            note(f"{agent.name} is unfinished, so its last checkpoint was evaluated")
    agent = result.entries[-1]
    if len(runs) == 1 and not as_json:
        if agent.grade:
            show("", grade_text(agent.grade))
        if len(agent.bets) > 1:
            show("", table(count_rows(agent.simulation)))
