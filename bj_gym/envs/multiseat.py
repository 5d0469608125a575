"""`table_env`: several agents on one shoe."""

from typing import Any

from bj_gym._system.extras import require
from bj_gym.rules import RulesSource


def table_env(rules: RulesSource = "stardust", seats: int = 3, **arguments: Any) -> Any:
    """Make a PettingZoo AEC env in which several agents share a shoe. It needs that extra.

    Each seat observes `{"observation": ..., "action_mask": ...}`, and counts only the cards that it
    may see. Its actions and rewards are those of `CasinoBlackjack-v0`.

    Arguments:
        rules: a casino's name, a rules file, a mapping or a `Rules`.
        seats: 1 to 7, named `seat_0` onwards in the order of play.
        **arguments: those of `CasinoBlackjack-v0`, but for `other_players` and `show_cards`.

    Returns:
        The env.
    """
    require("pettingzoo", "pettingzoo")
    from pettingzoo.utils import OrderEnforcingWrapper

    from bj_gym.envs.aec import TableEnv

    return OrderEnforcingWrapper(TableEnv(rules, seats, **arguments))
