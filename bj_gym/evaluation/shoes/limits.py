"""The tables at which solved rounds would give a wrong figure, and only real money is right."""

from functools import lru_cache

import numpy as np

from bj_gym._inputs.errors import InputError
from bj_gym.cards import full_shoe
from bj_gym.config import EnvConfig
from bj_gym.evaluation.rollout.lockstep import Lockstep
from bj_gym.rules import Rules
from bj_gym.solver.game import may_run_out
from bj_gym.strategy.chart import basic_strategy

_MAX_DRY = 5e-4
"""The solver does not know the discards. It errs by about a fifth of a bet in such a round."""
_TABLES, _ROUNDS = 4096, 48


def runs_dry(config: EnvConfig) -> bool:
    """Whether the shoe runs out within a round often enough to matter."""
    return _share_of_dry_rounds(config.dealt[0], config.other_players) > _MAX_DRY


def check_solvable(config: EnvConfig) -> None:
    config.check_hides_no_cards("an estimate through whole shoes")
    if runs_dry(config):
        raise InputError(
            "at this penetration the shoe often runs out within a round, which an estimate through "
            "whole shoes cannot follow; use simulate, or deal less deeply"
        )


@lru_cache(maxsize=64)
def _share_of_dry_rounds(rules: Rules, others: int) -> float:
    last_shoe = (1 - rules.penetration) * np.array(full_shoe(rules.deck_count))
    if rules.infinite or not may_run_out(last_shoe, others + 2):
        return 0
    player = basic_strategy(rules).bound_to(EnvConfig((rules,), other_players=others))
    room, dry = Lockstep(player, _TABLES, seed=0), 0
    for _ in range(_ROUNDS):
        room.open()
        room.play(player)
        dry += int(room.tables["ran_dry"].sum())
    return dry / _TABLES / _ROUNDS
