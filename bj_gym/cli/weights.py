"""The `bj-gym weights` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from bj_gym._inputs.files import check_outputs
from bj_gym._inputs.values import as_seed
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import with_policy_options
from bj_gym.cli.output import PICTURE_SUFFIXES, output_result, picture_renderers, stdout_to_stderr

if TYPE_CHECKING:
    from bj_gym.loading.options import PolicyOptions


@with_policy_options
def weights(
    policy: Annotated[
        str,
        typer.Argument(
            help="An agent that bets and estimates the value of the next round, such as "
            "pretrained-counter.",
            show_default=False,
        ),
    ],
    shoes: Annotated[
        str, option("--shoes", metavar="N", help="The number of shoes to measure the weights on.")
    ] = "512",
    seed: flags.Seed = "0",
    out: flags.PictureFile = None,
    as_json: flags.Json = False,
    *,
    options: "PolicyOptions",
) -> None:
    """Show the weight that a counting agent gives to each card.

    A card's weight is how much seeing it changes the agent's estimate of the next round's value.
    The true effect of removing each card is shown for comparison.
    """
    from bj_gym.evaluation.card_weights import measure_card_weights
    from bj_gym.loading.binding import bind
    from bj_gym.report.plots.pictures import counting_picture
    from bj_gym.report.terminal.results import weights_text

    check_outputs(out or (), (".json", *PICTURE_SUFFIXES), [options, policy])
    with stdout_to_stderr():
        player = bind(policy, options)
        result = measure_card_weights(player, shoes, seed)
    renderers = picture_renderers(lambda: counting_picture(player, result, as_seed(seed)))
    output_result(result, weights_text(result), out, as_json, renderers)
