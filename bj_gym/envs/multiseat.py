"""`table_env`: several agents on one shoe."""

from typing import Any

from bj_gym._system.extras import require
from bj_gym.rules import RulesSource


def table_env(rules: RulesSource = "stardust", seats: int = 3, **arguments: Any) -> Any:
    """A PettingZoo AEC env with 1 to 7 seats, named `seat_0` onwards in order of play.

    It takes the arguments of `CasinoBlackjack-v0`, except `other_players`. Each seat observes
    `{"observation": ..., "action_mask": ...}` and counts only the cards that it may see.
    """
    require("pettingzoo", "pettingzoo")
    from pettingzoo.utils import OrderEnforcingWrapper

    from bj_gym.envs.aec import TableEnv

    return OrderEnforcingWrapper(TableEnv(rules, seats, **arguments))
