"""`per_hand`: a policy written one decision at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr, unknown
from bj_gym._inputs.tensors import as_array, is_tensor
from bj_gym.actions import PLAYS, Action, actions_in
from bj_gym.cards import value_name
from bj_gym.config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation, encoding_of, hand_views
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.source import Source, WrappedFunction, name_of
from bj_gym.policy.viewing import from_views
from bj_gym.true_count import counts

_BY_NAME = {action.name.lower(): action for action in Action} | {
    "insure": Action.INSURANCE,
    "decline": Action.STAND,
}


class Legal(tuple[Action, ...]):
    """The legal actions. `in` takes an `Action` or its name."""

    def __contains__(self, action: object) -> bool:
        return super().__contains__(read_action(action))


class Hand(NamedTuple):
    """One decision. What an observation does not show is None.

    Attributes:
        total: the hand's.
        soft: whether an ace in it counts 11.
        pair: the value of a pair, 1 being aces; 0 if it is none.
        up_card: the dealer's, 1 being an ace.
        legal: the legal actions; `in` takes their names too. Against an ace, insurance is offered
            first.
        running_count: in the env's counting system.
        true_count: likewise.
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
    """Make a policy of a function that decides one hand.

    Arguments:
        function: takes a `Hand`, and returns an `Action`, the action's name, or a mapping of those
            to their chances. It is not asked where only standing is legal.

    Returns:
        A policy that bets the minimum. It can still be called as the function was.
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
    shoe = counts(views, counters)[:3]
    return _ask(function, views, shoe, map(tuple, views["unseen"].tolist()))


def _label(function: PerHand, observations: Observation, encoding: Encoding) -> Array:
    values = encoding.decode(observations)
    hidden = np.full((len(values["total"]), 1), None)
    shoe = [values.get(name, hidden)[:, 0] for name in ("running_count", "true_count", "depletion")]
    return _ask(function, hand_views(values), shoe, hidden[:, 0])


def _ask(function: PerHand, views: Array, shoe: Sequence[Array], unseen: Iterable[Any]) -> Array:
    probs, plays = np.zeros((len(views), PLAYS)), (views["legal"] % 2**PLAYS).tolist()
    cards = (views[name].tolist() for name in ("total", "soft", "pair", "up"))
    columns = *cards, map(_legal, plays), *(column.tolist() for column in shoe), unseen
    for row, hand in enumerate(map(Hand._make, zip(*columns, strict=True))):
        answer = function(hand) if len(hand.legal) > 1 else Action.STAND
        try:
            for action, prob in read_answer(answer):
                probs[row, action] += prob
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{name_of(function)} returned {short_repr(answer)} for {hand.total} v "
                f"{value_name(hand.up_card)}: {error}"
            ) from None
    return probs


@cache
def _legal(plays: int) -> Legal:
    return Legal(actions_in(plays))


def read_action(given: object) -> Action:
    if isinstance(given, str):
        if given.lower() not in _BY_NAME:
            raise unknown("action", given, _BY_NAME)
        return _BY_NAME[given.lower()]
    if isinstance(given, Integral) and 0 <= int(given) < PLAYS:
        return Action(int(given))
    raise InputError("an action is an Action, or a name such as 'hit'")


def read_answer(answer: object) -> list[tuple[Action, float]]:
    """Actions with their chances, from one action or from chances by action."""
    if is_tensor(answer):
        answer = as_array(answer).tolist()
    if isinstance(answer, list | tuple | np.ndarray) and len(answer) == PLAYS:
        answer = dict(enumerate(answer))
    if not isinstance(answer, Mapping):
        return [(read_action(answer), 1.0)]
    total = sum(answer.values())
    if not (abs(total - 1) < 1e-3 and min(answer.values()) >= 0):
        raise InputError("chances must not be negative, and must add up to 1")
    return [(read_action(action), prob / total) for action, prob in answer.items()]
