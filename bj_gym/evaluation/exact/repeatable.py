"""The check that decides whether a policy can be evaluated exactly or must be sampled."""

from collections.abc import Callable

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.actions import PLAYS
from bj_gym.policy.bound import BoundPolicy


class UngradableError(InputError):
    """Raised for a policy whose actions depend on more than the current observation."""


def repeatable(player: BoundPolicy) -> Callable[[Array], Array]:
    """Return a function from views to the probability of each play under the policy.

    Raises `UngradableError` if the policy has memory. The function raises it on its first call if
    the policy gives different probabilities for the same observations.
    """
    if player.remembers:
        raise UngradableError(
            f"{player.name} has a memory or observes the dealt cards, so it cannot be graded "
            "exactly on one round; use grade_shoe (--whole-shoe) or simulate"
        )
    checked = False

    def policy_fn(views: Array) -> Array:
        nonlocal checked
        probs = player.probs(views)
        if not (checked or player.repeats(views, probs)):
            raise UngradableError(
                f"{player.name} answers the same observations in two ways; have it return its "
                "action probabilities instead of sampled actions, or use grade_shoe"
            )
        checked = True
        return probs[:, :PLAYS]

    return policy_fn
