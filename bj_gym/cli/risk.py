"""`distribution` and `session`."""

from typing import Annotated

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym.cli.options import (
    POLICY_HELP,
    Env,
    Json,
    PictureFile,
    RulesOption,
    Seed,
    SetOption,
    option,
    terms_of,
)
from bj_gym.cli.output import PICTURE_SUFFIXES, deliver, picture_makers, prints_aside

Policy = Annotated[str, typer.Argument(help=POLICY_HELP)]


def distribution(
    policy: Policy = "basic",
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    hand: Annotated[
        str | None, option("--hand", metavar="CARDS", help="Start from a hand, such as '8 8'.")
    ] = None,
    up: Annotated[str | None, option("--up", metavar="CARD", help="The dealer's up card.")] = None,
    action: Annotated[
        str | None, option("--action", metavar="PLAY", help="The hand's first play, such as split.")
    ] = None,
    samples: Annotated[
        str, option("--samples", metavar="N", help="Of splits from a real shoe.")
    ] = "4e5",
    seed: Seed = "0",
    out: PictureFile = None,
    as_json: Json = False,
) -> None:
    """Give the chance of each win and loss of a round."""
    from bj_gym.evaluation.distribution import Given, distribution_of
    from bj_gym.loading.binding import bind
    from bj_gym.report.risk import distribution_text, plot_distribution

    check_outputs(out or (), (".json", *PICTURE_SUFFIXES), [rules, policy, env])
    with prints_aside():
        player = bind(policy, terms_of(rules, changes, env))
        found = distribution_of(player, Given(hand, up, action), samples, seed)
    whole = vars(found) | {"mean": found.mean, "variance": found.variance}
    makers = picture_makers(lambda _: plot_distribution(found))
    deliver(whole, distribution_text(found), out, as_json, makers)


def session(
    policy: Policy = "basic",
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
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
    seed: Seed = "0",
    out: PictureFile = None,
    as_json: Json = False,
) -> None:
    """Give a policy's chance of reaching a goal, beside the best that can be done."""
    from bj_gym.evaluation.sessions import bind_in_session, session_grade
    from bj_gym.report.risk import plot_session, session_text

    check_outputs(out or (), (".json", *PICTURE_SUFFIXES), [rules, policy, env])
    given = {"bankroll": bankroll, "goal": goal, "rounds": rounds, "bets": bets, "utility": utility}
    with prints_aside():
        player, config = bind_in_session(policy, terms_of(rules, changes, env), given)
        found = session_grade(player, config, sessions, seed)
        text = None if as_json else session_text(found)
    deliver(found, text, out, as_json, picture_makers(lambda _: plot_session(found)))
