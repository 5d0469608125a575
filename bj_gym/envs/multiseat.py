"""`table_env`: several agents on one shoe."""

from typing import Any

from bj_gym._system.extras import require
from bj_gym.game.rule_loading import RulesSource


def table_env(rules: RulesSource = "stardust", seats: int = 3, **arguments: Any) -> Any:
    """Make a PettingZoo AEC env in which several agents share a shoe.

    It requires the `pettingzoo` extra. Each seat observes a dict with the keys "observation" and
    "action_mask", and its count includes only the cards that the seat can see. Actions and rewards
    are the same as in `CasinoBlackjack-v0`.

    Arguments:
        rules: a casino's name, a rules file, a mapping or a `Rules`.
        seats: 1 to 7, named `seat_0` onwards in the order of play.
        **arguments: any argument of `CasinoBlackjack-v0` except `other_players` and `show_cards`.

    Returns:
        The env.
    """
    require("pettingzoo", "pettingzoo")
    from pettingzoo.utils import OrderEnforcingWrapper

    from bj_gym.envs.aec import TableEnv

    return OrderEnforcingWrapper(TableEnv(rules, seats, **arguments))
