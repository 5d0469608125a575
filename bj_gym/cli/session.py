"""The `bj-gym session` command."""

from typing import TYPE_CHECKING, Annotated

from bj_gym._inputs.files import check_outputs
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import with_policy_options
from bj_gym.cli.output import PICTURE_SUFFIXES, output_result, picture_renderers, stdout_to_stderr

if TYPE_CHECKING:
    from bj_gym.loading.options import PolicyOptions


@with_policy_options
def session(
    policy: flags.Policy = "basic",
    bankroll: Annotated[
        str | None, option("--bankroll", metavar="N", help="The starting money, in minimum bets.")
    ] = None,
    goal: Annotated[
        str | None, option("--goal", metavar="N", help="The bankroll to reach, in minimum bets.")
    ] = None,
    rounds: Annotated[
        str | None, option("--rounds", metavar="N", help="The maximum number of rounds.")
    ] = None,
    bets: Annotated[
        str | None,
        option(
            "--bets", metavar="1,2,4,8", help="The allowed bets, as multiples of the table minimum."
        ),
    ] = None,
    utility: Annotated[
        str | None,
        option(
            "--utility",
            metavar="KIND",
            help="What to measure: goal (the probability of reaching the goal), log (the mean "
            "growth of the log of the bankroll) or linear (the mean profit).  [default: goal]",
        ),
    ] = None,
    sessions: Annotated[
        str | None,
        option(
            "--sessions",
            metavar="N",
            help="The number of sessions to simulate, if the result cannot be computed exactly.",
        ),
    ] = None,
    seed: flags.Seed = "0",
    out: flags.PictureFile = None,
    as_json: flags.Json = False,
    *,
    options: "PolicyOptions",
) -> None:
    """Compute a policy's probability of reaching a money goal.

    A session ends at the goal, when the bankroll is lost, or after the last round. It needs
    --bankroll, --rounds and either --goal or --utility, unless the policy was trained with them.
    Where the rules allow an exact solution, the optimal result is shown too.
    """
    from bj_gym.evaluation.sessions import bind_in_session, session_grade
    from bj_gym.report.plots.risk import plot_session
    from bj_gym.report.terminal.risk import session_text

    check_outputs(out or (), (".json", *PICTURE_SUFFIXES), [options, policy])
    given = {"bankroll": bankroll, "goal": goal, "rounds": rounds, "bets": bets, "utility": utility}
    with stdout_to_stderr():
        player, config = bind_in_session(policy, options, given)
        result = session_grade(player, config, sessions, seed)
        text = None if as_json else session_text(result)
    output_result(result, text, out, as_json, picture_renderers(lambda: plot_session(result)))
