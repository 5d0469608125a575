"""Converts a policy's own actions to the actions that an env plays.

A policy has its own list of bets, and so its own action numbers, which are called raw actions.

- An illegal play becomes a stand, and an illegal bet becomes the policy's smallest, as in the env.
- A policy that has no bets of its own places the env's smallest bet.
- A bet that the bankroll cannot cover becomes the largest bet that it can.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bj_gym._compiled.jit import entry, inlined
from bj_gym._compiled.records import Array
from bj_gym.game.actions import PLAYS, STAND
from bj_gym.game.view import as_played

_INT64 = np.dtype(np.int64)


class ActionMap:
    def __init__(
        self, policy_bets: Sequence[float], env_bets: Sequence[float], sees_bankroll: bool
    ) -> None:
        self._bet_actions = np.array([PLAYS + env_bets.index(bet) for bet in policy_bets])
        self._env_bets, self._smallest = np.array(env_bets, float), int(np.argmin(policy_bets))
        self._offers_all = int(not sees_bankroll)

    def legal_raw_bets(self, legal: Array) -> Array:
        """Bitmasks of the legal bets, in raw action numbers.

        All of the policy's bets are legal, unless it observes its bankroll. In that case only the
        bets that it can afford are legal.
        """
        return np.asarray(_legal_raw_bets(legal, self._bet_actions, self._offers_all))

    def played(self, legal: Array, raw_actions: Array) -> Array:
        """The legal env action for each raw action, given the env's bitmasks of legal actions."""
        actions, legal = raw_actions.astype(_INT64), legal.astype(_INT64)
        _convert(
            legal, actions, self._bet_actions, self._env_bets, self._smallest, self._offers_all
        )
        return actions


@inlined
def is_bet(legal: Any) -> Any:
    """Whether a bitmask of legal actions, or each of an array, is for a bet: it lacks standing."""
    return legal >> STAND & 1 == 0


@entry
def any_bet(legal: Array) -> bool:
    found = False
    for allowed in legal:
        found |= is_bet(allowed)
    return found


@inlined
def _legal_raw_bets(legal: Any, bet_actions: Array, offers_all: int) -> Any:
    """This also works elementwise on an array."""
    raw = 0 * legal
    for place in range(len(bet_actions)):
        raw = raw | (legal >> bet_actions[place] & 1 | offers_all) << PLAYS + place
    return raw


@inlined
def _affordable(legal: int, action: int, bets: Array) -> int:
    """The largest legal bet below that of `action`, or else the smallest bet."""
    best, best_rank = 0, -np.inf
    for place in range(len(bets)):
        is_smaller = legal >> PLAYS + place & 1 and bets[place] < bets[action - PLAYS]
        rank = bets[place] if is_smaller else -bets[place]
        if rank > best_rank:
            best, best_rank = place, rank
    return PLAYS + best


@entry
def _convert(
    legal: Array, actions: Array, bet_actions: Array, bets: Array, smallest: int, offers_all: int
) -> None:
    for index in range(len(legal)):
        allowed = legal[index]
        if not is_bet(allowed):
            actions[index] = as_played(allowed, actions[index], 0)
            continue
        offered = _legal_raw_bets(allowed, bet_actions, offers_all)
        action = bet_actions[as_played(offered, actions[index], smallest) - PLAYS]
        actions[index] = action if allowed >> action & 1 else _affordable(allowed, action, bets)
