"""The one rule for whether a policy's figures can be exact, or must be sampled."""

from collections.abc import Callable

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.actions import PLAYS
from bj_gym.policy.bound import BoundPolicy


class UngradableError(InputError):
    """A policy whose play hangs on more than the observation."""


def repeatable(player: BoundPolicy) -> Callable[[Array], Array]:
    """A policy's chances as it plays them, if they hang on the observation alone."""
    if player.remembers:
        raise UngradableError(
            f"{player.name} has a memory or is shown cards, so no one round gives its "
            "value; use grade_shoe (--whole-shoe) or simulate"
        )
    checked = False

    def ask(views: Array) -> Array:
        nonlocal checked
        probs = player.probs(views)
        if not (checked or player.repeats(views, probs)):
            raise UngradableError(
                f"{player.name} answers the same observations in two ways; have it return its "
                "chances and not samples of them, or use grade_shoe"
            )
        checked = True
        return probs[:, :PLAYS]

    return ask
