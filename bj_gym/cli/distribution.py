"""The `bj-gym distribution` command."""

from typing import TYPE_CHECKING, Annotated

from bj_gym._inputs.files import check_outputs
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import with_policy_options
from bj_gym.cli.output import PICTURE_SUFFIXES, output_result, picture_renderers, stdout_to_stderr

if TYPE_CHECKING:
    from bj_gym.loading.options import PolicyOptions


@with_policy_options
def distribution(
    policy: flags.Policy = "basic",
    hand: Annotated[
        str | None,
        option(
            "--hand", metavar="CARDS", help="Start from this hand of the player's, such as '8 8'."
        ),
    ] = None,
    up: Annotated[
        str | None,
        option("--up", metavar="CARD", help="The dealer's up card, such as T for a ten."),
    ] = None,
    action: Annotated[
        str | None,
        option("--action", metavar="PLAY", help="Force the hand's first play, such as split."),
    ] = None,
    samples: Annotated[
        str,
        option(
            "--samples",
            metavar="N",
            help="The number of samples for hands that split from a finite shoe. All other hands "
            "are computed exactly.",
        ),
    ] = "4e5",
    seed: flags.Seed = "0",
    out: flags.PictureFile = None,
    as_json: flags.Json = False,
    *,
    options: "PolicyOptions",
) -> None:
    """Compute the probability of each outcome of a round."""
    from bj_gym.evaluation.exact.distribution import StartConditions, distribution_of
    from bj_gym.loading.binding import bind
    from bj_gym.loading.options import playing_alone
    from bj_gym.report.plots.risk import plot_distribution
    from bj_gym.report.terminal.risk import distribution_text

    check_outputs(out or (), (".json", *PICTURE_SUFFIXES), [options, policy])
    with stdout_to_stderr():
        player = bind(policy, playing_alone(options))
        result = distribution_of(player, StartConditions(hand, up, action), samples, seed)
    json_result = vars(result) | {"mean": result.mean, "variance": result.variance}
    renderers = picture_renderers(lambda: plot_distribution(result))
    output_result(json_result, distribution_text(result), out, as_json, renderers)
