"""`per_hand`: a policy written one decision at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr, unknown
from bj_gym._inputs.tensors import as_array, inference_mode, is_tensor, sum_tolerance
from bj_gym.game.actions import PLAYS, Action, actions_in
from bj_gym.game.cards import value_name
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.true_count import counts
from bj_gym.observation.encoding import Encoding, Observation, encoding_of
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.from_views import from_views
from bj_gym.policy.source import Source, WrappedFunction, name_of

_BY_NAME = {action.name.lower(): action for action in Action} | {
    "insure": Action.INSURANCE,
    "decline": Action.STAND,
}


class Legal(tuple[Action, ...]):
    """The legal actions. `in` takes an `Action` or its name."""

    def __contains__(self, action: object) -> bool:
        return super().__contains__(read_action(action))


class Hand(NamedTuple):
    """The state of one decision. A field that the observation does not show is None.

    Attributes:
        total: the hand's total.
        soft: whether an ace in the hand counts 11.
        pair: the card value of a pair, with 1 for aces; 0 if the hand is not a pair.
        up_card: the value of the dealer's up card, with 1 for an ace.
        legal: the legal actions; `in` takes their names too. Against an ace, insurance is offered
            first.
        running_count: the running count, in the env's counting system.
        true_count: the true count, in the same system.
        depletion: the share of the shoe that has been dealt.
        unseen: how many cards of each value, ace to ten, the player has not seen.
    """

    total: int
    soft: bool
    pair: int
    up_card: int
    legal: Legal
    running_count: float | None
    true_count: float | None
    depletion: float | None
    unseen: tuple[int, ...] | None


PerHand = Callable[[Hand], object]


def per_hand(function: Callable[[Hand], object]) -> WrappedFunction:
    """Make a policy from a function that decides one hand.

    Arguments:
        function: takes a `Hand`, and returns an `Action`, the action's name, or a mapping of those
            to their probabilities. It is not called when only standing is legal.

    Returns:
        A policy that bets the minimum. It can still be called like the original function.
    """
    reference = "a per_hand function is shown the unseen cards, so it is a reference"
    return WrappedFunction(
        function,
        Source(name_of(function), partial(_bind, function), kind="per_hand", reference=reference),
    )


def _bind(function: PerHand, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    choose = partial(_choose, function, encoding_of(config).counters)
    return from_views(choose, partial(_label, function), name_of(function), config)


def _choose(function: PerHand, counters: Array, views: Array) -> Array:
    shoe_features = counts(views, counters)[:3]
    return _action_probs(function, views, shoe_features, map(tuple, views["unseen"].tolist()))


def _label(function: PerHand, observations: Observation, encoding: Encoding) -> Array:
    values = encoding.decode(observations)
    missing = np.full((len(values["total"]), 1), None)
    shoe_features = [
        values.get(name, missing)[:, 0] for name in ("running_count", "true_count", "depletion")
    ]
    return _action_probs(function, values.hands, shoe_features, missing[:, 0])


@inference_mode()
def _action_probs(
    function: PerHand, views: Array, shoe_features: Sequence[Array], unseen: Iterable[Any]
) -> Array:
    """Call `function` on each hand, and collect the probabilities with shape [view, play]."""
    probs, plays = np.zeros((len(views), PLAYS)), (views["legal"] % 2**PLAYS).tolist()
    cards = (views[name].tolist() for name in ("total", "soft", "pair", "up"))
    columns = *cards, map(_legal, plays), *(column.tolist() for column in shoe_features), unseen
    for row, hand in enumerate(map(Hand._make, zip(*columns, strict=True))):
        output = function(hand) if len(hand.legal) > 1 else Action.STAND
        try:
            for action, prob in read_action_probs(output):
                probs[row, action] += prob
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{name_of(function)} returned {short_repr(output)} for {hand.total} v "
                f"{value_name(hand.up_card)}: {error}"
            ) from None
    return probs


@cache
def _legal(plays: int) -> Legal:
    return Legal(actions_in(plays))


def read_action(action: object) -> Action:
    """Parse an `Action`, its number or its name."""
    if isinstance(action, str):
        if action.lower() not in _BY_NAME:
            raise unknown("action", action, _BY_NAME)
        return _BY_NAME[action.lower()]
    if isinstance(action, Integral) and 0 <= int(action) < PLAYS:
        return Action(int(action))
    raise InputError("an action must be an Action, or a name such as 'hit'")


def read_action_probs(output: object) -> list[tuple[Action, float]]:
    """Parse one action, or probabilities by action, into (action, probability) pairs."""
    tolerance = sum_tolerance(output)
    if is_tensor(output):
        output = as_array(output).tolist()
    if isinstance(output, list | tuple | np.ndarray) and len(output) == PLAYS:
        output = dict(enumerate(output))
    if not isinstance(output, Mapping):
        return [(read_action(output), 1.0)]
    total = sum(output.values())
    if not (abs(total - 1) < tolerance and min(output.values()) >= 0):
        raise InputError("probabilities must not be negative, and must add up to 1")
    return [(read_action(action), prob / total) for action, prob in output.items()]
