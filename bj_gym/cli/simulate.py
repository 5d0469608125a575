"""The `bj-gym simulate` command."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import check_outputs
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import with_counting, with_policy_options
from bj_gym.cli.output import output_result, stdout_to_stderr, total_progress_bar
from bj_gym.game.counting import NO_COUNTING, Counting

if TYPE_CHECKING:
    from bj_gym.loading.options import PolicyOptions


@with_policy_options
@with_counting
def simulate(
    policy: Annotated[
        str | None,
        typer.Argument(help=f"{flags.POLICY_HELP}  [default: basic]", show_default=False),
    ] = None,
    policy_flag: Annotated[
        str | None, option("--policy", metavar="POLICY", help="Another way to give the policy.")
    ] = None,
    rounds: flags.Rounds = "1e7",
    seed: flags.Seed = "0",
    threads: flags.Threads = None,
    bets: flags.Bets = None,
    kelly: flags.Kelly = False,
    bankroll: Annotated[
        str,
        option(
            "--bankroll",
            metavar="N",
            help="The bankroll, in minimum bets. It is used for the risk of ruin and by --kelly.",
        ),
    ] = "1000",
    other_players: flags.Others = "0",
    out: flags.ResultFile = None,
    as_json: flags.Json = False,
    counting: Counting = NO_COUNTING,
    *,
    options: "PolicyOptions",
) -> None:
    """Estimate a policy's winnings by playing many rounds."""
    from bj_gym.evaluation.rollout.simulation import SimulationConfig, play_rounds
    from bj_gym.loading.binding import bind_with_bets
    from bj_gym.report.terminal.results import simulation_text

    if policy is not None and policy_flag is not None:
        raise InputError("name the policy once: as the argument, or with --policy")
    policy = next((given for given in (policy, policy_flag) if given is not None), "basic")
    sim_config = SimulationConfig.read(rounds, seed, bankroll, threads)
    check_outputs(out or (), (".json",), [options, policy, counting])
    if kelly and not bets:
        raise InputError("--kelly needs a counting system and its bets, as in hi-lo --bets 1,2,4,8")
    counting = replace(counting, kelly=bankroll if kelly else None)
    options = replace(options, bets=bets, counting=counting, other_players=other_players)
    with stdout_to_stderr(), total_progress_bar(sim_config.rounds) as progress:
        result = play_rounds(bind_with_bets(policy, options), sim_config, progress)
    output_result(result, simulation_text(result), out, as_json)
