"""The check that decides whether a policy can be evaluated exactly or must be sampled."""

from collections.abc import Callable

import numpy as np

from bj_gym._compiled.records import Array, copy_records
from bj_gym._inputs.errors import InputError
from bj_gym.game.actions import PLAYS
from bj_gym.observation.encoding import encoding_of, observation_hashes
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
        views, place_of = _distinct(player, views)
        probs = player.probs(views)
        if not (checked or player.repeats(views, probs)):
            raise UngradableError(
                f"{player.name} answers the same observations in two ways; have it return its "
                "action probabilities instead of sampled actions, or use grade_shoe"
            )
        checked = True
        return probs[:, :PLAYS].take(place_of, axis=0)

    return policy_fn


def _distinct(player: BoundPolicy, views: Array) -> tuple[Array, Array]:
    """Return the views that a policy can tell apart, and each view's place among them."""
    if not player.observes:
        return views, np.arange(len(views))
    hashes = observation_hashes(encoding_of(player.config).encode(views))
    distinct, place_of = np.unique(hashes, return_inverse=True)
    rows = np.empty(len(distinct), int)
    rows[place_of] = np.arange(len(views))
    return copy_records(views, rows), place_of
