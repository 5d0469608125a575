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
        str | None, option("--bankroll", metavar="N", help="At the start, in minimum bets.")
    ] = None,
    goal: Annotated[str | None, option("--goal", metavar="N", help="In minimum bets.")] = None,
    rounds: Annotated[str | None, option("--rounds", metavar="N", help="The most to play.")] = None,
    bets: Annotated[
        str | None, option("--bets", metavar="1,2,4,8", help="The bets that may be placed.")
    ] = None,
    utility: Annotated[
        str | None, option("--utility", metavar="KIND", help="goal (the default), log or linear.")
    ] = None,
    sessions: Annotated[
        str | None, option("--sessions", metavar="N", help="To simulate, where none is exact.")
    ] = None,
    seed: flags.Seed = "0",
    out: flags.PictureFile = None,
    as_json: flags.Json = False,
    *,
    options: "PolicyOptions",
) -> None:
    """Give a policy's chance of reaching a goal, beside the best that can be done."""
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
